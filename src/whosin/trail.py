"""Where a face is in a video: boxes at some times, and straight lines between them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from whosin.geometry import paired_iou
from whosin.types import Box

_SAME_FACE_IOU = 0.3
# Times that differ by less than this are one frame's.
_INSTANT = 1e-4


@dataclass(frozen=True)
class Trail:
    rows: np.ndarray
    """(K, 6), in order of time: time, x1, y1, x2, y2, score."""
    end: float
    """When the last box leaves the screen."""

    @classmethod
    def still(cls, box: Box | np.ndarray, start: float, end: float) -> Self:
        return cls(np.array([[start, *box, 1.0]]), end)

    @classmethod
    def in_photo(cls, box: Box | np.ndarray) -> Self:
        """A photo counts as a video of one frame, one second long."""
        return cls.still(box, 0, 1)

    @classmethod
    def from_bytes(cls, data: bytes, end: float) -> Self:
        return cls(np.frombuffer(data, "<f8").reshape(-1, 6), end)

    def __bytes__(self) -> bytes:
        return self.rows.astype("<f8").tobytes()

    @property
    def start(self) -> float:
        return float(self.rows[0, 0])

    @property
    def times(self) -> np.ndarray:
        return self.rows[:, 0]

    @property
    def boxes(self) -> np.ndarray:
        return self.rows[:, 1:5]

    @property
    def scores(self) -> np.ndarray:
        return self.rows[:, 5]

    def at(self, times: np.ndarray) -> "Trail":
        """Return a row for each of `times`. Before the first row and after the last, it stays."""
        columns = [np.interp(times, self.times, column) for column in self.rows.T[1:]]
        return Trail(np.column_stack([times, *columns]), self.end)

    def frames(self, times: np.ndarray, reach: float = 0) -> np.ndarray:
        """Return the indices of the sorted `times` that lie on the trail, or within `reach`."""
        limits = np.array([self.start - reach, self.end + reach]) - _INSTANT
        return np.arange(*times.searchsorted(limits))

    def holes(self, longer_than: float) -> np.ndarray:
        """Return the (N, 2) times between which the face was not seen."""
        before = np.flatnonzero(np.diff(self.times) > longer_than)
        return self.times[np.column_stack([before, before + 1])]

    def meets(self, times: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Say which of the boxes, each at its time, are this face."""
        during = (times >= self.start - _INSTANT) & (times < self.end - _INSTANT)
        return during & (paired_iou(self.at(times).boxes, boxes) >= _SAME_FACE_IOU)

    def share_on(self, other: "Trail") -> float:
        """Return how much of this trail runs along the other."""
        if self.start >= other.end or other.start >= self.end:
            return 0.0
        return float(other.meets(self.times, self.boxes).mean())

    def trimmed(self, least_score: float) -> "Trail":
        """Drop the boxes before the first that scores enough, and after the last."""
        first, last = np.flatnonzero(self.scores >= least_score)[[0, -1]]
        rows = self.rows[first : last + 1]
        if last + 1 == len(self.rows):
            return Trail(rows, self.end)
        frame_seconds = self.end - self.times[-1]
        return Trail(rows, float(min(rows[-1, 0] + frame_seconds, self.times[last + 1])))

    def joined(self, later: "Trail") -> "Trail":
        return Trail(np.vstack([self.rows, later.rows]), later.end)

    def split(self, time: float) -> tuple["Trail", "Trail"]:
        later = np.vstack([self.at(np.array([time])).rows, self.rows[self.times > time]])
        return Trail(self.rows[self.times < time], time), Trail(later, self.end)
