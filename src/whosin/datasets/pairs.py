"""Pairs to verify: LFW, CFP, IJB-C, or a table."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from whosin.errors import DataError
from whosin.formats.table import SCORE, Table, clean, number, read_table, split_rows, without_titles
from whosin.formats.text import is_json, read_text

FIRST = ("first", "path1", "file1", "image1", "img1", "a", "file_x")
SECOND = ("second", "path2", "file2", "image2", "img2", "b", "file_y")
SAME = ("same", "label", "match", "is_same", "genuine")


@dataclass(frozen=True)
class Pairs:
    photos: list[str]
    first: np.ndarray
    """Rows of `photos`, or of the sorted template ids where there are `templates`."""
    second: np.ndarray
    same: np.ndarray
    folds: np.ndarray | None = None
    labels: dict[str, np.ndarray] = field(default_factory=dict)
    scores: np.ndarray | None = None
    """A table may carry its system's scores."""
    templates: tuple[np.ndarray, np.ndarray] | None = None
    """IJB-C: each photo's template and medium."""
    root: Path | None = None
    """Where the photos are, if the set's layout says."""


def read_pairs(source: Path) -> Pairs | None:
    """Return None for a folder that holds no known protocol."""
    if source.is_dir():
        for protocol in (source, source / "Protocol"):
            if (protocol / "Pair_list_F.txt").exists():
                return _cfp(protocol)
        images = [*source.glob("*_face_tid_mid.txt"), *source.glob("meta/*_face_tid_mid.txt")]
        return _ijb(images[0]) if images else None
    text = read_text(source)
    rows = split_rows(source, text)
    has_header = any(cell.strip().lower() in SAME for _, cells in rows[:30] for cell in cells)
    return _table(read_table(source, SAME)) if has_header or is_json(text) else _lfw(source, rows)


def _of_photos(first: list[str], second: list[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    photos, rows = np.unique(np.array(first + second, str), return_inverse=True)
    return photos.tolist(), rows[: len(first)], rows[len(first) :]


def _table(table: Table) -> Pairs:
    same = table.flags(SAME)
    scores = table.numbers(SCORE, optional=True) if table.has(SCORE) else None
    if scores is None or table.has(FIRST, SECOND):
        listed = _of_photos(table.text(FIRST).tolist(), table.text(SECOND).tolist())
    else:
        listed = [], np.zeros(len(same), int), np.zeros(len(same), int)
    folds = table.text(("fold",)) if table.has(("fold",)) else None
    return Pairs(*listed, same, folds, table.labels(), scores)


def _lfw(file: Path, rows: list[tuple[int, list[str]]]) -> Pairs:
    """LFW (Huang et al. 2007): `name n1 n2` is one person, and `name1 n1 name2 n2` is two."""
    rows, counts = without_titles(rows), []
    if rows and len(rows[0][1]) <= 2:
        (line, header), *rows = rows
        counts = [_whole(file, line, cell) for cell in header]
        rows = without_titles(rows)
    first, second, same = [], [], []
    for line, row in rows:
        cells = [clean(cell) for cell in row if cell.strip()]
        if len(cells) not in (3, 4):
            raise DataError(f"{file}, line {line}: a pair is `name n1 n2` or `name1 n1 name2 n2`.")
        name, other = cells[0], cells[0 if len(cells) == 3 else 2]
        first.append(f"{name}/{name}_{_whole(file, line, cells[1]):04}.jpg")
        second.append(f"{other}/{other}_{_whole(file, line, cells[-1]):04}.jpg")
        same.append(len(cells) == 3)
    if counts and (promised := 2 * int(np.prod(counts))) != len(same):
        raise DataError(f"{file} promises {promised} pairs in its first row, but has {len(same)}.")
    # Each fold lists its matched pairs and then its mismatched ones.
    starts = np.diff(np.array(same, int), prepend=0) == 1
    folds = np.cumsum(starts) if starts.sum() > 1 else None
    labels = {} if folds is None else {"fold": folds.astype(str)}
    return Pairs(*_of_photos(first, second), np.array(same, bool), folds, labels)


def _whole(file: Path, line: int, cell: str) -> int:
    if not number(cell).is_integer():
        raise DataError(f"{file}, line {line}: a whole number was expected, not {cell!r}.")
    return int(number(cell))


def _cfp(protocol: Path) -> Pairs:
    """CFP's frontal-profile protocol (Sengupta et al. 2016)."""
    sides: list[list[str]] = [[], []]
    lists = [read_table(protocol / f"Pair_list_{view}.txt", order=("n", "path")) for view in "FP"]
    paths = [
        dict(zip(t.integers(("n",)).tolist(), t.text(("path",)).tolist(), strict=True))
        for t in lists
    ]
    same, folds = [], []
    for file in sorted(protocol.glob("Split/FP/*/*.txt")):
        table = read_table(file, order=("frontal", "profile"))
        for side, known, view in zip(sides, paths, ("frontal", "profile"), strict=True):
            for row, listed in enumerate(table.integers((view,)).tolist()):
                if listed not in known:
                    raise table.error(row, f"there is no {view} photo {listed}")
                side.append(known[listed])
        same += [file.stem == "same"] * len(table)
        folds += [file.parent.name] * len(table)
    fold = np.array(folds)
    return Pairs(*_of_photos(*sides), np.array(same, bool), fold, {"fold": fold}, root=protocol)


def _ijb(images: Path) -> Pairs:
    """IJB-C's template lists, in the layout that InsightFace distributes."""
    table = read_table(images, order=("path", "template", "medium"))
    templates, media = table.integers(("template",)), table.integers(("medium",))
    file = images.with_name(images.name.replace("face_tid_mid", "template_pair_label"))
    try:
        # Fifteen million rows are too many to hold as text.
        rows = np.loadtxt(file, int, usecols=(0, 1, 2), ndmin=2, encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise DataError(f"{file} needs rows of two templates and 1 or 0: {error}") from error
    ids = np.unique(templates)
    for row in np.flatnonzero(~np.isin(rows[:, :2], ids).all(axis=1))[:1].tolist():
        raise DataError(f"{file}, line {row + 1}: a template is not in {images.name}.")
    first, second = ids.searchsorted(rows[:, :2]).T
    photos = table.text(("path",)).tolist()
    return Pairs(photos, first, second, rows[:, 2] == 1, templates=(templates, media))
