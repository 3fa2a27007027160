"""Turns public face sets into shards of aligned crops, small enough to carry to a GPU."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from whosin.geometry import centres, longer_sides, move_points, similarity
from whosin.imaging import jpeg
from whosin.imaging.align import CROP_SIDE, FACE_SIDE, TEMPLATE, crop_transforms
from whosin.imaging.resample import resize, warp
from whosin.training.teachers.faces import TeacherDetector

_SHARD = 5000
_CANVAS = 160
_SMALLEST_FACE = 44
_SURE = 0.6
_WEBP = (cv2.IMWRITE_WEBP_QUALITY, 78)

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
    # How many crops to cut at random from each photo without a face, in place of detections.
    patches: int = 0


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
    "scenery-indoors": Source("houses/*.jpg", None, weight=0.2, is_face=False, patches=1),
    "scenery-things": Source("imagenet-sample/*.JPEG", None, weight=0.2, is_face=False, patches=5),
}


def write_shards(root: Path, teachers: Path, folder: Path, workers: int) -> None:
    """Prepare whichever sets are under `root`, keeping the shards that `folder` already has."""
    folder.mkdir(parents=True, exist_ok=True)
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
    pictures, paths, landmarks, outlines, sides = [], [], [], [], []
    for path in photos:
        image = jpeg.decode(path.read_bytes())
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * image.shape[1::-1]
        for points, side in _faces(image, source, detector):
            transform = crop_transforms(points)
            crop = cv2.cvtColor(warp(image, transform, (CROP_SIDE,) * 2), cv2.COLOR_RGB2BGR)
            pictures.append(cv2.imencode(".webp", crop, _WEBP)[1])
            paths.append(path.relative_to(root).as_posix())
            landmarks.append(move_points(points, transform))
            outlines.append(move_points(corners, transform))
            sides.append(side)
    if not pictures:
        return
    partial = file.with_suffix(".part")
    with partial.open("wb") as stream:
        np.savez_compressed(
            stream,
            pictures=np.concatenate(pictures),
            lengths=[len(data) for data in pictures],
            paths=paths,
            landmarks=np.array(landmarks, np.float32),
            outlines=np.array(outlines, np.float32),
            sides=np.array(sides, np.float32),
        )
    partial.replace(file)


def _faces(
    image: np.ndarray, source: Source, detector: TeacherDetector
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the landmarks and size of a scene's faces, or of the one in a portrait's middle."""
    if source.patches:
        yield from _patches(image, source.patches, detector)
        return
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


def _patches(
    image: np.ndarray, count: int, detector: TeacherDetector
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the landmarks and size of faces that are not there."""
    size, rng = np.array(image.shape[1::-1]), np.random.default_rng(int(image.sum()))
    small = resize(image, tuple((size * 2 * _CANVAS // size.max()).tolist()))
    if not len(detector.detect(small, _SURE)[0]):
        for side in rng.uniform(0.12, 0.6, count) * size.min():
            corner = rng.uniform(side / 6, size - side * 7 / 6)
            yield TEMPLATE * side / FACE_SIDE + corner, side
