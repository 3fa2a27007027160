"""Lists the people, or the faces, that a probe needs to be compared with."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from sqlite3 import Connection

import numpy as np

from whosin.identity import pools as pooling
from whosin.identity.gallery import Gallery
from whosin.identity.sketches import Index
from whosin.library.catalogue import Catalogue
from whosin.store import people, templates
from whosin.store.faces import NOBODY
from whosin.store.sketches import Kind

_SAMPLE, _LONGEST_LIST = 2000, 5000


@dataclass(frozen=True)
class Shortlist:
    gallery: Gallery
    clearest: dict[int, tuple[int, float]]
    """Each key's best face: its sighting and its visible share."""

    def sighting_of(self, key: int) -> int:
        return self.clearest[key][0]

    def share_of(self, key: int) -> float:
        return self.clearest[key][1]


class Search:
    """Keys are people or sightings. It serves until the library changes."""

    def __init__(self, sql: Connection, catalogue: Catalogue, kind: Kind) -> None:
        self._sql, self._catalogue, self._kind = sql, catalogue, kind

    @cached_property
    def size(self) -> int:
        """Count all that could be found."""
        if self._index is None:
            return len(self._everyone.gallery.keys)
        count = templates.count_people if self._kind == "people" else templates.count_faces
        return count(self._sql)

    @cached_property
    def sample(self) -> Gallery:
        """Return all, or a fair few thousand."""
        if self._index is None:
            return self._everyone.gallery
        return self.among(self._index.keys()[:: self.size // _SAMPLE + 1].tolist()).gallery

    def near(self, probe: np.ndarray, handicap: np.ndarray | None, count: int) -> Shortlist:
        """Return a list that holds the probe's best `count`, and any close runner-up."""
        asked, handicaps = count, None if handicap is None else handicap[None]
        while self._index is not None and asked <= _LONGEST_LIST:
            keys = self._index.near(probe[None], handicaps, asked)[0].tolist()
            listed = self.among({*keys, *self._unindexed})
            if len({*keys[:asked]}.intersection(listed.gallery.keys.tolist())) >= count:
                return listed
            # The index also holds what no search may find, such as faces in deleted files.
            asked *= 4
        return self._everyone

    def among(self, keys: Collection[int] | None) -> Shortlist:
        if self._kind == "faces":
            pools = self._catalogue.faces(self._sql, keys)
            # A scan that is under way has not grouped its faces yet.
            pools = pools[pools["in_view"] & pooling.usable(pools) & (pools["person"] != NOBODY)]
            own, standings = pools["sighting"], pools["standing"]
            gallery = Gallery.of_faces(own, pools["embedding"].copy(), pools["handicap"])
        else:
            pools = self._catalogue.people(self._sql, keys)
            own = pools["person"]
            named = np.isin(own, list(people.names(self._sql, keys)))
            # A named person stays known after their photos have gone.
            standings = pools["standing"] * (pools["in_view"] | named)
            gallery = Gallery.of_people(
                pools["embedding"], own, standings, named, pools["handicap"], pools["count"]
            )
        # The last of a key's faces stays.
        order = np.lexsort((pools["sighting"], pools["clarity"], standings))
        best = pools[["sighting", "visible"]][order].tolist()
        return Shortlist(gallery, dict(zip(own[order].tolist(), best, strict=True)))

    @cached_property
    def _index(self) -> Index | None:
        return self._catalogue.index(self._sql, self._kind)

    @cached_property
    def _everyone(self) -> Shortlist:
        return self.among(None)

    @cached_property
    def _unindexed(self) -> Collection[int]:
        """Whoever another program has changed since the library was settled."""
        return templates.outdated(self._sql) if self._kind == "people" else ()
