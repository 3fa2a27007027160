"""Sums of a person's faces, which stand in for them in grouping and in search.

A pool is a record: the faces of one person that have one standing, and that are all in view or
all in files that have gone. A single face is a pool too.
"""

import functools

import numpy as np

from whosin.identity.grouping import examples_of, summed
from whosin.identity.standing import Standing

UNDATED = np.datetime64("9999-12-31")
_ALIKE = ("person", "in_view", "standing")


@functools.cache
def layout(dimensions: int) -> np.dtype:
    """The sighting, its clarity and its visible share are those of the clearest face."""
    return np.dtype(
        [
            ("person", "<i8"),
            ("sighting", "<i8"),
            ("clarity", "<f8"),
            ("visible", "<f8"),
            ("earliest", "<M8[D]"),
            ("count", "<i4"),
            ("standing", "<i2"),
            ("in_view", "?"),
            ("unused", "?"),
            ("handicap", "<f4", 2),
            ("embedding", "<f4", dimensions),
        ]
    )


def merged(pools: np.ndarray) -> np.ndarray:
    """Return the fewest pools that hold the same faces, in the order of their people."""
    order = np.lexsort([pools[name] for name in ("sighting", "clarity", *reversed(_ALIKE))])
    pools = pools[order]
    is_last = np.ones(len(pools), bool)
    is_last[:-1] = np.any([pools[name][1:] != pools[name][:-1] for name in _ALIKE], axis=0)
    result, members = pools[is_last], np.cumsum(is_last) - is_last
    np.minimum.at(result["earliest"], members, pools["earliest"])
    result["count"] = np.bincount(members, pools["count"])
    for mean in ("handicap", "embedding"):
        sums = summed(pools[mean], members, len(result), pools["count"])
        result[mean] = sums / result["count"][:, None]
    return result


def best_of(pools: np.ndarray) -> np.ndarray:
    """Return one pool for each person with a usable face: all those of their best standing."""
    members = np.unique(pools["person"], return_inverse=True)[1]
    best = pools[examples_of(members, pools["standing"], np.ones(len(pools), bool))]
    best["in_view"] = True
    return merged(best)


def usable(pools: np.ndarray) -> np.ndarray:
    return pools["standing"] > Standing.UNUSABLE
