"""Boxes, points and the transforms between images.

Boxes are `x1, y1, x2, y2`. Coordinates are continuous: pixel (0, 0) covers 0 to 1 on both axes.
A transform is a 2x3 matrix that takes source points to target points.
"""

from collections.abc import Sequence

import numpy as np


def areas(boxes: np.ndarray) -> np.ndarray:
    """Return the area of each (..., 4) box.

    >>> areas(np.array([[1, 1, 4, 3]])).tolist()
    [6]
    """
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def longer_sides(boxes: np.ndarray) -> np.ndarray:
    return np.maximum(boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1])


def boxes_around(middles: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return boxes from (..., 2) centres and (..., 2) widths and heights."""
    return np.concatenate([middles - sizes / 2, middles + sizes / 2], axis=-1)


def corners_and_sizes(boxes: np.ndarray) -> np.ndarray:
    """Return (N, 4) boxes as x, y, width, height."""
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def boxes_from_corners(xywh: np.ndarray) -> np.ndarray:
    return np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the (N, M) areas shared by (N, 4) and (M, 4) boxes."""
    return _shared_areas(first[:, None], second)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the (N, M) intersections over unions; an empty union gives 0.

    >>> iou(np.array([[0, 0, 2, 2]]), np.array([[1, 0, 2, 2]])).item()
    0.5
    """
    return paired_iou(first[:, None], second)


def paired_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the intersection over union of (..., 4) boxes, row by row."""
    shared = _shared_areas(first, second)
    return shared / np.maximum(areas(first) + areas(second) - shared, 1e-12)


def _shared_areas(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def pair_up(first: np.ndarray, second: np.ndarray, least_iou: float) -> dict[int, int]:
    """Pair rows of two sets of boxes one to one, the best overlap first."""
    overlaps = iou(first, second)
    rows, columns = np.nonzero(overlaps >= least_iou)
    pairs: dict[int, int] = {}
    taken = set()
    for index in np.argsort(-overlaps[rows, columns], kind="stable"):
        if (row := int(rows[index])) not in pairs and (column := int(columns[index])) not in taken:
            pairs[row] = column
            taken.add(column)
    return pairs


def prominences(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Rate boxes by how large they are, and how near the middle of a (width, height) image."""
    off_centre = np.linalg.norm(centres(boxes) / size - 0.5, axis=1)
    return np.sqrt(areas(boxes)) * np.exp(-3 * off_centre)


def similarity(scale: float, degrees: float, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the transform that scales, turns clockwise, and puts point `source` on `target`."""
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    linear = np.array([[cos, -sin], [sin, cos]])
    return np.column_stack([linear, target - linear @ source])


def fit_similarity(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the least-squares similarity transforms from (..., K, 2) points to (K, 2) targets."""
    # As complex numbers, a turn with a change of scale is one multiplication.
    source, target = points @ np.array([1, 1j]), targets @ np.array([1, 1j])
    middle = source.mean(axis=-1)
    spread = source - middle[..., None]
    factor = spread.conj() @ (target - target.mean()) / ((abs(spread) ** 2).sum(axis=-1) + 1e-9)
    top = np.stack([factor, 1j * factor, target.mean() - factor * middle], axis=-1)
    return np.stack([top.real, top.imag], axis=-2)


def invert(transform: np.ndarray) -> np.ndarray:
    (a, b, x), (c, d, y) = transform.tolist()
    return np.array([[d, -b, b * y - d * x], [-c, a, c * x - a * y]]) / (a * d - b * c)


def move_points(points: np.ndarray, transform: np.ndarray) -> np.ndarray:
    return points @ transform[:, :2].T + transform[:, 2]


def move_boxes(boxes: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """Move face boxes. A face is an oval, so its box does not grow by its corners as it turns."""
    sizes = np.sqrt((boxes[..., 2:] - boxes[..., :2]) ** 2 @ (transform[:, :2] ** 2).T)
    return boxes_around(move_points(centres(boxes), transform), sizes)


def roll_angles(landmarks: np.ndarray) -> np.ndarray:
    """Return the clockwise in-plane angle in degrees of faces with (..., 5, 2) landmarks.

    The line from mouth to eyes keeps its length in profile, which the line between the eyes does
    not; their sum serves every pose.
    """
    eyes, mouth = landmarks[..., :2, :], landmarks[..., 3:, :]
    up = (eyes - mouth).sum(axis=-2)
    across = (eyes + mouth)[..., 1, :] - (eyes + mouth)[..., 0, :]
    return np.degrees(np.arctan2(up[..., 0] + across[..., 1], across[..., 0] - up[..., 1]))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length one; a zero row stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def pool(vectors: np.ndarray, qualities: np.ndarray, starts: Sequence[int]) -> np.ndarray:
    """Return a unit vector for each run of rows, to which the better rows add the most."""
    weights = qualities.astype(vectors.dtype) ** 2 + 1e-6
    return unit(np.add.reduceat(vectors * weights[:, None], np.array(starts, int)))
