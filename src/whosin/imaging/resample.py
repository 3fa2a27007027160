"""Resize and warp without aliasing."""

import math

import cv2
import numpy as np

from whosin.geometry import invert, move_points

Colour = tuple[int, int, int]
GRAY, BLACK = (128, 128, 128), (0, 0, 0)
# Linear interpolation skips pixels below about this scale.
_ALIASING_SCALE = 0.55


def halve(image: np.ndarray) -> np.ndarray:
    """Average each 2x2 block, dropping an odd last row or column."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: height * 2, : width * 2], (width, height))


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the image at (width, height). Halving first is much quicker than area averaging."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def padded(image: np.ndarray, step: int, colour: Colour = GRAY) -> np.ndarray:
    """Extend the image below and to the right, until each side is a multiple of `step`."""
    below, right = -image.shape[0] % step, -image.shape[1] % step
    if not (below or right):
        return image
    return cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=colour)


def warp(
    image: np.ndarray, transform: np.ndarray, size: tuple[int, int], ground: Colour = GRAY
) -> np.ndarray:
    """Return a (width, height) view of the image under a similarity transform, on a ground."""
    linear, shift = transform[:, :2], transform[:, 2]
    scale = math.hypot(*linear[0])
    if scale < _ALIASING_SCALE:
        corners = np.array([[0, 0], [size[0], 0], [0, size[1]], size])
        seen = move_points(corners, invert(transform))
        low = np.maximum(seen.min(axis=0) - 2 / scale, 0).astype(int)
        high = np.maximum(seen.max(axis=0) + 2 / scale, 0).astype(int)
        image, shift = image[low[1] : high[1], low[0] : high[0]], shift + linear @ low
        while scale < _ALIASING_SCALE and min(image.shape[:2]) >= 2:
            image, linear, scale = halve(image), linear * 2, scale * 2
    if image.size == 0:
        return np.full((size[1], size[0], 3), ground, np.uint8)
    # OpenCV counts from pixel centres.
    matrix = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
    return cv2.warpAffine(image, matrix, size, borderValue=ground)
