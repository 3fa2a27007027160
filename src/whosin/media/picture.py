"""What a photo and a video's frame have in common."""

from abc import ABC, abstractmethod

import numpy as np

from whosin.imaging.resample import resize


class Picture(ABC):
    """An upright RGB picture, decoded and shrunk only as far as is asked for."""

    width: int
    height: int
    colour_profile: bytes | None = None
    """The ICC profile of its pixels, which is never far from sRGB."""

    def __init__(self) -> None:
        self._reduced: dict[int, np.ndarray] = {}

    @abstractmethod
    def _decode(self, reduction: int) -> None:
        """Put the picture into `_reduced`, at this reduction or a finer one."""

    def pixels(self, reduction: int = 1) -> np.ndarray:
        """Return the picture at 1 / `reduction` of its size. `reduction` is a power of two."""
        if not self._reduced or reduction < self.finest_reduction:
            self._decode(reduction)
        if reduction not in self._reduced:
            size = max(self.width // reduction, 1), max(self.height // reduction, 1)
            self._reduced[reduction] = resize(self.pixels(reduction // 2), size)
        return self._reduced[reduction]

    @property
    def finest_reduction(self) -> int:
        """The least reduction that needs no further decoding."""
        return min(self._reduced, default=1)

    def scale_of(self, pixels: np.ndarray) -> np.ndarray:
        """Return the x and y factors from the full-size picture to `pixels`."""
        return np.array([pixels.shape[1] / self.width, pixels.shape[0] / self.height])
