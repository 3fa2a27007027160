"""Names in other tools' XMP, and names for them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from whosin.errors import DataError, MediaError
from whosin.formats import xmp
from whosin.formats.text import read_bytes
from whosin.formats.xmp import Regions
from whosin.media.photo import read_tags
from whosin.store import assets, decisions, faces, people, trails
from whosin.types import Failure, Media, Person

_MAX_BYTES = 50_000_000


def sidecar_of(photo: Path) -> Path | None:
    """digiKam and Immich add to the photo's name; Lightroom replaces its suffix."""
    names = (f"{stem}.{end}" for stem in (photo.name, photo.stem) for end in ("xmp", "XMP"))
    return next(filter(os.path.isfile, map(photo.with_name, names)), None)


def regions_of(photo: Path) -> Regions | Failure | None:
    """A sidecar's regions are newer than those in the photo, so they come first."""
    try:
        (embedded, turn), sidecar = read_tags(photo), sidecar_of(photo)
        packets = filter(None, [read_bytes(sidecar, _MAX_BYTES) if sidecar else None, embedded])
        return next(filter(None, (xmp.read_regions(packet, turn) for packet in packets)), None)
    except MediaError:
        # The scan reports it.
        return None
    except DataError as error:
        return Failure(photo, str(error))


def sidecars(
    sql: Connection, everyone: Sequence[Person], photos: Sequence[Media], earlier: dict[Media, Path]
) -> Iterator[tuple[Media, bytes | Failure]]:
    """Yield a sidecar for each photo that there is something to say about.

    It builds on the `earlier` one if that exists, or else on one beside the photo.
    """
    named, names = defaultdict(list), people.names(sql)
    for person in everyone:
        for seen in person.appearances:
            if person.name and seen.confirmed:
                named[seen.media].append((person.name, seen.id))
    refusals: dict[int, list[str]] = defaultdict(list)
    for sighting, refused in decisions.refusals(sql):
        refusals[sighting] += [names[refused]] if refused in names else []
    for media in photos:
        start = (
            earlier[media]
            if media in earlier and os.path.isfile(earlier[media])  # noqa: PTH113
            else sidecar_of(media.path)
        )
        if media.is_video or not (named[media.id] or start):
            continue
        size, no_faces = assets.size_of(sql, media.id), faces.dismissed(sql, media.id)
        places = trails.in_asset(sql, media.id)
        right = [(name, places[key].boxes[0]) for name, key in named[media.id] if key in places]
        wrong = [
            (name, trail.boxes[0] / np.tile(size, 2))
            for sighting, trail in places.items()
            for name in ([None] if sighting in no_faces else refusals[sighting])
        ]
        if not (right or wrong):
            continue
        boxes = np.reshape([box for _, box in right], (-1, 4)) / np.tile(size, 2)
        try:
            packet, (_, turn) = (
                read_bytes(start, _MAX_BYTES) if start else None,
                read_tags(media.path),
            )
            own = [name for name, _ in right]
            yield media, xmp.with_regions(packet, own, boxes, turn, size, wrong)
        except (DataError, MediaError) as error:
            yield media, Failure(media.path, str(error))
