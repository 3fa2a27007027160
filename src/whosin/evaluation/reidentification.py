"""Searches for a person among other pictures of people."""

import numpy as np

_PROBES_AT_ONCE = 256


def market_searches(
    vectors: np.ndarray, people: np.ndarray, cameras: np.ndarray, is_probe: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each probe's first right rank and average precision, by Market-1501's rules.

    Its person's pictures from its own camera are left out, and ties count against it. Both are
    NaN for a probe with no other picture. A NaN vector matches nothing.
    """
    gallery, probes = vectors[~is_probe], np.flatnonzero(is_probe)
    known, seen_by = people[~is_probe], cameras[~is_probe]
    ranks, precisions = np.full((2, len(probes)), np.nan)
    for index, probe in enumerate(probes):
        if index % _PROBES_AT_ONCE == 0:
            block = np.nan_to_num(vectors[probes[index:][:_PROBES_AT_ONCE]] @ gallery.T, nan=-2)
        scores, is_mate = block[index % _PROBES_AT_ONCE], known == people[probe]
        mates = -np.sort(-scores[is_mate & (seen_by != cameras[probe])])
        if len(mates):
            found = np.arange(len(mates)) + 1
            places = found + (scores[~is_mate] >= mates[:, None]).sum(axis=1)
            ranks[index], precisions[index] = places[0], (found / places).mean()
    return ranks, precisions


def neighbour_ranks(vectors: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Return the rank of each row's nearest mate among all other rows, by Euclidean distance.

    Ties count against it. It is NaN for a person's only row.
    """
    ranks, lengths = np.empty(len(people)), (vectors**2).sum(axis=1)
    for start in range(0, len(people), _PROBES_AT_ONCE):
        rows = np.arange(len(people))[start : start + _PROBES_AT_ONCE]
        distances, is_mate = lengths - 2 * vectors[rows] @ vectors.T, people[rows, None] == people
        distances[rows - start, rows] = np.inf
        nearest = distances.min(axis=1, where=is_mate, initial=np.inf)
        rivals = ((distances <= nearest[:, None]) & ~is_mate).sum(axis=1)
        ranks[rows] = np.where(np.isinf(nearest), np.nan, rivals + 1)
    return ranks
