"""Cut faces out in the standard pose that embedders expect."""

import cv2
import numpy as np

from whosin.geometry import fit_similarity
from whosin.imaging.resample import warp

FACE_SIDE = 112
# Eyes, nose and mouth corners of an aligned face, left to right as seen.
TEMPLATE = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)
# The oval of an aligned face, from brow to chin.
OVAL_MIDDLE, OVAL_RADII = (56, 64), (43, 51)
# A crop is an aligned face with this much around it, so that it can be shown or aligned again.
MARGIN = 16
CROP_SIDE = FACE_SIDE + 2 * MARGIN


def crop_transforms(landmarks: np.ndarray) -> np.ndarray:
    """Return the transforms from an image to the crops of faces with (..., 5, 2) landmarks."""
    return fit_similarity(landmarks, TEMPLATE + MARGIN)


def cut_crops(image: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """Return (N, CROP_SIDE, CROP_SIDE, 3) crops for (N, 5, 2) landmarks."""
    crops = np.empty((len(landmarks), CROP_SIDE, CROP_SIDE, 3), np.uint8)
    for crop, transform in zip(crops, crop_transforms(landmarks), strict=True):
        crop[:] = warp(image, transform, (CROP_SIDE, CROP_SIDE))
    return crops


def cut_crops_as_opencv(image: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The same without smoothing, and black outside: what other makers' embedders are given."""
    size = CROP_SIDE, CROP_SIDE
    crops = [cv2.warpAffine(image, transform, size) for transform in crop_transforms(landmarks)]
    return np.array(crops, np.uint8).reshape(-1, *size, 3)


def without_margin(crops: np.ndarray) -> np.ndarray:
    return crops[..., MARGIN:-MARGIN, MARGIN:-MARGIN, :]
