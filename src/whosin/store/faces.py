"""Sightings, with their regions, crops and embeddings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal

import numpy as np

from whosin.geometry import pool
from whosin.store.database import is_among, network_id
from whosin.types import Face

Kind = Literal["face", "box", "body", "head", "picture"]
NOBODY = 0
_VECTOR = np.dtype("<f2")


@dataclass(frozen=True)
class StoredFaces:
    """A row per sighting that has a face. A track has its best box, and its faces pooled."""

    sightings: np.ndarray
    assets: np.ndarray
    people: np.ndarray
    """NOBODY for a face that is not grouped yet."""
    spans: np.ndarray
    """(N, 2) starts and ends; NaN in a photo."""
    boxes: np.ndarray
    scores: np.ndarray
    qualities: np.ndarray
    visible: np.ndarray
    """The share of the face that shows; 1 if the network does not say."""
    embeddings: np.ndarray


def add_sighting(sql: Connection, asset: int, continues: int | None = None) -> int:
    query = """INSERT INTO sighting (asset, continues, made_by) SELECT ?, ?, deciding FROM clock
        RETURNING id"""
    return sql.execute(query, [asset, continues]).fetchone()[0]


def dismissed(sql: Connection, asset: int) -> set[int]:
    """Return the asset's sightings that the user says are no faces."""
    query = (
        "SELECT id FROM sighting JOIN refusal ON sighting = id WHERE asset = ? AND person IS NULL"
    )
    return {sighting for (sighting,) in sql.execute(query, [asset])}


def delete_sightings(sql: Connection, sightings: Iterable[int]) -> None:
    sql.executemany("DELETE FROM sighting WHERE id = ?", [(sighting,) for sighting in sightings])


def delete_regions(sql: Connection, sighting: int) -> None:
    sql.execute("DELETE FROM region WHERE sighting = ?", [sighting])


def add_face(
    sql: Connection, sighting: int, face: Face, jpeg: bytes, time: float | None = None
) -> int:
    """Return the new region."""
    (region,) = sql.execute(
        "INSERT INTO region VALUES (NULL, ?, 'face', ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        [
            sighting,
            time,
            *face.box,
            face.score,
            face.landmarks.astype("<f4").tobytes(),
            face.cut_off,
        ],
    ).fetchone()
    sql.execute("INSERT INTO crop VALUES (?, ?)", [region, jpeg])
    return region


def add_box(
    sql: Connection, sighting: int, box: Iterable[float], time: float | None, kind: Kind = "box"
) -> None:
    query = "INSERT INTO region VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 1, NULL, 0)"
    sql.execute(query, [sighting, kind, time, *box])


def move_regions(sql: Connection, sighting: int, since: float, to: int) -> None:
    query = "UPDATE region SET sighting = ? WHERE sighting = ? AND time >= ?"
    sql.execute(query, [to, sighting, since])


