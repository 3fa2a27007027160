"""What face systems write: detections, embeddings and groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from whosin.box_tables import Detections
from whosin.errors import DataError
from whosin.formats.box_lists import is_box_list, read_box_list
from whosin.formats.table import PATH, PERSON, SCORE, read_table
from whosin.formats.text import fields_of, is_json, json_records, read_text
from whosin.geometry import boxes_from_corners, prominences

_GROUP = ("group", "cluster", "cluster_id", *PERSON)


@dataclass(frozen=True)
class DetectionFile:
    photos: list[str]
    found: Detections
    sizes: dict[str, tuple[int, int]]
    """Width and height, where the file gives them."""


@dataclass(frozen=True)
class GroupFile:
    photos: np.ndarray
    groups: np.ndarray
    """Empty for a face in no group."""
    boxes: np.ndarray | None


def read_detections(source: Path) -> DetectionFile:
    """Read whosin's JSON, COCO results, WIDER or FDDB text (a file or a folder), or a table."""
    rows: dict[str, list[list[float]]] = {}
    sizes = {}
    text = "" if source.is_dir() else read_text(source)
    if is_json(text):
        for line, record in json_records(source, text):
            with fields_of(source, line):
                if "bbox" in record:
                    x, y, w, h = map(float, record["bbox"])
                    row = [x, y, x + w, y + h, float(record["score"]), float(record["category_id"])]
                    rows.setdefault(str(record["image_id"]), []).append(row)
                else:
                    name = str(record["path"])
                    faces = [[*face["box"], face["score"], 0] for face in record["faces"]]
                    rows[name] = np.array(faces, float).reshape(len(faces), 6).tolist()
                    if "width" in record:
                        sizes[name] = int(record["width"]), int(record["height"])
    elif source.is_dir() or is_box_list(text):
        for file in sorted(source.rglob("*.txt")) if source.is_dir() else [source]:
            for name, values in read_box_list(file, 5):
                boxes = boxes_from_corners(values[:, :4])
                rows[name] = np.column_stack([boxes, values[:, 4], np.zeros(len(boxes))]).tolist()
    else:
        table = read_table(source, PATH, SCORE)
        boxes = table.boxes(optional=True)
        has_box = ~np.isnan(boxes[:, 0])
        scores = table.numbers(SCORE, optional=not has_box.all())
        for name, box, score, kept in zip(
            table.text(PATH).tolist(), boxes, scores, has_box, strict=True
        ):
            rows.setdefault(name, []).extend([[*box, score, 0]] if kept else [])
    values = np.reshape([row for listed in rows.values() for row in listed], (-1, 6))
    if not np.isfinite(values).all():
        raise DataError(f"{source} has a box or a score that is not a number.")
    photos = np.repeat(np.arange(len(rows)), [len(listed) for listed in rows.values()])
    return DetectionFile(list(rows), Detections(photos, values[:, :4], *values[:, 4:].T), sizes)


def read_embeddings(file: Path) -> tuple[list[str], np.ndarray]:
    """Read one embedding per photo from `.npz`, JSON Lines or a table. NaN means no face."""
    if file.suffix == ".npz":
        return _from_npz(file)
    text = read_text(file)
    if not is_json(text):
        table = read_table(file, PATH)
        columns = [(name,) for name in table.cells if name not in PATH]
        vectors = np.array([table.numbers(column, optional=True) for column in columns]).T
        return table.text(PATH).tolist(), vectors.reshape(len(table), len(columns))
    found: dict[str, np.ndarray] = {}
    for line, record in json_records(file, text):
        with fields_of(file, line):
            if face := _main_face(record):
                vector = found[str(record["path"])] = np.array(face["embedding"], float).ravel()
                if len(vector) != (length := len(next(iter(found.values())))):
                    raise ValueError(f"{len(vector)} values where the first has {length}")
    return list(found), np.array(list(found.values())) if found else np.empty((0, 1))


def _main_face(record: dict[str, Any]) -> dict[str, Any] | None:
    """Return the main face of a line of `embed`; a flat record is one face."""
    faces = record.get("faces", [record])
    if len(faces) < 2:
        return faces[0] if faces else None
    boxes, scores = (np.array([face[name] for face in faces], float) for name in ("box", "score"))
    return faces[(prominences(boxes, (record["width"], record["height"])) * scores).argmax()]


def read_groups(file: Path) -> GroupFile:
    """Read the output of `people --json`, or a table of photos and groups."""
    text = read_text(file)
    if not (is_json(text) and '"appearances"' in text):
        table = read_table(file, PATH, _GROUP)
        groups = table.text(_GROUP, optional=True)
        # Clustering libraries mark what they left out with -1.
        groups[groups == "-1"] = ""
        return GroupFile(table.text(PATH), groups, table.boxes() if table.has_boxes() else None)
    return groups_of_people(file, json_records(file, text))


def groups_of_people(file: Path, records: Iterable[tuple[int, dict[str, Any]]]) -> GroupFile:
    """Take people in their JSON form, each with its line in `file`."""
    photos, people, boxes = [], [], []
    for line, person in records:
        with fields_of(file, line):
            for seen in person["appearances"]:
                for path in [seen["path"], *seen.get("copies", ())]:
                    photos.append(str(path))
                    people.append(str(person["id"]))
                    boxes.append(np.array(seen["box"], float).reshape(4))
    return GroupFile(np.array(photos, str), np.array(people, str), np.reshape(boxes, (-1, 4)))


def _from_npz(file: Path) -> tuple[list[str], np.ndarray]:
    try:
        with np.load(file) as arrays:
            paths, vectors = arrays["paths"].astype(str).ravel().tolist(), arrays["embeddings"]
    except Exception as error:
        # Zip, zlib and NumPy report damage through many unrelated exception types.
        raise DataError(
            f"{file} must hold the arrays `paths` and `embeddings`: {error}."
        ) from error
    if vectors.ndim != 2 or vectors.dtype.kind not in "fiu" or len(vectors) != len(paths):
        raise DataError(
            f"{file} has {len(paths)} paths, but embeddings of {vectors.dtype} {vectors.shape}."
        )
    return paths, vectors
