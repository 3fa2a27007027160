"""What a `pack.toml` says about each network that reads faces."""

import math
from typing import Literal

import msgspec
import numpy as np


class Table(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Pixels(Table, frozen=True):
    """How RGB bytes become a network's NCHW input: `(value - mean) / deviation` per channel."""

    channels: Literal["rgb", "bgr"] = "rgb"
    mean: tuple[float, float, float] = (0, 0, 0)
    deviation: tuple[float, float, float] = (1, 1, 1)


class FileSpec(Table, frozen=True):
    file: str
    sha256: str
    licence: str
    training_data: str


class NetworkSpec(FileSpec, frozen=True):
    outputs: tuple[str, ...]
    pixels: Pixels


class Calibration(Table, frozen=True):
    """From a logit to the log-odds of a face: `slope * logit + shift`, less for a tiny one."""

    slope: float = 1
    shift: float = 0
    per_halving: float = 0
    """Taken off for each halving of the box's side below 24 px."""


class DetectorSpec(NetworkSpec, frozen=True):
    decoding: Literal["lffd", "lffd-paper", "boosted", "yunet", "scrfd"]
    strides: tuple[int, ...]
    min_score: float
    """The default score below which a face is not reported."""
    sure_score: float
    """A face that scores less may join a person, but never starts one."""
    calibration: Calibration = Calibration()


class ProjectionSpec(FileSpec, frozen=True):
    """A NumPy file of the matrix that the sliding loss has learnt for an embedder's map."""

    embedder: str
    """The checksum of that embedder."""


class EmbedderSpec(NetworkSpec, frozen=True, omit_defaults=True):
    """`outputs` names the embedding, then the quality and the visible share if it has them."""

    input_size: Literal[112]
    dimensions: int
    min_quality: float
    """A face of lower quality is matched with nobody."""
    sure_quality: float
    """A face of lower quality may join a person, but never starts one."""
    mirror: bool = False
    """Whether to add the mirror image's embedding, for faces of sure quality."""
    cutting: Literal["smooth", "opencv"] = "smooth"
    """How a face is resampled into its crop."""
    map_output: str | None = None
    """The output that runs on any input size, for Dynamic Feature Matching."""
    projection: ProjectionSpec | None = None


class PlacerSpec(NetworkSpec, frozen=True):
    """`outputs` names the whole face's landmarks, the score and the expected error."""

    input_size: int
    min_score: float
    """A piece that scores less shows no part of a face."""


class AttributesSpec(NetworkSpec, frozen=True):
    """`outputs` names the logits of each year of age, of a woman, and of each expression."""

    age_tail: float = 0.1
    """The share of the age distribution that the 80% interval leaves out at each end."""


class Rise(Table, frozen=True):
    """What a threshold gains by the visible share of a face: linear between these points."""

    shares: tuple[float, ...] = (1,)
    rises: tuple[float, ...] = (0,)

    def __post_init__(self) -> None:
        if not 0 < len(self.shares) == len(self.rises) or sorted(self.shares) != list(self.shares):
            raise ValueError("Shares must ascend, with one rise for each")

    def at(self, visible: np.ndarray | float) -> np.ndarray:
        return np.interp(np.asarray(visible), self.shares, self.rises)


class Thresholds(Table, frozen=True):
    """Similarities, fitted by `whosin fit`."""

    verify: float
    """One pair of strangers in 10,000 reaches this."""
    group: float
    """The least mean similarity between two groups of faces that are one person."""
    find: float
    """A stranger reaches this with one known person in 10,000."""
    per_decade: float
    """The rise that makes a false match ten times rarer."""
    covered: Rise = Rise()
    """For each face that is masked, covered or cut off."""
    both_covered: Rise = Rise((0.4, 0.9), (0.15, 0))
    """The further rise when both are."""
    piece: Rise = Rise((0.2, 0.9), (0.12, 0.02))
    """Over `verify`, for a piece of a face against a whole one."""
    piece_per_decade: float = 0.09
    piece_crowding: Rise | None = None
    """How like a piece its closest strangers were, among the people that were fitted on."""

    @property
    def doubt(self) -> float:
        """One pair of strangers in a hundred reaches this; below it, two clear faces are two."""
        return self.verify - 2 * self.per_decade

    def find_among(self, people: int) -> float:
        """Return the threshold that names at most one stranger in a hundred."""
        return self.find + self.per_decade * _decades(people)

    def find_piece_among(self, people: int) -> float:
        """The same for a piece, before its rise."""
        return self.verify + self.piece_per_decade * _decades(people)


def _decades(people: int) -> float:
    return math.log10(max(people / 100, 1))
