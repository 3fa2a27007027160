"""Which cell answers for which face. A cell's receptive field is its anchor."""

import numpy as np

from whosin.geometry import centres, longer_sides
from whosin.training.detector.network import STRIDES
from whosin.training.detector.subjects import Subject

BACKGROUND, IGNORED = -1, -2
_NEARBY = np.stack(np.meshgrid(range(-2, 2), range(-2, 2)), axis=-1).reshape(-1, 2)


def cell_centres(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the centre and the stride of every cell of a square image, in the network's order."""
    middles, strides = [], []
    for stride in STRIDES:
        rows, columns = np.mgrid[: side // stride, : side // stride].reshape(2, -1)
        middles.append((np.column_stack([columns, rows]) + 0.5) * stride)
        strides.append(np.full(len(rows), stride))
    return np.concatenate(middles), np.concatenate(strides)


def assign(boxes: np.ndarray, doubtful: np.ndarray, side: int, subject: Subject) -> np.ndarray:
    """Return, for every cell, the index of its face, BACKGROUND or IGNORED."""
    middles, sizes = centres(boxes), longer_sides(boxes)
    branches = []
    for stride, (smallest, largest) in zip(STRIDES, subject.scales, strict=True):
        owners = np.full((side // stride,) * 2, BACKGROUND)
        spans = np.hstack([np.floor(boxes[:, :2] / stride), np.ceil(boxes[:, 2:] / stride)])
        gray = doubtful & (sizes >= smallest * 0.7) & (sizes <= largest * 1.4)
        for left, top, right, bottom in spans[gray].clip(0).astype(int).tolist():
            owners[top:bottom, left:right] = IGNORED
        faces = np.flatnonzero(~doubtful & (sizes >= smallest) & (sizes <= largest))
        middle = middles[faces, None] / stride
        cells = np.round(middle).astype(int) + _NEARBY
        distances = np.linalg.norm(cells + 0.5 - middle, axis=-1)
        reach = np.clip(0.36 * sizes[faces, None] / stride, 0.8, 1.6)
        inside = ((cells >= 0) & (cells < len(owners))).all(axis=-1)
        face, cell = np.nonzero(inside & (distances <= reach))
        # Nearest last, so that it keeps a cell that two faces want.
        order = np.argsort(-distances[face, cell])
        columns, rows = cells[face[order], cell[order]].T
        owners[rows, columns] = faces[face[order]]
        branches.append(owners.ravel())
    return np.concatenate(branches)
