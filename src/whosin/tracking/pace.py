"""Chooses the frames to detect in: a few while little changes, and more between two that differ."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from whosin.geometry import iou
from whosin.types import Faces

_STEADY_IOU = 0.6
_MOST_SAVED_LOOKS = 30
_MOST_WAITING_PIXELS = 60_000_000


class Timed(Protocol):
    time: float
    width: int
    height: int


Frame = TypeVar("Frame", bound=Timed)


@dataclass(frozen=True)
class Pace:
    longest_wait: float
    """The most seconds between two looks."""
    looks_a_second: float
    """The mean rate that looks in between may bring it to."""


@dataclass(frozen=True)
class Look(Generic[Frame]):
    frame: Frame
    faces: Faces


class Pacer(Generic[Frame]):
    def __init__(self, pace: Pace, detect: Callable[[Frame], Faces], sure_score: float) -> None:
        self._pace, self._detect, self._sure_score = pace, detect, sure_score
        self._saved = float(_MOST_SAVED_LOOKS)

    def looks(self, frames: Iterable[tuple[Frame, bool]]) -> Iterator[Look[Frame]]:
        """Take each frame with whether it starts a shot. Both ends of a shot get a look."""
        last: Look[Frame] | None = None
        waiting: list[Frame] = []
        for frame, starts_shot in frames:
            if last is None or starts_shot:
                yield from self._through(last, waiting)
                last, waiting = Look(frame, self._detect(frame)), []
                yield last
                continue
            waiting.append(frame)
            is_full = len(waiting) * frame.width * frame.height > _MOST_WAITING_PIXELS
            if is_full or frame.time - last.frame.time >= self._pace.longest_wait:
                *between, last = self._through(last, waiting)
                waiting = []
                yield from between
                yield last
        yield from self._through(last, waiting)

    def _through(self, last: Look[Frame] | None, frames: list[Frame]) -> list[Look[Frame]]:
        """Look at the last of `frames`, then halve the longest gap whose ends differ, and so on."""
        if last is None or not frames:
            return []
        earned = (frames[-1].time - last.frame.time) * self._pace.looks_a_second
        self._saved = min(max(self._saved + earned - 1, 0), _MOST_SAVED_LOOKS)
        seen = {-1: last.faces, len(frames) - 1: self._detect(frames[-1])}
        gaps = [(-len(frames), -1, len(frames) - 1)]
        while gaps and self._saved >= 1:
            _, low, high = heapq.heappop(gaps)
            if high - low > 1 and self._differ(seen[low], seen[high]):
                middle = (low + high) // 2
                seen[middle], self._saved = self._detect(frames[middle]), self._saved - 1
                heapq.heappush(gaps, (low - middle, low, middle))
                heapq.heappush(gaps, (middle - high, middle, high))
        return [Look(frames[index], seen[index]) for index in sorted(seen)[1:]]

    def _differ(self, before: Faces, after: Faces) -> bool:
        steady = iou(before.boxes, after.boxes) >= _STEADY_IOU
        left = (before.scores >= self._sure_score) & ~steady.any(axis=1)
        came = (after.scores >= self._sure_score) & ~steady.any(axis=0)
        return bool(left.any() or came.any())
