"""Batches of faces as albums have them: small, blurred, badly lit, covered or cut off."""

import cv2
import numpy as np

from whosin.geometry import move_points, similarity
from whosin.imaging.align import CROP_SIDE, FACE_SIDE
from whosin.imaging.resample import GRAY, warp
from whosin.training import degrade
from whosin.training.embedder.corpus import Corpus
from whosin.training.loop import Arrays

_BATCH = 128
_MIDDLE = np.full(2, FACE_SIDE / 2)


class FaceSampler:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._cumulative = np.cumsum(corpus.weights)

    def __call__(self, rng: np.random.Generator) -> Arrays:
        corpus = self._corpus
        indices = np.searchsorted(self._cumulative, rng.random(_BATCH) * self._cumulative[-1])
        # A few faces lie on their side or head, so that a wrong alignment gets a low quality.
        turned = rng.random(_BATCH) < 0.006
        clean, seen = np.empty((2, _BATCH, FACE_SIDE, FACE_SIDE, 3), np.uint8)
        for row, index in enumerate(indices):
            turn = rng.uniform(70, 290) if turned[row] or not corpus.is_face[index] else 0
            turn *= turned[row] or rng.random() < 0.3
            face, landmarks = _jittered(corpus.crop(index), corpus.landmarks[index], turn, rng)
            clean[row] = face
            seen[row] = _spoiled(face, landmarks, corpus.sides[index], rng)
        is_face = corpus.is_face[indices] & ~turned
        return {"clean": clean, "images": seen, "index": indices, "is_face": is_face}


def _jittered(
    crop: np.ndarray, landmarks: np.ndarray, turn: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Misalign as a detector does, and mirror half of the faces."""
    zoom, angle, *shift = rng.normal(0, (0.035, 2.5, 1.6, 1.6))
    transform = similarity(np.exp(zoom), angle + turn, np.full(2, CROP_SIDE / 2), _MIDDLE + shift)
    if rng.random() < 0.5:
        transform[0] = np.array([0, 0, FACE_SIDE]) - transform[0]
    return warp(crop, transform, (FACE_SIDE, FACE_SIDE)), move_points(landmarks, transform)


def _spoiled(
    face: np.ndarray, landmarks: np.ndarray, side: float, rng: np.random.Generator
) -> np.ndarray:
    cover, blur = rng.random(2)
    if cover < 0.04:
        _draw_mask(face, landmarks, rng)
    elif cover < 0.07:
        _draw_sunglasses(face, landmarks, rng)
    elif cover < 0.11:
        _draw_obstacle(face, rng)
    face = degrade.relight(face, rng)
    if blur < 0.25 and side > 70:
        face = degrade.shrink(face, int(np.exp(rng.uniform(np.log(22), np.log(80)))), rng)
    elif blur < 0.3:
        face = degrade.shake(face, 7, rng)
    return _piece(face, rng) if cover > 0.94 else face


def _colour(rng: np.random.Generator, low: int, high: int) -> list[float]:
    return np.clip(rng.uniform(low, high) + rng.normal(0, (high - low) / 10, 3), 0, 255).tolist()


def _draw_mask(face: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator) -> None:
    x, y = (landmarks[:2].mean(axis=0) + landmarks[2]) / 2
    outline = np.array([[0, 0], [38, 8], [34, 36], [14, 54], [-14, 54], [-34, 36], [-38, 8]])
    corners = outline + (x, y + rng.uniform(-3, 5)) + rng.normal(0, 2, outline.shape)
    shading = cv2.blur(face, (15, 15)).mean(axis=2, keepdims=True) / 512 + 0.65
    cloth = (shading * _colour(rng, 10, 255)).clip(0, 255).astype(np.uint8)
    covered = cv2.fillPoly(np.zeros(face.shape[:2], np.uint8), [corners.astype(np.int32)], 1)
    cv2.copyTo(cloth, covered, face)


def _draw_sunglasses(face: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator) -> None:
    eyes = (landmarks[:2] + np.array([0, 2])).astype(int).tolist()
    radii, colour = rng.integers((13, 9), (18, 15)).tolist(), _colour(rng, 0, 60)
    lenses = cv2.line(face.copy(), eyes[0], eyes[1], colour, 3)
    for eye in eyes:
        cv2.ellipse(lenses, eye, radii, 0, 0, 360, colour, -1, cv2.LINE_AA)
    opacity = rng.uniform(0.8, 1)
    cv2.addWeighted(lenses, opacity, face, 1 - opacity, 0, face)


def _draw_obstacle(face: np.ndarray, rng: np.random.Generator) -> None:
    """A hand, a microphone, a hat or a shoulder."""
    centre, radii = rng.integers(FACE_SIDE, size=2).tolist(), rng.integers(8, 40, 2).tolist()
    cv2.ellipse(face, centre, radii, rng.uniform(0, 180), 0, 360, _colour(rng, 0, 255), -1)


def _piece(face: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Keep a rectangle in its place on gray, as the edge of a photo or a user's cut does."""
    size = rng.integers(48, FACE_SIDE + 24, 2)
    low = (rng.random(2) * (FACE_SIDE - size)).astype(int)
    (left, top), (right, bottom) = np.maximum(low, 0), low + size
    piece = np.full_like(face, GRAY[0])
    piece[top:bottom, left:right] = face[top:bottom, left:right]
    return piece
