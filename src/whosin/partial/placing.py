"""Finds where a piece lies on a face, as the whole face's landmarks in the piece's pixels."""

from typing import NamedTuple

import cv2
import numpy as np

from whosin.geometry import invert, move_points, similarity
from whosin.imaging.align import CROP_SIDE, crop_transforms
from whosin.imaging.resample import warp
from whosin.models.engine import Runner
from whosin.models.specs import PlacerSpec

_MIRRORED = [1, 0, 2, 4, 3]


class Placement(NamedTuple):
    landmarks: np.ndarray
    score: float
    """The probability that this is a piece of a face."""
    error: float
    """The expected error of the landmarks, in pixels of an aligned face."""


class Placer:
    def __init__(self, spec: PlacerSpec, network: Runner) -> None:
        self.spec = spec
        self._network = network

    def place(self, piece: np.ndarray) -> Placement:
        """Look at the piece as it comes, and again where that puts it."""
        size, side = np.array(piece.shape[1::-1]), self.spec.input_size
        first = self.look(piece, similarity(side / size.max(), 0, size / 2, np.full(2, side / 2)))
        if first.score < self.spec.min_score:
            return first
        return self.refine(piece, first.landmarks)._replace(score=first.score)

    def refine(self, image: np.ndarray, landmarks: np.ndarray) -> Placement:
        return self.look(image, crop_transforms(landmarks) * self.spec.input_size / CROP_SIDE)

    def look(self, image: np.ndarray, transform: np.ndarray) -> Placement:
        """Average what the network says of a view and of its mirror image."""
        side = self.spec.input_size
        view = warp(image, transform, (side, side))
        answers = [self._network.run(one[None]) for one in (view, cv2.flip(view, 1))]
        points, scores, errors = map(np.concatenate, zip(*answers, strict=True))
        landmarks = (points[0] + points[1, _MIRRORED] * (-1, 1) + (side, 0)) / 2
        return Placement(
            move_points(landmarks, invert(transform)), float(scores.mean()), float(errors.mean())
        )
