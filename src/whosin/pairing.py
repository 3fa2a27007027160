"""Bipartite matching."""

import numpy as np


def best_pairs(merits: np.ndarray) -> dict[int, int]:
    """Pair rows with columns one to one, for the greatest sum. A merit of 0 or less is no pair.

    >>> best_pairs(np.array([[0.9, 0.8], [0.7, 0.0], [0.0, 0.0]]))
    {0: 1, 1: 0}
    """
    rows = np.flatnonzero((merits > 0).any(axis=1))
    if not len(rows):
        return {}
    columns = merits[rows].argmax(axis=1)
    if len(set(columns.tolist())) < len(rows):
        # Only rivals need SciPy, which takes longer to import than a small album takes to scan.
        from scipy.optimize import linear_sum_assignment

        rows, columns = linear_sum_assignment(merits.clip(0), maximize=True)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {row: c for row, c in pairs if merits[row, c] > 0}
