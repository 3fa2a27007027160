"""Deleting for good, and the nameless marks that keep a scan from undoing it."""

from collections.abc import Collection
from sqlite3 import Connection

from whosin.geometry import intersections
from whosin.store import bodies, decisions, faces, templates, trails
from whosin.store.database import is_among
from whosin.trail import Trail


def erase_person(sql: Connection, person: int) -> int:
    """Return the number of sightings that went."""
    query = "SELECT asset, id FROM sighting JOIN holding ON sighting = id WHERE person = ?"
    rows = sql.execute(query, [person]).fetchall()
    for asset, sighting in rows:
        if trail := trails.in_asset(sql, asset).get(sighting):
            sql.execute("INSERT INTO erasure VALUES (?, ?, ?)", [asset, bytes(trail), trail.end])
            drop_erased_bodies(sql, asset)
        sql.execute(
            """DELETE FROM citation WHERE asset = ? AND (x1, y1, x2, y2) IN
            (SELECT x1, y1, x2, y2 FROM region WHERE sighting = ?)""",
            [asset, sighting],
        )
    faces.delete_sightings(sql, [sighting for _, sighting in rows])
    sql.execute("UPDATE person SET name = NULL, born = NULL WHERE root = ?", [person])
    _drop_history(sql)
    return len(rows)


def erase_assets(sql: Connection, assets: Collection[int]) -> int:
    within = is_among("asset", assets)
    query = f"SELECT person FROM holding JOIN sighting ON id = sighting WHERE {within}"
    owners = [person for (person,) in sql.execute(query)]
    for table in ("citation", "sighting", "body_search", "location", "erasure", "reel"):
        sql.execute(f"DELETE FROM {table} WHERE {within}")
    # Those that do not rest on what has gone come back by themselves.
    query = f"SELECT sighting FROM holding WHERE evidence = 'body' AND {is_among('person', owners)}"
    sql.execute(f"DELETE FROM assignment WHERE sighting IN ({query})")
    sql.execute(f"UPDATE asset SET taken = NULL WHERE {is_among('id', assets)}")
    sql.executemany("INSERT INTO erasure (asset) VALUES (?)", [[asset] for asset in assets])
    for person in set(owners):
        if not sql.execute("SELECT 1 FROM holding WHERE person = ?", [person]).fetchone():
            sql.execute("UPDATE person SET name = NULL, born = NULL WHERE id = ?", [person])
    _drop_history(sql)
    return len(owners)


def drop_erased_bodies(sql: Connection, asset: int) -> None:
    """Delete every body whose picture shows any of a place that was forgotten."""
    if rows := sql.execute("SELECT boxes FROM erasure WHERE asset = ?", [asset]).fetchall():
        stored = bodies.load(sql, [asset])
        for (trail,) in rows:
            places = stored.boxes if trail is None else Trail.from_bytes(trail, 0).boxes
            bodies.delete(sql, stored.ids[intersections(stored.boxes, places).any(axis=1)])


def _drop_history(sql: Connection) -> None:
    """Earlier states hold names, so no earlier decision can be undone any more.

    The index goes whole, as a face may be part of an earlier sketch of anyone.
    """
    templates.discard_all(sql)
    sql.execute("DELETE FROM former_person")
    sql.execute("DELETE FROM former_assignment")
    sql.execute("UPDATE decision SET undoable = 0")
    sql.execute("UPDATE citation SET name = (SELECT name FROM person WHERE id = person)")
    decisions.tick(sql)


def is_erased(sql: Connection, asset: int, trail: Trail) -> bool:
    rows = sql.execute("SELECT boxes, end_time FROM erasure WHERE asset = ?", [asset])
    shares = (1 if b is None else trail.share_on(Trail.from_bytes(b, end)) for b, end in rows)
    return sum(shares) >= 0.5
