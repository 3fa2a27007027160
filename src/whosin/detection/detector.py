"""Runs a detection network over an image of any size, and looks again where it is unsure."""

import itertools
from collections.abc import Iterator

import numpy as np

from whosin.detection import closer, foreign, lffd, lffd_paper
from whosin.detection.candidates import Candidates
from whosin.geometry import centres, invert, iou, longer_sides, roll_angles, similarity
from whosin.imaging.resample import BLACK, GRAY, Colour, halve, padded, warp
from whosin.models.engine import Runner
from whosin.models.specs import DetectorSpec

# The network knows faces up to this side; each pyramid level is a quarter of the one before.
_LARGEST_FACE = 224
_SMALLEST_COARSE_FACE = 20
_TILE = 1536
_TILE_OVERLAP = 288
# Cells that score less add nothing to a vote, so a face's box does not depend on `min_score`.
_VOTING_SCORE = 0.08
# Below this there is only noise, and too much of it to merge.
_LEAST_SCORE = 0.01

_PATCH, _PATCH_FACE = 128, 68
_PATCH_MIDDLE = np.full(2, _PATCH / 2)
_THUMBNAIL, _DISTANT_FACE = 256, 60
_TILTED_DEGREES = 16
_SMALLEST_TILTED_FACE = 28
_SECOND_LOOK_SCORE = 0.25
_HUDDLED = 0.3
_ROUNDS, _STRAIGHT_DEGREES = 3, 8
# In log-odds, per degree.
_SKEW_COST, _TURN_COST = 0.03, 0.003


class Detector:
    def __init__(self, spec: DetectorSpec, network: Runner) -> None:
        self.spec = spec
        self._network = network

    def detect(self, image: np.ndarray, min_score: float) -> Candidates:
        """Return the faces of an RGB image, best first. Boxes may reach past its edges."""
        decoding, least = self.spec.decoding, min(max(min_score, _LEAST_SCORE), 1 - 1e-9)
        if decoding in foreign.BRANCHES:
            return foreign.detect(self._network, decoding, self.spec.strides, image, least)
        if decoding == "lffd-paper":
            return lffd_paper.detect(self._network, self.spec.strides, image, least)
        floor = min(least, _VOTING_SCORE)
        found = Candidates.joined(list(self._pyramid(image, floor))).merged()
        found = self._straightened(image, found[found.scores >= min(least, _SECOND_LOOK_SCORE)])
        found = closer.looked_closer(image, found, lambda strip: self._look(strip, closer.FAINTEST))
        for ground in (GRAY, BLACK) if max(image.shape) <= _THUMBNAIL else ():
            if not (found.scores >= self.spec.min_score).any():
                found = Candidates.joined([found, self._from_afar(image, ground, floor)])
                found = found[found.best_of_each()]
        return found[found.scores >= min_score]

    def _from_afar(self, image: np.ndarray, ground: Colour, floor: float) -> Candidates:
        """A face that fills its picture has no outline, unless seen small on a plain ground."""
        size = np.array(image.shape[1::-1])
        transform = similarity(_DISTANT_FACE / size.max(), 0, size / 2, _PATCH_MIDDLE)
        found = self._look(warp(image, transform, (_PATCH, _PATCH), ground), floor)
        return (
            found[longer_sides(found.boxes) > 0.7 * _DISTANT_FACE].as_one().moved(invert(transform))
        )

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
            if min(image.shape[:2]) < 0.7 * _LARGEST_FACE:
                return
            image = halve(halve(image))

    def _look(self, image: np.ndarray, floor: float) -> Candidates:
        image = padded(image, max(self.spec.strides))
        return lffd.decode(self._network.run(image[None]), self.spec, floor)

    def _straightened(self, image: np.ndarray, found: Candidates) -> Candidates:
        """Look again, upright, at faces that may not be: there the network is at its best."""
        sides, points = longer_sides(found.boxes), found.landmarks
        # Unsure which way is up, the network draws the landmarks together.
        heights = np.linalg.norm((points[:, :2] - points[:, 3:]).mean(axis=1), axis=1)
        unsure = (abs(roll_angles(points)) > _TILTED_DEGREES) | (heights < _HUDDLED * sides)
        unsure &= (found.scores >= _SECOND_LOOK_SCORE) & (sides >= _SMALLEST_TILTED_FACE)
        if not unsure.any():
            return found
        again = [self._second_look(image, found[row : row + 1]) for row in np.flatnonzero(unsure)]
        found = Candidates.joined([found[~unsure], *again])
        return found[found.best_of_each()]

    def _second_look(self, image: np.ndarray, face: Candidates) -> Candidates:
        """Try each quarter turn, and then follow the best until the face stands straight."""
        angles = roll_angles(face.landmarks[0]) + np.arange(4) * 90
        views = [(v, a) for v, a in zip(self._views(image, face, angles), angles, strict=True) if v]
        if not views:
            return face
        best, angle = max(views, key=lambda view: _merit(*view))
        for _ in range(_ROUNDS):
            if _tilt(best, angle) < _STRAIGHT_DEGREES:
                break
            (angle,) = angles = roll_angles(best.landmarks)
            best = self._views(image, best, angles)[0] or best
        if _tilt(best, 0) <= _TILTED_DEGREES:
            return Candidates(face.boxes, face.scores, best.landmarks)
        return Candidates(best.boxes, (best.scores + face.scores) / 2, best.landmarks)

    def _views(self, image: np.ndarray, face: Candidates, angles: np.ndarray) -> list[Candidates]:
        """Detect a face turned back by each angle, in patches side by side."""
        scale, middle = _PATCH_FACE / longer_sides(face.boxes[0]), centres(face.boxes[0])
        transforms = [similarity(scale, -angle, middle, _PATCH_MIDDLE) for angle in angles]
        patches = np.hstack([warp(image, transform, (_PATCH, _PATCH)) for transform in transforms])
        found, views = self._look(patches, _VOTING_SCORE), []
        for index, transform in enumerate(transforms):
            transform[0, 2] += index * _PATCH
            own = found.moved(invert(transform))
            views.append(own[iou(own.boxes, face.boxes)[:, 0] > 0.4].as_one())
        return views


def _tilt(face: Candidates, upright: float) -> float:
    return float(abs((roll_angles(face.landmarks[0]) - upright + 180) % 360 - 180))


def _merit(view: Candidates, angle: float) -> float:
    """A face that stands straight in its patch was seen well, and most faces are upright."""
    odds = np.log(view.scores[0] / (1 - view.scores[0]))
    return odds - _SKEW_COST * min(_tilt(view, angle), 90) - _TURN_COST * _tilt(view, 0)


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
