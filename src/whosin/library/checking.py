"""Verifies a library, and makes again what can be made again."""

from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection

import simplejpeg

from whosin.errors import LibraryError
from whosin.imaging.align import CROP_SIDE
from whosin.library import upkeep
from whosin.models.pack import Pack
from whosin.store import mending
from whosin.store.database import Database

_LONGEST_SIDE = 1024


@dataclass(frozen=True)
class CheckReport:
    ok: bool
    """Whether the library is whole now."""
    repaired: tuple[str, ...] = ()
    damage: tuple[str, ...] = ()
    """What only a backup can bring back."""


def check(database: Database, pack: Pack) -> CheckReport:
    repaired = []
    if damage := database.damage():
        if not _is_mended_by_new_indexes(database):
            return CheckReport(False, damage=tuple(damage))
        repaired.append("the indexes, which disagreed with their tables")
    with database.writing() as sql:
        repaired += _drop_bad_rows(sql, pack)
    upkeep.rebuild(database, pack)
    return CheckReport(True, tuple(repaired))


def refuse_damage(database: Database, pack: Pack) -> None:
    """Raise if `check` would find anything, and change nothing."""
    with database.writing() as sql:
        if damage := database.damage() or _drop_bad_rows(sql, pack):
            raise database.damaged(damage[0])


def _drop_bad_rows(sql: Connection, pack: Pack) -> list[str]:
    embedder = pack.embedder.sha256, pack.embedder.dimensions
    counts = {
        "face pictures, which the next scan cuts again": mending.drop_bad_faces(sql, _is_a_face),
        "body pictures, which the next scan cuts again": mending.drop_bad_bodies(sql, _size_of),
        "embeddings of faces": mending.drop_bad_embeddings(sql, *embedder),
        "embeddings of bodies": mending.drop_bad_body_features(sql),
    }
    return [f"{count:,} of the {things}" for things, count in counts.items() if count]


def _is_mended_by_new_indexes(database: Database) -> bool:
    """Leave the file as it was if that is not enough."""
    with suppress(LibraryError):
        with database.writing(durable=True) as sql:
            sql.execute("REINDEX")
            if damage := database.damage():
                raise database.damaged(damage[0])
        return True
    return False


def _is_a_face(jpeg: bytes) -> bool:
    return _size_of(jpeg) == (CROP_SIDE, CROP_SIDE)


def _size_of(jpeg: bytes) -> tuple[int, ...] | None:
    """Return None if it does not decode flawlessly."""
    with suppress(ValueError):
        if max(simplejpeg.decode_jpeg_header(jpeg)[:2]) <= _LONGEST_SIDE:
            return simplejpeg.decode_jpeg(jpeg).shape[:2]
    return None
