"""Photos and videos, known by their content."""

from collections.abc import Iterable
from datetime import datetime
from fractions import Fraction
from sqlite3 import Connection

from whosin.store.database import is_among, network_id
from whosin.types import Reel


def find(sql: Connection, picture: bytes, digest: bytes | None = None) -> tuple[int, str] | None:
    """Return a known asset, and the checksum of the detector that read it.

    The file's digest finds it too, in case a new decoder gives slightly different pixels.
    """
    query = """SELECT asset.id, checksum FROM asset JOIN network ON network.id = detector
        WHERE picture = ?1 OR asset.id = (SELECT asset FROM location WHERE digest = ?2)
        ORDER BY picture = ?1 DESC"""
    return sql.execute(query, [picture, digest]).fetchone()


def save(
    sql: Connection,
    asset: int | None,
    picture: bytes,
    size: tuple[int, int],
    taken: datetime | None,
    detector: str,
) -> int:
    return sql.execute(
        """INSERT INTO asset VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
            picture = excluded.picture, detector = excluded.detector,
            taken = coalesce(excluded.taken, taken) RETURNING id""",
        [asset, picture, *size, taken and taken.isoformat(), network_id(sql, detector)],
    ).fetchone()[0]


def size_of(sql: Connection, asset: int) -> tuple[int, int]:
    return sql.execute("SELECT width, height FROM asset WHERE id = ?", [asset]).fetchone()


def capture_times(sql: Connection, assets: Iterable[int]) -> dict[int, str]:
    query = f"SELECT id, coalesce(taken, '') FROM asset WHERE {is_among('id', assets)}"
    return dict(sql.execute(query))


def dated(sql: Connection, assets: Iterable[int] | None) -> list[tuple[int, str, bool]]:
    """Return assets, the latest first, with their dates and whether they are videos.

    One with no capture time has its file's time.
    """
    return sql.execute(
        f"""SELECT id, coalesce(taken, (SELECT
            strftime('%Y-%m-%dT%H:%M:%S', min(modified) / 1e9, 'unixepoch', 'localtime')
            FROM location WHERE asset = id), '') AS date, id IN (SELECT asset FROM reel)
        FROM asset WHERE {is_among("id", assets)} ORDER BY date DESC, id"""
    ).fetchall()


def save_reel(sql: Connection, asset: int, reel: Reel) -> None:
    row = [asset, reel.start, reel.end, str(reel.rate), reel.timecode]
    sql.execute("REPLACE INTO reel VALUES (?, ?, ?, ?, ?)", row)


def reel_of(sql: Connection, asset: int) -> Reel | None:
    return reels(sql, [asset]).get(asset)


def reels(sql: Connection, assets: Iterable[int] | None = None) -> dict[int, Reel]:
    rows = sql.execute(
        f"""SELECT id, width, height, start_time, end_time, rate, timecode
        FROM reel JOIN asset ON id = asset WHERE {is_among("id", assets)}"""
    )
    return {
        asset: Reel(width, height, start, end, Fraction(rate), timecode)
        for asset, width, height, start, end, rate, timecode in rows
    }
