"""What a library knows of the people in one file, for `blur` to obey."""

from sqlite3 import Connection
from typing import NamedTuple

from whosin.store import assets, people, trails
from whosin.trail import Trail


class Mark(NamedTuple):
    person: int
    trail: Trail
    """A photo counts as a video of one frame, one second long."""
    by_user: bool


def marks_in(sql: Connection, picture: bytes) -> list[Mark]:
    known = assets.find(sql, picture)
    if known is None:
        return []
    owners, moving = people.owners_in(sql, known[0]), trails.in_video(sql, known[0])
    return [
        Mark(person.id, moving.get(seen.id) or Trail.still(seen.box, 0, 1), seen.evidence == "user")
        for person in people.load(sql, sorted({owner for owner, _ in owners.values()}))
        for seen in person.appearances
        if seen.id in owners
    ]
