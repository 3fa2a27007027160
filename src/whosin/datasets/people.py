"""People labelled with who they are: PIPA's index and Market-1501; and poses from COCO."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from whosin.errors import DataError
from whosin.formats.table import read_table, split_rows
from whosin.formats.text import read_text

MARKET_FOLDERS = {"gallery": "bounding_box_test", "probe": "query"}
_MARKET_NAME = re.compile(r"(-1|\d{4})_c(\d)")
_PIPA_COLUMNS = ("album", "photo", "x", "y", "w", "h", "person", "subset")
_PIPA_SUBSETS = ("leftover", "train", "val", "test")
_COCO_SHOULDERS, _COCO_HIPS = [5, 6], [11, 12]


@dataclass(frozen=True)
class Instances:
    """One person in one photo each."""

    photos: np.ndarray
    people: np.ndarray
    labels: dict[str, np.ndarray]
    heads: np.ndarray | None = None
    """Which person is meant, where it is not the photo's main one. A box may leave the image."""

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, rows: np.ndarray) -> "Instances":
        labels = {name: values[rows] for name, values in self.labels.items()}
        heads = None if self.heads is None else self.heads[rows]
        return Instances(self.photos[rows], self.people[rows], labels, heads)


def is_market(source: Path) -> bool:
    return all((source / folder).is_dir() for folder in MARKET_FOLDERS.values())


def read_market(root: Path, folders: dict[str, str] = MARKET_FOLDERS) -> Instances:
    """Market-1501 (Zheng et al. 2015), without its junk. Person 0 is its distractors."""
    rows = []
    for role, folder in folders.items():
        for file in sorted((root / folder).glob("*.jpg")):
            if not (name := _MARKET_NAME.match(file.name)):
                raise DataError(f"{file} is not named as in Market-1501, such as 0001_c1s1_….jpg.")
            if name[1] != "-1":
                rows.append((f"{folder}/{file.name}", name[1], name[2], role))
    if not rows:
        raise DataError(f"{root} has no pictures in {' or '.join(folders.values())}.")
    photos, people, cameras, roles = np.array(rows).T
    labels = {"person": people, "camera": cameras, "role": roles}
    return Instances(photos, people, labels)


def held_out_of_market(root: Path) -> Instances:
    """Return the training people whom the appearance network never sees."""
    everyone = read_market(root, {"train": "bounding_box_train"})
    return everyone[everyone.people.astype(int) % 10 == 0]


def is_pipa(source: Path) -> bool:
    """Its index is all numbers, where any other table names files."""
    rows = split_rows(source, read_text(source))[:1]
    return any(
        len(row) == len(_PIPA_COLUMNS) and row[0].isdecimal() and row[1].isdecimal()
        for _, row in rows
    )


def read_pipa(file: Path) -> Instances:
    """PIPA's `index.txt` (Zhang et al. 2015). A photo is `SUBSET/ALBUM_PHOTO.jpg`."""
    table = read_table(file, order=_PIPA_COLUMNS)
    numbers = table.integers(("subset",))
    for row in np.flatnonzero((numbers < 0) | (numbers >= len(_PIPA_SUBSETS)))[:1].tolist():
        raise table.error(row, "the subset must be 0, 1, 2 or 3")
    albums, people = table.text(("album",)), table.text(("person",))
    subsets = np.array(_PIPA_SUBSETS)[numbers]
    names = zip(subsets, albums, table.text(("photo",)), strict=True)
    photos = np.array([f"{subset}/{album}_{photo}.jpg" for subset, album, photo in names])
    labels = {"person": people, "album": albums, "subset": subsets}
    return Instances(photos, people, labels, table.boxes())


def coco_torsos(root: Path) -> np.ndarray:
    """Return (N, 3, 2) left shoulders, right shoulders and hips of COCO's training people."""
    torsos = []
    for file in sorted((root / "keypoints").glob("*.txt")):
        if int(file.stem) % 5 and (text := file.read_text().split()):
            with Image.open(root / "images" / f"{file.stem}.jpg") as image:
                size = image.size
            people = np.array(text, float).reshape(-1, 56)[:, 5:].reshape(-1, 17, 3)
            people = people[people[:, _COCO_SHOULDERS + _COCO_HIPS, 2].all(axis=1), :, :2] * size
            hips = people[:, _COCO_HIPS].mean(axis=1, keepdims=True)
            torsos.append(np.hstack([people[:, _COCO_SHOULDERS], hips]))
    if not torsos:
        raise DataError(f"{root} has no training people's keypoints.")
    return np.concatenate(torsos)
