"""Feature-sign search (Lee et al. 2007), an exact solver for small lasso problems."""

import numpy as np
from numba import njit

_TOLERANCE = 1e-9
# Windows of one map can be nearly collinear.
_RIDGE = 1e-10
_STEPS_PER_COLUMN = 20


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def solve(grams: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Minimise `w'Aw / 2 - b'w + penalty * |w|_1` for (N, K, K) `A` and (N, K) `b`, in float64."""
    codes = np.zeros(targets.shape)
    for row in range(len(targets)):
        _search(grams[row], targets[row], penalty, codes[row])
    return codes


@njit(cache=True)  # type: ignore[untyped-decorator]
def _search(gram: np.ndarray, target: np.ndarray, penalty: float, code: np.ndarray) -> None:
    count = len(code)
    signs, slopes = np.zeros(count), -target
    active, system = np.empty(count, np.int64), np.empty((count, count + 1))
    is_settled = True
    for _ in range(_STEPS_PER_COLUMN * count):
        if is_settled:
            best, steepest = -1, penalty + _TOLERANCE
            for i in range(count):
                if signs[i] == 0 and abs(slopes[i]) > steepest:
                    best, steepest = i, abs(slopes[i])
            if best < 0:
                return
            signs[best] = -np.sign(slopes[best])
        size = 0
        for i in range(count):
            if signs[i] != 0:
                active[size] = i
                size += 1
        for i in range(size):
            for j in range(size):
                system[i, j] = gram[active[i], active[j]]
            system[i, i] += _RIDGE
            system[i, size] = target[active[i]] - penalty * signs[active[i]]
        _eliminate(system, size)
        _advance(gram, slopes, penalty, code, active[:size], system[:size, size])
        is_settled = True
        for i in range(count):
            signs[i], slopes[i] = np.sign(code[i]), -target[i]
            for j in active[:size]:
                slopes[i] += gram[i, j] * code[j]
            if signs[i] != 0 and abs(slopes[i] + penalty * signs[i]) > 100 * _TOLERANCE:
                is_settled = False


@njit(cache=True)  # type: ignore[untyped-decorator]
def _eliminate(system: np.ndarray, size: int) -> None:
    """Solve a positive definite system into its last column. At this size, LAPACK is slower."""
    for pivot in range(size):
        for i in range(pivot + 1, size):
            factor = system[pivot, i] / system[pivot, pivot]
            for j in range(i, size + 1):
                system[i, j] -= factor * system[pivot, j]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            system[i, size] -= system[i, j] * system[j, size]
        system[i, size] /= system[i, i]


@njit(cache=True)  # type: ignore[untyped-decorator]
def _advance(
    gram: np.ndarray,
    slopes: np.ndarray,
    penalty: float,
    code: np.ndarray,
    active: np.ndarray,
    goal: np.ndarray,
) -> None:
    """Move towards `goal`, to the best of it and the points where a coefficient crosses zero."""
    size, slope, curvature = len(active), 0.0, 0.0
    for i in range(size):
        step = goal[i] - code[active[i]]
        slope += slopes[active[i]] * step
        for j in range(size):
            curvature += step * gram[active[i], active[j]] * (goal[j] - code[active[j]])
    least, reach, crossing = np.inf, 1.0, -1
    for stop in range(-1, size):
        if stop >= 0 and code[active[stop]] * goal[stop] >= 0:
            continue
        share = 1.0 if stop < 0 else code[active[stop]] / (code[active[stop]] - goal[stop])
        cost = share * (slope + share * curvature / 2)
        for i in range(size):
            cost += penalty * abs(code[active[i]] + share * (goal[i] - code[active[i]]))
        if cost < least:
            least, reach, crossing = cost, share, stop
    for i in range(size):
        code[active[i]] += reach * (goal[i] - code[active[i]])
    if crossing >= 0:
        code[active[crossing]] = 0
