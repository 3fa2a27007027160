"""Labels of age, gender and expression: a table, or a folder laid out as UTKFace or RAF-DB."""

import re
from pathlib import Path

import numpy as np

from whosin.errors import DataError
from whosin.formats.table import PATH, Table, read_table
from whosin.media.kinds import is_photo
from whosin.traits import EXPRESSIONS

_UTKFACE = re.compile(r"(\d{1,3})_([01])_")
_EXPRESSION_FOLDERS = {str(n): name for n, name in enumerate(EXPRESSIONS, 1)} | {
    name: name for name in EXPRESSIONS
}
_BAND = re.compile(r"(\d+)\s*[-\N{EN DASH}]\s*(\d+)|more than (\d+)|(\d+)\s*\+", re.IGNORECASE)
_BAND_STARTS = (0, 5, 10, 20, 30, 40, 50, 60, 70)


def read_attributes(source: Path) -> Table:
    if not source.is_dir():
        return read_table(source, PATH)
    photos = sorted(path.relative_to(source) for path in source.rglob("*") if is_photo(path))
    if rows := [(p, found) for p in photos if (found := _UTKFACE.match(p.name))]:
        cells = {
            "age": [found[1] for _, found in rows],
            "gender": ["female" if found[2] == "1" else "male" for _, found in rows],
            "age_band": [_band_of(int(found[1])) for _, found in rows],
        }
        photos = [photo for photo, _ in rows]
    elif photos := [p for p in photos if p.parent.name.lower() in _EXPRESSION_FOLDERS]:
        cells = {"expression": [_EXPRESSION_FOLDERS[p.parent.name.lower()] for p in photos]}
    else:
        raise DataError(
            f"{source} has no photos named AGE_GENDER_..., and no folders named for expressions."
        )
    paths = {PATH[0]: [photo.as_posix() for photo in photos]}
    return Table(source, range(1, len(photos) + 1), {**paths, **cells})


def age_bands(labels: np.ndarray) -> np.ndarray | None:
    """Return the first and last year of each label, if all that are given are bands.

    >>> age_bands(np.array(["3-9", "", "more than 70"])).tolist()
    [[3.0, 9.0], [nan, nan], [70.0, inf]]
    """
    found = [_BAND.fullmatch(label) for label in labels]
    if not any(found) or any(label and not band for label, band in zip(labels, found, strict=True)):
        return None
    return np.array(
        [(b[1] or b[3] or b[4], b[2] or "inf") if b else ("nan", "nan") for b in found], float
    )


def _band_of(age: int) -> str:
    start = max(start for start in _BAND_STARTS if start <= age)
    end = min((end for end in _BAND_STARTS if end > age), default=None)
    return f"{start}+" if end is None else f"{start}-{end - 1}"
