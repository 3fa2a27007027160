"""The bodies in photos, and the sightings of those whom someone is suggested for."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from whosin.store import faces, locations
from whosin.store.database import is_among, network_id

_VECTOR = np.dtype("<f2")


@dataclass(frozen=True)
class StoredBodies:
    ids: np.ndarray
    assets: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    points: np.ndarray


def is_searched(sql: Connection, asset: int, detector: str) -> bool:
    query = (
        "SELECT 1 FROM body_search JOIN network ON id = detector WHERE (asset, checksum) = (?, ?)"
    )
    return sql.execute(query, [asset, detector]).fetchone() is not None


def unsearched(sql: Connection, detector: str, among: Iterable[int]) -> set[int]:
    """Return the photos with a capture time that this network has not searched."""
    query = f"""SELECT id FROM asset WHERE {is_among("id", among)} AND taken NOT NULL AND NOT EXISTS
        (SELECT 1 FROM body_search JOIN network ON network.id = body_search.detector
            WHERE asset = asset.id AND checksum = ?)"""
    return {asset for (asset,) in sql.execute(query, [detector])}


def begin_search(sql: Connection, asset: int, detector: str) -> None:
    """Drop the bodies of any earlier search."""
    sql.execute("DELETE FROM body_search WHERE asset = ?", [asset])
    sql.execute("INSERT INTO body_search VALUES (?, ?, NULL)", [asset, network_id(sql, detector)])


def add(
    sql: Connection, asset: int, box: np.ndarray, score: float, points: np.ndarray, jpeg: bytes
) -> None:
    row = [asset, *box.tolist(), float(score), points.astype("<f4").tobytes(), jpeg]
    sql.execute("INSERT INTO body VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def delete(sql: Connection, bodies: Iterable[int]) -> None:
    sql.execute(f"DELETE FROM body WHERE {is_among('id', bodies)}")


def load(sql: Connection, assets: Iterable[int]) -> StoredBodies:
    rows = sql.execute(
        f"""SELECT id, asset, x1, y1, x2, y2, score, points FROM body
        WHERE {is_among("asset", assets)} ORDER BY id"""
    ).fetchall()
    numbers = np.array([row[:-1] for row in rows], float).reshape(-1, 7)
    points = np.frombuffer(b"".join(row[-1] for row in rows), "<f4").reshape(-1, 5, 2)
    ids, owners = numbers[:, :2].astype(int).T
    return StoredBodies(ids, owners, numbers[:, 2:6], numbers[:, 6], points)


def undescribed(sql: Connection, bodies: Sequence[int], network: str) -> set[int]:
    query = f"""SELECT body FROM body_feature JOIN network ON id = network
        WHERE checksum = ? AND {is_among("body", bodies)}"""
    return set(bodies) - {body for (body,) in sql.execute(query, [network])}


def crops(sql: Connection, bodies: Iterable[int]) -> dict[int, bytes]:
    return dict(sql.execute(f"SELECT id, jpeg FROM body WHERE {is_among('id', bodies)}"))


def save_features(
    sql: Connection, network: str, features: dict[int, tuple[np.ndarray, np.ndarray]]
) -> None:
    """Another process may have deleted a body meanwhile."""
    sql.executemany(
        f"REPLACE INTO body_feature SELECT id, {network_id(sql, network)}, ?, ? FROM body"
        " WHERE id = ?",
        [(*(v.astype(_VECTOR).tobytes() for v in own), body) for body, own in features.items()],
    )


def features(sql: Connection, bodies: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Return a row of embedding and a row of bands for each body, in the order of their ids."""
    query = f"SELECT embedding, bands FROM body_feature WHERE {is_among('body', bodies)}"
    embeddings, bands = (
        np.frombuffer(b"".join(column), _VECTOR).reshape(len(column), -1).astype(np.float32)
        for column in zip(*sql.execute(f"{query} ORDER BY body"), strict=True)
    )
    return embeddings, bands


def unjudged(sql: Connection, network: str) -> set[int]:
    """Return the photos whose suggestions are out of date."""
    # Unlike `IS NOT`, three ranges use the index.
    query = """WITH judge AS (SELECT coalesce(max(id), 0) FROM network WHERE checksum = ?)
        SELECT asset FROM body_search WHERE judged_by IS NULL
        UNION ALL SELECT asset FROM body_search WHERE judged_by < (SELECT * FROM judge)
        UNION ALL SELECT asset FROM body_search WHERE judged_by > (SELECT * FROM judge)"""
    return {asset for (asset,) in sql.execute(query, [network])}


def is_anyone_redirected(sql: Connection) -> bool:
    return sql.execute("SELECT 1 FROM person WHERE redirected").fetchone() is not None


def unjudge_redirected(sql: Connection) -> None:
    """A merge, or its undoing, outdates the suggestions in the photos of whoever moved."""
    sql.execute(
        """UPDATE body_search SET judged_by = NULL WHERE asset IN (SELECT asset FROM person
        CROSS JOIN assignment ON person = person.id JOIN sighting ON sighting.id = sighting
        WHERE redirected)"""
    )
    sql.execute("UPDATE person SET redirected = 0 WHERE redirected")


def mark_judged(sql: Connection, assets: Iterable[int], network: str) -> None:
    query = f"UPDATE body_search SET judged_by = ? WHERE {is_among('asset', assets)}"
    sql.execute(query, [network_id(sql, network)])


def shots_around(sql: Connection, photos: set[int]) -> list[tuple[int, Path | int, datetime]]:
    """Return searched photos with their folders and capture times, once for each file.

    They are these, those in the same folders, and so on through the folders of any copies.
    A photo that no file holds any more has its own id for a folder.
    """
    reached, folders, new = set[int](), set[Path](), photos
    while new:
        reached |= new
        further = {path.parent for path in locations.holding(sql, new)} - folders
        folders |= further
        beside = (locations.assets_in(sql, folder) for folder in further)
        new = set[int]().union(*beside) - reached
    rows = sql.execute(
        f"""SELECT id, path, taken FROM body_search JOIN asset ON id = body_search.asset
        LEFT JOIN location ON location.asset = id WHERE {is_among("id", reached)}"""
    )
    return [
        (asset, Path(os.fsdecode(path)).parent if path else asset, _local_time(taken))
        for asset, path, taken in rows
    ]


def _local_time(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=None)


def add_sighting(sql: Connection, asset: int, box: np.ndarray, head: np.ndarray) -> int:
    sighting = faces.add_sighting(sql, asset)
    faces.add_box(sql, sighting, box.tolist(), None, "body")
    faces.add_box(sql, sighting, head.tolist(), None, "head")
    return sighting


def sightings_among(sql: Connection, sightings: Iterable[int]) -> set[int]:
    """Return those that are bodies."""
    query = f"SELECT sighting FROM region WHERE kind = 'body' AND {is_among('sighting', sightings)}"
    return {sighting for (sighting,) in sql.execute(query)}


def crop_of_sighting(sql: Connection, sighting: int) -> tuple[bytes, float] | None:
    """Return a body's picture, and its true width over its height."""
    query = """SELECT jpeg, (x2 - x1) / (y2 - y1) FROM region
        JOIN sighting ON sighting.id = sighting JOIN body USING (asset, x1, y1, x2, y2)
        WHERE sighting = ? AND kind = 'body'"""
    return sql.execute(query, [sighting]).fetchone()
