"""Dynamic Feature Matching (He, Li, Zhang and Sun 2018).

A probe's feature map `p`, of any size, is coded by the windows `G` of its size in a whole face's
map. The code `w` minimises `|p - Gw|^2 - alpha * p'Gw + beta * |w|_1`. Maps are (height, width,
channels).
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

ALPHA, BETA = 2.1, 0.1


@dataclass(frozen=True)
class Coder:
    """`alpha` rewards the windows that resemble the probe, and `beta` makes the code sparse."""

    alpha: float = ALPHA
    beta: float = BETA

    def codes(self, grams: np.ndarray, cosines: np.ndarray) -> np.ndarray:
        """Return (N, K) codes from (N, K, K) `G'G` and (N, K) `G'p`, for unit vectors."""
        from whosin.partial.feature_sign import solve

        targets = (1 + self.alpha / 2) * cosines
        return solve(*(np.ascontiguousarray(a, float) for a in (grams, targets)), self.beta / 2)

    def residuals(self, grams: np.ndarray, cosines: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Return `|p - Gw|^2 - alpha * p'Gw`, the decision rule: the least is the best match.

        The first term alone would not do, as `Gw` overshoots a perfect match by design.
        """
        lengths = np.vecdot(codes, (grams @ codes[..., None])[..., 0])
        return 1 + lengths - (2 + self.alpha) * np.vecdot(cosines, codes)


def window_cells(whole: Sequence[int], window: Sequence[int]) -> np.ndarray:
    """Return the cells of each window of a map, both counted along the rows.

    >>> window_cells((2, 3), (2, 2)).tolist()
    [[0, 1, 3, 4], [1, 2, 4, 5]]
    """
    cells = np.arange(whole[0] * whole[1]).reshape(whole)
    return sliding_window_view(cells, tuple(window)).reshape(-1, window[0] * window[1])


class MapGallery:
    """Whole faces' maps, ready for probes of any size.

    Windows overlap, so their products are summed from those of single cells, and no window is
    ever copied out.
    """

    def __init__(self, maps: np.ndarray) -> None:
        self._maps, self._shape = maps, maps.shape[1:3]
        self._cells = maps.reshape(len(maps), self._shape[0] * self._shape[1], maps.shape[3])
        self._products = self._cells @ self._cells.mT
        self._grams = functools.lru_cache(maxsize=64)(self._grams_of)

    def similarities(self, probes: Sequence[np.ndarray], coder: Coder) -> np.ndarray:
        """Return minus each face's mean residual over a probe's maps at several scales.

        Scales that are larger than the whole faces are left out, unless all are.
        """
        fitting = [probe for probe in probes if np.less_equal(probe.shape[:2], self._shape).all()]
        if fitting:
            return -np.mean([self._residuals(probe, coder) for probe in fitting], axis=0)
        smallest = min(probes, key=np.size)
        lacking = np.maximum(np.subtract(smallest.shape[:2], self._shape), 0).tolist()
        margins = [(0, 0), *((n // 2, n - n // 2) for n in lacking), (0, 0)]
        return MapGallery(np.pad(self._maps, margins)).similarities([smallest], coder)

    def _residuals(self, probe: np.ndarray, coder: Coder) -> np.ndarray:
        cells, (grams, lengths) = (
            window_cells(self._shape, probe.shape[:2]),
            self._grams(probe.shape[:2]),
        )
        own = probe.reshape(cells.shape[1], -1) / max(float(np.linalg.norm(probe)), 1e-12)
        products = self._cells.reshape(-1, own.shape[1]) @ own.T
        products = products.reshape(*self._cells.shape[:2], len(own))
        cosines = products[:, cells, np.arange(len(own))].sum(axis=2) / lengths
        return coder.residuals(grams, cosines, coder.codes(grams, cosines))

    def _grams_of(self, window: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """Return the products of the unit windows, and the windows' lengths."""
        places = window_cells(self._shape, window).T
        grams = sum(self._products[:, cells[:, None], cells] for cells in places)
        # An all-zero window stays zero, and is never chosen.
        lengths = np.maximum(np.sqrt(np.diagonal(grams, axis1=1, axis2=2), dtype=float), 1e-12)
        return np.ascontiguousarray(grams / lengths[:, None] / lengths[..., None]), lengths
