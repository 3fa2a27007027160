"""Which files the library has met, and what each held."""

import os
from collections.abc import Iterable
from pathlib import Path
from sqlite3 import Connection
from typing import Literal, NamedTuple

from whosin.store.database import is_among
from whosin.types import Failure

State = Literal["present", "offline", "gone"]
_WITHIN = "path > ?1 AND path < ?2"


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
    return _where(sql, "true")


def under(sql: Connection, root: Path) -> dict[Path, Location]:
    """Return the file at a path, or all that are in a folder."""
    return _where(sql, f"path = ?3 OR {_WITHIN}", *_bounds(root), os.fsencode(root))


def assets_in(sql: Connection, folder: Path) -> set[int]:
    """Return those of a folder's own files, and not of its subfolders'."""
    query = f"""SELECT asset FROM location WHERE {_WITHIN} AND asset NOT NULL
        AND NOT instr(substr(path, length(?1) + 1), substr(?1, -1))"""
    return {asset for (asset,) in sql.execute(query, _bounds(folder))}


def _bounds(folder: Path) -> tuple[bytes, bytes]:
    """Return what all paths in a folder lie between. The first ends in the separator."""
    first = os.fsencode(folder / "_")[:-1]
    return first, first[:-1] + bytes([first[-1] + 1])


def holding(sql: Connection, assets: Iterable[int]) -> dict[Path, Location]:
    return _where(sql, is_among("asset", assets))


def with_digest(sql: Connection, digest: bytes) -> dict[Path, Location]:
    return _where(sql, "digest = ?", digest)


def has_size(sql: Connection, size: int) -> bool:
    return sql.execute("SELECT 1 FROM location WHERE size = ?", [size]).fetchone() is not None


def _where(sql: Connection, condition: str, *values: bytes) -> dict[Path, Location]:
    rows = sql.execute(
        f"""SELECT path, size, modified, digest, asset, failure, state, checksum FROM location
        LEFT JOIN asset ON asset.id = asset LEFT JOIN network ON network.id = detector
        WHERE {condition}""",
        values,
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
        """INSERT INTO location VALUES (?1, ?2, ?3, ?4, ?5, ?6, 'present') ON CONFLICT DO UPDATE
        SET (size, modified, digest, asset, failure, state) = (?2, ?3, ?4, ?5, ?6, 'present')""",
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
    query = """SELECT path, CAST(failure AS TEXT) FROM location
        WHERE failure NOT NULL AND state != 'gone'"""
    return [Failure(_as_path(path), reason) for path, reason in sql.execute(query)]


def asset_at(sql: Connection, path: Path) -> int | None:
    rows = sql.execute("SELECT asset FROM location WHERE path = ?", [os.fsencode(path)])
    return next((asset for (asset,) in rows), None)


def delete(sql: Connection, paths: Iterable[Path]) -> None:
    sql.executemany("DELETE FROM location WHERE path = ?", [[os.fsencode(p)] for p in paths])


def in_view(sql: Connection, assets: Iterable[int]) -> set[int]:
    """Return those that are in a file that has not gone."""
    query = f"SELECT asset FROM location WHERE {is_among('asset', assets)} AND state != 'gone'"
    return {asset for (asset,) in sql.execute(query)}


def paths_by_asset(sql: Connection, assets: Iterable[int] | None = None) -> dict[int, list[Path]]:
    """Return each asset's files. Offline ones count only where none is present."""
    paths: dict[int, list[Path]] = {}
    rows = sql.execute(
        f"""SELECT asset, path FROM location AS this WHERE {is_among("asset", assets)}
        AND (state = 'present' OR state = 'offline' AND NOT EXISTS
            (SELECT 1 FROM location WHERE asset = this.asset AND state = 'present'))
        ORDER BY path"""
    )
    for asset, path in rows:
        paths.setdefault(asset, []).append(_as_path(path))
    return paths


def _as_path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))
