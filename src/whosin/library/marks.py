"""What a library knows of the people in one file, for `blur` to obey."""

from sqlite3 import Connection
from typing import NamedTuple

from whosin.store import assets, faces, people, trails
from whosin.trail import Trail


class Mark(NamedTuple):
    person: int | None
    """None for what is no face."""
    trail: Trail
    by_user: bool


def marks_in(sql: Connection, picture: bytes) -> list[Mark]:
    if (known := assets.find(sql, picture)) is None:
        return []
    places, holdings = trails.in_asset(sql, known[0]), people.holdings(sql, "asset", [known[0]])
    marks = [
        Mark(held.person, places[held.sighting], held.by_user)
        for held in holdings
        if held.sighting in places
    ]
    return marks + [
        Mark(None, places[sighting], True)
        for sighting in faces.dismissed(sql, known[0]) & places.keys()
    ]
