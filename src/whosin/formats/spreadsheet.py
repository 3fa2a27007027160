"""CSV that a spreadsheet opens with its accents whole and runs none of."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path


def write_csv(file: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with file.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as stream:
        csv.writer(stream).writerows([header, *(map(_inert, row) for row in rows)])


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell
