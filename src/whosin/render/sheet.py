"""A contact sheet: a row of faces for each person."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from whosin.imaging import jpeg
from whosin.render.canvas import font
from whosin.types import Appearance, Person

_TILE, _GAP, _EDGE, _HEADING = 112, 8, 24, 36
_COLUMNS, _MOST_PEOPLE, _ROWS_SEEN_ONCE = 10, 200, 5
_PAPER, _INK, _FAINT = (250, 250, 248), (28, 28, 32), (110, 110, 118)


@dataclass(frozen=True)
class _Section:
    title: str
    note: str
    faces: Sequence[Appearance]

    @property
    def height(self) -> int:
        return _HEADING + -(-len(self.faces) // _COLUMNS) * (_TILE + _GAP) + _GAP


def contact_sheet(
    people: Sequence[Person], crop_of: Callable[[Appearance], bytes | None]
) -> Image.Image:
    sections = list(_sections(people)) or [_Section("Nobody has been found yet", "", ())]
    columns = min(_COLUMNS, max(5, *(len(section.faces) for section in sections)))
    width = columns * (_TILE + _GAP) - _GAP + 2 * _EDGE
    sheet = Image.new("RGB", (width, sum(s.height for s in sections) + 2 * (_EDGE - _GAP)), _PAPER)
    pen, top = ImageDraw.Draw(sheet), _EDGE - _GAP
    corners = Image.new("L", (4 * _TILE,) * 2)
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, *corners.size), 36, 255)
    corners = corners.reduce(4)
    for section in sections:
        pen.text((_EDGE, top + 25), section.title, _INK, font(18), "ls")
        after_title = _EDGE + pen.textlength(section.title, font(18)) + 12
        pen.text((after_title, top + 25), section.note, _FAINT, font(14), "ls")
        for index, face in enumerate(section.faces):
            row, column = divmod(index, _COLUMNS)
            crop = crop_of(face)
            tile = Image.open(io.BytesIO(crop)).resize((_TILE, _TILE)) if crop else _FAINT
            place = _EDGE + column * (_TILE + _GAP), top + _HEADING + row * (_TILE + _GAP)
            sheet.paste(tile, place, corners)
        top += section.height
    return sheet


def body_tile(crop: bytes, aspect: float) -> bytes:
    """Return a stored body in its true shape, on a square as a face is."""
    body = Image.open(io.BytesIO(crop))
    shaped = body.resize((max(round(body.height * aspect), 1), body.height))
    return jpeg.encode(np.asarray(ImageOps.pad(shaped, (body.height,) * 2, color=_FAINT)))


def _sections(people: Sequence[Person]) -> Iterator[_Section]:
    regulars = [person for person in people if not person.is_passer_by]
    for person in regulars[:_MOST_PEOPLE]:
        count = len(person.appearances)
        note = f"seen {count} times" if count > 1 else "seen once"
        # Spread from the clearest face to the least clear, where a mistake would be.
        shown = min(count, _COLUMNS)
        faces = [person.appearances[i * (count - 1) // max(shown - 1, 1)] for i in range(shown)]
        if person.name:
            yield _Section(person.name, f"person {person.id}, {note}", faces)
        else:
            yield _Section(f"Person {person.id}", note, faces)
    if len(regulars) > _MOST_PEOPLE:
        yield _Section(f"{len(regulars) - _MOST_PEOPLE} more people", "not shown", ())
    if once := [face for person in people if person.is_passer_by for face in person.appearances]:
        once.sort(key=lambda face: face.box[1] - face.box[3])
        note = f"{len(once)} face{'s' * (len(once) != 1)}"
        yield _Section("Seen once", note, once[: _COLUMNS * _ROWS_SEEN_ONCE])
