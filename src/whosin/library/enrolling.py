"""Enrols known people from a folder each."""

from collections import defaultdict
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from whosin.geometry import prominences, unit
from whosin.library import naming
from whosin.models.pack import Pack
from whosin.store import assets, faces, locations
from whosin.types import Failure

# The main face of a photo is beyond doubt when it is this much more prominent than the next.
_DOMINANCE = 1.6


def enrol_all(
    sql: Connection, pack: Pack, photos: dict[str, list[Path]]
) -> tuple[list[int], list[Failure]]:
    """Name one face in each scanned photo. Return the people, and the photos that gave none."""
    stored = faces.load(sql, pack.embedder.sha256, pack.embedder.dimensions)
    known, rows_of = locations.known(sql), defaultdict(list)
    for row, asset in enumerate(stored.assets.tolist()):
        rows_of[asset].append(row)
    enrolled, failures = [], []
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
            sightings = {asset: int(stored.sightings[row]) for asset, row in chosen.items()}
            enrolled.append(naming.enrol(sql, name, sightings))
    return enrolled, failures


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
