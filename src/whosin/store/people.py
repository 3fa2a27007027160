"""People, and which sightings are theirs."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from sqlite3 import Connection

from whosin.store import locations
from whosin.types import PASSING_SECONDS, Appearance, Evidence, Person

_LARGEST_ID = 2**63 - 1


def add(sql: Connection, name: str | None = None) -> int:
    return sql.execute("INSERT INTO person (name) VALUES (?) RETURNING id", [name]).fetchone()[0]


def current_id(sql: Connection, person: int) -> int | None:
    """Follow a merge's redirect. None means that there never was such a person."""
    if not 0 < person <= _LARGEST_ID:
        return None
    query = "SELECT coalesce(merged_into, id) FROM person WHERE id = ?"
    return next((found for (found,) in sql.execute(query, [person])), None)


def names(sql: Connection) -> dict[int, str]:
    return dict(sql.execute("SELECT id, name FROM person WHERE name NOT NULL"))


def decided(sql: Connection) -> set[int]:
    """Return the people whom the user has named, or chosen for a sighting."""
    query = """SELECT id FROM person WHERE name NOT NULL
        UNION SELECT person FROM assignment WHERE evidence = 'user'"""
    return {person for (person,) in sql.execute(query)}


def rename(sql: Connection, person: int, name: str | None) -> None:
    sql.execute("UPDATE person SET name = ? WHERE id = ?", [name, person])


def merge(sql: Connection, person: int, into: int) -> None:
    sql.execute("UPDATE assignment SET person = ? WHERE person = ?", [into, person])
    query = "UPDATE person SET merged_into = ?1, name = NULL WHERE id = ?2 OR merged_into = ?2"
    sql.execute(query, [into, person])


def assign(sql: Connection, sightings: Iterable[int], person: int, evidence: Evidence) -> None:
    rows = [(sighting, person, evidence, evidence == "user") for sighting in sightings]
    sql.executemany("REPLACE INTO assignment VALUES (?, ?, ?, ?)", rows)


def withdraw_suggestions(sql: Connection, person: int, asset: int) -> None:
    sql.execute(
        """DELETE FROM assignment WHERE person = ? AND NOT accepted
        AND sighting IN (SELECT id FROM sighting WHERE asset = ?)""",
        [person, asset],
    )


def accept_all(sql: Connection, person: int) -> list[int]:
    query = "UPDATE assignment SET accepted = 1 WHERE person = ? RETURNING sighting"
    return [sighting for (sighting,) in sql.execute(query, [person])]


def has_unassigned(sql: Connection) -> bool:
    query = "SELECT (SELECT count(*) FROM sighting) > (SELECT count(*) FROM assignment)"
    return bool(sql.execute(query).fetchone()[0])


def owners_in(sql: Connection, asset: int) -> dict[int, tuple[int, Evidence]]:
    """Return the person of each of an asset's sightings, with the evidence."""
    query = """SELECT id, person, evidence FROM sighting JOIN assignment ON sighting = id
        WHERE asset = ?"""
    return {sighting: (person, why) for sighting, person, why in sql.execute(query, [asset])}


def totals(sql: Connection) -> tuple[int, int]:
    """Count the sightings in files that have not gone, and the people who are no passers-by."""
    return sql.execute(
        """SELECT coalesce(sum(faces), 0), count(*) FILTER (
            WHERE faces > 1 OR name NOT NULL OR seconds >= ?)
        FROM (SELECT count(*) AS faces, total(end_time - start_time) AS seconds, name
            FROM assignment
            JOIN sighting ON sighting.id = sighting JOIN person ON person.id = person
            WHERE asset IN (SELECT asset FROM location WHERE state != 'gone') GROUP BY person)""",
        [PASSING_SECONDS],
    ).fetchone()


def load(sql: Connection, only: Sequence[int] | None = None) -> list[Person]:
    """Return the people who are in a file that has not gone, the most seen first."""
    paths, named = locations.paths_by_asset(sql), names(sql)
    # SQLite takes the other columns from the row that has the maximum.
    rows = sql.execute(
        """SELECT max(coalesce(quality, -1)) AS best, person, sighting.id, asset, evidence,
            start_time, end_time, time, x1, y1, x2, y2
        FROM assignment JOIN sighting ON sighting.id = assignment.sighting
        JOIN region ON region.sighting = sighting.id LEFT JOIN feature ON region = region.id
        WHERE ?1 IS NULL OR person IN (SELECT value FROM json_each(?1))
        GROUP BY sighting.id ORDER BY best DESC, sighting.id""",
        [None if only is None else str(list(only))],
    )
    seen: dict[int, list[Appearance]] = {person: [] for person in only or ()}
    for _, person, sighting, asset, evidence, start, end, time, *box in rows:
        if asset in paths:
            path, copies = paths[asset][0], tuple(paths[asset][1:])
            appearance = Appearance(sighting, path, tuple(box), evidence, start, end, time, copies)
            seen.setdefault(person, []).append(appearance)
    people = [Person(p, named.get(p), tuple(own), _screen_time(own)) for p, own in seen.items()]
    return sorted(people, key=lambda p: (-len(p.appearances), -p.screen_time, p.id))


def _screen_time(appearances: Iterable[Appearance]) -> float:
    """Count a moment once, even if a mirror shows the person twice."""
    spans = [(a.path, a.start, a.end) for a in appearances if a.start is not None and a.end]
    total, reached = 0.0, dict[Path, float]()
    for path, start, end in sorted(spans):
        before = reached.get(path, start)
        reached[path] = max(before, end)
        total += reached[path] - max(before, start)
    return total