def save_features(
    sql: Connection,
    embedder: str,
    regions: Sequence[int],
    vectors: np.ndarray,
    qualities: np.ndarray,
    visible: np.ndarray | None = None,
) -> None:
    network = network_id(sql, embedder)
    shares = [None] * len(regions) if visible is None else visible.tolist()
    blobs = map(bytes, vectors.astype(_VECTOR))
    rows = zip(blobs, qualities.tolist(), shares, regions, strict=True)
    # Another process may have replaced a region meanwhile.
    sql.executemany(
        f"REPLACE INTO feature SELECT id, {network}, ?, ?, ? FROM region WHERE id = ?", rows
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
    return dict(sql.execute(f"SELECT region, jpeg FROM crop WHERE {is_among('region', regions)}"))


def crop_of_sighting(sql: Connection, sighting: int) -> bytes | None:
    query = """SELECT jpeg FROM crop JOIN region ON region.id = crop.region
        JOIN feature ON feature.region = region.id WHERE sighting = ? ORDER BY quality DESC"""
    return next((jpeg for (jpeg,) in sql.execute(query, [sighting])), None)


def boxes_in(sql: Connection, asset: int, kind: Kind = "face") -> tuple[np.ndarray, np.ndarray]:
    """Return the sightings of a photo's regions of one kind, and their (N, 4) boxes."""
    query = """SELECT sighting, x1, y1, x2, y2 FROM region JOIN sighting ON sighting.id = sighting
        WHERE asset = ? AND kind = ? ORDER BY sighting"""
    rows = np.array(sql.execute(query, [asset, kind]).fetchall()).reshape(-1, 5)
    return rows[:, 0].astype(int), rows[:, 1:]


def load(
    sql: Connection,
    embedder: str,
    dimensions: int,
    people: Iterable[int] | None = None,
    *,
    assets: Iterable[int] | None = None,
    sightings: Iterable[int] | None = None,
) -> StoredFaces:
    """Return every face, or those of some people, in some assets or of some sightings."""
    filters = {"asset": assets, "sighting.id": sightings}
    chosen = "".join(f" AND {is_among(by, ids)}" for by, ids in filters.items() if ids is not None)
    if people is not None:
        # SQLite would apply a condition on the outer join only after reading every face.
        own = f"SELECT sighting FROM holding WHERE {is_among('person', people)}"
        chosen += f" AND sighting.id IN ({own})"
    rows = sql.execute(
        f"""SELECT sighting.id, asset, coalesce(root, {NOBODY}),
            start_time, end_time, x1, y1, x2, y2, score, coalesce(visible, 1), quality, vector
        FROM sighting JOIN region ON region.sighting = sighting.id
        JOIN feature ON feature.region = region.id
        LEFT JOIN assignment ON assignment.sighting = sighting.id
        LEFT JOIN person ON person.id = person
        WHERE +network = (SELECT id FROM network WHERE checksum = ?) {chosen} AND (root NOT NULL
            OR NOT EXISTS (SELECT 1 FROM refusal WHERE sighting = sighting.id AND +person IS NULL))
        ORDER BY sighting.id, quality DESC""",
        [embedder],
    ).fetchall()
    numbers = np.array([row[:-1] for row in rows], float).reshape(-1, 12)
    vectors = np.frombuffer(b"".join(row[-1] for row in rows), _VECTOR).reshape(-1, dimensions)
    firsts = np.unique(numbers[:, 0], return_index=True)[1].tolist()
    embeddings, best = pool(vectors.astype(np.float32), numbers[:, -1], firsts), numbers[firsts]
    keys, assets, owners = best[:, :3].astype(int).T
    spans, boxes, (scores, visible, qualities) = best[:, 3:5], best[:, 5:9], best[:, 9:].T
    return StoredFaces(keys, assets, owners, spans, boxes, scores, qualities, visible, embeddings)


def embeddings_of(
    sql: Connection, embedder: str, dimensions: int, person: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sightings and embeddings that `load` would, several times sooner."""
    own = "person IN (SELECT id FROM person WHERE root = ?1) AND quality NOT NULL"
    is_listed = "vector NOT NULL AND network = (SELECT id FROM network WHERE checksum = ?2)"
    query = f"SELECT sighting, iif({is_listed}, vector, NULL) FROM lineup WHERE {own}"
    rows = dict(sql.execute(query, [person, embedder]))
    others = [sighting for sighting, vector in rows.items() if vector is None]
    for sighting in others:
        del rows[sighting]
    vectors = np.frombuffer(b"".join(rows.values()), _VECTOR).reshape(-1, dimensions)
    sightings, embeddings = np.fromiter(rows, int), vectors.astype(np.float32)
    if not others:
        return sightings, embeddings
    stored = load(sql, embedder, dimensions, sightings=others)
    return np.append(sightings, stored.sightings), np.vstack([embeddings, stored.embeddings])


def waiting(sql: Connection, limit: int) -> list[int]:
    """Return the first sightings that are yet to be indexed, and grouped if they have no person."""
    query = "SELECT sighting FROM waiting ORDER BY sighting LIMIT ?"
    return [sighting for (sighting,) in sql.execute(query, [limit])]


def mark_served(sql: Connection, sightings: Iterable[int]) -> None:
    sql.execute(f"DELETE FROM waiting WHERE {is_among('sighting', sightings)}")
