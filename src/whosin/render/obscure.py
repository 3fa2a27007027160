"""Takes the detail out of boxes, past recovery."""

import cv2
import numpy as np

# A wide blur can be undone in part; these few means are all that is left of a box.
_CELLS = 3


def obscure(pixels: np.ndarray, shares: np.ndarray) -> None:
    """Change an image or one plane in place. Boxes are in shares of its width and height."""
    boxes = shares.clip(0, 1) * np.tile(pixels.shape[1::-1], 2)
    for left, top, right, bottom in np.hstack(
        [np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])]
    ).astype(int):
        if (region := pixels[top:bottom, left:right]).size:
            means = cv2.resize(region, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
            region[:] = cv2.resize(means, region.shape[1::-1])
