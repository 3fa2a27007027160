"""Enrols known people from a folder each, or from the regions that other tools have named."""

from collections import defaultdict
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from whosin.formats.xmp import Regions
from whosin.geometry import pair_up, prominences, unit
from whosin.library import correcting, naming
from whosin.models.pack import Pack
from whosin.store import assets, decisions, erasures, faces, locations, people, trails
from whosin.trail import Trail
from whosin.types import Failure

# The main face of a photo is beyond doubt when it is this much more prominent than the next.
_DOMINANCE = 1.6


def enrol_all(sql: Connection, pack: Pack, photos: dict[str, list[Path]]) -> list[Failure]:
    """Name one face in each scanned photo. Return the photos that gave none."""
    stored = faces.load(sql, pack.embedder.sha256, pack.embedder.dimensions)
    known, rows_of = locations.known(sql), defaultdict(list)
    for row, asset in enumerate(stored.assets.tolist()):
        rows_of[asset].append(row)
    failures = []
    for name, paths in photos.items():
        read = [(path, known[path].asset) for path in paths if path in known]
        usable = {path: asset for path, asset in read if asset and not known[path].failure}
        candidates = {
            asset: np.array(rows_of[asset]) for asset in usable.values() if rows_of[asset]
        }
        chosen = _choose(sql, stored, candidates, pack.thresholds.verify)
        for path, asset in usable.items():
            if asset not in chosen:
                unclear = f"it has several faces, and none is plainly {name}"
                failures.append(
                    Failure(path, unclear if rows_of[asset] else "it has no face to enrol")
                )
        if chosen:
            adopt(sql, stored.sightings[list(chosen.values())].tolist(), name)
    return failures


def enrol_regions(sql: Connection, pack: Pack, path: Path, regions: Regions) -> None:
    """Name the faces that another tool has marked in a scanned photo, and tag those not found."""
    if (asset := locations.asset_at(sql, path)) is None:
        return
    size, (_, found) = np.tile(assets.size_of(sql, asset), 2), faces.boxes_in(sql, asset)
    # Tools disagree on whether regions turn with the photo; the faces show which was meant.
    readings = (boxes * size for boxes in regions.readings)
    boxes = max(readings, key=lambda boxes: len(pair_up(boxes, found, correcting.DRAWN_IOU)))
    places = trails.in_asset(sql, asset)
    no_faces = [places[sighting] for sighting in faces.dismissed(sql, asset) & places.keys()]
    for name, box in zip(regions.names, boxes, strict=True):
        place = Trail.in_photo(box)
        if there := correcting.holding_at(sql, asset, box):
            adopt(sql, [there.sighting], name)
        elif not (erasures.is_erased(sql, asset, place) or any(map(place.share_on, no_faces))):
            correcting.tag(sql, pack, asset, _person_called(sql, name), box.tolist())


def adopt(sql: Connection, sightings: list[int], name: str) -> None:
    """Say who the faces are, except where the user has already said otherwise."""
    known = naming.named(sql, name)
    refused = dict(decisions.refusals(sql, known)) if known else {}
    settled = {
        holding.sighting
        for holding in people.holdings(sql, "sighting", sightings)
        if holding.by_user or (holding.accepted and people.name_of(sql, holding.person))
    }
    if free := [one for one in sightings if one not in settled and one not in refused]:
        correcting.confirm(sql, free, _person_called(sql, name))


def _person_called(sql: Connection, name: str) -> int:
    return naming.named(sql, name) or people.add(sql, naming.clean_name(name))


def _choose(
    sql: Connection, stored: faces.StoredFaces, candidates: dict[int, np.ndarray], threshold: float
) -> dict[int, int]:
    """Take the face that recurs in the folder's other photos, or else a photo's dominant face."""
    dominant = {}
    for asset, rows in candidates.items():
        ranks = prominences(stored.boxes[rows], assets.size_of(sql, asset)) * stored.scores[rows]
        if (ranks * _DOMINANCE > ranks.max()).sum() == 1:
            dominant[asset] = int(rows[ranks.argmax()])
    chosen = dict(dominant)
    total = stored.embeddings[list(dominant.values())].sum(axis=0)
    for asset, rows in candidates.items():
        others = total - stored.embeddings[dominant[asset]] if asset in dominant else total
        similarities = stored.embeddings[rows] @ unit(others)
        if len(dominant) > (asset in dominant) and similarities.max() >= threshold:
            chosen[asset] = int(rows[similarities.argmax()])
    return chosen
