"""Bipartite matching."""

import numpy as np


def best_pairs(merits: np.ndarray) -> dict[int, int]:
    """Pair rows with columns one to one, for the greatest sum. A merit of 0 or less is no pair.

    >>> best_pairs(np.array([[0.9, 0.8], [0.7, 0.0], [0.0, 0.0]]))
    {0: 1, 1: 0}
    """
    rows, columns = _favourites(merits)
    if len(set(columns.tolist())) < len(columns):
        columns, rows = _favourites(merits.T)
    # SciPy takes longer to import than most jobs take, and is needed only where both sides compete.
    if len(set(rows.tolist())) < len(rows):
        from scipy.optimize import linear_sum_assignment

        rows, columns = linear_sum_assignment(np.maximum(merits, 0), maximize=True)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {row: column for row, column in pairs if merits[row, column] > 0}


def _favourites(merits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.flatnonzero((merits > 0).any(axis=1))
    return rows, merits[rows].argmax(axis=1) if len(rows) else rows
