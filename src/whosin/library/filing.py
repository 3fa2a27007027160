"""Puts what was read from one file into the store, without disturbing what the user decided."""

from pathlib import Path
from sqlite3 import Connection

import numpy as np

from whosin.geometry import pair_up
from whosin.models.pack import Pack
from whosin.pipeline.records import BodyRecord, FailureRecord, PhotoRecord, Record, VideoRecord
from whosin.store import assets, bodies, decisions, erasures, faces, locations, trails
from whosin.store.locations import Stamp
from whosin.trail import Trail

_SAME_FACE_IOU = 0.4
_SAME_TRACK_SHARE = 0.5


def file_record(sql: Connection, pack: Pack, path: Path, stamp: Stamp, record: Record) -> None:
    if record.digest is None:
        locations.record_unreadable(sql, path, str(record.fault))
        return
    asset = None if isinstance(record, FailureRecord) else _asset_for(sql, pack, record)
    locations.record(sql, path, stamp, record.digest, asset=asset, failure=record.fault)


def _asset_for(sql: Connection, pack: Pack, record: PhotoRecord | VideoRecord) -> int:
    known, read_by = assets.find(sql, record.picture, record.digest) or (None, None)
    detector = pack.detector.sha256
    if isinstance(record, PhotoRecord):
        size = record.faces.width, record.faces.height
        asset = assets.save(sql, known, record.picture, size, record.taken, detector)
        if read_by != detector:
            _file_faces(sql, pack, asset, record)
        if pack.people and record.bodies is not None:
            _file_bodies(sql, pack.people.sha256, asset, record.bodies)
    else:
        size = record.reel.width, record.reel.height
        asset = assets.save(sql, known, record.picture, size, None, detector)
        assets.save_reel(sql, asset, record.reel)
        if read_by != detector:
            _file_tracks(sql, pack, asset, record)
    return asset


def _file_faces(sql: Connection, pack: Pack, asset: int, record: PhotoRecord) -> None:
    """Let each new face continue the sighting at its place. Drop those that nobody spoke of."""
    sightings, old_boxes = faces.boxes_in(sql, asset)
    continued = pair_up(record.faces.boxes, old_boxes, _SAME_FACE_IOU)
    cited = pair_up(old_boxes, decisions.cited(sql, asset)[1], _SAME_FACE_IOU)
    faces.delete_sightings(sql, np.delete(sightings, [*continued.values(), *cited]).tolist())
    tagged = pair_up(record.faces.boxes, faces.boxes_in(sql, asset, "box")[1], _SAME_FACE_IOU)
    regions, rows = [], []
    for row, (face, jpeg) in enumerate(zip(record.faces, record.jpegs, strict=True)):
        is_unwanted = row in tagged or erasures.is_erased(sql, asset, Trail.in_photo(face.box))
        if is_unwanted and row not in continued:
            continue
        rows.append(row)
        old = int(sightings[continued[row]]) if row in continued else None
        sighting = _emptied(sql, asset, old)
        regions.append(faces.add_face(sql, sighting, face, jpeg))
    kept = record.faces[rows]
    faces.save_features(sql, pack.embedder.sha256, regions, *kept.features(), kept.visible)


def _file_bodies(sql: Connection, detector: str, asset: int, found: list[BodyRecord]) -> None:
    if not bodies.is_searched(sql, asset, detector):
        bodies.begin_search(sql, asset, detector)
        for body in found:
            bodies.add(sql, asset, *body)
        erasures.drop_erased_bodies(sql, asset)


def _file_tracks(sql: Connection, pack: Pack, asset: int, record: VideoRecord) -> None:
    """A track that the user spoke of stays as it is, in place of any new one along it."""
    old, cited = trails.in_video(sql, asset), decisions.cited(sql, asset)
    spoken_of = [old.pop(key) for key, trail in list(old.items()) if trail.meets(*cited).any()]
    for track in record.tracks:
        if sum(map(track.trail.share_on, spoken_of)) >= _SAME_TRACK_SHARE:
            continue
        if erasures.is_erased(sql, asset, track.trail):
            continue
        sighting = _emptied(sql, asset, _continued(track.trail, old))
        old.pop(sighting, None)
        trails.save(sql, sighting, track.trail)
        regions = [faces.add_face(sql, sighting, s.face, s.jpeg, s.time) for s in track.samples]
        visible = np.array([sample.face.visible for sample in track.samples], float)
        faces.save_features(sql, pack.embedder.sha256, regions, *track.features(), visible)
    faces.delete_sightings(sql, old)


def _continued(trail: Trail, old: dict[int, Trail]) -> int | None:
    return next((key for key in old if trail.share_on(old[key]) >= _SAME_TRACK_SHARE), None)


def _emptied(sql: Connection, asset: int, sighting: int | None) -> int:
    if sighting is None:
        return faces.add_sighting(sql, asset)
    faces.delete_regions(sql, sighting)
    return sighting
