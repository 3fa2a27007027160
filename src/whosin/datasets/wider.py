"""WIDER FACE (Yang et al. 2016)."""

from pathlib import Path

import numpy as np


def read_boxes(file: Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return each image's (N, 4) boxes and (N,) `invalid` flags from a `*_bbx_gt.txt` file."""
    lines = iter(file.read_text().splitlines())
    photos = {}
    for name in lines:
        count = int(next(lines))
        # An image with no faces still has one row, of zeros.
        rows = np.array([next(lines).split() for _ in range(max(count, 1))], float)[:count]
        photos[name] = np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]]), rows[:, 7] == 1
    return photos
