"""Reads an LFFD's output maps."""

import math
from collections.abc import Sequence

import numpy as np

from whosin.detection.candidates import Candidates
from whosin.geometry import boxes_around
from whosin.models.specs import DetectorSpec

_SMALL_FACE = 24


def decode(maps: Sequence[np.ndarray], spec: DetectorSpec, min_score: float) -> Candidates:
    """Return a candidate for each cell of the (1, rows, columns, 15) maps that scores enough.

    A cell holds a score logit, then the box's centre, the logarithm of its size and five
    landmarks, all in strides from the cell's centre.
    """
    odds = spec.calibration
    floor = (math.log(min_score / (1 - min_score)) - odds.shift) / odds.slope
    values, middles, scales = [], [], []
    for (cells,), stride in zip(maps, spec.strides, strict=True):
        rows, columns = np.nonzero(cells[..., 0] >= floor)
        values.append(cells[rows, columns])
        middles.append(np.column_stack([columns, rows]) + 0.5)
        scales.append(np.full((len(rows), 1), stride))
    value, middle, scale = map(np.concatenate, (values, middles, scales))
    sizes = np.exp(value[:, 3:5]) * scale
    halvings = np.maximum(np.log2(_SMALL_FACE / sizes.max(axis=1)), 0)
    logits = odds.slope * value[:, 0] + odds.shift - odds.per_halving * halvings
    found = Candidates(
        boxes=boxes_around((middle + value[:, 1:3]) * scale, sizes),
        scores=1 / (1 + np.exp(-logits)),
        landmarks=(middle[:, None] + value[:, 5:].reshape(-1, 5, 2)) * scale[:, None],
    )
    return found[found.scores >= min_score]
