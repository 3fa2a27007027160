"""Compares the files on disk with those that a library knows."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from sqlite3 import Connection

from whosin.media.kinds import Kind, kind_of
from whosin.models.pack import Pack
from whosin.pipeline.records import file_digest, unreadable
from whosin.store import bodies, locations
from whosin.store.database import Database
from whosin.store.locations import Location, Stamp
from whosin.types import Failure

# What SQLite's integer holds. NTFS's zero, the year 1601, lies beyond it.
_LATEST = 2**63 - 1


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)


class Survey:
    """Sorts files into those that need reading and those that do not."""

    def __init__(self, database: Database, pack: Pack, roots: Sequence[Path]) -> None:
        self.tally = Tally()
        self.to_read: dict[Path, Stamp] = {}
        self.kinds = Counter[Kind]()
        self._database, self._pack = database, pack
        self._known: dict[Path, Location] = {}
        self._unsearched, self._met_elsewhere = set[int](), set[int]()
        with database.reading() as sql:
            for root in roots:
                self._learn(sql, locations.under(sql, root))
        self._expected, self._seen = dict(self._known), set[Path]()

    def examine(self, path: Path) -> None:
        try:
            if not self._is_unchanged(path):
                self._examine_new(path)
        except OSError as error:
            if kind_of(path):
                self.note_unreadable(path, error)
            else:
                self.tally.counts["skipped"] += 1

    def note_unreadable(self, path: Path, error: OSError) -> None:
        self._seen.add(path)
        self.tally.failures.append(Failure(path, unreadable(error)))
        with self._database.writing() as sql:
            locations.record_unreadable(sql, path, unreadable(error))

    def note_absences(self) -> None:
        """A file missing from a folder in use has gone. One whose folder is missing is offline."""
        listed = cache(_names_in)
        with self._database.reading() as sql:
            doubted = self._expected | locations.holding(sql, self._met_elsewhere)
        changes: list[tuple[Path, locations.State]] = []
        for path, known in doubted.items():
            if not (path in self._seen or known.state == "gone" or _is_there(path, listed)):
                gone = listed(path.parent) or known.asset is None
                changes.append((path, "gone" if gone else "offline"))
        with self._database.writing() as sql:
            locations.set_states(sql, [c for c in changes if c[1] != doubted[c[0]].state])

    def _learn(self, sql: Connection, found: dict[Path, Location]) -> dict[Path, Location]:
        self._known |= found
        if found and self._pack.people and self._pack.appearance:
            assets = filter(None, (known.asset for known in found.values()))
            self._unsearched |= bodies.unsearched(sql, self._pack.people.sha256, assets)
        return found

    def _is_up_to_date(self, known: Location) -> bool:
        return known.detector == self._pack.detector.sha256 and known.asset not in self._unsearched

    def _is_unchanged(self, path: Path) -> bool:
        if path not in self._known:
            # A link may lead out of the roots.
            with self._database.reading() as sql:
                self._learn(sql, locations.under(sql, path))
        known = self._known.get(path)
        if not (
            known and known.state == "present" and known.digest and known.stamp == _stamp(path)
        ):
            return False
        if known.asset and not self._is_up_to_date(known):
            return False
        if known.failure:
            self.tally.failures.append(Failure(path, known.failure))
        else:
            self.tally.counts["unchanged"] += 1
        self._seen.add(path)
        return True

    def _examine_new(self, path: Path) -> None:
        stamp = _stamp(path)
        if not (kind := kind_of(path)):
            self.tally.counts["skipped"] += 1
            return
        self._seen.add(path)
        if (twin := self._twin_of(path, stamp.size)) and twin.asset:
            self.tally.counts["unchanged"] += 1
            self._met_elsewhere.add(twin.asset)
            with self._database.writing() as sql:
                locations.record(sql, path, stamp, twin.digest, asset=twin.asset)
        else:
            self.to_read[path] = stamp
            self.kinds[kind] += 1

    def _twin_of(self, path: Path, size: int) -> Location | None:
        """Find a file that was read, of which this one is a copy or the new place."""
        with self._database.reading() as sql:
            if not locations.has_size(sql, size):
                return None
        digest = file_digest(path)
        with self._database.reading() as sql:
            twins = self._learn(sql, locations.with_digest(sql, digest)).values()
        return next((t for t in twins if self._is_up_to_date(t) and not t.failure), None)


def _stamp(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(status.st_size, max(-_LATEST, min(status.st_mtime_ns, _LATEST)))


def _is_there(path: Path, listed: Callable[[Path], set[str]]) -> bool:
    """Where case does not count, a file that was renamed in case alone answers to its old name."""
    steps = (step for step in (path, *path.parents) if step.name)
    # `Path.is_file` raises without permission.
    return os.path.isfile(path) and all(  # noqa: PTH113
        step.name in (listed(step.parent) or [step.name]) for step in steps
    )


def _names_in(folder: Path) -> set[str]:
    try:
        return {entry.name for entry in folder.iterdir()}
    except OSError:
        return set()
