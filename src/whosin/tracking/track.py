"""One face within one shot."""

from dataclasses import dataclass, replace

import numpy as np

from whosin.geometry import centres, pool
from whosin.trail import Trail
from whosin.types import Face

_SAMPLES = 5
# Faces this close in time say half as much as two that are far apart.
_ALIKE_SECONDS = 0.25
_LONGEST_GUESS = 0.3


@dataclass(frozen=True)
class Sample:
    """An embedded face with its crop."""

    time: float
    face: Face
    embedding: np.ndarray
    quality: float
    jpeg: bytes


@dataclass(frozen=True)
class Track:
    trail: Trail
    samples: tuple[Sample, ...]
    """Its best few faces, the best first."""

    def features(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the samples' embeddings and qualities."""
        samples = self.samples
        return np.array([s.embedding for s in samples]), np.array([s.quality for s in samples])

    @property
    def embedding(self) -> np.ndarray:
        return pool(*self.features(), [0])[0]

    @property
    def visible(self) -> float:
        """The share of its best face that shows."""
        share = self.samples[0].face.visible
        return 1 if share is None else share

    def without_crops(self) -> "Track":
        return Track(self.trail, tuple(replace(sample, jpeg=b"") for sample in self.samples))


class LiveTrack:
    """A track that may still go on."""

    def __init__(self) -> None:
        self.best_score, self.end = 0.0, 0.0
        self.time, self.box, self._velocity = 0.0, np.zeros(4), np.zeros(2)
        self.latest: Sample | None = None
        self._rows: list[list[float]] = []
        self._samples: list[Sample] = []

    def __len__(self) -> int:
        return len(self._rows)

    def extend(self, time: float, end: float, box: np.ndarray, score: float) -> None:
        if self._rows:
            elapsed = time - self.time
            step = centres(box) - centres(self.box) - self._velocity * elapsed
            # Over a short step, most of what is measured is the detector's jitter.
            self._velocity = self._velocity + step / (elapsed + 0.1)
        self.time, self.end, self.box = time, end, box
        self.best_score = max(self.best_score, score)
        self._rows.append([time, *box.tolist(), score])

    def expected_centre(self, time: float) -> np.ndarray:
        return centres(self.box) + self._velocity * min(time - self.time, _LONGEST_GUESS)

    def add(self, sample: Sample) -> None:
        """Keep the best faces, but rather far apart in time than near."""
        self.latest = sample
        samples = self._samples = sorted([*self._samples, sample], key=lambda s: -s.quality)
        if len(samples) > _SAMPLES:
            gaps = [
                min(abs(s.time - b.time) for b in samples[:i]) for i, s in enumerate(samples) if i
            ]
            worth = [
                s.quality * g / (g + _ALIKE_SECONDS) for s, g in zip(samples[1:], gaps, strict=True)
            ]
            del samples[1 + int(np.argmin(worth))]

    def likeness(self, embeddings: np.ndarray) -> tuple[np.ndarray, float]:
        """Return each face's best similarity to this track's, and this track's best quality."""
        if self.latest is None:
            return np.zeros(len(embeddings)), 0.0
        known = np.array([sample.embedding for sample in (self.latest, *self._samples)])
        return (embeddings @ known.T).max(axis=1), self._samples[0].quality

    def finished(self) -> Track:
        return Track(Trail(np.array(self._rows), self.end), tuple(self._samples))

    def so_far(self) -> Track:
        """Return the latest box with the best faces yet."""
        return Track(Trail(np.array(self._rows[-1:]), self.end), tuple(self._samples))
