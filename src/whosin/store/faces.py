"""Assets, and the faces found in them with their crops and embeddings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from sqlite3 import Connection

import numpy as np

from whosin.geometry import unit
from whosin.store.database import network_id
from whosin.types import Face

NOBODY = 0
_VECTOR = np.dtype("<f2")


@dataclass(frozen=True)
class StoredFaces:
    """Parallel arrays, in the order of their sightings."""

    sightings: np.ndarray
    assets: np.ndarray
    people: np.ndarray
    """NOBODY for a face that is not grouped yet."""
    accepted: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    qualities: np.ndarray
    embeddings: np.ndarray


def asset_of(sql: Connection, picture: bytes) -> tuple[int, str] | None:
    """Return a known picture's asset, and the checksum of the detector that read it."""
    query = """SELECT asset.id, checksum FROM asset JOIN network ON network.id = detector
        WHERE picture = ?"""
    return sql.execute(query, [picture]).fetchone()


def save_asset(
    sql: Connection, picture: bytes, size: tuple[int, int], taken: datetime | None, detector: str
) -> int:
    return sql.execute(
        """INSERT INTO asset (picture, width, height, taken, detector) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET detector = excluded.detector,
            taken = coalesce(excluded.taken, taken) RETURNING id""",
        [picture, *size, taken and taken.isoformat(), network_id(sql, detector)],
    ).fetchone()[0]


def asset_size(sql: Connection, asset: int) -> tuple[int, int]:
    return sql.execute("SELECT width, height FROM asset WHERE id = ?", [asset]).fetchone()


def add_sighting(sql: Connection, asset: int) -> int:
    query = "INSERT INTO sighting (asset) VALUES (?) RETURNING id"
    return sql.execute(query, [asset]).fetchone()[0]


def delete_sightings(sql: Connection, sightings: Iterable[int]) -> None:
    sql.executemany("DELETE FROM sighting WHERE id = ?", [(sighting,) for sighting in sightings])


def set_face(sql: Connection, sighting: int, face: Face, jpeg: bytes) -> int:
    """Give a sighting its face, in place of any earlier one, and return the region."""
    sql.execute("DELETE FROM region WHERE sighting = ?", [sighting])
    (region,) = sql.execute(
        "INSERT INTO region VALUES (NULL, ?, 'face', NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        [sighting, *face.box, face.score, face.landmarks.astype("<f4").tobytes(), face.cut_off],
    ).fetchone()
    sql.execute("INSERT INTO crop VALUES (?, ?)", [region, jpeg])
    return region


def save_features(
    sql: Connection,
    embedder: str,
    regions: Sequence[int],
    vectors: np.ndarray,
    qualities: np.ndarray,
) -> None:
    network = network_id(sql, embedder)
    rows = zip(map(bytes, vectors.astype(_VECTOR)), qualities.tolist(), regions, strict=True)
    # Another process may have replaced a region meanwhile.
    sql.executemany(
        f"REPLACE INTO feature SELECT id, {network}, ?, ? FROM region WHERE id = ?", rows
    )


def is_embedded_by_another(sql: Connection, embedder: str) -> bool:
    query = """SELECT 1 FROM network WHERE checksum != ?
        AND EXISTS (SELECT 1 FROM feature WHERE network = network.id)"""
    return sql.execute(query, [embedder]).fetchone() is not None


def regions_without_feature(sql: Connection, embedder: str) -> list[int]:
    query = """SELECT region FROM crop EXCEPT
        SELECT region FROM feature JOIN network ON network.id = network WHERE checksum = ?"""
    return [region for (region,) in sql.execute(query, [embedder])]


def drop_superseded_features(sql: Connection, embedder: str) -> None:
    sql.execute(
        """DELETE FROM feature WHERE network != ?1
        AND region IN (SELECT region FROM feature WHERE network = ?1)""",
        [network_id(sql, embedder)],
    )


def crops_of_regions(sql: Connection, regions: Sequence[int]) -> dict[int, bytes]:
    query = "SELECT region, jpeg FROM crop WHERE region IN (SELECT value FROM json_each(?))"
    return dict(sql.execute(query, [str(list(regions))]))


def crop_of_sighting(sql: Connection, sighting: int) -> bytes | None:
    query = "SELECT jpeg FROM crop JOIN region ON region.id = region WHERE sighting = ?"
    return next((jpeg for (jpeg,) in sql.execute(query, [sighting])), None)


def boxes_in(sql: Connection, asset: int) -> tuple[np.ndarray, np.ndarray]:
    """Return an asset's sightings and their (N, 4) boxes."""
    query = """SELECT sighting, x1, y1, x2, y2 FROM region JOIN sighting ON sighting.id = sighting
        WHERE asset = ? ORDER BY sighting"""
    rows = np.array(sql.execute(query, [asset]).fetchall()).reshape(-1, 5)
    return rows[:, 0].astype(int), rows[:, 1:]


def load(sql: Connection, embedder: str, dimensions: int) -> StoredFaces:
    rows = sql.execute(
        f"""SELECT sighting.id, asset, coalesce(person, {NOBODY}), coalesce(accepted, 0),
            x1, y1, x2, y2, score, quality, vector
        FROM sighting JOIN region ON region.sighting = sighting.id
        JOIN feature ON feature.region = region.id
        LEFT JOIN assignment ON assignment.sighting = sighting.id
        WHERE network = (SELECT id FROM network WHERE checksum = ?) ORDER BY sighting.id""",
        [embedder],
    ).fetchall()
    numbers = np.array([row[:-1] for row in rows]).reshape(-1, 10)
    sightings, assets, people, accepted = numbers[:, :4].astype(int).T
    vectors = np.frombuffer(b"".join(row[-1] for row in rows), _VECTOR).reshape(-1, dimensions)
    boxes, scores, qualities = numbers[:, 4:8], numbers[:, 8], numbers[:, 9]
    embeddings = unit(vectors.astype(np.float32))
    return StoredFaces(
        sightings, assets, people, accepted > 0, boxes, scores, qualities, embeddings
    )
