"""The true faces of a set of photos: WIDER FACE, FDDB, COCO, or a table."""

from dataclasses import dataclass, field
from pathlib import Path

import loky
import numpy as np

from whosin.box_tables import TrueBoxes
from whosin.errors import DataError
from whosin.formats.box_lists import is_box_list, read_box_list
from whosin.formats.table import PATH, read_table
from whosin.formats.text import fields_of, is_json, json_records, read_text
from whosin.geometry import boxes_around, boxes_from_corners

# Its overlaps are counted on a mask, and its photos are 450 px wide.
_FDDB_MOST_PIXELS = 5000
_WIDER_LEVELS = ("easy", "medium", "hard")
_WIDER_ATTRIBUTES = ("blur", "expression", "illumination", "invalid", "occlusion", "pose")


@dataclass(frozen=True)
class LabelledFaces:
    photos: list[str]
    truth: TrueBoxes
    labels: dict[str, np.ndarray] = field(default_factory=dict)
    """A value per face."""
    levels: dict[str, np.ndarray] = field(default_factory=dict)
    """WIDER FACE: which faces easy, medium and hard each list."""
    ellipses: np.ndarray | None = None
    """FDDB: major radius, minor radius, angle, x and y."""
    image_ids: list[str] | None = None
    """COCO: what results call each photo."""


def read_faces(source: Path) -> LabelledFaces:
    if source.is_dir():
        if folds := sorted(source.glob("**/FDDB-fold-*-ellipseList.txt")):
            return read_fddb(folds)
        if file := next(source.glob("**/wider_face_val_bbx_gt.txt"), None):
            return read_wider(file)
        raise DataError(f"{source} holds neither WIDER FACE's validation labels nor FDDB's folds.")
    text = read_text(source)
    if is_json(text) and '"annotations"' in text:
        return _coco(source, text)
    if is_json(text) or not is_box_list(text):
        return _table(source)
    return read_fddb([source]) if "ellipse" in source.name.lower() else read_wider(source)


def read_wider(file: Path) -> LabelledFaces:
    """WIDER FACE (Yang et al. 2016). The validation set's official lists must lie beside it."""
    photos, photo, rows = _stacked(dict(read_box_list(file, 10)), 10)
    labels = {
        name: rows[:, 4 + i].astype(int).astype(str) for i, name in enumerate(_WIDER_ATTRIBUTES)
    }
    labels["event"] = np.array([name.partition("/")[0] for name in photos])[photo]
    truth = TrueBoxes(photo, boxes_from_corners(rows[:, :4]), labels["invalid"] == "1")
    levels = _WIDER_LEVELS if "wider_face_val" in file.name else ()
    listed = {level: _listed(file, level, photos, photo) for level in levels}
    return LabelledFaces(photos, truth, labels, listed)


def read_fddb(folds: list[Path]) -> LabelledFaces:
    """FDDB (Jain and Learned-Miller 2010)."""
    lists = {f"{name}.jpg": rows for fold in folds for name, rows in read_box_list(fold, 5)}
    photos, photo, ellipses = _stacked(lists, 5)
    is_drawable = (abs(ellipses) <= _FDDB_MOST_PIXELS).all(axis=1) & (ellipses[:, :2] >= 0).all(
        axis=1
    )
    for row in np.flatnonzero(~is_drawable)[:1].tolist():
        raise DataError(
            f"An ellipse of {photos[photo[row]]} has a negative radius, or a value past the limit "
            f"of {_FDDB_MOST_PIXELS:,}."
        )
    major, minor, angle = ellipses.T[:3]
    cos, sin = np.cos(angle), np.sin(angle)
    radii = np.column_stack(
        [np.hypot(major * cos, minor * sin), np.hypot(major * sin, minor * cos)]
    )
    return LabelledFaces(
        photos, TrueBoxes(photo, boxes_around(ellipses[:, 3:], 2 * radii)), ellipses=ellipses
    )


def _stacked(
    lists: dict[str, np.ndarray], columns: int
) -> tuple[list[str], np.ndarray, np.ndarray]:
    photo = np.repeat(np.arange(len(lists)), [len(rows) for rows in lists.values()])
    return list(lists), photo, np.concatenate([np.empty((0, columns)), *lists.values()])


def _listed(labels: Path, level: str, photos: list[str], photo: np.ndarray) -> np.ndarray:
    file = next(labels.parent.glob(f"**/wider_{level}_val.mat"), None)
    if file is None:
        raise DataError(f"WIDER FACE's list wider_{level}_val.mat is missing from {labels.parent}.")
    # SciPy's reader crashes on some damaged files, so it has a process of its own.
    reader = loky.get_reusable_executor(1, env={"PYTHONFAULTHANDLER": ""})
    try:
        return reader.submit(_listed_in, file, photos, photo).result()
    except Exception as error:
        raise DataError(f"{file} is damaged, or lists faces that {labels.name} lacks.") from error


def _listed_in(file: Path, photos: list[str], photo: np.ndarray) -> np.ndarray:
    from scipy.io import loadmat

    first_face = {Path(name).stem: photo.searchsorted(index) for index, name in enumerate(photos)}
    listed, lists = np.zeros(len(photo), bool), loadmat(file)
    for names, faces in zip(lists["file_list"].flat, lists["gt_list"].flat, strict=True):
        for (name,), numbers in zip(names.flat, faces.flat, strict=True):
            if name in first_face:
                listed[first_face[name] + numbers.ravel().astype(int) - 1] = True
    return listed


def _coco(file: Path, text: str) -> LabelledFaces:
    line, content = next(json_records(file, text))
    with fields_of(file, line):
        # COCO breaks ties of score in the order of the ids.
        images = sorted(content["images"], key=lambda image: image["id"])
        index = {image["id"]: number for number, image in enumerate(images)}
        names = {int(kind["id"]): kind.get("name", kind["id"]) for kind in content["categories"]}
        rows = content["annotations"]
        xywh = np.array([row["bbox"] for row in rows], float).reshape(len(rows), 4)
        if not np.isfinite(xywh).all():
            raise ValueError("a box has a value that is no number")
        truth = TrueBoxes(
            photos=np.array([index[row["image_id"]] for row in rows]),
            boxes=boxes_from_corners(xywh),
            ignored=np.array([int(row.get("iscrowd", 0)) for row in rows]),
            classes=np.array([int(row["category_id"]) for row in rows]),
            areas=np.array(
                [float(row.get("area", w * h)) for row, (*_, w, h) in zip(rows, xywh, strict=True)]
            ),
        )
        labels = {"category": np.array([names[kind] for kind in truth.classes.tolist()], str)}
        photos = [str(image.get("file_name", image["id"])) for image in images]
    return LabelledFaces(photos, truth, labels, image_ids=[str(image["id"]) for image in images])


def _table(file: Path) -> LabelledFaces:
    """A row per face. A row with no box lists a photo with no faces."""
    table = read_table(file, PATH)
    photos, photo = np.unique(table.text(PATH), return_inverse=True)
    boxes = table.boxes(optional=True)
    is_face = ~np.isnan(boxes[:, 0])
    flag = ("ignore", "ignored")
    ignored = table.numbers(flag, optional=True) > 0 if table.has(flag) else None
    labels = {name: values[is_face] for name, values in table.labels().items()}
    return LabelledFaces(photos.tolist(), TrueBoxes(photo, boxes, ignored)[is_face], labels)
