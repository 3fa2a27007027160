"""What a `pack.toml` says about the networks that read bodies."""

from typing import Literal

from whosin.models.specs import NetworkSpec


class PeopleSpec(NetworkSpec, frozen=True):
    """A detector of bodies. Its five points: crown, chin, left and right shoulder, hips."""

    decoding: Literal["lffd"]
    strides: tuple[int, ...]
    min_score: float
    """The default score below which a body is not reported."""


class AppearanceSpec(NetworkSpec, frozen=True):
    """`outputs` names the whole body's embedding, then the map that parts are cut from."""

    input_size: tuple[int, int]
    """Height and width."""
