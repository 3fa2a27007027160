"""Photos labelled with the person in them: a folder per person, or a table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whosin.formats.table import PATH, PERSON, read_table
from whosin.media.walk import photos_by_folder


@dataclass(frozen=True)
class LabelledPhotos:
    photos: list[str]
    people: np.ndarray
    labels: dict[str, np.ndarray]
    boxes: np.ndarray | None = None
    """Which face is meant, where it is not the photo's main one."""


def read_people(source: Path) -> LabelledPhotos:
    if source.is_dir():
        found = [(name, path) for name, paths in photos_by_folder(source).items() for path in paths]
        photos = [str(p.relative_to(source) if p.is_relative_to(source) else p) for _, p in found]
        people = np.array([name for name, _ in found])
        return LabelledPhotos(photos, people, {"person": people})
    table = read_table(source, PATH, PERSON)
    boxes = table.boxes() if table.has_boxes() else None
    return LabelledPhotos(table.text(PATH).tolist(), table.text(PERSON), table.labels(), boxes)
