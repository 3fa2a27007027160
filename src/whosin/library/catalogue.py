"""A library's people and faces as pools: all of them while they are few, else the nearest."""

import hashlib
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import get_args

import numpy as np

from whosin.identity import handicaps, pools
from whosin.identity.sketches import Index
from whosin.identity.standing import standings
from whosin.models.pack import Pack
from whosin.store import assets, faces, locations, sketches, templates
from whosin.store.faces import NOBODY, StoredFaces
from whosin.store.sketches import Kind, Shelf

MOST_SCANNED = 10_000
"""So many people, or faces, are all compared exactly. More are searched through the index."""


class Catalogue:
    """It serves one connection, within its transactions."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        embedder, thresholds = pack.embedder, pack.thresholds
        inputs = (
            (embedder.sha256, embedder.min_quality, embedder.sure_quality),
            (pack.detector.sure_score, thresholds.covered, thresholds.both_covered),
        )
        self.recipe = hashlib.sha256(repr(inputs).encode()).hexdigest()
        """It differs between packs that would pool the same faces differently."""
        self._shelves = {kind: Shelf(kind) for kind in get_args(Kind)}

    def index(self, sql: Connection, kind: Kind) -> Index | None:
        """Return None where all should be compared."""
        if sketches.size(sql, kind) <= MOST_SCANNED or templates.recipe(sql) != self.recipe:
            return None
        return self._shelves[kind].index(sql)

    def people(self, sql: Connection, people: Collection[int] | None) -> np.ndarray:
        """Return their pools, as their faces are now. None stands for everyone."""
        if templates.recipe(sql) != self.recipe:
            # Another program is using the library with another pack.
            return self.pooled(sql, people)
        stored = templates.load(sql, self.pack.embedder.dimensions, people)
        outdated = set(templates.outdated(sql))
        if outdated := outdated if people is None else outdated.intersection(people):
            return np.concatenate([stored, self.pooled(sql, outdated)])
        return stored

    def pooled(self, sql: Connection, people: Iterable[int] | None) -> np.ndarray:
        """Compute their pools from their faces."""
        embedder = self.pack.embedder
        own = self.of_faces(sql, faces.load(sql, embedder.sha256, embedder.dimensions, people))
        return pools.merged(own[own["person"] != NOBODY])

    def faces(self, sql: Connection, sightings: Iterable[int] | None) -> np.ndarray:
        embedder = self.pack.embedder
        stored = faces.load(sql, embedder.sha256, embedder.dimensions, sightings=sightings)
        return self.of_faces(sql, stored)

    def of_faces(self, sql: Connection, stored: StoredFaces) -> np.ndarray:
        """Return a pool for each face."""
        own = stored.assets.tolist()
        taken, in_view = assets.capture_times(sql, set(own)), locations.in_view(sql, set(own))
        result = np.zeros(len(own), pools.layout(self.pack.embedder.dimensions))
        result["person"], result["sighting"] = stored.people, stored.sightings
        result["clarity"], result["visible"] = stored.qualities * stored.visible, stored.visible
        result["earliest"] = [taken[asset][:10] or pools.UNDATED for asset in own]
        result["count"], result["in_view"] = 1, [asset in in_view for asset in own]
        result["standing"] = standings(self.pack, stored.boxes, stored.scores, stored.qualities)
        result["handicap"] = handicaps.of_faces(self.pack.thresholds, stored.visible)
        result["embedding"] = stored.embeddings
        return result
