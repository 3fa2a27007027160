"""Batches of mosaics, each tile cut around one face or body at a random size and angle."""

from pathlib import Path

import numpy as np

from whosin.geometry import (
    areas,
    boxes_around,
    centres,
    intersections,
    longer_sides,
    move_boxes,
    move_points,
    similarity,
)
from whosin.imaging import jpeg
from whosin.imaging.resample import GRAY, warp
from whosin.training import degrade
from whosin.training.detector.scenes import Scene
from whosin.training.detector.subjects import Subject
from whosin.training.detector.targets import assign

SIDE = 320
# Decoding costs more than cutting, so a photo stays in a pool for several tiles.
_POOL, _NEW_PER_BATCH = 400, 6
_MOST_ENLARGED = 1.6
_LEAST_SHOWN = 0.3
# How often a face, or a place with none, is shown as a tight crop on a plain ground.
_CROPPED_FACES, _CROPPED_PLACES, _CROPPED_SIDES = 0.2, 0.25, (44, 100)

Labels = tuple[np.ndarray, np.ndarray, np.ndarray]


class SceneSampler:
    def __init__(self, scenes: list[Scene], root: Path, subject: Subject, batch: int) -> None:
        self._scenes, self._root, self._subject, self._batch = scenes, root, subject, batch
        sources = np.array([scene.source for scene in scenes])
        weights = np.array([np.clip((~scene.doubtful).sum(), 1, 30) ** 0.45 for scene in scenes])
        for source, share in subject.shares.items():
            weights[sources == source] *= share / max(weights[sources == source].sum(), 1)
        self._weights = weights / weights.sum()
        self._pool: list[tuple[Scene, np.ndarray]] = []

    def __call__(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        count = _NEW_PER_BATCH if self._pool else min(_POOL, len(self._scenes))
        for index in rng.choice(len(self._scenes), count, p=self._weights):
            scene = self._scenes[index]
            self._pool.append((scene, jpeg.decode((self._root / scene.path).read_bytes())))
        del self._pool[:-_POOL]
        images = np.empty((self._batch, SIDE, SIDE, 3), np.uint8)
        owners, boxes, landmarks = [], [], []
        for image in images:
            all_boxes, all_landmarks, doubtful = self._fill(image, rng)
            owners.append(assign(all_boxes, doubtful, SIDE, self._subject))
            faces = owners[-1][owners[-1] >= 0]
            boxes.append(all_boxes[faces])
            landmarks.append(all_landmarks[faces])
        return {
            "images": images,
            "owners": np.stack(owners),
            "boxes": np.concatenate(boxes, dtype=np.float32),
            "landmarks": np.concatenate(landmarks, dtype=np.float32),
        }

    def _fill(self, canvas: np.ndarray, rng: np.random.Generator) -> Labels:
        x, y = rng.integers(SIDE // 3, 2 * SIDE // 3, 2)
        layout, (large, middling, small) = rng.random(), self._subject.sizes
        if layout < 0.2:
            tiles, sizes = [(0, 0, SIDE, SIDE)], large
        elif layout < 0.5:
            tiles, sizes = [(0, 0, x, SIDE), (x, 0, SIDE, SIDE)], middling
        else:
            tiles = [(0, 0, x, y), (x, 0, SIDE, y), (0, y, x, SIDE), (x, y, SIDE, SIDE)]
            sizes = small
        labels = []
        for left, top, right, bottom in tiles:
            size = np.exp(rng.uniform(*np.log(sizes)))
            scene, photo = self._scene_for(size, rng)
            tile = canvas[top:bottom, left:right]
            boxes, landmarks, doubtful = _cut(scene, photo, size, tile, self._subject, rng)
            labels.append((boxes + np.tile([left, top], 2), landmarks + (left, top), doubtful))
        boxes, landmarks, doubtful = map(np.concatenate, zip(*labels, strict=True))
        return boxes, landmarks, doubtful

    def _scene_for(self, size: float, rng: np.random.Generator) -> tuple[Scene, np.ndarray]:
        """Prefer one with a face that large, or crowds of tiny faces would fill most tiles."""
        for index in rng.integers(len(self._pool), size=3):
            scene, photo = self._pool[index]
            if not len(scene.boxes) or longer_sides(scene.boxes).max() * _MOST_ENLARGED >= size:
                break
        return scene, photo


def _cut(
    scene: Scene,
    photo: np.ndarray,
    size: float,
    tile: np.ndarray,
    subject: Subject,
    rng: np.random.Generator,
) -> Labels:
    """Paint `tile` with a view of the photo in which one face is about `size` pixels."""
    extent, whole = np.array(tile.shape[1::-1]), np.array(photo.shape[1::-1])
    faces = scene.boxes[~scene.doubtful]
    face = None
    if len(faces) and rng.random() > 0.06:
        sides = longer_sides(faces)
        face = rng.choice(faces[sides >= min(size / _MOST_ENLARGED, sides.max())])
        scale, focus = min(size / longer_sides(face), _MOST_ENLARGED), centres(face)
    else:
        scale, focus = np.exp(rng.uniform(-1.3, 0.3)), rng.uniform(0.25, 0.75, 2) * whole
    # A photo far smaller than its tile would spend the step on padding.
    scale = max(scale, 0.75 * np.sqrt(extent.prod() / whole.prod()))
    turn = rng.random()
    angle = 0.0 if turn < 0.55 else rng.normal(0, 12 if subject.is_face else 3)
    sideways = subject.is_face and turn > 0.88 and size > 24
    if sideways:
        angle += rng.choice([90, -90, 180, *rng.uniform(0, 360, 2)])
    place = rng.uniform(0.12, 0.88, 2) * extent
    if not sideways and rng.random() < 0.8:
        limits = focus * scale, extent - (whole - focus) * scale
        place = np.clip(place, np.minimum(*limits), np.maximum(*limits))
    transform, landmarks = similarity(scale, angle, focus, place), scene.landmarks
    if rng.random() < 0.5:
        transform[0] = np.array([0, 0, extent[0]]) - transform[0]
        landmarks = landmarks[:, subject.mirrored_points]
    view = degrade.relight(warp(photo, transform, (tile.shape[1], tile.shape[0])), rng)
    tile[:] = degrade.shake(view, 5, rng) if size > 40 and rng.random() < 0.08 else view
    boxes, landmarks = move_boxes(scene.boxes, transform), move_points(landmarks, transform)
    inside = boxes.clip(0, np.tile(extent, 2))
    seen = areas(inside) > 0
    if subject.is_face:
        outside = ((centres(boxes) < 0) | (centres(boxes) > extent)).any(axis=1)
    else:
        boxes, outside = inside, areas(inside) < _LEAST_SHOWN * areas(boxes)
    sizes, (smallest, largest) = longer_sides(boxes), subject.limits
    doubtful = scene.doubtful | outside | (sizes < (24 if sideways else smallest))
    doubtful |= sizes > largest
    if subject.is_face and not sideways:
        own = None if face is None else move_boxes(face, transform)
        doubtful |= _crop_tightly(tile, own, place, boxes, rng)
    landmarks[sizes < 14] = np.nan
    return boxes[seen], landmarks[seen], doubtful[seen]


def _crop_tightly(
    tile: np.ndarray,
    face: np.ndarray | None,
    place: np.ndarray,
    boxes: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Sometimes paint over what is round a face or a place. Mark the other boxes that it hits."""
    share = _CROPPED_PLACES if face is None else _CROPPED_FACES
    box = boxes_around(place, np.full(2, rng.uniform(*_CROPPED_SIDES))) if face is None else face
    side = longer_sides(box)
    if rng.random() > share or not _CROPPED_SIDES[0] <= side <= _CROPPED_SIDES[1]:
        return np.zeros(len(boxes), bool)
    kept = box + side * rng.uniform((-0.15, -0.12, -0.06, -0.12), (0.06, 0.26, 0.15, 0.1))
    painted = boxes_around(centres(kept), np.full(2, 2.1 * side))
    inner, outer = (
        np.s_[top:bottom, left:right]
        for left, top, right, bottom in np.array([kept, painted]).clip(0).astype(int)
    )
    crop = tile[inner].copy()
    tile[outer], tile[inner] = GRAY, crop
    return (intersections(boxes, painted[None])[:, 0] > 0) & (abs(boxes - box).max(axis=1) > 1)
