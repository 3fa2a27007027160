"""Each person's summed faces, and the work that keeps them current."""

from collections.abc import Iterable
from itertools import pairwise
from sqlite3 import Connection

import numpy as np

from whosin.identity import pools as pooling
from whosin.identity.standing import Standing
from whosin.store import sketches
from whosin.store.database import is_among

_ALL = -1


def recipe(sql: Connection) -> str | None:
    return sql.execute("SELECT recipe FROM derivation").fetchone()[0]


def discard_all(sql: Connection, new_recipe: str | None = None) -> None:
    """Delete every template and sketch, and leave all to be computed again."""
    sql.execute("DELETE FROM template")
    sketches.delete_all(sql)
    sql.execute("UPDATE derivation SET recipe = ?", [new_recipe])
    sql.execute("UPDATE person SET revision = revision + 1 WHERE merged_into IS NULL")
    sql.execute("INSERT OR IGNORE INTO waiting SELECT sighting FROM region WHERE kind = 'face'")


def outdated(sql: Connection, limit: int = _ALL) -> dict[int, int]:
    """Return the people whose faces have changed since their template, with their revisions."""
    query = "SELECT id, revision FROM person WHERE revision != pooled LIMIT ?"
    return dict(sql.execute(query, [limit]))


def revisions(sql: Connection, people: Iterable[int]) -> dict[int, int]:
    return dict(sql.execute(f"SELECT id, revision FROM person WHERE {is_among('id', people)}"))


def load(sql: Connection, dimensions: int, people: Iterable[int] | None) -> np.ndarray:
    """Return the pools of those whose templates are current."""
    rows = sql.execute(
        f"""SELECT pools FROM template JOIN person ON id = person
        WHERE {is_among("person", people)} AND revision = pooled"""
    )
    return np.frombuffer(b"".join(pools for (pools,) in rows), pooling.layout(dimensions))


def save(sql: Connection, revisions: dict[int, int], pools: np.ndarray) -> None:
    """Give each of these people their `merged` pools, or none, and index them."""
    query = f"DELETE FROM template WHERE {is_among('person', revisions)} RETURNING person, usable"
    indexed = [person for person, usable in sql.execute(query) if usable]
    people, starts, members = np.unique(pools["person"], return_index=True, return_inverse=True)
    usable, is_clear = pooling.usable(pools), pools["standing"] == Standing.CLEAR
    summaries = (
        np.bincount(members, usable) > 0,
        np.bincount(members, is_clear & pools["in_view"]) > 0,
        np.bincount(members, usable * pools["in_view"] * pools["count"]).astype(int),
    )
    content, edges = pools.tobytes(), (np.append(starts, len(pools)) * pools.itemsize).tolist()
    blobs = (content[start:end] for start, end in pairwise(edges))
    columns = (column.tolist() for column in (people, *summaries))
    sql.executemany(
        "INSERT INTO template VALUES (?, ?, ?, ?, ?)", zip(*columns, blobs, strict=True)
    )
    sql.executemany("UPDATE person SET pooled = ?2 WHERE id = ?1", revisions.items())
    best = pooling.best_of(pools)
    sketches.add(sql, "people", best["person"], best, gone=indexed)


def count_people(sql: Connection) -> int:
    """Count those whom a search can find. A named person stays known after their photos go."""
    return sql.execute(
        """SELECT (SELECT count(*) FROM template WHERE clear_in_view = 1)
        + (SELECT count(*) FROM person INDEXED BY person_by_name CROSS JOIN template ON person = id
            WHERE name NOT NULL AND usable AND NOT clear_in_view)"""
    ).fetchone()[0]


def count_faces(sql: Connection) -> int:
    return int(sql.execute("SELECT total(usable_in_view) FROM template").fetchone()[0])
