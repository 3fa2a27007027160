"""The log of what the user said, and the way back."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from sqlite3 import Connection
from typing import Literal

import numpy as np

from whosin.store import faces, overview, trails
from whosin.store.database import is_among

Kind = Literal["name", "merge", "assign", "split", "reject", "tag", "hide", "born", "import"]


@contextmanager
def making(sql: Connection, kind: Kind) -> Iterator[None]:
    """Log whatever the block does to people and assignments as one decision."""
    sql.execute("INSERT INTO decision (kind) VALUES (?)", [kind])
    sql.execute("UPDATE clock SET deciding = last_insert_rowid(), ticks = ticks + 1")
    yield
    sql.execute("UPDATE clock SET deciding = NULL")


def ticks(sql: Connection) -> int:
    return sql.execute("SELECT ticks FROM clock").fetchone()[0]


def tick(sql: Connection) -> None:
    sql.execute("UPDATE clock SET ticks = ticks + 1")


def cite(sql: Connection, person: int | None, sightings: Iterable[int]) -> None:
    sql.execute(
        f"""INSERT INTO citation
        SELECT deciding, ?1, (SELECT name FROM person WHERE id = ?1), asset, time, x1, y1, x2, y2
        FROM sighting JOIN region ON sighting.id = sighting CROSS JOIN clock
        WHERE {is_among("sighting.id", sightings)}""",
        [person],
    )


def cite_whole(sql: Connection, person: int, parts: set[int], open_: list[int]) -> None:
    """Cite a face of each of the `parts` of a person, and the sightings that were still open.

    An accepted sighting was cited when it was accepted, and a person may have thousands.
    """
    covers = (card.cover for card in overview.cards(sql, parts).values() if card.cover)
    cite(sql, person, [*covers, *open_])


def cited(sql: Connection, asset: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the times and the boxes that decisions cite in an asset."""
    query = "SELECT DISTINCT time, x1, y1, x2, y2 FROM citation WHERE asset = ?"
    rows = np.array(sql.execute(query, [asset]).fetchall(), float).reshape(-1, 5)
    return rows[:, 0], rows[:, 1:]


def refuse(sql: Connection, sightings: Iterable[int], person: int | None) -> None:
    """With no person, the sightings are no faces."""
    rows = [(sighting, person) for sighting in sightings]
    sql.executemany("INSERT INTO refusal SELECT ?, ?, deciding FROM clock", rows)


def refusals(sql: Connection, of: int | None = None) -> list[tuple[int, int]]:
    """Return each sighting with the person whom it is not, through any merge."""
    query = "SELECT sighting, root FROM refusal JOIN person ON id = person"
    if of is None:
        return sql.execute(query).fetchall()
    return sql.execute(f"{query} WHERE root = ?", [of]).fetchall()


def refusing_groups(sql: Connection) -> list[tuple[int, int]]:
    """Return the `refusals` with each sighting's person, or else its negative, in its place."""
    return sql.execute(
        """SELECT coalesce((SELECT person FROM holding WHERE sighting = refusal.sighting),
            -sighting), root FROM refusal CROSS JOIN person ON id = person"""
    ).fetchall()


def undo(sql: Connection) -> Kind | None:
    """Take the last decision back, and return its kind."""
    last = sql.execute("SELECT id, kind, undoable FROM decision ORDER BY id DESC").fetchone()
    if not (last and last[2]):
        return None
    decision = last[0]
    # The oldest row is applied last.
    query = "SELECT * FROM former_person WHERE decision = ? ORDER BY rowid DESC"
    sql.executemany(
        """UPDATE person SET (name, merged_into, hidden, born) = (?3, ?4, ?5, ?6)
        WHERE id = ?2 AND ?1""",
        sql.execute(query, [decision]).fetchall(),
    )
    # SQLite takes the other columns from the row that has the minimum.
    oldest = "SELECT min(rowid), * FROM former_assignment WHERE decision = ? GROUP BY sighting"
    query = f"SELECT sighting FROM ({oldest}) WHERE person IS NULL"
    sql.execute(f"DELETE FROM assignment WHERE sighting IN ({query})", [decision])
    sql.execute(
        f"""INSERT INTO assignment SELECT sighting, person, evidence, accepted
        FROM ({oldest}) WHERE person NOT NULL ON CONFLICT DO UPDATE SET
        (person, evidence, accepted) = (excluded.person, excluded.evidence, excluded.accepted)""",
        [decision],
    )
    query = "SELECT id, asset, continues FROM sighting WHERE made_by = ?"
    for sighting, asset, first in sql.execute(query, [decision]).fetchall():
        if first:
            parts = trails.in_video(sql, asset)
            trails.save(sql, first, parts[first].joined(parts[sighting]))
            faces.move_regions(sql, sighting, -np.inf, to=first)
        faces.delete_sightings(sql, [sighting])
    sql.execute("DELETE FROM decision WHERE id = ?", [decision])
    tick(sql)
    return last[1]
