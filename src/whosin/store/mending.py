"""Deletes the damaged rows that can be made again. Each function returns how many."""

from collections import Counter
from collections.abc import Callable
from sqlite3 import Connection

import numpy as np

from whosin.store.database import is_among, network_id

_VECTOR = np.dtype("<f2")
_LENGTH_TOLERANCE = 0.02


def drop_bad_faces(sql: Connection, is_good: Callable[[bytes], bool]) -> int:
    """Their files are read again by the next scan, which continues the sightings."""
    bad = [region for region, jpeg in sql.execute("SELECT * FROM crop") if not is_good(jpeg)]
    if bad:
        sql.execute(
            f"""UPDATE asset SET detector = ? WHERE id IN (SELECT asset FROM sighting
            JOIN region ON sighting = sighting.id WHERE {is_among("region.id", bad)})""",
            [network_id(sql, "none")],
        )
    for table in ("crop", "feature"):
        sql.execute(f"DELETE FROM {table} WHERE {is_among('region', bad)}")
    return len(bad)


def drop_bad_bodies(sql: Connection, is_good: Callable[[bytes], object]) -> int:
    """Their photos are searched again by the next scan."""
    rows = sql.execute("SELECT asset, jpeg FROM body")
    bad = [asset for asset, jpeg in rows if not is_good(jpeg)]
    sql.execute(f"DELETE FROM body_search WHERE {is_among('asset', bad)}")
    return len(bad)


def drop_bad_embeddings(sql: Connection, embedder: str, dimensions: int) -> int:
    """Those of other networks are about to be replaced anyway."""
    query = """SELECT region, vector, abs(quality) < 1e3 AND abs(coalesce(visible, 0)) <= 1
        FROM feature JOIN network ON network.id = network WHERE checksum = ?"""
    bad = [
        region
        for region, vector, is_in_range in sql.execute(query, [embedder])
        if not (is_in_range and len(vector) == dimensions * _VECTOR.itemsize and _is_unit(vector))
    ]
    sql.execute(f"DELETE FROM feature WHERE {is_among('region', bad)}")
    return len(bad)


def drop_bad_body_features(sql: Connection) -> int:
    query = "SELECT body, network, embedding, bands FROM body_feature"
    sizes = Counter((network, len(a), len(b)) for _, network, a, b in sql.execute(query))
    usual = {network: size for (network, *size), _ in reversed(sizes.most_common())}
    bad = [
        body
        for body, network, *vectors in sql.execute(query)
        if [*map(len, vectors)] != usual[network]
        or not (_is_unit(vectors[0]) and _is_bounded(vectors[1]))
    ]
    sql.execute(f"DELETE FROM body_feature WHERE {is_among('body', bad)}")
    return len(bad)


def _is_unit(vector: bytes) -> bool:
    return bool(abs(np.linalg.norm(_values(vector)) - 1) < _LENGTH_TOLERANCE)


def _is_bounded(bands: bytes) -> bool:
    """A band that does not show is NaN."""
    return not (abs(_values(bands)) > 1).any()


def _values(vector: bytes) -> np.ndarray:
    return np.frombuffer(vector, _VECTOR, len(vector) // _VECTOR.itemsize).astype(float)
