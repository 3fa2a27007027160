"""People at a glance, from counts that are kept with them."""

from sqlite3 import Connection
from typing import Literal

from whosin.store.database import is_among
from whosin.types import PASSING_SECONDS, Card

Shelf = Literal["regular", "passing", "hidden"]
_SHELVES = {
    "regular": "hidden = 0 AND passing = 0",
    "passing": "hidden = 0 AND passing = 1",
    "hidden": "hidden = 1",
}
_CARD = "SELECT id, name, sightings, cover FROM person"


def is_stale(sql: Connection) -> bool:
    return sql.execute("SELECT 1 FROM person WHERE stale").fetchone() is not None


def recount(sql: Connection) -> None:
    """Count the sightings in files that have not gone, for everyone whom something has touched."""
    sql.execute(
        """UPDATE person SET stale = 0, (sightings, passing, cover) = (
            SELECT count(*), person.name IS NULL AND count(*) < 2 AND coalesce(
                    (SELECT end_time - start_time FROM sighting WHERE id = lineup.sighting), 0) < ?,
                -- The quality leads, so that the greatest value ends in the clearest sighting.
                max(CAST(quality * 1000 AS INTEGER) << 40 | sighting) & 0xFFFFFFFFFF
            FROM person AS part JOIN lineup ON lineup.person = part.id
            WHERE part.root = person.id AND in_view = 1
        ) WHERE stale""",
        [PASSING_SECONDS],
    )


def discard(sql: Connection) -> None:
    """List everyone's sightings anew, and leave them to be counted again."""
    sql.execute("DELETE FROM lineup")
    sql.execute("INSERT INTO relisting SELECT sighting FROM assignment ORDER BY person, sighting")
    sql.execute("UPDATE person SET stale = 1")


def totals(sql: Connection) -> tuple[int, int]:
    """Count the sightings, and the people who are no passers-by."""
    query = """SELECT coalesce(sum(sightings), 0), count(*) FILTER (WHERE NOT passing)
        FROM person WHERE sightings > 0"""
    return sql.execute(query).fetchone()


def shelf(sql: Connection, which: Shelf, offset: int, limit: int) -> list[Card]:
    query = f"""{_CARD} WHERE sightings > 0 AND {_SHELVES[which]}
        ORDER BY sightings DESC, id LIMIT ? OFFSET ?"""
    return [Card(*row) for row in sql.execute(query, [limit, offset])]


def cards(sql: Connection, people: set[int]) -> dict[int, Card]:
    rows = sql.execute(f"{_CARD} WHERE {is_among('id', people)}")
    return {row[0]: Card(*row) for row in rows}
