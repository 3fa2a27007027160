"""People, and which sightings are theirs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Literal, NamedTuple

from whosin.store import locations
from whosin.store.database import is_among
from whosin.types import Appearance, Evidence, Person, evidence_of

_LARGEST_ID = 2**63 - 1


class Holding(NamedTuple):
    """Who a sighting is assigned to, and how firmly."""

    sighting: int
    person: int
    asset: int
    by_user: bool
    accepted: bool
    taken: str | None
    in_video: bool
    by_body: bool
    """Whether it is a suggestion from clothes, which gives way to all else."""

    def is_before(self, date: str) -> bool:
        return self.taken is not None and self.taken < date


def add(sql: Connection, name: str | None = None) -> int:
    (person,) = sql.execute("INSERT INTO person DEFAULT VALUES RETURNING id").fetchone()
    if name:
        # As a change, so that `undo` takes the name back.
        rename(sql, person, name)
    return person


def current_id(sql: Connection, person: int) -> int | None:
    """Follow a merge's redirect. None means that there never was such a person."""
    if not 0 < person <= _LARGEST_ID:
        return None
    query = "SELECT coalesce(merged_into, id) FROM person WHERE id = ?"
    return next((found for (found,) in sql.execute(query, [person])), None)


def names(sql: Connection) -> dict[int, str]:
    return dict(sql.execute("SELECT id, name FROM person WHERE name NOT NULL"))


def decided(sql: Connection) -> set[int]:
    """Return the people whom the user has said something about, or chosen for a sighting."""
    query = """SELECT id FROM person WHERE name NOT NULL OR hidden OR born NOT NULL
        UNION SELECT person FROM assignment WHERE evidence = 'user'"""
    return {person for (person,) in sql.execute(query)}


def rename(sql: Connection, person: int, name: str | None) -> None:
    sql.execute("UPDATE person SET name = ? WHERE id = ?", [name, person])


def name_of(sql: Connection, person: int) -> str | None:
    return sql.execute("SELECT name FROM person WHERE id = ?", [person]).fetchone()[0]


def hide(sql: Connection, person: int, hidden: bool) -> None:
    sql.execute("UPDATE person SET hidden = ? WHERE id = ?", [hidden, person])


def set_born(sql: Connection, person: int, date: str | None) -> None:
    sql.execute("UPDATE person SET born = ? WHERE id = ?", [date, person])


def born(sql: Connection, person: int) -> str | None:
    return sql.execute("SELECT born FROM person WHERE id = ?", [person]).fetchone()[0]


def too_early(sql: Connection) -> Iterable[tuple[int, int]]:
    """Return each sighting with every person who was born after its photo was taken."""
    return sql.execute(
        """SELECT sighting.id, person.id FROM person CROSS JOIN asset ON taken < born
        JOIN sighting ON asset = asset.id WHERE born NOT NULL AND merged_into IS NULL"""
    )


def merge(sql: Connection, person: int, into: int) -> None:
    if date := born(sql, person):
        set_born(sql, into, born(sql, into) or date)
    sql.execute("UPDATE assignment SET person = ? WHERE person = ?", [into, person])
    query = "UPDATE person SET merged_into = ?1, name = NULL WHERE id = ?2 OR merged_into = ?2"
    sql.execute(query, [into, person])


def assign(sql: Connection, sightings: Iterable[int], person: int, evidence: Evidence) -> None:
    """A sighting that another process has deleted meanwhile is passed over."""
    sql.execute(
        f"""INSERT INTO assignment SELECT id, ?1, ?2, ?2 = 'user' FROM sighting
        WHERE {is_among("id", sightings)}
        ON CONFLICT DO UPDATE SET (person, evidence, accepted) = (?1, ?2, excluded.accepted)""",
        [person, evidence],
    )


def copy_assignment(sql: Connection, sighting: int, to: int) -> None:
    query = "INSERT INTO assignment SELECT ?, person, evidence, accepted FROM assignment"
    sql.execute(f"{query} WHERE sighting = ?", [to, sighting])


def withdraw(sql: Connection, sightings: Iterable[int]) -> None:
    sql.execute(f"DELETE FROM assignment WHERE {is_among('sighting', sightings)}")


def suggestions(sql: Connection, person: int) -> list[int]:
    """Return the person's sightings that no decision covers, except those from clothes."""
    query = """SELECT sighting FROM assignment
        WHERE person = ? AND NOT accepted AND evidence != 'body'"""
    return [sighting for (sighting,) in sql.execute(query, [person])]


def accept_all(sql: Connection, person: int) -> list[int]:
    """Accept and return the person's `suggestions`."""
    sightings = suggestions(sql, person)
    sql.execute(f"UPDATE assignment SET accepted = 1 WHERE {is_among('sighting', sightings)}")
    return sightings


def chosen_for(sql: Connection, person: int) -> list[int]:
    """Return the sightings that the user gave the person one by one."""
    query = "SELECT sighting FROM assignment WHERE person = ? AND evidence = 'user'"
    return [sighting for (sighting,) in sql.execute(query, [person])]


