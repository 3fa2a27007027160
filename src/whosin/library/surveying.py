"""Compares the files on disk with those that a library knows."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from whosin.media.kinds import Kind, kind_of
from whosin.models.pack import Pack
from whosin.pipeline.records import file_digest, unreadable
from whosin.store import bodies, locations
from whosin.store.database import Database
from whosin.store.locations import Location, Stamp
from whosin.types import Failure


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)


class Survey:
    """Sorts files into those that need reading and those that do not."""

    def __init__(self, database: Database, pack: Pack) -> None:
        self.tally = Tally()
        self.to_read: dict[Path, Stamp] = {}
        self.kinds = Counter[Kind]()
        self._database, self._detector = database, pack.detector.sha256
        with database.reading() as sql:
            self._known = locations.known(sql)
            self._unsearched = set[int]()
            if pack.people and pack.appearance:
                self._unsearched = bodies.unsearched(sql, pack.people.sha256)
        self._unseen, self._met_elsewhere = set(self._known), set[int | None]()
        read = [
            known
            for known in self._known.values()
            if self._is_up_to_date(known) and not known.failure
        ]
        self._assets = {known.digest: known.asset for known in read}
        self._sizes = {known.stamp.size for known in read}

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
        self._unseen.discard(path)
        self.tally.failures.append(Failure(path, unreadable(error)))
        with self._database.writing() as sql:
            locations.record_unreadable(sql, path, unreadable(error))

    def note_absences(self, roots: Sequence[Path]) -> None:
        """A file missing from a folder in use has gone. One whose folder is missing is offline."""
        in_use = cache(_has_entries)
        changes: list[tuple[Path, locations.State]] = []
        for path in self._unseen:
            known = self._known[path]
            scanned = any(path.is_relative_to(root) for root in roots)
            if known.state == "gone" or not (scanned or known.asset in self._met_elsewhere):
                continue
            if not os.path.isfile(path):  # noqa: PTH113  (`Path.is_file` raises without permission)
                gone = in_use(path.parent) or known.asset is None
                changes.append((path, "gone" if gone else "offline"))
        with self._database.writing() as sql:
            locations.set_states(sql, [c for c in changes if c[1] != self._known[c[0]].state])

    def _is_up_to_date(self, known: Location) -> bool:
        return known.detector == self._detector and known.asset not in self._unsearched

    def _is_unchanged(self, path: Path) -> bool:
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
        self._unseen.discard(path)
        return True

    def _examine_new(self, path: Path) -> None:
        stamp = _stamp(path)
        if not (kind := kind_of(path)):
            self.tally.counts["skipped"] += 1
            return
        self._unseen.discard(path)
        # Only a file as long as a known one can be that one, moved or copied.
        if stamp.size in self._sizes and (digest := file_digest(path)) in self._assets:
            self.tally.counts["unchanged"] += 1
            self._met_elsewhere.add(self._assets[digest])
            with self._database.writing() as sql:
                locations.record(sql, path, stamp, digest, asset=self._assets[digest])
        else:
            self.to_read[path] = stamp
            self.kinds[kind] += 1


def _stamp(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(status.st_size, status.st_mtime_ns)


def _has_entries(folder: Path) -> bool:
    try:
        return any(folder.iterdir())
    except OSError:
        return False
