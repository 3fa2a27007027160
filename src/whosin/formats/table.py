"""Tables with any separator, with or without a header, under any title."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from whosin.errors import DataError
from whosin.formats.text import is_json, json_records, read_text
from whosin.geometry import boxes_from_corners

Column = tuple[str, ...]
"""The names that a column goes by, the usual one first."""
Row = tuple[int, list[str]]

PATH = ("path", "file", "filename", "file_name", "image", "photo", "img")
PERSON = ("person", "name", "identity", "subject", "subject_id", "label", "id")
SCORE = ("score", "similarity", "confidence", "conf")
CORNERS = [("x1", "xmin"), ("y1", "ymin"), ("x2", "xmax"), ("y2", "ymax")]
CORNER_AND_SIZE = [
    ("x", "left", "bb_left", "x1"),
    ("y", "top", "bb_top", "y1"),
    ("w", "width", "bb_width"),
    ("h", "height", "bb_height"),
]

_MOST_TITLE_ROWS = 30
_BLANK = frozenset(["", "nan", "na", "n/a", "#n/a", "none", "null", "-"])
_TRUTH_VALUES = dict.fromkeys(["1", "1.0", "true", "yes", "y", "same"], True) | dict.fromkeys(
    ["0", "0.0", "-1", "false", "no", "n", "different"], False
)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_FOOTERS = frozenset(["total", "totals", "grand total", "```"])


@dataclass(frozen=True)
class Table:
    file: Path
    lines: Sequence[int]
    cells: dict[str, Sequence[str]]

    def __len__(self) -> int:
        return len(self.lines)

    def has(self, *columns: Column) -> bool:
        return all(any(name in self.cells for name in column) for column in columns)

    def has_boxes(self) -> bool:
        return self.has(*CORNERS) or self.has(*CORNER_AND_SIZE)

    def error(self, row: int, problem: str) -> DataError:
        return DataError(f"{self.file}, line {self.lines[row]}: {problem}.")

    def text(self, column: Column, *, optional: bool = False) -> np.ndarray:
        values = [clean(cell) for cell in self._cells(column)]
        if PERSON[0] in column:
            # One person must not become two by a no-break space, or by 12.0 for 12.
            same = {v: re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(v.split())) for v in set(values)}
            values = [same[value] for value in values]
        if not optional and "" in values:
            raise self.error(values.index(""), f"{column[0]} is empty")
        return np.array(values, str)

    def numbers(self, column: Column, *, optional: bool = False) -> np.ndarray:
        """With `optional`, an empty cell is NaN."""
        cells = self._cells(column)
        try:
            values = np.array(cells, float)
        except ValueError:
            values = np.array([number(cell) for cell in cells], float)
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            if not (optional and cells[row].strip().lower() in _BLANK):
                raise self.error(row, f"{column[0]} must be a number, not {cells[row]!r}")
        return values

    def integers(self, column: Column) -> np.ndarray:
        values = self.numbers(column)
        for row in np.flatnonzero((values % 1 != 0) | (abs(values) > 2**53))[:1].tolist():
            raise self.error(
                row, f"{column[0]} must be a whole number, not {self._cells(column)[row]}"
            )
        return values.astype(int)

    def flags(self, column: Column) -> np.ndarray:
        values = [_TRUTH_VALUES.get(cell.strip().lower()) for cell in self._cells(column)]
        if None in values:
            row = values.index(None)
            raise self.error(row, f"{column[0]} must be 1 or 0, not {self._cells(column)[row]!r}")
        return np.array(values, bool)

    def boxes(self, *, optional: bool = False) -> np.ndarray:
        """Read corners, or a corner and a size. With `optional`, an empty box is NaN."""
        columns = CORNERS if self.has(*CORNERS) else CORNER_AND_SIZE
        values = np.column_stack([self.numbers(column, optional=optional) for column in columns])
        boxes = values if columns is CORNERS else boxes_from_corners(values)
        for row in np.flatnonzero((boxes[:, 2:] < boxes[:, :2]).any(axis=1))[:1].tolist():
            raise self.error(row, "the box has a negative width or height")
        missing = np.isnan(values)
        for row in np.flatnonzero(missing.any(axis=1) != missing.all(axis=1))[:1].tolist():
            raise self.error(row, "the box needs all four of its numbers")
        return boxes

    def labels(self) -> dict[str, np.ndarray]:
        """Return every column as text, to slice results by."""
        return {name: self.text((name,), optional=True) for name in self.cells}

    def _cells(self, column: Column) -> Sequence[str]:
        if name := next((name for name in column if name in self.cells), None):
            return self.cells[name]
        if self.lines:
            raise DataError(
                f"{self.file} has no column '{column[0]}'; it has {', '.join(self.cells)}."
            )
        return ()


def read_table(file: Path, *required: Column, order: Sequence[str] = ()) -> Table:
    """Read a delimited or JSON table that has the `required` columns.

    A table with no such header is taken to have its columns in `order`, if that is given.
    """
    text = read_text(file)
    if is_json(text):
        return _json_table(file, text)
    rows = split_rows(file, text)
    for index, (_, cells) in enumerate(rows[:_MOST_TITLE_ROWS]):
        names = [column_name(cell) for cell in cells]
        if required and all(set(column) & set(names) for column in required):
            return _table(file, names, rows[index + 1 :])
    if rows and not order:
        wanted = ", ".join(column[0] for column in required)
        raise DataError(f"{file} needs a header row with the columns: {wanted}.")
    rows = without_titles(rows)
    width = max((len(cells) for _, cells in rows[:_MOST_TITLE_ROWS]), default=0)
    return _table(
        file, [*order, *(f"column{n + 1}" for n in range(len(order), width))][:width], rows
    )


def split_rows(file: Path, text: str) -> list[Row]:
    """Return each row that is not blank, with its line number and without trailing empty cells."""
    separator = _separator(text)
    if separator == " ":
        text = text.replace("\t", " ")
    try:
        rows = list(_rows(text, separator))
    except csv.Error as error:
        raise DataError(f"{file} is not a table: {error}.") from error
    while rows and rows[-1][1][0].strip().lower() in _FOOTERS:
        rows.pop()
    if separator != "," or '"' in text:
        _refuse_thousands(file, rows)
    return rows


def without_titles(rows: list[Row], numbers: int = 1) -> list[Row]:
    """Drop the first rows while they are mostly text, or have fewer than so many `numbers`."""

    def is_data(cells: list[str]) -> bool:
        numeric = [bool(_NUMBER.fullmatch(cell.strip())) for cell in cells]
        return sum(numeric) >= max(numbers, len(cells) / 3)

    titles = next((i for i, (_, cells) in enumerate(rows[:_MOST_TITLE_ROWS]) if is_data(cells)), 0)
    return rows[titles:]


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def number(cell: str) -> float:
    """Read a number with a decimal point or comma; anything else is NaN."""
    cell = cell.strip().removeprefix("'").replace("\N{MINUS SIGN}", "-")
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else np.nan


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip("#<> \t\xa0").lower())


def _refuse_thousands(file: Path, rows: list[Row]) -> None:
    """Refuse 1,250 unless other numbers have a decimal comma, and 1.250 if they do."""

    def numbers_with(mark: str) -> Iterator[tuple[int, str]]:
        cells = ((line, cell.strip()) for line, own in rows for cell in own if mark in cell)
        return ((line, cell) for line, cell in cells if _NUMBER.fullmatch(cell))

    has_decimal_commas = not all(_GROUPED.fullmatch(cell) for _, cell in numbers_with(","))
    for line, cell in numbers_with("." if has_decimal_commas else ","):
        if _GROUPED.fullmatch(cell):
            raise DataError(
                f"{file}, line {line}: {cell} could be thousands or a fraction; "
                "write numbers with a decimal point and no thousands separator."
            )


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield reader.line_num, cells


def _separator(text: str) -> str:
    """Choose the first separator that most rows have, as a comma may be a decimal mark."""
    lines = [line for line in re.sub(r'"[^"]*"', "q", text[:20_000]).split("\n") if line.strip()]
    shares = {mark: sum(mark in line for line in lines) for mark in "\t;|,"}
    best = max(shares, key=lambda mark: shares[mark] + 1.5 * (mark != "," and shares[mark] > 0))
    return best if 2 * shares[best] >= len(lines) else " "


def _table(file: Path, names: list[str], rows: list[Row]) -> Table:
    for line, cells in rows:
        if len(cells) != len(names):
            if len(cells) > len(names):
                raise DataError(
                    f"{file}, line {line}: {len(cells)} values for {len(names)} columns."
                )
            cells += [""] * (len(names) - len(cells))
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise DataError(f"{file} has the column '{twice[0]}' twice.")
    columns = {
        name: [cells[index] for _, cells in rows] for index, name in enumerate(names) if name
    }
    return Table(file, [line for line, _ in rows], dict(columns))


def _json_table(file: Path, text: str) -> Table:
    lines, records = [], []
    for line, record in json_records(file, text):
        box = record.pop("box", None)
        if box is not None and not (isinstance(box, list) and len(box) == 4):
            raise DataError(f"{file}, line {line}: a box is a list of four numbers.")
        lines.append(line)
        records.append(record | dict(zip(("x1", "y1", "x2", "y2"), box or (), strict=False)))
    names = dict.fromkeys(name for record in records for name in record)
    return Table(file, lines, {column_name(n): [_cell(r.get(n)) for r in records] for n in names})


def _cell(value: Any) -> str:
    return "" if value is None else str(value)
