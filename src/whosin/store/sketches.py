"""The search index. It is kept in the library's own file, so it changes when the library does."""

import zlib
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Literal

import numpy as np

from whosin.errors import LibraryError
from whosin.identity.sketches import Block, Index

Kind = Literal["people", "faces"]

_LARGEST_BLOCK = 65_536


class DamagedIndexError(LibraryError):
    def __init__(self) -> None:
        super().__init__("The library's search index is damaged; run `whosin check`.")


def add(
    sql: Connection, kind: Kind, keys: np.ndarray, pools: np.ndarray, gone: Sequence[int]
) -> None:
    """Sketch a pool for each key, and drop the keys that are `gone` and not among them."""
    absent = np.setdiff1d(np.array(gone, int), keys)
    pools = np.concatenate([pools, np.zeros(len(absent), pools.dtype)])
    if not len(pools):
        return
    block = Block.of(np.append(keys, absent), pools["embedding"], pools["handicap"])
    # Merging blocks of a like size keeps them few, and rewrites each sketch only a few times.
    for key, size in reversed(_sizes(sql, kind).items()):
        if size > 2 * len(block) or size + len(block) > _LARGEST_BLOCK:
            break
        block = block.after(_block(sql, key))
        (checksum,) = sql.execute("SELECT checksum FROM sketch WHERE id = ?", [key]).fetchone()
        sql.execute("DELETE FROM sketch WHERE id = ?", [key])
        sql.execute("UPDATE derivation SET checksum = checksum - ?", [checksum])
    checksum = zlib.crc32(content := bytes(block))
    sql.execute(
        "INSERT INTO sketch VALUES (NULL, ?, ?, ?, ?)", [kind, len(block), checksum, content]
    )
    sql.execute("UPDATE derivation SET checksum = checksum + ?", [checksum])


def delete_all(sql: Connection) -> None:
    sql.execute("DELETE FROM sketch")
    sql.execute("UPDATE derivation SET checksum = 0")


def size(sql: Connection, kind: Kind) -> int:
    return sum(_sizes(sql, kind).values())


class Shelf:
    """One kind's blocks in memory, so that only new ones are read."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._blocks: dict[int, Block] = {}
        self._index: Index | None = None

    def index(self, sql: Connection) -> Index:
        query = "SELECT checksum = (SELECT total(checksum) FROM sketch) FROM derivation"
        if not sql.execute(query).fetchone()[0]:
            raise DamagedIndexError
        stored = _sizes(sql, self._kind).keys()
        if self._index is None or stored != self._blocks.keys():
            self._blocks = {key: self._blocks.get(key) or _block(sql, key) for key in stored}
            self._index = Index(list(self._blocks.values()))
        return self._index


def _sizes(sql: Connection, kind: Kind) -> dict[int, int]:
    return dict(sql.execute("SELECT id, size FROM sketch WHERE kind = ? ORDER BY id", [kind]))


def _block(sql: Connection, key: int) -> Block:
    size, checksum = sql.execute("SELECT size, checksum FROM sketch WHERE id = ?", [key]).fetchone()
    with sql.blobopen("sketch", "block", key, readonly=True) as blob:
        content = blob.read()
    if zlib.crc32(content) != checksum:
        raise DamagedIndexError
    return Block.from_bytes(content, size)
