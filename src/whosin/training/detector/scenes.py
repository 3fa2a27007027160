"""The face detector's training photos: WIDER FACE's own boxes, and the rest model-labelled."""

import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from whosin.datasets.faces import read_wider
from whosin.errors import DataError
from whosin.evaluation.measures import rows_by_key
from whosin.geometry import areas, boxes_around, intersections, iou, longer_sides
from whosin.imaging import jpeg
from whosin.training.plan import Plan
from whosin.training.teachers.faces import TeacherDetector

_DOUBTFUL, _SURE = 0.35, 0.75
# ImageNet's animal classes sort before this one.
_FIRST_OBJECT = "n0266"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scene:
    source: str
    path: str
    boxes: np.ndarray
    # NaN where they are not known.
    landmarks: np.ndarray
    # Boxes that are neither face nor background.
    doubtful: np.ndarray


def face_scenes(plan: Plan) -> list[Scene]:
    """Label the photos, unless the run has done so already."""
    if not (file := plan.run / "face-scenes.jsonl").exists():
        teacher = TeacherDetector(plan.teachers)
        log.info("Labelling faces with the teacher")
        plan.run.mkdir(parents=True, exist_ok=True)
        sources = _wider, _news, _everyday, _classrooms, _faceless
        write_scenes((s for read in sources for s in read(plan.data, plan.labels, teacher)), file)
    return read_scenes(file)


def write_scenes(scenes: Iterable[Scene], file: Path) -> None:
    with file.with_suffix(".part").open("w") as stream:
        for scene in scenes:
            print(json.dumps(asdict(scene), default=np.ndarray.tolist), file=stream)
    file.with_suffix(".part").replace(file)


def read_scenes(file: Path) -> list[Scene]:
    return [
        Scene(
            row["source"],
            row["path"],
            np.reshape(row["boxes"], (-1, 4)),
            np.reshape(row["landmarks"], (-1, 5, 2)),
            np.array(row["doubtful"], bool),
        )
        for row in map(json.loads, file.read_text().splitlines())
    ]


def _wider(root: Path, labels: Path, teacher: TeacherDetector) -> Iterator[Scene]:
    if not (root / "wider/WIDER_train/images").is_dir():
        raise DataError(f"The detector needs WIDER FACE in {root / 'wider/WIDER_train/images'}.")
    listed = read_wider(labels / "wider/wider_face_train_bbx_gt.txt")
    for photo, rows in rows_by_key(listed.truth.photos):
        path = f"wider/WIDER_train/images/{listed.photos[photo]}"
        if not (root / path).exists():
            continue
        boxes, invalid = listed.truth.boxes[rows], listed.truth.ignored[rows]
        landmarks = np.full((len(boxes), 5, 2), np.nan)
        found, _, points = teacher.detect(jpeg.decode((root / path).read_bytes()), 0.5)
        if len(found):
            overlaps = iou(boxes, found)
            matched = (overlaps.max(axis=1) > 0.5) & (longer_sides(boxes) >= 16)
            landmarks[matched] = points[overlaps.argmax(axis=1)[matched]]
        yield Scene("wider", path, boxes, landmarks, invalid | (areas(boxes) <= 0))


def _news(root: Path, labels: Path, teacher: TeacherDetector) -> Iterator[Scene]:
    """FDDB's unlabelled photos. The labelled ones are its test set."""
    folds = [fold.read_text() for fold in labels.glob("fddb/FDDB-fold-*-ellipseList.txt")]
    reserved = {f"fddb/{line}.jpg" for fold in folds for line in fold.splitlines()}
    # Without the lists, the test set cannot be told from the rest.
    for path in _paths(root, "fddb/**/*.jpg")[::2] if len(folds) == 10 else []:
        if path not in reserved:
            boxes, scores, points = teacher.detect(
                jpeg.decode((root / path).read_bytes()), _DOUBTFUL
            )
            yield Scene("news", path, boxes, points, scores < _SURE)


def _everyday(root: Path, _: Path, teacher: TeacherDetector) -> Iterator[Scene]:
    """COCO's people. A face outside every person's box is a dog's or a clock's."""
    for path in _paths(root, "coco-people/images/*.jpg"):
        if int(Path(path).stem) % 5 == 0:
            continue
        image = jpeg.decode((root / path).read_bytes())
        people = coco_rows(root / "coco-people/labels", path, np.array(image.shape[1::-1]))[0]
        boxes, scores, points = teacher.detect(image, 0.25)
        on_person = intersections(boxes, people).max(axis=1) > areas(boxes) / 2
        keep = on_person | (scores > 0.6)
        doubtful = ~on_person | (scores < 0.7)
        yield Scene("everyday", path, boxes[keep], points[keep], doubtful[keep])


def coco_rows(folder: Path, photo: str, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the boxes in a photo's YOLO text, and their keypoints as x, y and whether marked."""
    file = folder / f"{Path(photo).stem}.txt"
    if not file.exists():
        return np.empty((0, 4)), np.empty((0, 0, 3))
    rows = np.loadtxt(file, ndmin=2)
    boxes = boxes_around(rows[:, 1:3] * size, rows[:, 3:5] * size)
    return boxes, rows[:, 5:].reshape(len(rows), -1, 3) * (*size, 1)


def _classrooms(root: Path, _: Path, teacher: TeacherDetector) -> Iterator[Scene]:
    """SCUT-HEAD, whose many backs of heads are no faces."""
    for path in _paths(root, "scut-head/JPEGImages/*.jpg")[::5]:
        boxes, scores, points = teacher.detect(jpeg.decode((root / path).read_bytes()), 0.25)
        yield Scene("classrooms", path, boxes, points, scores < 0.7)


def _faceless(root: Path, _: Path, teacher: TeacherDetector) -> Iterator[Scene]:
    """Rooms, objects and animals. The teacher takes many animals for people; we should not."""
    for path in _paths(root, "imagenet-sample/*.JPEG") + _paths(root, "houses/*.jpg")[::3]:
        animal = path.startswith("imagenet") and Path(path).name < _FIRST_OBJECT
        image = jpeg.decode((root / path).read_bytes())
        if image.size < 6_000_000:
            boxes, scores, points = teacher.detect(image, 0.85 if animal else 0.5)
            yield Scene("animals" if animal else "things", path, boxes, points, scores > 0)


def _paths(root: Path, pattern: str) -> list[str]:
    return sorted(path.relative_to(root).as_posix() for path in root.glob(pattern))
