"""The eight ways to turn and mirror a picture."""

from dataclasses import dataclass

import cv2
import numpy as np

_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}


@dataclass(frozen=True)
class Orientation:
    """From stored pixels to upright ones: first swap the axes, then mirror."""

    swapped: bool = False
    mirrored_across: bool = False
    mirrored_down: bool = False

    @staticmethod
    def of_exif(tag: object) -> "Orientation":
        return Orientation(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    @staticmethod
    def of_matrix(linear: np.ndarray) -> "Orientation":
        """Take the nearest to a 2x2 matrix from stored points to upright ones."""
        across, down = linear.sum(axis=1) < 0
        return Orientation(bool(abs(linear[0, 1]) > abs(linear[0, 0])), bool(across), bool(down))

    @property
    def inverse(self) -> "Orientation":
        return Orientation(True, self.mirrored_down, self.mirrored_across) if self.swapped else self

    def turn_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.swapped else size

    def turn_pixels(self, image: np.ndarray) -> np.ndarray:
        image = cv2.transpose(image) if self.swapped else image
        axes = _FLIP_CODES.get((self.mirrored_across, self.mirrored_down))
        return image if axes is None else cv2.flip(image, axes)

    def turn_boxes(self, boxes: np.ndarray) -> np.ndarray:
        """Take (N, 4) boxes in shares of the picture's width and height."""
        corners = boxes.reshape(-1, 2, 2)[..., :: -1 if self.swapped else 1]
        corners = np.where([self.mirrored_across, self.mirrored_down], 1 - corners, corners)
        return np.sort(corners, axis=1).reshape(-1, 4)
