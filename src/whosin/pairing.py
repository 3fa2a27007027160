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
        columns = _cheapest_columns(-merits[rows].clip(0))
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {row: c for row, c in pairs if c < merits.shape[1] and merits[row, c] > 0}


def _cheapest_columns(costs: np.ndarray) -> np.ndarray:
    """The Hungarian method, as SciPy's takes longer to import than a small album takes to scan.

    A row may get a column beyond the last, which costs nothing.
    """
    costs = np.pad(costs.astype(float), [(0, 0), (0, len(costs))])
    count = costs.shape[1]
    owners, prices = np.full(count, -1), np.zeros(count)
    for row, own in enumerate(costs):
        # Dijkstra's search for the cheapest chain of swaps that ends at a free column.
        distances, before, is_done = own - prices, np.full(count, -1), np.zeros(count, bool)
        while owners[column := np.where(is_done, np.inf, distances).argmin()] >= 0:
            is_done[column] = True
            reduced = costs[owners[column]] - prices
            through = distances[column] + reduced - reduced[column]
            is_shorter = (through < distances) & ~is_done
            distances[is_shorter], before[is_shorter] = through[is_shorter], column
        prices[is_done] += distances[is_done] - distances[column]
        while before[column] >= 0:
            owners[column], column = owners[before[column]], before[column]
        owners[column] = row
    return np.argsort(owners)[-len(costs) :]
