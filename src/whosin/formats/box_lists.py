"""The text layout of WIDER FACE and FDDB: a photo's name, a count, then that many rows."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from whosin.errors import DataError
from whosin.formats.table import number
from whosin.formats.text import read_text

_MOST_TITLE_LINES = 10
_COUNT = re.compile(r"\d{1,9}")


def is_box_list(text: str) -> bool:
    return any(line.strip().isdecimal() for line in text[:2000].split("\n")[:-1])


def read_box_list(file: Path, columns: int) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each photo's name with the first `columns` numbers of its rows."""
    numbered = enumerate(read_text(file).split("\n"), 1)
    lines = [(index, text) for index, line in numbered if (text := line.strip(" \t;,"))]
    counts = (i for i, (_, text) in enumerate(lines[1:_MOST_TITLE_LINES]) if text.isdecimal())
    at = next(counts, 0)
    while at < len(lines):
        line, name = lines[at]
        if at + 1 == len(lines) or not _COUNT.fullmatch(lines[at + 1][1]):
            raise DataError(f"{file}, line {line}: a photo's name and then a count were expected.")
        count = int(lines[at + 1][1])
        rows = [_row(file, *entry, columns) for entry in lines[at + 2 : at + 2 + count]]
        if len(rows) < count:
            raise DataError(f"{file}, line {line}: the file ends before {name}'s {count} rows do.")
        yield name.strip('"'), np.reshape(rows, (-1, columns))
        at += 2 + count
        # WIDER gives a photo with no faces one row of zeros.
        if count == 0 and at < len(lines) and not lines[at][1].strip("0 \t,;"):
            at += 1


def _row(file: Path, line: int, text: str, columns: int) -> list[float]:
    cells = text.replace(";", " ").replace(", ", " ").split()
    values = [number(cell) for cell in (cells if len(cells) > 1 else text.split(","))[:columns]]
    if len(values) < columns or np.isnan(sum(values)):
        raise DataError(f"{file}, line {line}: {columns} numbers were expected, not {text[:60]!r}.")
    return values
