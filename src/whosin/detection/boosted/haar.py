"""Haar features on integral images (Viola and Jones 2004).

A feature is six integers: x and y in the window, the width and height of one cell, and the
number of cells across and down. Its value is in standard deviations of the window.
"""

import numpy as np

from whosin.models.boosted import WINDOW

SIDE = WINDOW + 1
"""Of a window's integral image, whose first row and column are zero."""
SHAPES = np.array([[2, 1], [1, 2], [3, 1], [1, 3], [2, 2]])
READS = 9
# Below this many gray levels, a window's pattern is mostly noise.
LEAST_DEVIATION = 4.0

# By the number of cells along an axis: the weights of their edges, for cells that are weighted
# (1), (1, -1) or (1, -2, 1), so that a flat patch gives zero.
_EDGES = np.array([[0, 0, 0, 0], [-1, 1, 0, 0], [-1, 2, -1, 0], [-1, 3, -3, 1]], np.int32)


def every_feature() -> np.ndarray:
    """Return all (N, 6) features that fit the window.

    >>> len(every_feature())
    162336
    """
    x, y, width, height = np.indices((WINDOW,) * 4, np.int16).reshape(4, -1)
    places = np.column_stack([x, y, width + 1, height + 1])
    fitting = [(places[:, :2] + places[:, 2:] * shape <= WINDOW).all(axis=1) for shape in SHAPES]
    return np.hstack(
        [
            np.concatenate([places[fits] for fits in fitting]),
            np.repeat(SHAPES, [fits.sum() for fits in fitting], axis=0),
        ]
    )


def reads_of(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the (N, READS) rows, columns and weights at which to read an integral image."""
    x, y, width, height, across, down = features.astype(np.int64).T[..., None]
    weights = (_EDGES[down[:, 0], :, None] * _EDGES[across[:, 0], None, :]).reshape(-1, 16)
    used = np.argsort(weights == 0, axis=1, kind="stable")[:, :READS]
    # A shape with fewer corners reads within its own bounds, with no weight.
    row, column = np.minimum(used // 4, down), np.minimum(used % 4, across)
    return y + row * height, x + column * width, np.take_along_axis(weights, used, axis=1)
