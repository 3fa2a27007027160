"""Pieces of faces to recognise: a table such as Partial-LFW's, or a folder per person."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from whosin.errors import DataError
from whosin.formats.table import PERSON, read_table
from whosin.media.walk import photos_by_folder

_GALLERY, _PROBE = ("gallery",), ("probe",)


@dataclass(frozen=True)
class PieceList:
    gallery: dict[str, str]
    """A whole photo for each enrolled person."""
    probes: list[str]
    people: np.ndarray
    boxes: np.ndarray | None
    """What to cut from each probe; NaN for its whole face. None leaves the boxes to chance."""
    labels: dict[str, np.ndarray] = field(default_factory=dict)


def read_pieces(source: Path, images: Path) -> PieceList:
    listed = _of_folders(source) if source.is_dir() else _of_table(source, images)
    if not (listed.gallery and listed.probes):
        raise DataError(f"{source} needs someone with a photo to enrol and another to cut.")
    return listed


def _of_folders(root: Path) -> PieceList:
    """Enrol the first photo of everyone who has several. Those with one are strangers."""
    folders = {name: [*map(str, paths)] for name, paths in photos_by_folder(root).items()}
    gallery = {name: photos.pop(0) for name, photos in folders.items() if len(photos) > 1}
    people = np.array([name for name, photos in folders.items() for _ in photos])
    return PieceList(gallery, [p for photos in folders.values() for p in photos], people, None)


def _of_table(file: Path, images: Path) -> PieceList:
    table = read_table(file, PERSON, _GALLERY, _PROBE)
    people = table.text(PERSON)

    def found(person: str, photo: str) -> str:
        """LFW keeps each photo in its person's folder, which its lists leave out."""
        return f"{person}/{photo}" if os.path.isfile(images / person / photo) else photo  # noqa: PTH113

    gallery: dict[str, str] = {}
    enrolled = zip(people.tolist(), table.text(_GALLERY, optional=True).tolist(), strict=True)
    for row, (person, photo) in enumerate(enrolled):
        if photo and gallery.setdefault(person, found(person, photo)) != found(person, photo):
            raise table.error(row, f"{person} already has another gallery photo")
    probes = list(map(found, people.tolist(), table.text(_PROBE).tolist()))
    boxes = table.boxes(optional=True) if table.has_boxes() else None
    return PieceList(gallery, probes, people, boxes, table.labels())
