"""Runs a detection network over an image of any size, and looks again where it is unsure."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from whosin.detection import lffd
from whosin.detection.candidates import Candidates
from whosin.geometry import centres, invert, iou, longer_sides, roll_angles, similarity
from whosin.imaging.resample import GRAY, halve, warp
from whosin.models.engine import Runner
from whosin.models.pack import DetectorSpec

# The network knows faces up to this side; each pyramid level is a quarter of the one before.
_LARGEST_FACE = 224
_SMALLEST_COARSE_FACE = 20
_TILE = 1536
_TILE_OVERLAP = 288
# Cells that score less add nothing to a vote, so a face's box does not depend on `min_score`.
_VOTING_SCORE = 0.2

_PATCH, _PATCH_FACE = 128, 68
_PATCH_MIDDLE = np.full(2, _PATCH / 2)
_TILTED_DEGREES = 30
_SMALLEST_TILTED_FACE = 20


class Detector:
    def __init__(self, spec: DetectorSpec, network: Runner) -> None:
        self.spec = spec
        self._network = network

    def detect(self, image: np.ndarray, min_score: float) -> Candidates:
        """Return the faces of an RGB image, best first. Boxes may reach past its edges."""
        floor = min(min_score, _VOTING_SCORE)
        found = Candidates.joined(list(self._pyramid(image, floor))).merged()
        found = self._straightened(image, found)
        return found[found.scores >= min_score]

    def _pyramid(self, image: np.ndarray, floor: float) -> Iterator[Candidates]:
        for level in itertools.count():
            for corner, tile in _tiles(image):
                found = self._look(tile, floor)
                sides = longer_sides(found.boxes)
                wanted = (sides <= _LARGEST_FACE) & (
                    sides >= (_SMALLEST_COARSE_FACE if level else 0)
                )
                wanted &= ~_at_inner_edge(found.boxes, corner, tile, image)
                yield found[wanted].moved(4**level * np.column_stack([np.eye(2), corner]))
            if min(image.shape[:2]) < _LARGEST_FACE / 2:
                return
            image = halve(halve(image))

    def _look(self, image: np.ndarray, floor: float) -> Candidates:
        step = max(self.spec.strides)
        below, right = -image.shape[0] % step, -image.shape[1] % step
        if below or right:
            image = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=GRAY)
        return lffd.decode(self._network.run(image[None]), self.spec.strides, floor)

    def _straightened(self, image: np.ndarray, found: Candidates) -> Candidates:
        """Detect tilted faces again in an upright patch, where the network is at its best."""
        tilted = abs(roll_angles(found.landmarks)) > _TILTED_DEGREES
        tilted &= (found.scores >= _VOTING_SCORE) & (
            longer_sides(found.boxes) >= _SMALLEST_TILTED_FACE
        )
        if not tilted.any():
            return found
        again = [self._second_look(image, found[row : row + 1]) for row in np.flatnonzero(tilted)]
        found = Candidates.joined([found[~tilted], *again])
        return found[found.best_of_each()]

    def _second_look(self, image: np.ndarray, face: Candidates) -> Candidates:
        scale = _PATCH_FACE / longer_sides(face.boxes[0])
        angle = float(roll_angles(face.landmarks[0]))
        transform = similarity(scale, -angle, centres(face.boxes[0]), _PATCH_MIDDLE)
        patch = warp(image, transform, (_PATCH, _PATCH))
        found = self._look(patch, _VOTING_SCORE).moved(invert(transform))
        same = found[iou(found.boxes, face.boxes)[:, 0] > 0.4].merged()
        return same[:1] if same else face


def _tiles(image: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield corners and tiles, which bound the memory and overlap by more than a face."""
    height, width = image.shape[:2]
    step = _TILE - _TILE_OVERLAP
    for top in range(0, max(height - _TILE_OVERLAP, 1), step):
        for left in range(0, max(width - _TILE_OVERLAP, 1), step):
            yield np.array([left, top]), image[top : top + _TILE, left : left + _TILE]


def _at_inner_edge(
    boxes: np.ndarray, corner: np.ndarray, tile: np.ndarray, image: np.ndarray
) -> np.ndarray:
    """Find the faces that a neighbouring tile sees more of."""
    size, middles = np.array(tile.shape[1::-1]), centres(boxes)
    reach = _TILE_OVERLAP / 2 - 16
    before = (middles < reach) & (corner > 0)
    after = (middles > size - reach) & (corner + size < image.shape[1::-1])
    return (before | after).any(axis=1)
