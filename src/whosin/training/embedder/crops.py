"""Turns public face sets into shards of aligned JPEG crops with the teachers' embeddings."""

import logging
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from whosin.errors import DataError
from whosin.geometry import centres, longer_sides, move_points, similarity
from whosin.imaging import jpeg
from whosin.imaging.align import CROP_SIDE, MARGIN, crop_transforms, cut_crops, without_margin
from whosin.imaging.resample import warp
from whosin.training.teachers import TeacherDetector, TeacherEmbedders

_SHARD = 5000
_CANVAS = 160
_SMALLEST_FACE = 44
_SURE = 0.6
_OVAL = cv2.ellipse(np.zeros((CROP_SIDE,) * 2, np.float32), (72, 82), (54, 60), 0, 0, 360, 1, -1)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """Where a set's training photos lie under the data root, and what they look like."""

    pattern: str
    # The share of the detector's canvas that a one-face picture fills; None for whole scenes.
    fill: float | None
    # Finds the person in a path, for the sets that name people.
    person: str | None = None
    # How often its faces are drawn, beside other sets'.
    weight: float = 1.0
    # False for sets whose detections are mistakes, which teach the quality output.
    is_face: bool = True


SOURCES = {
    "celeba-people": Source("celeba/people/*/*.jpg", 1.0, r"celeba/people/\d+", weight=1.8),
    "celeba-more": Source("celeba/more/*.jpg", 1.0, weight=1.5),
    "fairface": Source("fairface/train/*.jpg", 0.7, weight=0.9),
    "fiw-people": Source("fiw/train/*/*/*.jpg", 0.65, r"fiw/train/F\d+/MID\d+"),
    "utkface": Source("utkface/train/*.jpg", 0.65, weight=0.9),
    "imfdb": Source("imfdb/*/*.jpg", 0.65, weight=0.4),
    "all-age-faces": Source("all-age-faces/*.jpg", 0.9, weight=0.7),
    "mtfl": Source("mtfl/*/*.jpg", 0.8, weight=1.2),
    "raf-db": Source("raf-db/train/*/*.jpg", 0.6, weight=0.5),
    "wider": Source("wider/WIDER_train/images/*/*.jpg", None, weight=1.2),
    "animals": Source("imagenet-sample/n02[0-5]*.JPEG", None, weight=3, is_face=False),
    "rooms": Source("houses/*1_*.jpg", None, weight=2, is_face=False),
}


def write_shards(root: Path, teachers: Path, folder: Path, workers: int) -> None:
    """Prepare whichever sets are under `root`, keeping the shards that `folder` already has."""
    folder.mkdir(exist_ok=True)
    jobs = []
    for name, source in SOURCES.items():
        photos = sorted(root.glob(source.pattern))
        for number, start in enumerate(range(0, len(photos), _SHARD)):
            if not (file := folder / f"{name}.{number:02}.npz").exists():
                jobs.append((source, photos[start : start + _SHARD], root, teachers, file))
    with ThreadPoolExecutor(workers) as pool:
        for done, _ in enumerate(pool.map(lambda job: _write_shard(*job), jobs), 1):
            log.info("Prepared %d of %d shards", done, len(jobs))


def _write_shard(
    source: Source, photos: list[Path], root: Path, teachers: Path, file: Path
) -> None:
    """Cut every usable face out of `photos` and store the crops in `file`."""
    detector = TeacherDetector(teachers)
    heads = _heads(root, detector)
    rng = np.random.default_rng(len(photos))
    crops, people, landmarks, sides = [], [], [], []
    for path in photos:
        image = jpeg.decode(path.read_bytes())
        person = source.person and re.search(source.person, path.as_posix())
        for points, side in _faces(image, source, detector):
            transform = crop_transforms(points)
            crop = warp(image, transform, (CROP_SIDE, CROP_SIDE))
            crops.append(_completed(crop, image.shape, transform, heads[rng.integers(len(heads))]))
            people.append(person[0] if person else "")
            landmarks.append(move_points(points, transform))
            sides.append(side)
    if not crops:
        return
    edgeface, mobilefacenet = TeacherEmbedders(teachers).embed(without_margin(np.stack(crops)))
    packed = [jpeg.encode(crop, 93) for crop in crops]
    partial = file.with_suffix(".part")
    with partial.open("wb") as stream:
        np.savez(
            stream,
            jpegs=np.frombuffer(b"".join(packed), np.uint8),
            lengths=[len(data) for data in packed],
            people=people,
            landmarks=np.array(landmarks, np.float32),
            sides=np.array(sides, np.float32),
            edgeface=edgeface.astype(np.float16),
            mobilefacenet=mobilefacenet.astype(np.float16),
        )
    partial.replace(file)


def _faces(
    image: np.ndarray, source: Source, detector: TeacherDetector
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the landmarks and size of a scene's faces, or of the one in a portrait's middle."""
    if source.fill is None:
        boxes, scores, landmarks = detector.detect(image, 0.75 if source.is_face else 0.12)
        wanted = source.is_face | (scores < 0.8)
        boxes, landmarks = boxes[wanted], landmarks[wanted]
    else:
        scale = source.fill * _CANVAS / max(image.shape)
        middle, canvas_middle = np.array(image.shape[1::-1]) / 2, np.full(2, _CANVAS / 2)
        canvas = warp(image, similarity(scale, 0, middle, canvas_middle), (_CANVAS, _CANVAS))
        boxes, _, landmarks = detector.detect(canvas, _SURE)
        central = np.flatnonzero(abs(centres(boxes) - canvas_middle).max(axis=1) < _CANVAS / 6)[:1]
        boxes, landmarks = boxes[central] / scale, (landmarks[central] - canvas_middle) / scale
        landmarks += middle
    for points, side in zip(landmarks, longer_sides(boxes), strict=True):
        if side >= _SMALLEST_FACE:
            yield points, side


def _heads(root: Path, detector: TeacherDetector, count: int = 200) -> list[np.ndarray]:
    """Return whole heads, to lend forehead and hair to crops that have none."""
    source = SOURCES["celeba-more"]
    paths = sorted(root.glob(source.pattern))[:count]
    if not paths:
        raise DataError(f"The embedder needs CelebA, but {root / source.pattern} matches nothing.")
    return [
        cut_crops(image, points[None])[0]
        for image in (jpeg.decode(path.read_bytes()) for path in paths)
        for points, _ in _faces(image, source, detector)
    ]


def _completed(
    crop: np.ndarray, shape: tuple[int, ...], transform: np.ndarray, head: np.ndarray
) -> np.ndarray:
    """Fade into `head` where the photo ends, so that a tight crop looks like a face in a photo."""
    height, width = shape[:2]
    outline = move_points(np.array([[0, 0], [width, 0], [width, height], [0, height]]), transform)
    inside = np.zeros(crop.shape[:2], np.float32)
    cv2.fillConvexPoly(inside, outline.round().astype(np.int32), 1)
    if inside.all():
        return crop
    if inside[MARGIN:-MARGIN, MARGIN:-MARGIN].mean() < 0.85:
        inside *= _OVAL
    weight = np.clip(cv2.blur(inside, (15, 15)) * 2.3 - 1.3, 0, 1)
    skin = np.s_[56:104, 52:92]
    tint = np.add(cv2.mean(crop[skin]), 8) / np.add(cv2.mean(head[skin]), 8)
    return cv2.blendLinear(crop, cv2.multiply(head, tuple(tint)), weight, 1 - weight)
