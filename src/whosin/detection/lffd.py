"""Reads an LFFD's output maps."""

import math
from collections.abc import Sequence

import numpy as np

from whosin.detection.candidates import Candidates
from whosin.geometry import boxes_around


def decode(maps: Sequence[np.ndarray], strides: Sequence[int], min_score: float) -> Candidates:
    """Return a candidate for each cell of the (1, rows, columns, 15) maps that scores enough.

    A cell holds a score logit, then the box's centre, the logarithm of its size and five
    landmarks, all in strides from the cell's centre.
    """
    floor = math.log(min_score / (1 - min_score))
    values, middles, scales = [], [], []
    for (cells,), stride in zip(maps, strides, strict=True):
        rows, columns = np.nonzero(cells[..., 0] >= floor)
        values.append(cells[rows, columns])
        middles.append(np.column_stack([columns, rows]))
        scales.append(np.full((len(rows), 1), stride))
    value, middle, scale = (
        np.concatenate(values),
        np.concatenate(middles) + 0.5,
        np.concatenate(scales),
    )
    return Candidates(
        boxes=boxes_around(middle + value[:, 1:3], np.exp(value[:, 3:5])) * scale,
        scores=1 / (1 + np.exp(-value[:, 0].astype(float))),
        landmarks=(middle[:, None] + value[:, 5:].reshape(-1, 5, 2)) * scale[:, None],
    )
