"""How sightings move through videos."""

from sqlite3 import Connection

import numpy as np

from whosin.trail import Trail

_ROW = np.dtype(("<f8", 6))


def save(sql: Connection, sighting: int, trail: Trail) -> None:
    query = "UPDATE sighting SET start_time = ?, end_time = ? WHERE id = ?"
    sql.execute(query, [trail.start, trail.end, sighting])
    sql.execute(
        "REPLACE INTO trail VALUES (?, ?)", [sighting, trail.rows.astype(_ROW.base).tobytes()]
    )


def in_video(sql: Connection, asset: int) -> dict[int, Trail]:
    query = "SELECT id, boxes, end_time FROM trail JOIN sighting ON id = sighting WHERE asset = ?"
    rows = sql.execute(query, [asset])
    return {sighting: Trail(np.frombuffer(boxes, _ROW), end) for sighting, boxes, end in rows}
