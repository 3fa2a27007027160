"""The embedder's feature maps of whole faces, and of pieces of any size."""

import numpy as np

from whosin.geometry import similarity
from whosin.imaging.align import without_margin
from whosin.imaging.resample import warp
from whosin.models.engine import Runner

SCALES = (0.8, 1.0, 1.25)
_STRIDE = 16


class Mapper:
    def __init__(self, network: Runner, projection: np.ndarray | None = None) -> None:
        self._network, self._projection = network, projection

    def of_faces(self, crops: np.ndarray) -> np.ndarray:
        """Return (N, 7, 7, channels) maps for crops from `cut_crops`."""
        return np.array([self._map(face) for face in without_margin(crops)])

    def of_piece(self, piece: np.ndarray, scale: float = 1) -> np.ndarray:
        """Return the map of an unaligned piece, trimmed or padded to whole cells."""
        size = np.array(piece.shape[1::-1])
        # The network knows pieces on gray, so it gets a gray border, whose cells are dropped.
        width, height = padded = (np.maximum(np.rint(size * scale / _STRIDE), 1) + 2) * _STRIDE
        transform = similarity(scale, 0, size / 2, padded / 2)
        return self._map(warp(piece, transform, (int(width), int(height))))[1:-1, 1:-1]

    def _map(self, image: np.ndarray) -> np.ndarray:
        cells = self._network.run(image[None])[0][0].transpose(1, 2, 0)
        return cells if self._projection is None else projected(cells, self._projection)


def projected(cells: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """The last row of a projection is its bias."""
    return cells @ projection[:-1] + projection[-1]
