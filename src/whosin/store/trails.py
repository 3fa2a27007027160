"""How sightings move through videos."""

from sqlite3 import Connection

from whosin.trail import Trail


def save(sql: Connection, sighting: int, trail: Trail) -> None:
    query = "UPDATE sighting SET start_time = ?, end_time = ? WHERE id = ?"
    sql.execute(query, [trail.start, trail.end, sighting])
    sql.execute("REPLACE INTO trail VALUES (?, ?)", [sighting, bytes(trail)])


def in_video(sql: Connection, asset: int) -> dict[int, Trail]:
    query = "SELECT id, boxes, end_time FROM trail JOIN sighting ON id = sighting WHERE asset = ?"
    return {key: Trail.from_bytes(boxes, end) for key, boxes, end in sql.execute(query, [asset])}


def in_asset(sql: Connection, asset: int) -> dict[int, Trail]:
    """Return where each sighting's face is, or would be, in a video or in a photo."""
    query = """SELECT sighting, x1, y1, x2, y2 FROM region JOIN sighting ON sighting.id = sighting
        WHERE asset = ? AND start_time IS NULL AND kind NOT IN ('body', 'picture')"""
    still = {key: Trail.in_photo(tuple(box)) for key, *box in sql.execute(query, [asset])}
    return still or in_video(sql, asset)
