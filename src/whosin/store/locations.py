"""Which files the library has met, and what each held."""

import os
from collections.abc import Iterable
from pathlib import Path
from sqlite3 import Connection
from typing import Literal, NamedTuple

from whosin.types import Failure

State = Literal["present", "offline", "gone"]


class Stamp(NamedTuple):
    """What changes when a file does."""

    size: int
    modified: int


class Location(NamedTuple):
    stamp: Stamp
    digest: bytes | None
    asset: int | None
    failure: str | None
    state: State
    detector: str | None
    """The checksum of the network that last read the asset."""


def known(sql: Connection) -> dict[Path, Location]:
    rows = sql.execute(
        """SELECT path, size, modified, digest, asset, failure, state, checksum FROM location
        LEFT JOIN asset ON asset.id = asset LEFT JOIN network ON network.id = detector"""
    )
    return {_as_path(path): Location(Stamp(size, time), *rest) for path, size, time, *rest in rows}


def record(
    sql: Connection,
    path: Path,
    stamp: Stamp | None,
    digest: bytes | None,
    *,
    asset: int | None = None,
    failure: str | None = None,
) -> None:
    sql.execute(
        "REPLACE INTO location VALUES (?, ?, ?, ?, ?, ?, 'present')",
        [os.fsencode(path), *(stamp or (None, None)), digest, asset, failure],
    )


def record_unreadable(sql: Connection, path: Path, reason: str) -> None:
    """Note a fault that may pass. What the file held before is kept."""
    sql.execute(
        """INSERT INTO location (path, failure) VALUES (?, ?)
        ON CONFLICT DO UPDATE SET failure = excluded.failure, digest = NULL, state = 'present'""",
        [os.fsencode(path), reason],
    )


def set_states(sql: Connection, states: Iterable[tuple[Path, State]]) -> None:
    rows = [(state, os.fsencode(path)) for path, state in states]
    sql.executemany("UPDATE location SET state = ? WHERE path = ?", rows)


def failures(sql: Connection) -> list[Failure]:
    query = "SELECT path, failure FROM location WHERE failure NOT NULL AND state != 'gone'"
    return [Failure(_as_path(path), reason) for path, reason in sql.execute(query)]


def paths_by_asset(sql: Connection) -> dict[int, list[Path]]:
    """Return each asset's files. Offline ones count only where none is present."""
    paths: dict[int, list[Path]] = {}
    rows = sql.execute(
        """SELECT asset, path FROM location AS this WHERE asset NOT NULL AND (state = 'present'
        OR state = 'offline' AND NOT EXISTS
            (SELECT 1 FROM location WHERE asset = this.asset AND state = 'present'))
        ORDER BY path"""
    )
    for asset, path in rows:
        paths.setdefault(asset, []).append(_as_path(path))
    return paths


def _as_path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))
