"""The sliding loss of Dynamic Feature Matching, with its gradients.

As published, a pair of strangers has no minimiser in the code. So every pair is coded as a match,
with least cost V; a true pair costs V, and a false one `max(0, margin - V)`. With the code frozen,
the gradients of the published loss are exactly those of V.
"""

from typing import NamedTuple

import numpy as np

from whosin.partial.dfm import Coder, window_cells

TRAINING_CODER = Coder(alpha=0.6, beta=0.4)
_MARGIN = 0.9


class Loss(NamedTuple):
    """A value, with its gradients by the probe's map and by the whole face's."""

    value: float
    probe: np.ndarray
    whole: np.ndarray


def sliding_loss(
    probe: np.ndarray, whole: np.ndarray, is_same: bool, coder: Coder = TRAINING_CODER
) -> Loss:
    cells = window_cells(whole.shape[:2], probe.shape[:2])
    flat = whole.reshape(-1, whole.shape[2])
    vectors = np.vstack([probe.ravel(), flat[cells].reshape(len(cells), -1)])
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    units = vectors / lengths
    p, windows = units[0], units[1:]

    # The first of the alternating steps: the code, with the maps frozen.
    problem = (windows @ windows.T)[None], (windows @ p)[None]
    codes = coder.codes(*problem)
    cost = coder.residuals(*problem, codes).item() + coder.beta * abs(codes).sum()
    if not is_same and cost >= _MARGIN:
        return Loss(0, np.zeros_like(probe), np.zeros_like(whole))

    code = codes[0].astype(units.dtype)
    rebuilt = code @ windows
    error = p - rebuilt
    by_units = np.vstack(
        [2 * error - coder.alpha * rebuilt, np.outer(code, -2 * error - coder.alpha * p)]
    )
    by_vectors = (by_units - units * np.vecdot(units, by_units)[:, None]) / lengths
    by_vectors *= 1 if is_same else -1
    by_cells = np.zeros_like(flat)
    for window in np.flatnonzero(code):
        by_cells[cells[window]] += by_vectors[1 + window].reshape(-1, flat.shape[1])
    value = cost if is_same else _MARGIN - cost
    return Loss(value, by_vectors[0].reshape(probe.shape), by_cells.reshape(whole.shape))
