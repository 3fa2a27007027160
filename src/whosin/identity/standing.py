"""How far a face can be trusted to say who it is."""

from enum import IntEnum

import numpy as np

from whosin.geometry import longer_sides
from whosin.models.pack import Pack

_SMALLEST_USABLE, _SMALLEST_CLEAR = 16, 36


class Standing(IntEnum):
    UNUSABLE = 0
    """Matched with nobody."""
    DOUBTFUL = 1
    """May join a person, but never starts one or bridges two."""
    CLEAR = 2


def standings(
    pack: Pack, boxes: np.ndarray, scores: np.ndarray, qualities: np.ndarray
) -> np.ndarray:
    sides = longer_sides(boxes)
    usable = (sides >= _SMALLEST_USABLE) & (qualities >= pack.embedder.min_quality)
    clear = (sides >= _SMALLEST_CLEAR) & (qualities >= pack.embedder.sure_quality)
    return usable.astype(int) + (usable & clear & (scores >= pack.detector.sure_score))
