"""The user's word on single appearances: whose they are, where they end, and missing ones."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from whosin.errors import UsageError
from whosin.formats.timecode import clock
from whosin.geometry import areas, pair_up
from whosin.identity.following import followers
from whosin.library import naming
from whosin.library.naming import PersonKey
from whosin.models.pack import Pack
from whosin.store import assets, decisions, faces, locations, people, trails
from whosin.store.people import Holding
from whosin.trail import Trail

DRAWN_IOU = 0.25


def assign(sql: Connection, pack: Pack, sightings: Sequence[int], key: PersonKey | None) -> int:
    """With no key, the sightings become a new person."""
    before = _holdings(sql, sightings)
    person = people.add(sql) if key is None else naming.resolve_or_add(sql, key)
    for source, own in _by_person(before).items():
        if source != person:
            decisions.refuse(sql, own, source)
            following = _followers(sql, pack, own, source)
            people.assign(sql, _fit_for(sql, following, person), person, "face")
    confirm(sql, sightings, person)
    return person


def confirm(sql: Connection, sightings: Sequence[int], person: int) -> None:
    """Two faces in one photo are two people, so a mere suggestion there makes way."""
    people.assign(sql, sightings, person, "user")
    photos = {h.asset for h in people.holdings(sql, "sighting", sightings) if not h.in_video}
    others = people.holdings(sql, "asset", photos)
    naming.release(sql, [h.sighting for h in others if h.person == person and not h.accepted])
    people.unsettle(sql, [person])
    decisions.cite(sql, person, sightings)


def reject(sql: Connection, pack: Pack, sightings: Sequence[int], key: PersonKey | None) -> None:
    """The sightings are not that person or, with no key, not the person that they are with."""
    refused = None if key is None else naming.resolve(sql, key)
    for source, own in _by_person(_holdings(sql, sightings)).items():
        decisions.refuse(sql, own, refused or source)
        decisions.cite(sql, refused or source, own)
        if refused in (None, source):
            following = _followers(sql, pack, own, source)
            for stranger in naming.release(sql, own)[:1]:
                people.assign(sql, following, stranger, "face")


def dismiss(sql: Connection, sightings: Sequence[int]) -> None:
    """The sightings are no faces."""
    _holdings(sql, sightings)
    decisions.refuse(sql, sightings, None)
    decisions.cite(sql, None, sightings)
    people.withdraw(sql, sightings)


def _followers(sql: Connection, pack: Pack, moved: list[int], source: int) -> list[int]:
    """Return the rest of a second person whom `source` turns out to have held."""
    embedder, chosen = pack.embedder, people.chosen_for(sql, source)
    sightings, embeddings = faces.embeddings_of(sql, embedder.sha256, embedder.dimensions, source)
    seeds, fixed = (np.isin(sightings, some) for some in (moved, chosen))
    return sightings[followers(embeddings, seeds, fixed & ~seeds)].tolist()


def _fit_for(sql: Connection, sightings: list[int], person: int) -> list[int]:
    if not sightings:
        return []
    born, refused = people.born(sql, person) or "", dict(decisions.refusals(sql, person))
    own = people.holdings(sql, "person", [person])
    photos = {held.asset for held in own if not (held.in_video or held.by_body)}
    return [
        held.sighting
        for held in people.holdings(sql, "sighting", sightings)
        if not (held.asset in photos or held.sighting in refused or held.is_before(born))
    ]


def split(sql: Connection, sighting: int, time: float) -> tuple[int, list[int]]:
    """Return the track's person, and its two parts."""
    (holding,) = _holdings(sql, [sighting])
    asset = holding.asset
    trail = trails.in_video(sql, asset).get(sighting)
    if trail is None:
        raise UsageError(f"Appearance {sighting} is in a photo; only a track can be split.")
    if not trail.start < time < trail.end:
        raise UsageError(
            f"Appearance {sighting} runs from {clock(trail.start)} to {clock(trail.end)}; "
            "split it between the two."
        )
    parts = [sighting, faces.add_sighting(sql, asset, continues=sighting)]
    faces.move_regions(sql, sighting, time, to=parts[1])
    for part, own in zip(parts, trail.split(time), strict=True):
        trails.save(sql, part, own)
        # Either part may be left without a face.
        faces.add_box(sql, part, own.boxes[0], own.start)
    people.copy_assignment(sql, *parts)
    for refused in {person for own, person in decisions.refusals(sql) if own == sighting}:
        decisions.refuse(sql, parts[1:], refused)
    decisions.cite(sql, holding.person, parts)
    return holding.person, parts


