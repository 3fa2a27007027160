"""What whosin's functions return. The command prints the same fields as JSON."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, Self, overload

import numpy as np

from whosin.geometry import prominences, roll_angles

Box = tuple[float, float, float, float]
Evidence = Literal["face", "partial", "body", "track", "user"]
Parts = dict[str, np.ndarray]
"""For each part of a person, a unit vector per instance: NaN where the part did not fire."""
Progress = Callable[[int, int], None]
"""Told how many files, or seconds of a video, are done, and of how many."""

PASSING_SECONDS = 5
WHOLE_SHARE = 0.88
"""A face that shows less of itself is `partial` evidence."""


def evidence_of(*visible: float | None) -> Evidence:
    """Say what a match rests on, from the visible share of each face in it."""
    return "face" if all(share is None or share >= WHOLE_SHARE for share in visible) else "partial"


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
    visible: float | None = None
    """The share of the face that shows: about 1 if it is plain, and a half under a mask."""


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
    visible: np.ndarray | None = field(default=None, repr=False)

    @property
    def angles(self) -> np.ndarray:
        return roll_angles(self.landmarks)

    @property
    def shares(self) -> np.ndarray:
        """`visible`, or ones where nothing has rated it."""
        return np.ones(len(self), np.float32) if self.visible is None else self.visible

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
                visible=None if self.visible is None else float(self.visible[index]),
            )
        return replace(self, **_rows_of(self, index))


@dataclass(frozen=True, eq=False)
class Body:
    """One person, seen from any side."""

    box: Box
    score: float
    head: Box
    """It may reach outside the image."""
    face: Face | None
    """None if they are turned away."""


@dataclass(frozen=True, eq=False)
class Bodies(Sequence[Body]):
    """The people of one image, best first: a sequence of `Body`, held as parallel arrays."""

    width: int
    height: int
    boxes: np.ndarray
    scores: np.ndarray
    heads: np.ndarray = field(repr=False)
    face_rows: np.ndarray = field(repr=False)
    """Each body's index in `faces`, or -1."""
    faces: Faces = field(repr=False)
    """All of the image's faces, with a body or not."""

    def __len__(self) -> int:
        return len(self.scores)

    @overload
    def __getitem__(self, index: int) -> Body: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray | list[int]) -> Self: ...
    def __getitem__(self, index: int | slice | np.ndarray | list[int]) -> Body | Self:
        if not isinstance(index, int | np.integer):
            return replace(self, **_rows_of(self, index))
        box, head, row = (
            self.boxes[index].tolist(),
            self.heads[index].tolist(),
            self.face_rows[index],
        )
        face = self.faces[row] if row >= 0 else None
        return Body(tuple(box), float(self.scores[index]), tuple(head), face)


@dataclass(frozen=True)
class TrackedFace:
    """One face in one frame. A track ends at a cut; a person does not."""

    frame: int
    """Counted from 1."""
    time: float
    track: int
    person: int
    """Counted from 1 within the video."""
    box: Box
    score: float
    name: str | None = None


@dataclass(frozen=True, eq=False)
class Tracks(Sequence[TrackedFace]):
    """A video's faces, frame by frame: a sequence of `TrackedFace`, held as parallel arrays."""

    width: int
    height: int
    frames: np.ndarray
    times: np.ndarray = field(repr=False)
    tracks: np.ndarray = field(repr=False)
    people: np.ndarray
    boxes: np.ndarray = field(repr=False)
    scores: np.ndarray = field(repr=False)
    cuts: tuple[float, ...] = ()
    """When each shot but the first begins."""
    names: dict[int, str] = field(default_factory=dict)
    """By person, for those whom a library knows."""
    fault: str | None = None
    """Where the video breaks off or is damaged, if it does."""

    def __len__(self) -> int:
        return len(self.frames)

    @overload
    def __getitem__(self, index: int) -> TrackedFace: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray | list[int]) -> Self: ...
    def __getitem__(self, index: int | slice | np.ndarray | list[int]) -> TrackedFace | Self:
        if not isinstance(index, int | np.integer):
            return replace(self, **_rows_of(self, index))
        columns = self.frames, self.times, self.tracks, self.people, self.scores
        frame, time, track, person, score = (column[index].item() for column in columns)
        box = tuple(self.boxes[index].tolist())
        return TrackedFace(frame, time, track, person, box, score, self.names.get(person))


def _rows_of(table: object, rows: slice | np.ndarray | list[int]) -> dict[str, Any]:
    return {name: v[rows] for name, v in vars(table).items() if isinstance(v, np.ndarray)}


@dataclass(frozen=True)
class Reel:
    """A video's upright size and its timing."""

    width: int
    height: int
    start: float
    """The time of the first frame."""
    end: float
    rate: Fraction
    timecode: str | None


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
    """One person in one photo, or in one track of a video. Times are None in a photo."""

    id: int
    path: Path
    box: Box
    evidence: Evidence
    start: float | None = None
    end: float | None = None
    time: float | None = None
    """When the face is clearest, and at `box`."""
    copies: tuple[Path, ...] = ()
    """Other files that hold the same picture."""
    media: int = 0
    """The id of that picture."""
    confirmed: bool = False
    """Whether a decision covers it. If not, it is a suggestion."""


@dataclass(frozen=True)
class Person:
    id: int
    name: str | None
    appearances: tuple[Appearance, ...]
    """The clearest first."""
    screen_time: float = 0.0
    """Seconds, over all videos."""
    hidden: bool = False
    born: str | None = None

    @property
    def label(self) -> str:
        return self.name or f"Person {self.id}"

    @property
    def is_passer_by(self) -> bool:
        """Seen once, briefly, and not named."""
        return (
            self.name is None and len(self.appearances) < 2 and self.screen_time < PASSING_SECONDS
        )


@dataclass(frozen=True)
class Card:
    """A person at a glance. `cover` is the id of their clearest appearance."""

    id: int
    name: str | None
    count: int
    cover: int | None


@dataclass(frozen=True)
class Question:
    """Are these appearances `proposal`? With no proposal: who are they?"""

    person: Card
    """Whose they are now: all of an unnamed person's, or suggestions for a named one."""
    appearances: tuple[int, ...]
    proposal: Card | None
    similarity: float | None
    evidence: Evidence = "face"


@dataclass(frozen=True)
class Media:
    """A photo or a video. `date` is its capture time, or else its file's."""

    id: int
    path: Path
    date: str
    is_video: bool


@dataclass(frozen=True)
class Scene:
    """A photo or a video with everyone in it."""

    media: Media
    width: int
    height: int
    seconds: float | None
    people: tuple[Person, ...]
    """Each with their appearances here alone."""
    trails: dict[int, np.ndarray]
    """By appearance, in a video: rows of time, x1, y1, x2, y2, score."""


@dataclass(frozen=True)
class Meeting:
    """A photo, or a stretch of a video, that shows several people together."""

    path: Path
    start: float | None
    end: float | None


@dataclass(frozen=True)
class Stretch:
    start: float
    end: float
    reason: str


@dataclass(frozen=True)
class BlurReport:
    """Counts of a photo's faces or a video's tracks, and the stretches for a person to check."""

    path: Path
    covered: int
    spared: int
    check: tuple[Stretch, ...] = ()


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
    reason: str | None = None
    """Why it cannot be told who this is. A plain stranger has none."""


@dataclass(frozen=True)
class Failure:
    path: Path
    reason: str


@dataclass(frozen=True)
class ExportReport:
    written: int
    """Appearances in a table or a timeline; otherwise files."""
    failures: tuple[Failure, ...] = ()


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
