"""What follows from a body's five points: crown, chin, left and right shoulder, hips."""

import numpy as np

from whosin.geometry import areas, boxes_around, centres, intersections, iou, longer_sides
from whosin.pairing import best_pairs

CROWN, CHIN, LEFT_SHOULDER, RIGHT_SHOULDER, HIPS = range(5)
_HEAD_SHAPE = np.array([0.8, 1])
# A face's middle is at most this many head heights from its head's.
_FACE_REACH = 0.75
_FACE_SIZE, _SIZE_TOLERANCE = 0.8, np.log(2.5)
_LEAST_BODY_IOU = 0.3


def heads_of(points: np.ndarray) -> np.ndarray:
    """Return a head box for (N, 5, 2) points."""
    crowns, chins = points[:, CROWN], points[:, CHIN]
    heights = np.linalg.norm(crowns - chins, axis=1, keepdims=True).clip(1)
    return boxes_around((crowns + chins) / 2, heights * _HEAD_SHAPE)


def bodies_under(heads: np.ndarray) -> np.ndarray:
    """Guess a body 3 heads wide and 6 tall for each head box, as Oh et al. 2015 do.

    >>> bodies_under(np.array([[10, 0, 20, 12]])).tolist()
    [[0, 0, 30, 72]]
    """
    left, top, right, bottom = heads.T
    return np.column_stack([2 * left - right, top, 2 * right - left, top + 6 * (bottom - top)])


def breadths(points: np.ndarray) -> np.ndarray:
    """Return the shoulders' breadth in torso lengths: positive from the front, negative behind."""
    left, right = points[:, LEFT_SHOULDER], points[:, RIGHT_SHOULDER]
    (across_x, across_y), (down_x, down_y) = (
        (left - right).T,
        (points[:, HIPS] - (left + right) / 2).T,
    )
    return ((across_x * down_y - across_y * down_x) / (down_x**2 + down_y**2 + 1e-9)).clip(-1, 1)


def pair_faces(
    bodies: np.ndarray, heads: np.ndarray, scores: np.ndarray, faces: np.ndarray
) -> dict[int, int]:
    """Give each body the face that sits best where its head is."""
    return best_pairs(_fits(bodies, heads, faces) * scores[:, None])


def pair_marks(
    bodies: np.ndarray, heads: np.ndarray, scores: np.ndarray, marks: np.ndarray
) -> dict[int, int]:
    """Give each body the box that marks it, be that round its face, its head or all of it."""
    merits = np.maximum(_fits(bodies, heads, marks), _overlaps(bodies, marks))
    return best_pairs(merits * scores[:, None])


def pair_heads(
    bodies: np.ndarray, heads: np.ndarray, scores: np.ndarray, marks: np.ndarray, under: np.ndarray
) -> dict[int, int]:
    """Give each body a marked head. One outside the image pairs by the body `under` it."""
    return best_pairs((_fits(bodies, heads, marks) + _overlaps(bodies, under)) * scores[:, None])


def _overlaps(bodies: np.ndarray, others: np.ndarray) -> np.ndarray:
    overlaps = iou(bodies, others)
    return overlaps * (overlaps >= _LEAST_BODY_IOU)


def _fits(bodies: np.ndarray, heads: np.ndarray, faces: np.ndarray) -> np.ndarray:
    heights, sides = longer_sides(heads)[:, None], longer_sides(faces).clip(1)
    distances = np.linalg.norm(centres(heads)[:, None] - centres(faces), axis=2)
    nearness = 1 - distances / (_FACE_REACH * np.maximum(heights, sides))
    size_fit = 1 - (np.log(sides / (_FACE_SIZE * heights)) / _SIZE_TOLERANCE) ** 2
    within = intersections(bodies, faces) / areas(faces).clip(1)
    return nearness.clip(0) * size_fit.clip(0) * within
