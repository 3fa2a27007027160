"""Photos labelled with the person in them: a folder per person, or a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whosin.errors import DataError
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


def is_first_of_two(
    photos: Sequence[str], labels: dict[str, np.ndarray], column: str, first: str, second: str
) -> np.ndarray:
    """Read a column that may hold two values alone, such as the role of gallery or probe."""
    values = np.char.lower(labels[column])
    for row in np.flatnonzero(~np.isin(values, [first, second]))[:1]:
        raise DataError(f"The {column} of {photos[row]} must be {first} or {second}.")
    return values == first
