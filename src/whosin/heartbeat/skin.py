"""Follows one patch of skin from frame to frame, and the light around it.

Colours are kept as each frame's change from the one before, over the same pixels of both. So the
choice of pixels may change, and a jump can be left out, without a step in the result.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from whosin.geometry import centres, invert, longer_sides, move_points, similarity
from whosin.imaging.resample import warp

_PATCH, _FACE = 72, 64
_MIDDLE = np.full(2, _PATCH / 2)
_Y, _X = (np.indices((_PATCH, _PATCH), np.float32) + 0.5 - _PATCH / 2) / _FACE
# An oval from the forehead to the chin, with a soft edge.
_OVAL = np.clip(4 * (1 - np.hypot(_X / 0.36, _Y / 0.48)), 0, 1)
# How far skin strays from its own median, in natural logarithms: in brightness, and in tint.
_SHADE, _TINT = 0.45, 0.12
_BURNT_OUT = 250
_MEMORY_SECONDS, _NEW_WEIGHTS_SECONDS = 1.0, 0.1
# In the patch's pixels. Further from its box than this, the patch has lost the face.
_MOST_DRIFT = 14
_UNTIL_STILL = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 1e-4
_CORNERS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * _PATCH
_AROUND_A_FACE = np.array([-0.65, -0.65, 0.65, 1.1])
_LEAST_SURROUNDINGS = 0.03
_EDGE, _NEIGHBOURS = 16, np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Trace:
    """One face over time. Colours are (N, 3) natural logarithms of RGB, from zero at the start."""

    times: np.ndarray
    skin: np.ndarray
    surroundings: np.ndarray
    places: np.ndarray
    """(N, 2), in the face's own size."""
    colour: np.ndarray
    """The skin's mean RGB, in levels of 255."""


class SkinWatcher:
    """Holds a face still, far more steadily than its boxes do, and averages its skin."""

    def __init__(self) -> None:
        self._rows: list[np.ndarray] = []
        self._time, self._weighed_at = 0.0, -np.inf
        self._patch: np.ndarray | None = None
        self._usual = np.zeros((_PATCH, _PATCH, 3), np.float32)
        self._weights, self._correction = _OVAL.ravel(), np.eye(3)
        self._place, self._colours = np.zeros(2), np.zeros(3)

    def watch(self, time: float, pixels: np.ndarray, box: np.ndarray, light: np.ndarray) -> None:
        """Take the next frame, with the face's box and the change of the surroundings' colour."""
        side = longer_sides(box)
        to_patch = np.vstack([similarity(_FACE / side, 0, centres(box), _MIDDLE), [0, 0, 1]])
        is_held = self._patch is not None and self._lock_on(pixels, to_patch)
        if not is_held:
            self._correction = np.eye(3)
        transform = (self._correction @ to_patch)[:2]
        patch = _cut(pixels, transform)
        place = move_points(_MIDDLE, invert(transform))
        changes = np.zeros(8)
        if is_held and self._patch is not None:
            colour = colour_change(self._patch, patch, self._weights)
            changes = np.concatenate([colour, light, (place - self._place) / side])
            self._usual += (patch - self._usual) * min((time - self._time) / _MEMORY_SECONDS, 1)
        else:
            self._usual, self._weighed_at = patch.copy(), -np.inf
        if time - self._weighed_at >= _NEW_WEIGHTS_SECONDS:
            self._weights, self._weighed_at = _skin_weights(self._usual), time
        self._time, self._patch, self._place = time, patch, place
        self._colours += self._weights @ patch.reshape(-1, 3) / (self._weights.sum() + 1e-9)
        self._rows.append(np.append(time, changes))

    def trace(self) -> Trace:
        rows = np.array(self._rows)
        skin, surroundings, places = np.split(rows[:, 1:].cumsum(axis=0), [3, 6], axis=1)
        return Trace(rows[:, 0], skin, surroundings, places, self._colours / len(rows))

    def _lock_on(self, pixels: np.ndarray, to_patch: np.ndarray) -> bool:
        """Align the patch with its usual look, by a measure that ignores the light's strength."""
        patch = _cut(pixels, (self._correction @ to_patch)[:2])
        usual, now = (np.ascontiguousarray(image[..., 1]) for image in (self._usual, patch))
        start = np.eye(2, 3, dtype=np.float32)
        try:
            _, step = cv2.findTransformECC(usual, now, start, cv2.MOTION_AFFINE, _UNTIL_STILL)
        except cv2.error:
            return False
        self._correction = np.vstack([invert(step), [0, 0, 1]]) @ self._correction
        drift = move_points(_CORNERS, self._correction[:2]) - _CORNERS
        return bool(abs(drift).mean(axis=0).max() < _MOST_DRIFT)


class LightMeter:
    """Measures the colour of what is no face or neck, which changes with the light alone."""

    def __init__(self) -> None:
        self._before: np.ndarray | None = None

    def change(self, pixels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        step = max(min(pixels.shape[:2]) // 90, 1)
        now = pixels[::step, ::step].astype(np.float32)
        before, self._before = self._before, now
        if before is None:
            return np.zeros(3)
        weights = np.ones(now.shape[:2], np.float32)
        around = np.tile(centres(boxes), 2) + longer_sides(boxes)[:, None] * _AROUND_A_FACE
        for left, top, right, bottom in (around / step).clip(0).astype(int):
            weights[top:bottom, left:right] = 0
        if weights.mean() < _LEAST_SURROUNDINGS:
            return np.zeros(3)
        # Edges change with every movement, and what is burnt out with no light.
        green = np.maximum(before[..., 1], now[..., 1])
        edges = cv2.dilate(green, _NEIGHBOURS) - cv2.erode(
            np.minimum(before[..., 1], now[..., 1]), _NEIGHBOURS
        )
        weights *= _unburnt(green) / (1 + (edges / _EDGE) ** 2)
        return colour_change(before, now, weights.ravel())


def colour_change(before: np.ndarray, now: np.ndarray, weights: np.ndarray) -> np.ndarray:
    level, change = (weights @ image.reshape(-1, 3) for image in (before, now - before))
    return np.log1p(change / (level + weights.sum() + 1e-6)).astype(float)


def _cut(pixels: np.ndarray, transform: np.ndarray) -> np.ndarray:
    return warp(pixels, transform, (_PATCH, _PATCH)).astype(np.float32)


def _skin_weights(usual: np.ndarray) -> np.ndarray:
    """Skin is what is coloured like most of the face, so no complexion is assumed."""
    logs, oval = np.log(usual.reshape(-1, 3) + 4), _OVAL.ravel()
    logs -= np.median(logs[oval == 1], axis=0)
    shade = logs.mean(axis=1)
    tint = np.linalg.norm(logs - shade[:, None], axis=1)
    likeness = np.exp(-((shade / _SHADE) ** 2) - (tint / _TINT) ** 2)
    return oval * likeness * _unburnt(usual[..., 0].ravel())


def _unburnt(levels: np.ndarray) -> np.ndarray:
    return np.clip((_BURNT_OUT - levels) / 10, 0.02, 1)
