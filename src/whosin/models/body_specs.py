"""What a `pack.toml` says about the networks that read bodies."""

import math

from whosin.models.specs import DetectorSpec, NetworkSpec, Table


class PeopleSpec(DetectorSpec, frozen=True):
    """A detector of bodies. Its five points: crown, chin, left and right shoulder, hips."""

    sure_score: float = 0.5
    """A body that scores less is not kept in a library."""


class Part(Table, frozen=True):
    name: str
    weight: float
    temperature: float


class Cues(Table, frozen=True):
    """How the parts of a body say who it is, fitted by `whosin fit`."""

    views: tuple[float, ...]
    """The shoulders' signed breadth, in torso lengths, at the middle of each cluster of poses."""
    parts: tuple[Part, ...]
    alike: float
    """The likeness at which one stranger in a hundred is taken for one of ten people."""
    per_decade: float
    """The rise that makes that ten times rarer."""
    lead: float
    """How much more a body must resemble one person than it does anyone else."""

    @property
    def weights(self) -> dict[str, float]:
        return {part.name: part.weight for part in self.parts}

    @property
    def temperatures(self) -> dict[str, float]:
        return {part.name: part.temperature for part in self.parts}

    def alike_among(self, people: int) -> float:
        """Shared light makes strangers look alike, so a small event gets the bar of a large one."""
        return self.alike + self.per_decade * math.log10(max(people, 50) / 10)


class AppearanceSpec(NetworkSpec, frozen=True, omit_defaults=True):
    """`outputs` names the whole body's embedding, then the map that parts are cut from."""

    input_size: tuple[int, int]
    """Height and width."""
    cues: Cues | None = None
    """Without them, nobody is suggested by their body."""
