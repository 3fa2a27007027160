"""Exact nearest neighbours by inner product, in bounded memory."""

import numpy as np

_BLOCK_VALUES = 16_000_000


def nearest(
    queries: np.ndarray, vectors: np.ndarray, count: int, least: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return query rows, vector rows and products: each query's best `count` that reach `least`.

    Pairs come by query, and best first within one.
    """
    parts = [(np.empty(0, int), np.empty(0, int), np.empty(0, np.float32))]
    step = max(_BLOCK_VALUES // max(len(vectors), 1), 1)
    for start in range(0, len(queries), step):
        products = queries[start : start + step] @ vectors.T
        wanted = products >= least
        for row in np.flatnonzero(np.count_nonzero(wanted, axis=1) > count):
            wanted[row, np.argpartition(products[row], -count)[:-count]] = False
        rows, columns = np.divmod(np.flatnonzero(wanted), len(vectors))
        order = np.lexsort((-products[rows, columns], rows))
        rows, columns = rows[order], columns[order]
        parts.append((rows + start, columns, products[rows, columns]))
    rows, columns, products = map(np.concatenate, zip(*parts, strict=True))
    return rows, columns, products
