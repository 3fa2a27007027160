"""Runs LFFD v1 or v2 as published: one pass, and suppression by the weaker box's area."""

from collections.abc import Sequence

import numpy as np

from whosin.detection.candidates import Candidates
from whosin.geometry import areas, centres, intersections, longer_sides
from whosin.imaging.align import TEMPLATE
from whosin.imaging.resample import resize
from whosin.models.engine import Runner

_LEAST_SIDE, _LONGEST_SIDE = 128, 2560
_MOST_BOXES, _SAME_FACE = 10_000, 0.4
# It gives no landmarks. This is where a face's box lies on the aligned face.
_BOX_MIDDLE, _BOX_SIDE = (56, 60), 104


def detect(
    network: Runner, strides: Sequence[int], image: np.ndarray, min_score: float
) -> Candidates:
    size = np.array(image.shape[1::-1])
    seen = np.maximum(
        size * min(max(_LEAST_SIDE / size.min(), 1), _LONGEST_SIDE / size.max()), _LEAST_SIDE
    )
    maps = network.run(resize(image, (round(seen[0]), round(seen[1])))[None])
    found, odds = [], []
    for (cells,), stride in zip(maps, strides, strict=True):
        rows, columns = np.nonzero(cells[..., 0] >= np.log(min_score / (1 - min_score)))
        middles = np.column_stack([columns, rows] * 2) * stride + (stride - 1)
        found.append(middles - cells[rows, columns, 1:])
        odds.append(cells[rows, columns, 0])
    boxes = (np.concatenate(found) * np.tile(size / seen, 2)).clip(0, np.tile(size, 2))
    scores = 1 / (1 + np.exp(-np.concatenate(odds)))
    order = np.argsort(-scores)
    best = _suppressed(
        boxes, order[(boxes[order, 2:] > boxes[order, :2]).all(axis=1)][:_MOST_BOXES]
    )
    spans = longer_sides(boxes[best])[:, None, None] / _BOX_SIDE
    landmarks = centres(boxes[best])[:, None] + (TEMPLATE - _BOX_MIDDLE) * spans
    return Candidates(boxes[best], scores[best], landmarks)


def _suppressed(boxes: np.ndarray, order: np.ndarray) -> list[int]:
    kept = []
    while len(order):
        kept.append(order[0])
        others = boxes[order[1:]]
        order = order[1:][intersections(boxes[order[:1]], others)[0] <= _SAME_FACE * areas(others)]
    return kept
