"""Estimates age, apparent gender and expression from face crops, or says why it cannot."""

import cv2
import numpy as np

from whosin.geometry import longer_sides, move_points
from whosin.imaging.align import crop_transforms, without_margin
from whosin.models.engine import Runner
from whosin.models.specs import AttributesSpec
from whosin.traits import EXPRESSIONS, AnalyzedFaces
from whosin.types import Faces

_AGES = 101
_SMALLEST_FACE = 24
# Below these visible shares: a piece of a face, and a mask.
_LEAST_SHARE, _LEAST_SHARE_FOR_AGE_AND_EXPRESSION = 0.4, 0.62
# In pixels of an aligned face, where the eyes of a frontal one are 35 apart.
_LEAST_EYE_DISTANCE = 8


class Analyst:
    def __init__(self, spec: AttributesSpec, network: Runner) -> None:
        self._spec, self._network = spec, network

    def analyze(self, faces: Faces, crops: np.ndarray) -> AnalyzedFaces:
        """`faces` are embedded already, which rates how much of each shows."""
        reasons = _obstacles(faces)
        ages = np.full((len(faces), _AGES), np.nan)
        women, expressions = ages[:, 0].copy(), ages[:, : len(EXPRESSIONS)].copy()
        for row in np.flatnonzero(reasons == ""):
            face = without_margin(crops[row])
            views = (self._network.run(view[None]) for view in (face, cv2.flip(face, 1)))
            age, woman, expression = (np.mean(pair, axis=0) for pair in zip(*views, strict=True))
            ages[row], women[row], expressions[row] = age, woman.item(), expression
        masked = (reasons == "") & (faces.shares < _LEAST_SHARE_FOR_AGE_AND_EXPRESSION)
        ages[masked], expressions[masked] = np.nan, np.nan
        tail = self._spec.age_tail
        low, middle, high = age_quantiles(_softmax(ages), np.array([tail, 0.5, 1 - tail])).T
        return AnalyzedFaces(
            **vars(faces),
            ages=middle,
            age_intervals=np.column_stack([low, high]),
            gender_probabilities=_softmax(np.column_stack([women, np.zeros_like(women)])),
            expression_probabilities=_softmax(expressions),
            reasons=np.where(masked, "part of the face is covered", reasons),
        )


def age_quantiles(probabilities: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return (N, levels) ages from each whole year's (N, years) probability.

    >>> age_quantiles(np.array([[0, 0.5, 0.5]]), np.array([0.25, 0.5, 0.9]))
    array([[1. , 1.5, 2.3]])
    """
    edges = np.arange(probabilities.shape[1] + 1) - 0.5
    below = np.pad(probabilities.cumsum(axis=1), ((0, 0), (1, 0)))
    ages = np.reshape([np.interp(levels, row, edges) for row in below], (-1, len(levels)))
    return np.where(np.isnan(below[:, -1:]), np.nan, ages.clip(0).round(1))


def _obstacles(faces: Faces) -> np.ndarray:
    """Return why each face gets no answer at all, or an empty text."""
    aligned = map(move_points, faces.landmarks, crop_transforms(faces.landmarks))
    eye_distances = np.array([np.linalg.norm(points[0] - points[1]) for points in aligned])
    checks = {
        "the face is too small": longer_sides(faces.boxes) < _SMALLEST_FACE,
        "the face is turned away": eye_distances < _LEAST_EYE_DISTANCE,
        "most of the face is covered": faces.shares < _LEAST_SHARE,
    }
    return np.select(list(checks.values()), list(checks), "")


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