def suggested_by_body(sql: Connection) -> dict[int, list[int]]:
    """Return each person's sightings in files that have not gone."""
    rows = sql.execute(
        """SELECT person, id FROM assignment JOIN sighting ON id = sighting WHERE evidence = 'body'
        AND EXISTS (SELECT 1 FROM location WHERE asset = sighting.asset AND state != 'gone')"""
    )
    suggested = defaultdict(list)
    for person, sighting in rows:
        suggested[person].append(sighting)
    return suggested


def holdings(
    sql: Connection, by: Literal["person", "asset", "sighting"], keys: Iterable[int]
) -> list[Holding]:
    rows = sql.execute(
        f"""SELECT sighting, person, asset, evidence = 'user', accepted, taken,
            start_time NOT NULL, evidence = 'body' FROM assignment
        JOIN sighting ON sighting.id = sighting JOIN asset ON asset.id = asset
        WHERE {is_among(by, keys)}"""
    )
    return list(map(Holding._make, rows))


def lone(sql: Connection, sightings: Iterable[int]) -> list[int]:
    """Return those that have joined nobody, and that no decision covers."""
    query = f"""SELECT sighting FROM assignment AS this WHERE {is_among("sighting", sightings)}
        AND NOT accepted AND NOT EXISTS (SELECT 1 FROM assignment WHERE person = this.person
            AND sighting != this.sighting AND evidence != 'body')"""
    return [sighting for (sighting,) in sql.execute(query)]


def unsettle(sql: Connection, people: Iterable[int] | None) -> None:
    """None stands for everyone."""
    sql.execute(f"UPDATE person SET unsettled = 1 WHERE {is_among('id', people)}")


def unsettled(sql: Connection) -> list[int]:
    return [person for (person,) in sql.execute("SELECT id FROM person WHERE unsettled")]


def mark_settled(sql: Connection) -> None:
    sql.execute("UPDATE person SET unsettled = 0 WHERE unsettled")


def has_unassigned(sql: Connection) -> bool:
    """A body, or what is no face, needs no person."""
    query = """SELECT (SELECT count(*) FROM sighting) > (SELECT count(*) FROM assignment)
        + (SELECT count(*) FROM (SELECT sighting FROM refusal WHERE person IS NULL
            UNION SELECT sighting FROM region WHERE kind = 'body'
            AND sighting NOT IN (SELECT sighting FROM assignment)))"""
    return bool(sql.execute(query).fetchone()[0])


def load(sql: Connection, only: Sequence[int] | None = None) -> list[Person]:
    """Return the people who are in a file that has not gone, the most seen first."""
    return described(sql, {person: [] for person in only or ()} | appearances(sql, "person", only))


def described(sql: Connection, seen: dict[int, list[Appearance]]) -> list[Person]:
    rows = sql.execute(f"SELECT id, name, hidden, born FROM person WHERE {is_among('id', seen)}")
    people = [
        Person(key, name, tuple(seen[key]), _screen_time(seen[key]), bool(hidden), born)
        for key, name, hidden, born in rows
    ]
    return sorted(people, key=lambda p: (-len(p.appearances), -p.screen_time, p.id))


def appearances(
    sql: Connection,
    by: Literal["person", "asset", "sighting.id"],
    keys: Iterable[int] | None,
) -> dict[int, list[Appearance]]:
    """Return each person's appearances, the clearest first."""
    # SQLite takes the other columns from the row that has the maximum.
    rows = sql.execute(
        f"""SELECT max(coalesce(quality, -1)) AS best, person, sighting.id, asset, evidence,
            visible, accepted, start_time, end_time, time, x1, y1, x2, y2
        FROM assignment JOIN sighting ON sighting.id = assignment.sighting
        JOIN region ON region.sighting = sighting.id LEFT JOIN feature ON region = region.id
        WHERE {is_among(by, keys)} AND kind != 'head'
        GROUP BY sighting.id ORDER BY best DESC, sighting.id"""
    ).fetchall()
    paths = locations.paths_by_asset(sql, {row[3] for row in rows})
    seen = defaultdict(list)
    for _, person, key, asset, basis, visible, accepted, start, end, time, *box in rows:
        if asset in paths:
            (path, *copies), times = paths[asset], (start, end, time)
            evidence = evidence_of(visible) if basis == "face" else basis
            seen[person].append(
                Appearance(
                    key, path, tuple(box), evidence, *times, tuple(copies), asset, accepted > 0
                )
            )
    return seen


def _screen_time(appearances: Iterable[Appearance]) -> float:
    """Count a moment once, even if a mirror shows the person twice."""
    spans = [(a.path, a.start, a.end) for a in appearances if a.start is not None and a.end]
    total, reached = 0.0, dict[Path, float]()
    for path, start, end in sorted(spans):
        before = reached.get(path, start)
        reached[path] = max(before, end)
        total += reached[path] - max(before, start)
    return total
