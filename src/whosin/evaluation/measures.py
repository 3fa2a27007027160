"""What all measures share."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import special

Measures = dict[str, float | None]

_JACKKNIFE_GROUPS = 10


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def mean(values: np.ndarray) -> float | None:
    return ratio(values.sum(), len(values))


def harmonic_mean(first: float | None, second: float | None) -> float | None:
    if first is None or second is None:
        return None
    return ratio(2 * first * second, first + second) or 0.0


def codes(labels: np.ndarray) -> np.ndarray:
    """Number labels of any type from 0."""
    return np.unique(labels, return_inverse=True)[1]


def rows_by_key(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each integer key in order, with the rows that have it."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)


def last_of_ties(descending: np.ndarray) -> np.ndarray:
    """Mark where a curve may have a point: tied scores move together."""
    return np.append(descending[1:] != descending[:-1], True)[: len(descending)]


def intervals(
    measure: Callable[[np.ndarray], Measures], chosen: np.ndarray, blocks: np.ndarray
) -> dict[str, tuple[float, float]]:
    """Return 95% confidence intervals of the fractional measures, by a grouped jackknife.

    `measure` scores the items of a mask. Items that share a block, such as the faces of one photo,
    are not independent, so they are left out together.
    """
    block = np.full(len(chosen), -1)
    block[chosen] = codes(blocks[chosen])
    count = int(block.max(initial=-1)) + 1
    groups = min(count, _JACKKNIFE_GROUPS)
    if groups < 2:
        return {}
    group = np.random.default_rng(0).permutation(count)[block] % groups
    replicates = [measure(chosen & (group != left_out)) for left_out in range(groups)]
    result = {}
    for name, value in measure(chosen).items():
        values = np.array([replicate.get(name) for replicate in replicates], float)
        if not isinstance(value, float) or np.isnan(values).any():
            continue
        half = special.stdtrit(groups - 1, 0.975) * np.sqrt(groups - 1) * values.std()
        if half == 0 and value in (0, 1):
            # No mistake in a few trials is weak evidence: this is the exact binomial bound.
            half = 1 - 0.025 ** (1 / count)
        low, high = (0, 1) if 0 <= min(values) <= max(values) <= 1 else (-np.inf, np.inf)
        result[name] = float(max(value - half, low)), float(min(value + half, high))
    return result
