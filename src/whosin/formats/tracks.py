"""Tracks as MOT text, Music Video XML, or whosin's JSON Lines."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.parsers import expat

import numpy as np

from whosin.box_tables import TrackBoxes
from whosin.errors import DataError
from whosin.formats.table import Table, read_table
from whosin.formats.text import read_bytes
from whosin.types import TrackedFace

_FRAME, _FLAG = ("frame", "frame_no", "frame_id"), ("flag", "conf", "confidence")
_ID = ("person", "id", "track", "track_id")
_MOT_ORDER = ("frame", "id", "x", "y", "w", "h", "flag")


def read_tracks(file: Path, *, is_truth: bool) -> tuple[TrackBoxes, Table]:
    """Return the boxes, and the table that they came from. A true box with flag 0 is ignored."""
    is_xml = file.suffix.lower() == ".xml"
    table = _music_video(file) if is_xml else read_table(file, _FRAME, _ID, order=_MOT_ORDER)
    frames, boxes = table.integers(_FRAME), table.boxes()
    ids = table.text(_ID, optional=table.has(("person",), ("track",)))
    if (ids == "").any():
        # A track that is linked to nobody is a person of its own.
        ids = np.where(ids == "", np.char.add("track ", table.text(("track",))), ids)
    order = np.lexsort((ids, frames))
    repeated = order[1:][(np.diff(frames[order]) == 0) & (ids[order][1:] == ids[order][:-1])]
    for row in np.sort(repeated)[:1].tolist():
        raise table.error(row, f"id {ids[row]} stands twice in frame {frames[row]}")
    ignored = table.numbers(_FLAG) == 0 if is_truth and table.has(_FLAG) else None
    return TrackBoxes(frames, ids, boxes, ignored), table


def mot_lines(faces: Iterable[TrackedFace]) -> Iterator[str]:
    for face in faces:
        left, top, right, bottom = face.box
        box = f"{left:.2f},{top:.2f},{right - left:.2f},{bottom - top:.2f}"
        yield f"{face.frame},{face.person},{box},{face.score:.3f},-1,-1,-1"


def _music_video(file: Path) -> Table:
    """Zhang et al. 2016: a Trajectory per person, with a Frame per box."""
    parser, lines, rows, person = expat.ParserCreate(), [], [], {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag == "Trajectory":
            person["id"] = attributes.get("obj_id", "")
        elif tag == "Frame":
            lines.append(parser.CurrentLineNumber)
            rows.append(attributes | person)

    parser.StartElementHandler = start
    try:
        parser.Parse(read_bytes(file).lstrip(), True)
    except expat.ExpatError as error:
        raise DataError(f"{file}, line {error.lineno}: {expat.ErrorString(error.code)}.") from error
    except (LookupError, ValueError) as error:
        raise DataError(f"{file} names an encoding that is unknown; save it as UTF-8.") from error
    names = ("frame_no", "id", "x", "y", "width", "height")
    return Table(file, lines, {name: [row.get(name, "") for row in rows] for name in names})
