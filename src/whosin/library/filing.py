"""Puts what was read from one file into the store, without disturbing what the user decided."""

from pathlib import Path
from sqlite3 import Connection

import numpy as np

from whosin.geometry import pair_up
from whosin.models.pack import Pack
from whosin.pipeline.records import FailureRecord, PhotoRecord
from whosin.store import decisions, faces, locations
from whosin.store.locations import Stamp

_SAME_FACE_IOU = 0.4


def file_record(
    sql: Connection, pack: Pack, path: Path, stamp: Stamp, record: PhotoRecord | FailureRecord
) -> None:
    if isinstance(record, PhotoRecord):
        locations.record(sql, path, stamp, record.digest, asset=_asset_for(sql, pack, record))
    elif record.digest:
        locations.record(sql, path, stamp, record.digest, failure=record.reason)
    else:
        locations.record_unreadable(sql, path, record.reason)


def _asset_for(sql: Connection, pack: Pack, record: PhotoRecord) -> int:
    found, detector = record.faces, pack.detector.sha256
    known = faces.asset_of(sql, record.picture)
    asset = faces.save_asset(
        sql, record.picture, (found.width, found.height), record.taken, detector
    )
    if known and known[1] == detector:
        return asset
    kept = _rebind(sql, asset, found.boxes) if known else {}
    regions = [
        faces.set_face(sql, kept.get(row) or faces.add_sighting(sql, asset), face, jpeg)
        for row, (face, jpeg) in enumerate(zip(found, record.jpegs, strict=True))
    ]
    faces.save_features(sql, pack.embedder.sha256, regions, *found.features())
    return asset


def _rebind(sql: Connection, asset: int, boxes: np.ndarray) -> dict[int, int]:
    """Return the sighting that each new box continues, and drop those that nobody spoke of."""
    sightings, old_boxes = faces.boxes_in(sql, asset)
    continued = pair_up(boxes, old_boxes, _SAME_FACE_IOU)
    cited = pair_up(old_boxes, decisions.cited_boxes(sql, asset), _SAME_FACE_IOU)
    faces.delete_sightings(sql, np.delete(sightings, [*continued.values(), *cited]).tolist())
    return {row: int(sightings[old]) for row, old in continued.items()}
