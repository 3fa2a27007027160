"""Windows to learn from: faces, jittered as a scan meets them, and bootstrapped others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from whosin.columns import Columns
from whosin.detection.boosted.haar import LEAST_DEVIATION
from whosin.detection.boosted.outline import IN_WINDOW
from whosin.detection.boosted.scan import Level, Scanner
from whosin.detection.candidates import Candidates
from whosin.geometry import fit_similarity, invert, iou, move_points, roll_angles, similarity
from whosin.imaging.resample import warp
from whosin.models.boosted import WINDOW
from whosin.training.boosted.adaboost import priority_sample
from whosin.training.detector.scenes import Scene

# Shrunk from this zoom, a window is as sharp as one of the pyramid's.
_ZOOM, _CROP = 1.5, 72
_CROP_MIDDLE, _WINDOW_MIDDLE = np.full(2, _CROP / 2), np.full(2, WINDOW / 2)
_SMALLEST_FACE, _MOST_TILT = 30, 25
# The share of fine detail in the contrast between brows and lips. Blurs look like any background.
_LEAST_DETAIL = 0.26
# How far, in a window's pixels, the landmarks may lie from those of a face seen from the front.
_MOST_TURN = 1.3
# The nearest window of a scan is off by up to half its step, and half the step between levels.
_SHIFT, _RESCALE, _TILT = 0.9, 0.08, 6
_NEAR_A_FACE_IOU = 0.25


@dataclass(frozen=True)
class Crop:
    """A face in the middle of a gray square, tilted as it was in its photo."""

    pixels: np.ndarray
    face: Candidates

    def is_sharp(self) -> bool:
        inner = self.pixels[_CROP // 3 : -_CROP // 3, _CROP // 3 : -_CROP // 3].astype(np.float32)
        detail = inner - cv2.GaussianBlur(inner, (0, 0), _ZOOM)
        return bool(detail.std() > _LEAST_DETAIL * (inner.std() + LEAST_DEVIATION))

    def mirrored(self) -> "Crop":
        face = self.face.moved(np.array([[-1, 0, _CROP], [0, 1, 0]]))
        landmarks = face.landmarks[:, [1, 0, 2, 4, 3]]
        return Crop(cv2.flip(self.pixels, 1), Candidates(face.boxes, face.scores, landmarks))


@dataclass(frozen=True)
class Pool(Columns):
    """Windows, each with its score so far and the number of windows that it stands for."""

    windows: np.ndarray
    scores: np.ndarray
    counts: np.ndarray

    def thinned(self, size: int, slope: float, rng: np.random.Generator) -> "Pool":
        """Return a sample that leans to high scores, or with a negative `slope` to low ones."""
        rows, factors = priority_sample(self.counts * np.exp(slope * self.scores), size, rng)
        return Pool(self.windows[rows], self.scores[rows], self.counts[rows] * factors)


EMPTY = Pool(np.empty((0, WINDOW, WINDOW), np.uint8), np.empty(0), np.empty(0))


def read_gray(root: Path, scene: Scene) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.fromfile(root / scene.path, np.uint8), cv2.IMREAD_GRAYSCALE))


def cut_faces(root: Path, scenes: Iterable[Scene]) -> list[Crop]:
    """Return the faces that are whole, sharp, upright and not in profile, each also mirrored."""
    crops = []
    for scene in scenes:
        known = ~scene.doubtful & np.isfinite(scene.landmarks).all(axis=(1, 2))
        faces = Candidates(scene.boxes, np.ones(len(known)), scene.landmarks)[known]
        if rows := [row for row, points in enumerate(faces.landmarks) if _is_frontal(points)]:
            gray = read_gray(root, scene)
            inside = (faces.landmarks > 0) & (faces.landmarks < gray.shape[::-1])
            crops += [_cut(gray, faces[row : row + 1]) for row in rows if inside[row].all()]
    return [both for crop in crops if crop.is_sharp() for both in (crop, crop.mirrored())]


def _is_frontal(landmarks: np.ndarray) -> bool:
    fit = fit_similarity(landmarks, IN_WINDOW)
    turn = np.linalg.norm(move_points(landmarks, fit) - IN_WINDOW, axis=1).mean()
    is_large = WINDOW / np.hypot(*fit[0, :2]) >= _SMALLEST_FACE
    return bool(is_large and turn <= _MOST_TURN and abs(roll_angles(landmarks)) <= _MOST_TILT)


def _cut(gray: np.ndarray, face: Candidates) -> Crop:
    fit = fit_similarity(face.landmarks[0], IN_WINDOW)
    middle = move_points(_WINDOW_MIDDLE, invert(fit))
    to_crop = similarity(np.hypot(*fit[0, :2]) * _ZOOM, 0, middle, _CROP_MIDDLE)
    return Crop(warp(gray, to_crop, (_CROP, _CROP)), face.moved(to_crop))


def near_miss(rng: np.random.Generator, tilt: float = _TILT) -> np.ndarray:
    """Return the transform from a crop to a window that a scan might lay on its face."""
    x, y, rescale, turn = rng.uniform(-1, 1, 4) * (_SHIFT, _SHIFT, _RESCALE, tilt)
    return similarity(np.exp(rescale) / _ZOOM, turn, _CROP_MIDDLE, _WINDOW_MIDDLE + (x, y))


def face_windows(crops: Sequence[Crop], rng: np.random.Generator) -> np.ndarray:
    return np.stack([warp(crop.pixels, near_miss(rng), (WINDOW, WINDOW)) for crop in crops])


def bootstrap(
    root: Path,
    scenes: Iterable[Scene],
    stumps: np.ndarray,
    size: int,
    slope: float,
    rng: np.random.Generator,
) -> tuple[Pool, int]:
    """Return a sample of the faceless windows that pass the stumps, and how many were scanned."""
    scanner, parts, held, scanned = Scanner(stumps), [EMPTY], 0, 0
    # A window that weighs less than those kept stand for is kept only by chance.
    bar = 0.0
    for scene in scenes:
        gray, faces = _varied(read_gray(root, scene), scene.boxes, rng)
        for level in scanner.levels(gray):
            parts.append(_faceless(level, faces, bar, slope, rng))
            held, scanned = held + len(parts[-1]), scanned + level.windows
        if held > 2 * size:
            parts, held = [Pool.joined(parts).thinned(size, slope, rng)], size
            bar = (parts[0].counts * np.exp(slope * parts[0].scores)).min()
    return Pool.joined(parts).thinned(size, slope, rng), scanned


def _varied(
    gray: np.ndarray, boxes: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Shrink and mirror a scene at random, so that each visit finds other windows."""
    scale = rng.uniform(0.8, 1)
    gray, boxes = cv2.resize(gray, None, fx=scale, fy=scale), boxes * scale
    if rng.random() < 0.5:
        return gray, boxes
    width = gray.shape[1]
    return cv2.flip(gray, 1), boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0)


def _faceless(
    level: Level, faces: np.ndarray, bar: float, slope: float, rng: np.random.Generator
) -> Pool:
    counts = np.maximum(bar * np.exp(-slope * level.scores.astype(float)), 1)
    rows = np.flatnonzero(rng.random(len(counts)) * counts < 1)
    if not len(rows):
        return EMPTY
    rows = rows[(iou(level.boxes(rows), faces) < _NEAR_A_FACE_IOU).all(axis=1)]
    x, y = level.corners[rows].T
    windows = sliding_window_view(level.pixels, (WINDOW, WINDOW))[y, x]
    return Pool(windows, level.scores[rows].astype(float), counts[rows])
