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
            SELECT count(*), name IS NULL AND count(*) < 2 AND total(seconds) < ?,
                -- The quality leads, so that the greatest value ends in the clearest sighting.
                max(CAST(quality * 1000 AS INTEGER) << 40 | id) & 0xFFFFFFFFFF
            FROM (SELECT id, end_time - start_time AS seconds, (SELECT max(quality) FROM region
                    JOIN feature ON region = region.id WHERE sighting = sighting.id) AS quality
                FROM assignment JOIN sighting ON id = sighting WHERE person = person.id
                AND EXISTS
                    (SELECT 1 FROM location WHERE asset = sighting.asset AND state != 'gone'))
        ) WHERE stale""",
        [PASSING_SECONDS],
    )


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
