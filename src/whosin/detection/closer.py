"""Looks again at tiny faces, enlarged. Their first boxes are often off by a third of their size."""

from collections.abc import Callable

import cv2
import numpy as np

from whosin.detection.candidates import Candidates
from whosin.geometry import centres, iou, longer_sides

_TINY_FACE = 20
_WINDOW, _ZOOM = 32, 2
# Windows lie side by side, in strips of one length, since a network is quickest on a known size.
_WINDOWS_IN_A_STRIP = 8
_SAME_FACE_IOU = 0.4
# How much the second look counts beside the first.
_PLACE_WEIGHT, _SCORE_WEIGHT = 0.65, 0.4
FAINTEST = 0.005
"""The score of a face that the second look does not see."""


def looked_closer(
    image: np.ndarray, found: Candidates, look: Callable[[np.ndarray], Candidates]
) -> Candidates:
    """`look` returns the raw candidates of an image. The result is best first."""
    is_tiny = longer_sides(found.boxes) < _TINY_FACE
    tiny, step = found[is_tiny], _WINDOWS_IN_A_STRIP
    strips = [_refined(image, tiny[row : row + step], look) for row in range(0, len(tiny), step)]
    found = Candidates.joined([found[~is_tiny], *strips])
    return found[np.argsort(-found.scores, kind="stable")]


def _refined(
    image: np.ndarray, faces: Candidates, look: Callable[[np.ndarray], Candidates]
) -> Candidates:
    corners = centres(faces.boxes).round() - _WINDOW / 2
    windows = np.zeros((_WINDOWS_IN_A_STRIP, _WINDOW, _WINDOW, 3), np.uint8)
    for window, middle in zip(windows, (corners + (_WINDOW - 1) / 2).tolist(), strict=False):
        window[:] = cv2.getRectSubPix(image, (_WINDOW, _WINDOW), middle)
    seen = look(cv2.resize(np.hstack(list(windows)), None, fx=_ZOOM, fy=_ZOOM))
    # From each face's window in the strip to its place in the image.
    shifts = corners - np.outer(np.arange(len(faces)), (_WINDOW, 0))
    boxes = faces.boxes - np.tile(shifts, 2)
    landmarks = (faces.landmarks - shifts[:, None]).reshape(-1, 10)
    scores = (iou(boxes, seen.boxes / _ZOOM) > _SAME_FACE_IOU) * seen.scores
    votes = scores**2 / ((scores**2).sum(axis=1, keepdims=True) + 1e-12) * _PLACE_WEIGHT

    def moves(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return votes @ second / _ZOOM - votes.sum(axis=1, keepdims=True) * first

    first, second = (s / (1 - s) for s in (faces.scores, scores.max(axis=1, initial=FAINTEST)))
    odds = first ** (1 - _SCORE_WEIGHT) * second**_SCORE_WEIGHT
    return Candidates(
        faces.boxes + moves(boxes, seen.boxes),
        odds / (1 + odds),
        faces.landmarks + moves(landmarks, seen.landmarks.reshape(-1, 10)).reshape(-1, 5, 2),
    )
