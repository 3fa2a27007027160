"""UBFC-rPPG (Bobbia et al. 2017): a folder per subject, with a video and a finger's signal."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whosin.errors import DataError
from whosin.formats.table import number, split_rows
from whosin.formats.text import read_text

_BY_LINE, _BY_COLUMN = "ground_truth.txt", "gtdump.xmp"


@dataclass(frozen=True)
class Recording:
    video: Path
    times: np.ndarray
    """In seconds, in order."""
    contact: np.ndarray
    """The finger's signal."""


def read_recordings(folder: Path) -> list[Recording]:
    """Read every subject in or under the folder, of either half of the set."""
    files = sorted(file for name in (_BY_LINE, _BY_COLUMN) for file in folder.rglob(name))
    if not files:
        raise DataError(f"{folder} holds neither a {_BY_LINE} nor a {_BY_COLUMN} of UBFC-rPPG.")
    return [_recording(file) for file in files]


def _recording(file: Path) -> Recording:
    rows = [[number(cell) for cell in cells] for _, cells in split_rows(file, read_text(file))]
    is_by_line = file.name == _BY_LINE
    table = np.array(rows if len(set(map(len, rows))) == 1 else [[]], float)
    fields = table if is_by_line else table.T
    if len(fields) != (3 if is_by_line else 4) or not np.isfinite(fields).all():
        expected = (
            "three lines of numbers, all as long: signal, rate and seconds"
            if is_by_line
            else "four columns of numbers: milliseconds, rate, oxygen and signal"
        )
        raise DataError(f"{file} must have {expected}.")
    contact, times = (fields[0], fields[2]) if is_by_line else (fields[3], fields[0] / 1000)
    # Some recordings repeat a time.
    times, rows_kept = np.unique(times, return_index=True)
    return Recording(file.with_name("vid.avi"), times, contact[rows_kept])
