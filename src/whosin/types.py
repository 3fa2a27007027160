"""What whosin's functions return. The command prints the same fields as JSON."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, Self, overload

import numpy as np

from whosin.geometry import prominences, roll_angles

Box = tuple[float, float, float, float]
Evidence = Literal["face", "partial", "body", "track", "user"]
Progress = Callable[[int, int], None]
"""Told how many files are done, and of how many."""


@dataclass(frozen=True, eq=False)
class Face:
    """One face, in pixels of the upright, full-size image."""

    box: Box
    score: float
    landmarks: np.ndarray
    """(5, 2): the eyes, the nose and the mouth's corners, left to right on the upright face."""
    angle: float
    """Clockwise tilt in degrees, from -180 to 180."""
    cut_off: bool
    """Whether the edge of the image hides part of the face."""
    embedding: np.ndarray | None = field(default=None, repr=False)
    quality: float | None = None
    """From 0 to 1: how far the embedder trusts its own embedding."""


@dataclass(frozen=True, eq=False)
class Faces(Sequence[Face]):
    """The faces of one image, best first: a sequence of `Face`, held as parallel arrays.

    An integer index gives a `Face`. A slice, a mask or an array of indices gives `Faces`.
    """

    width: int
    height: int
    boxes: np.ndarray
    scores: np.ndarray
    landmarks: np.ndarray = field(repr=False)
    cut_off: np.ndarray = field(repr=False)
    embeddings: np.ndarray | None = field(default=None, repr=False)
    qualities: np.ndarray | None = field(default=None, repr=False)
    model: str | None = None
    """The embedder's checksum. Embeddings of different models cannot be compared."""

    @property
    def angles(self) -> np.ndarray:
        return roll_angles(self.landmarks)

    @property
    def main_index(self) -> int | None:
        """The index of the face that the photo is about: large, central and sure."""
        size = self.width, self.height
        return int((prominences(self.boxes, size) * self.scores).argmax()) if self else None

    def features(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the embeddings and the qualities, which only `embed` provides."""
        if self.embeddings is None or self.qualities is None:
            raise ValueError("These faces have no embeddings; use embed, not detect.")
        return self.embeddings, self.qualities

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Face]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Face: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray | list[int]) -> Self: ...
    def __getitem__(self, index: int | slice | np.ndarray | list[int]) -> Face | Self:
        if isinstance(index, int | np.integer):
            return Face(
                box=tuple(self.boxes[index].tolist()),
                score=float(self.scores[index]),
                landmarks=self.landmarks[index],
                angle=float(roll_angles(self.landmarks[index])),
                cut_off=bool(self.cut_off[index]),
                embedding=None if self.embeddings is None else self.embeddings[index],
                quality=None if self.qualities is None else float(self.qualities[index]),
            )
        values = {column.name: getattr(self, column.name) for column in fields(self)}
        rows: dict[str, Any] = {k: v[index] for k, v in values.items() if isinstance(v, np.ndarray)}
        return replace(self, **rows)


@dataclass(frozen=True)
class Match:
    """Whether two photos show one person. `same` is None for "cannot tell", with a `reason`."""

    same: bool | None
    similarity: float | None
    threshold: float
    evidence: Evidence | None
    boxes: tuple[Box | None, Box | None]
    """The face that was taken from each photo."""
    reason: str | None = None


@dataclass(frozen=True)
class Appearance:
    """One person in one photo. `start` and `end` are seconds in a video, and None in a photo."""

    id: int
    path: Path
    box: Box
    evidence: Evidence
    start: float | None = None
    end: float | None = None
    copies: tuple[Path, ...] = ()
    """Other files that hold the same picture."""


@dataclass(frozen=True)
class Person:
    id: int
    name: str | None
    appearances: tuple[Appearance, ...]
    """The clearest first."""

    @property
    def is_passer_by(self) -> bool:
        """Seen once, and not named."""
        return self.name is None and len(self.appearances) < 2


@dataclass(frozen=True)
class Hit:
    """Who the face at `box` is. For a stranger, `person` is None."""

    box: Box
    person: int | None
    name: str | None
    similarity: float | None
    evidence: Evidence | None
    appearance: Appearance | None = None
    """The stored face that matched, when faces and not people are ranked."""


@dataclass(frozen=True)
class Failure:
    path: Path
    reason: str


@dataclass(frozen=True)
class ScanReport:
    """Counts of the files that a scan met, then of the faces and people in the whole library."""

    scanned: int
    unchanged: int
    skipped: int
    failed: int
    faces: int
    people: int
    failures: tuple[Failure, ...] = ()
