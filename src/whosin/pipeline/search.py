"""Searches a large picture at a part of its size, and more finely where tiny faces show."""

import math
from collections.abc import Callable

import numpy as np

from whosin.detection.candidates import Candidates
from whosin.geometry import centres, longer_sides
from whosin.media.picture import Picture
from whosin.models.specs import DetectorSpec

Detect = Callable[[np.ndarray, float], Candidates]
Band = tuple[float, float]
"""The top and the bottom of some rows of the full-size picture."""

# A large picture is searched at a half or a quarter of its size, while this side is left.
_WORKING_SIDE, _QUICK_WORKING_SIDE = 700, 450
# Faces about as small as the detector can see mean that others are being missed.
_TINY_FACE, _TINY_FACE_IF_BOOSTED = 18, 32
_TINY_FACES_OF_A_CROWD, _HINT_SCORE = 4, 0.25
# In the pixels searched. People who are equally far away stand at about one height in a picture.
_ABOVE_AND_BELOW, _CUT_EDGE = 64, 2
# A network is quickest on sizes that it has seen.
_ROWS_STEP = 128
_EVERYWHERE = -math.inf, math.inf


def search(
    detect: Detect, spec: DetectorSpec, picture: Picture, min_score: float, *, is_thorough: bool
) -> Candidates:
    """Return the faces, best first, in full-size pixels. Boxes may reach past the edges."""
    reduction = _reduction_to(_WORKING_SIDE if is_thorough else _QUICK_WORKING_SIDE, picture)
    least = min(min_score, _HINT_SCORE)
    tiny_side = _TINY_FACE_IF_BOOSTED if spec.decoding == "boosted" else _TINY_FACE
    found = _in_band(detect, picture, reduction, _EVERYWHERE, least)
    while is_thorough and reduction > 1:
        is_tiny = longer_sides(found.boxes) < tiny_side * reduction
        if not (band := _hiding_place(found, is_tiny, reduction, spec.sure_score)):
            break
        reduction //= 2
        heights = centres(found.boxes)[:, 1]
        kept = found[~is_tiny | (heights < band[0]) | (heights > band[1])]
        found = Candidates.joined([kept, _in_band(detect, picture, reduction, band, least)])
        found = found[found.best_of_each()]
    return found[found.scores >= min_score]


def _reduction_to(least_side: int, picture: Picture) -> int:
    side = math.sqrt(picture.width * picture.height)
    return next((reduction for reduction in (4, 2) if side / reduction >= least_side), 1)


def _hiding_place(
    found: Candidates, is_tiny: np.ndarray, reduction: int, sure_score: float
) -> Band | None:
    """At a quarter of the size, even a face that could be recognised can go unseen."""
    if reduction > 2 and not (found.scores >= sure_score).any():
        return _EVERYWHERE
    heights = centres(found.boxes[is_tiny & (found.scores >= _HINT_SCORE)])[:, 1]
    if len(heights) < (1 if reduction > 2 else _TINY_FACES_OF_A_CROWD):
        return None
    # A deep crowd may well go on beyond the faces that showed.
    reach = _ABOVE_AND_BELOW * reduction + np.ptp(heights) / 3
    return heights.min() - reach, heights.max() + reach


def _in_band(
    detect: Detect, picture: Picture, reduction: int, band: Band, min_score: float
) -> Candidates:
    pixels = picture.pixels(reduction)
    scale = picture.scale_of(pixels)
    top, bottom = (np.array(band) * scale[1]).clip(0, len(pixels)).round().astype(int).tolist()
    bottom += (top - bottom) % _ROWS_STEP
    found = detect(pixels[top:bottom], min_score)
    is_cut = (found.boxes[:, 1] < _CUT_EDGE) & (top > 0)
    is_cut |= (found.boxes[:, 3] > bottom - top - _CUT_EDGE) & (bottom < len(pixels))
    return found[~is_cut].moved(np.column_stack([np.eye(2), [0, top]]) / scale[:, None])
