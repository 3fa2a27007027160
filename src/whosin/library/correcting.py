"""The user's word on single appearances: whose they are, where they end, and missing ones."""

from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from whosin.errors import UsageError
from whosin.formats.timecode import clock
from whosin.geometry import areas
from whosin.library import naming
from whosin.library.naming import PersonKey
from whosin.store import assets, decisions, faces, locations, people, trails
from whosin.trail import Trail


def assign(sql: Connection, sightings: Sequence[int], key: PersonKey) -> int:
    if not sightings:
        raise UsageError("Say which appearances to assign.")
    for sighting in sightings:
        _asset_of(sql, sighting)
    person = naming.resolve_or_add(sql, key)
    people.assign(sql, sightings, person, "user")
    decisions.record(sql, "is", people.names(sql).get(person), sightings)
    return person


def split(sql: Connection, sighting: int, time: float) -> tuple[int, list[int]]:
    """Return the track's person, and its two parts."""
    asset = _asset_of(sql, sighting)
    trail = trails.in_video(sql, asset).get(sighting)
    if trail is None:
        raise UsageError(f"Appearance {sighting} is in a photo; only a track can be split.")
    if not trail.start < time < trail.end:
        raise UsageError(
            f"Appearance {sighting} runs from {clock(trail.start)} to {clock(trail.end)}; "
            "split it between the two."
        )
    parts = [sighting, faces.add_sighting(sql, asset)]
    faces.move_regions(sql, sighting, time, to=parts[1])
    for part, own in zip(parts, trail.split(time), strict=True):
        trails.save(sql, part, own)
        # Either part may be left without a face.
        faces.add_box(sql, part, own.boxes[0], own.start)
    person, evidence = people.owners_in(sql, asset)[sighting]
    people.assign(sql, parts[1:], person, evidence)
    decisions.record(sql, "split", None, parts)
    return person, parts


def tag(
    sql: Connection,
    path: Path,
    key: PersonKey,
    box: Sequence[float],
    start: float | None = None,
    end: float | None = None,
) -> int:
    asset = scanned_asset(sql, path)
    width, height = assets.size_of(sql, asset)
    corners = np.clip(box, 0.0, [width, height] * 2) if len(box) == 4 else np.zeros(4)
    if not (corners[0] < corners[2] and areas(corners) > 0):
        raise UsageError(f"A box is x1, y1, x2, y2 within the picture's {width} x {height} pixels.")
    sighting = faces.add_sighting(sql, asset)
    if reel := assets.reels(sql).get(asset):
        start, end = start or reel.start, reel.end if end is None else min(end, reel.end)
        if not 0 <= start < end:
            raise UsageError(f"A stretch must start before it ends, and before {clock(reel.end)}.")
        trails.save(sql, sighting, Trail.still(corners, start, end))
    elif (start, end) != (None, None):
        raise UsageError(f"{path} is a photo, so a tag in it has no start or end.")
    faces.add_box(sql, sighting, corners, start)
    person = naming.resolve_or_add(sql, key)
    people.assign(sql, [sighting], person, "user")
    decisions.record(sql, "tag", people.names(sql).get(person), [sighting])
    return person


def scanned_asset(sql: Connection, path: Path) -> int:
    if (known := locations.known(sql).get(path)) and known.asset:
        return known.asset
    raise UsageError(f"{path} is not in the library; `scan` it first.")


def _asset_of(sql: Connection, sighting: int) -> int:
    if asset := faces.asset_of_sighting(sql, sighting):
        return asset
    raise UsageError(f"The library has no appearance {sighting}; `people NAME` lists them.")
