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


def names(sql: Connection, among: Iterable[int] | None = None) -> dict[int, str]:
    chosen = "" if among is None else f"AND {is_among('id', among)}"
    return dict(sql.execute(f"SELECT id, name FROM person WHERE name NOT NULL {chosen}"))


def decided(sql: Connection, among: Iterable[int] | None = None) -> set[int]:
    """Return the people whom the user has said something about, or chosen for a sighting."""
    query = f"""SELECT id FROM person WHERE {is_among("id", among)}
        AND (name NOT NULL OR hidden OR born NOT NULL OR EXISTS
            (SELECT 1 FROM holding WHERE holding.person = person.id AND evidence = 'user'))"""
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


def births(sql: Connection) -> dict[int, str]:
    return dict(sql.execute("SELECT id, born FROM person WHERE born NOT NULL AND root = +id"))


def seen_before(sql: Connection, people: Iterable[int], date: str) -> list[int]:
    """Return their sightings in photos that were taken before a date."""
    query = f"""SELECT sighting FROM holding JOIN sighting ON sighting.id = sighting
        JOIN asset ON asset.id = asset WHERE {is_among("person", people)} AND taken < ?"""
    return [sighting for (sighting,) in sql.execute(query, [date])]


def companions(sql: Connection, group: int) -> set[int]:
    """Return the groups with a face in a photo, or on screen, with a face of this one.

    A group is a person, or the negative of a sighting that has none.
    """
    own = "SELECT sighting FROM holding WHERE person = ?1" if group > 0 else "-?1"
    has_face = "EXISTS (SELECT 1 FROM region WHERE sighting = {}.id AND kind = 'face')".format
    rows = sql.execute(
        f"""SELECT coalesce((SELECT person FROM holding WHERE sighting = other.id), -other.id)
        FROM sighting AS this CROSS JOIN sighting AS other USING (asset)
        WHERE this.id IN ({own}) AND other.id != this.id AND (this.start_time IS NULL
            OR other.start_time < this.end_time AND this.start_time < other.end_time)
        AND {has_face("this")} AND {has_face("other")}""",
        [group],
    )
    return {other for (other,) in rows}


def merge(sql: Connection, person: int, into: int) -> None:
    if date := born(sql, person):
        set_born(sql, into, born(sql, into) or date)
    sql.execute("UPDATE person SET merged_into = ?, name = NULL WHERE root = ?", [into, person])


def absorb(sql: Connection, person: int, into: int) -> None:
    """Merge for good, so that a person who grew from many parts is as quick to read as any."""
    sql.execute("UPDATE assignment SET person = ? WHERE person = ?", [into, person])
    merge(sql, person, into)


def assign(sql: Connection, sightings: Iterable[int], person: int, evidence: Evidence) -> None:
    place(sql, [(int(sighting), person) for sighting in sightings], evidence)


def place(sql: Connection, pairs: Iterable[tuple[int, int]], evidence: Evidence) -> None:
    """Take sightings with their people. One that another process has deleted is passed over."""
    sql.executemany(
        """INSERT INTO assignment SELECT id, ?2, ?3, ?3 = 'user' FROM sighting WHERE id = ?1
        ON CONFLICT DO UPDATE SET (person, evidence, accepted) = (?2, ?3, excluded.accepted)""",
        ((*pair, evidence) for pair in pairs),
    )


def copy_assignment(sql: Connection, sighting: int, to: int) -> None:
    query = "INSERT INTO assignment SELECT ?, person, evidence, accepted FROM assignment"
    sql.execute(f"{query} WHERE sighting = ?", [to, sighting])


def withdraw(sql: Connection, sightings: Iterable[int]) -> None:
    sql.executemany("DELETE FROM assignment WHERE sighting = ?", zip(map(int, sightings)))


def suggestions(sql: Connection, person: int) -> list[int]:
    """Return the person's sightings that no decision covers, except those from clothes."""
    query = """SELECT sighting FROM holding
        WHERE person = ? AND NOT accepted AND evidence != 'body'"""
    return [sighting for (sighting,) in sql.execute(query, [person])]


def accept_all(sql: Connection, person: int) -> list[int]:
    """Accept and return the person's `suggestions`."""
    sightings = suggestions(sql, person)
    sql.executemany("UPDATE assignment SET accepted = 1 WHERE sighting = ?", zip(sightings))
    return sightings


def chosen_for(sql: Connection, person: int) -> list[int]:
    """Return the sightings that the user gave the person one by one."""
    query = "SELECT sighting FROM holding WHERE person = ? AND evidence = 'user'"
    return [sighting for (sighting,) in sql.execute(query, [person])]


def suggested_by_body(sql: Connection) -> dict[int, list[int]]:
    """Return each person's sightings in files that have not gone."""
    rows = sql.execute(
        """SELECT person, id FROM holding JOIN sighting ON id = sighting WHERE evidence = 'body'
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
            start_time NOT NULL, evidence = 'body' FROM holding
        JOIN sighting ON sighting.id = sighting JOIN asset ON asset.id = asset
        WHERE {is_among(by, keys)}"""
    )
    return list(map(Holding._make, rows))


def lone(sql: Connection, sightings: Iterable[int]) -> list[int]:
    """Return those that have joined nobody, and that no decision covers."""
    query = f"""SELECT sighting FROM holding AS this WHERE {is_among("sighting", sightings)}
        AND NOT accepted AND NOT EXISTS (SELECT 1 FROM holding WHERE person = this.person
            AND sighting != this.sighting AND evidence != 'body')"""
    return [sighting for (sighting,) in sql.execute(query)]


def unsettle(sql: Connection, people: Iterable[int] | None) -> None:
    """None stands for everyone."""
    sql.execute(f"UPDATE person SET unsettled = 1 WHERE {is_among('id', people)}")


def unsettled(sql: Connection, limit: int) -> list[int]:
    query = "SELECT id FROM person WHERE unsettled LIMIT ?"
    return [person for (person,) in sql.execute(query, [limit])]


def mark_settled(sql: Connection, people: Iterable[int]) -> None:
    sql.execute(f"UPDATE person SET unsettled = 0 WHERE {is_among('id', people)}")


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
        FROM holding JOIN sighting ON sighting.id = holding.sighting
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
