"""The log of what the user said."""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import Literal

import numpy as np

Kind = Literal["name", "merge", "is", "tag", "split"]


def record(sql: Connection, kind: Kind, name: str | None, sightings: Iterable[int]) -> None:
    query = "INSERT INTO decision (kind, name) VALUES (?, ?) RETURNING id"
    (decision,) = sql.execute(query, [kind, name]).fetchone()
    sql.executemany(
        """INSERT INTO citation SELECT ?, asset, time, x1, y1, x2, y2
        FROM region JOIN sighting ON sighting.id = sighting WHERE sighting = ?""",
        [(decision, sighting) for sighting in sightings],
    )


def cited(sql: Connection, asset: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the times and the boxes that decisions cite in an asset."""
    query = "SELECT DISTINCT time, x1, y1, x2, y2 FROM citation WHERE asset = ?"
    rows = np.array(sql.execute(query, [asset]).fetchall(), float).reshape(-1, 5)
    return rows[:, 0], rows[:, 1:]
