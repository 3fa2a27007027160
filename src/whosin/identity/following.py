"""Finds the faces that a correction takes with it."""

import numpy as np

from whosin.identity.grouping import MARGIN

_ROUNDS = 8
# How much more alike each side must be within itself than with the other, to be two people.
_PARTED = 0.1


def followers(embeddings: np.ndarray, seeds: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """Split a group in two around `seeds`, and return the others on their side.

    `fixed` faces stay. If the rest of the group is as like the seeds as it is like itself, the
    correction says nothing about it, and nobody follows.
    """
    side = seeds
    for _ in range(_ROUNDS):
        if not side.any() or (~side).sum() < 2:
            return np.zeros_like(seeds)
        leads = _mean_likeness(embeddings, side) - _mean_likeness(embeddings, ~side)
        side, before = seeds | ((leads > 0) & ~fixed), side
        if (side == before).all():
            break
    if not (side & ~seeds).any() or side.all():
        return np.zeros_like(seeds)
    is_parted = min(leads[side].mean(), -leads[~side].mean()) >= _PARTED
    return side & ~seeds & (leads >= MARGIN) & is_parted


def _mean_likeness(embeddings: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Return each face's mean similarity to the group's other faces."""
    return (embeddings @ embeddings[group].sum(axis=0) - group) / np.maximum(group.sum() - group, 1)
