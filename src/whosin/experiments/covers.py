"""Ways to hide a part of an aligned face. The networks learn from other drawings."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from whosin.imaging.align import MARGIN, TEMPLATE
from whosin.imaging.resample import GRAY

Cover = Callable[[np.ndarray, np.random.Generator], None]
"""Paints on a crop from `cut_crops`."""

_POINTS = TEMPLATE + MARGIN
_MASK = np.array(
    [[0, 0], [20, 6], [44, 6], [38, 38], [14, 58], [-14, 58], [-38, 38], [-44, 6], [-20, 6]]
)


def mask(crop: np.ndarray, rng: np.random.Generator) -> None:
    """The colours are few, as they are in life, so that strangers wear the same."""
    bridge = (_POINTS[:2].mean(axis=0) + _POINTS[2]) / 2 + (0, rng.uniform(-2, 4))
    outline = (_MASK + bridge + rng.normal(0, 1.5, _MASK.shape)).astype(np.int32)
    colour = [(150, 195, 225), (235, 235, 235), (30, 30, 35)][rng.integers(3)]
    cv2.fillPoly(crop, [outline], colour, cv2.LINE_AA)


def sunglasses(crop: np.ndarray, rng: np.random.Generator) -> None:
    left, right = (_POINTS[:2] + (0, 2)).astype(int).tolist()
    radii, colour = rng.integers((14, 10), (18, 15)).tolist(), (rng.uniform(5, 45),) * 3
    cv2.line(crop, left, right, colour, 3, cv2.LINE_AA)
    for eye in left, right:
        cv2.ellipse(crop, eye, radii, 0, 0, 360, colour, -1, cv2.LINE_AA)


def _cut(rows: slice, columns: slice, crop: np.ndarray, _: np.random.Generator) -> None:
    kept = crop[rows, columns].copy()
    crop[:] = GRAY
    crop[rows, columns] = kept


COVERS: dict[str, Cover] = {
    "mask": mask,
    "sunglasses": sunglasses,
    "side cut off": partial(_cut, slice(None), slice(52, None)),
    "one half": partial(_cut, slice(None), slice(72, None)),
    "upper half": partial(_cut, slice(84), slice(None)),
    "lower half": partial(_cut, slice(78, None), slice(None)),
    "a quarter": partial(_cut, slice(88), slice(76)),
}