def tag(
    sql: Connection,
    pack: Pack,
    file: Path | int,
    key: PersonKey,
    box: Sequence[float] | None,
    start: float | None = None,
    end: float | None = None,
) -> int:
    asset = scanned_asset(sql, file)
    (width, height), reel = assets.size_of(sql, asset), assets.reel_of(sql, asset)
    if not reel and (start, end) != (None, None):
        raise UsageError(f"{file} is a photo, so a tag in it has no start or end.")
    if box is None:
        if reel:
            raise UsageError(f"{file} is a video, so a tag in it needs a box.")
        return _tag_photo(sql, asset, naming.resolve_or_add(sql, key))
    corners = np.clip(box, 0.0, [width, height] * 2) if len(box) == 4 else np.zeros(4)
    if not (corners[0] < corners[2] and areas(corners) > 0):
        raise UsageError(f"A box is x1, y1, x2, y2 within the picture's {width} x {height} pixels.")
    if not reel and (there := holding_at(sql, asset, corners)):
        if people.name_of(sql, there.person):
            return assign(sql, pack, [there.sighting], key)
        # Naming one face of an unnamed group says nothing against the rest.
        confirm(sql, [there.sighting], person := naming.resolve_or_add(sql, key))
        return person
    sighting = faces.add_sighting(sql, asset)
    if reel:
        start, end = start or reel.start, reel.end if end is None else min(end, reel.end)
        if not 0 <= start < end:
            raise UsageError(f"A stretch must start before it ends, and before {clock(reel.end)}.")
        trails.save(sql, sighting, Trail.still(corners, start, end))
    faces.add_box(sql, sighting, corners, start)
    person = naming.resolve_or_add(sql, key)
    people.assign(sql, [sighting], person, "user")
    decisions.cite(sql, person, [sighting])
    return person


def _tag_photo(sql: Connection, asset: int, person: int) -> int:
    """If the person already appears in the photo, that is confirmed."""
    there = [h.sighting for h in people.holdings(sql, "asset", [asset]) if h.person == person]
    if not there:
        there = [faces.add_sighting(sql, asset)]
        faces.add_box(sql, there[0], (0, 0, *assets.size_of(sql, asset)), None, "picture")
    confirm(sql, there, person)
    return person


def holding_at(sql: Connection, asset: int, box: np.ndarray) -> Holding | None:
    """Find the appearance in a photo that a drawn box means. People draw loosely."""
    held = {holding.sighting: holding for holding in people.holdings(sql, "asset", [asset])}
    places = [(key, trail.boxes[0]) for key, trail in trails.in_asset(sql, asset).items()]
    places += zip(*faces.boxes_in(sql, asset, "body"), strict=True)
    places = [place for place in places if place[0] in held]
    pairs = pair_up(box[None], np.reshape([corners for _, corners in places], (-1, 4)), DRAWN_IOU)
    return held[places[pairs[0]][0]] if pairs else None


def scanned_asset(sql: Connection, file: Path | int) -> int:
    """Take a path, or the id of a photo or a video."""
    if isinstance(file, Path):
        if asset := locations.asset_at(sql, file):
            return asset
        raise UsageError(f"{file} is not in the library; `scan` it first.")
    if locations.paths_by_asset(sql, [file]):
        return file
    raise UsageError(f"The library has no photo or video {file}.")


def _holdings(sql: Connection, sightings: Sequence[int]) -> list[Holding]:
    if not sightings:
        raise UsageError("Say which appearances; `people NAME` lists their ids.")
    found = people.holdings(sql, "sighting", sightings)
    for missing in set(sightings) - {holding.sighting for holding in found}:
        raise UsageError(f"The library has no appearance {missing}; `people NAME` lists them.")
    return found


def _by_person(holdings: list[Holding]) -> dict[int, list[int]]:
    sightings = defaultdict(list)
    for holding in holdings:
        sightings[holding.person].append(holding.sighting)
    return sightings
