"""Finds where one shot ends and the next begins, from each frame and those before it."""

from collections import deque
from typing import Literal

import cv2
import numpy as np

Transition = Literal["cut", "fade"]

_GRID = 32, 18
# Changes are mean differences of pictures scaled to one contrast; unrelated ones give about 1.
_SLIGHTEST_CUT, _BRISK, _PLAIN_CUT = 0.1, 0.25, 0.6
_SUDDEN, _SUDDEN_IF_PLAIN = 3.5, 1.6
_USUAL_OVER_FRAMES = 4
# Below this deviation, in levels of 255, a picture is blank. It also keeps noise from counting.
_BLANK = 2.0
_DISSOLVE_FRAMES, _DISSOLVE_CHANGE, _DISSOLVE_BEND = 13, 0.4, 0.16


class CutFinder:
    def __init__(self) -> None:
        self._recent: deque[tuple[np.ndarray, float]] = deque(maxlen=_DISSOLVE_FRAMES)
        self._changes = deque([_BRISK], maxlen=_USUAL_OVER_FRAMES)
        self._was_blank = self._was_dissolving = False

    def transition_to(self, glimpse: np.ndarray) -> Transition | None:
        """Take a small RGB copy of the next frame, and say how it starts a shot if it does."""
        picture = cv2.resize(glimpse, _GRID, interpolation=cv2.INTER_AREA).astype(np.float32)
        mean, deviations = cv2.meanStdDev(picture)
        picture -= mean.ravel()
        deviation = float(deviations.mean())
        # Dividing by the contrast hides flashes and changes of exposure.
        contrast = deviation + 4 * _BLANK
        is_blank = deviation < _BLANK * (1.5 if self._was_blank else 1)
        is_cut = not self._recent or self._jumps(picture, contrast) or is_blank != self._was_blank
        if is_cut:
            self._recent.clear()
        self._recent.append((picture, contrast))
        was_dissolving, self._was_dissolving = self._was_dissolving, self._dissolves()
        self._was_blank = is_blank
        return "cut" if is_cut else "fade" if self._was_dissolving > was_dissolving else None

    def _jumps(self, picture: np.ndarray, contrast: float) -> bool:
        before, contrast_before = self._recent[-1]
        change = _difference(picture / contrast, before / contrast_before)
        # The largest, as footage may repeat frames.
        usual = max(self._changes)
        # A cut must not hide the next one, but a shot that keeps changing soon counts as restless.
        self._changes.append(min(change, max(1.3 * usual, _BRISK)))
        suddenness = _SUDDEN_IF_PLAIN if change > _PLAIN_CUT else _SUDDEN
        return change > max(_SLIGHTEST_CUT, suddenness * usual)

    def _dissolves(self) -> bool:
        """Halfway between two unlike frames lies their mean, which motion never gives."""
        if len(self._recent) < _DISSOLVE_FRAMES:
            return False
        (first, before), (middle, _), (last, now) = (
            self._recent[index] for index in (0, _DISSOLVE_FRAMES // 2, -1)
        )
        if _difference(first / before, last / now) < _DISSOLVE_CHANGE:
            return False
        return _difference(middle, (first + last) / 2) < _DISSOLVE_BEND * _difference(first, last)


def _difference(first: np.ndarray, second: np.ndarray) -> float:
    return cv2.norm(first, second, cv2.NORM_L1) / first.size
