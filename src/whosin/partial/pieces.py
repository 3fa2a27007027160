"""How much of a face a box holds, and which part."""

import numpy as np

from whosin.geometry import fit_similarity, invert, move_points
from whosin.imaging.align import FACE_SIDE, OVAL_MIDDLE, OVAL_RADII, TEMPLATE

# Points that fill the oval of an aligned face evenly.
_DISC = np.stack(np.meshgrid(*[np.linspace(-1, 1, 25)] * 2), axis=-1).reshape(-1, 2)
_OVAL = _DISC[np.linalg.norm(_DISC, axis=1) <= 1] * OVAL_RADII + OVAL_MIDDLE
# In sides of an aligned face.
_LEAST_SIDE, _WHOLE_SIDE = 0.2, 1.15
# By which of the two eyes, the nose and the mouth's two corners show.
_REGIONS = {
    "whole": "11111",
    "eyes": "11?00",
    "one half": "10?10 01?01",
    "one eye": "10?00 01?00",
    "mouth": "00?11 00?10 00?01",
    "nose": "00100",
    "no feature": "00000",
}


def face_side(landmarks: np.ndarray) -> float:
    """Return the side of the square that alignment cuts around (5, 2) landmarks."""
    return FACE_SIDE / max(np.hypot(*fit_similarity(landmarks, TEMPLATE)[0, :2]), 1e-9)


def visible_share(landmarks: np.ndarray, box: np.ndarray) -> float:
    """Return the share of the face with these (5, 2) landmarks that lies in a box."""
    oval = move_points(_OVAL, invert(fit_similarity(landmarks, TEMPLATE)))
    return float(_inside(oval, box).mean())


def region(landmarks: np.ndarray, box: np.ndarray) -> str:
    """Name the part of a face that lies in a box.

    >>> region(TEMPLATE, np.array([0, 30, 112, 60])), region(TEMPLATE, np.array([50, 0, 112, 112]))
    ('eyes', 'one half')
    """
    shown = "".join(map(str, _inside(landmarks, box).astype(int)))
    forms = {shown, f"{shown[:2]}?{shown[3:]}"}
    return next((name for name, own in _REGIONS.items() if forms & set(own.split())), "most")


def whole_box(landmarks: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the upright square that holds a face, as far as a (width, height) image has it."""
    reaches = _WHOLE_SIDE * face_side(landmarks) * np.array([[-0.5, -0.55], [0.5, 0.45]])
    return (landmarks.mean(axis=0) + reaches).clip(0, size).ravel()


def random_box(
    landmarks: np.ndarray, size: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Return a box of any shape on a face, in whole pixels of a (width, height) image."""
    low, high = whole_box(landmarks, size).reshape(2, 2)
    sides = np.minimum(rng.uniform(_LEAST_SIDE, _WHOLE_SIDE, 2) * face_side(landmarks), high - low)
    corner = low + rng.random(2) * (high - low - sides)
    return np.concatenate([np.floor(corner), np.ceil(corner + sides)]).astype(int)


def cut(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = np.maximum(np.rint(box), 0).astype(int)
    return image[top:bottom, left:right]


def _inside(points: np.ndarray, box: np.ndarray) -> np.ndarray:
    return np.asarray(((points >= box[:2]) & (points <= box[2:])).all(axis=1))
