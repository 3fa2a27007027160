"""Gives a batch of new faces their people, and reads only the people who are near them."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from sqlite3 import Connection

import numpy as np

from whosin.identity import pools as pooling
from whosin.identity.grouping import MARGIN, Crowd, regroup
from whosin.library.catalogue import MOST_SCANNED, Catalogue
from whosin.store import decisions, faces, people, sketches, templates
from whosin.store.database import Database
from whosin.store.faces import NOBODY

# Faces at a time in a large library, and the known people that each is compared with exactly.
_BATCH, _NEIGHBOURS = 2000, 3
# Among more people than this, a lone face is likely to resemble some stranger.
_FEW_PEOPLE = 2000


class Batch:
    """What is waiting, as one transaction saw it."""

    def __init__(self, sql: Connection, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        size = _BATCH if sketches.size(sql, "people") > MOST_SCANNED else MOST_SCANNED
        self._waiting, self._unsettled = faces.waiting(sql, size), people.unsettled(sql, size)
        new = catalogue.faces(sql, self._waiting)
        new = new[new["person"] == NOBODY]
        new["person"] = -new["sighting"]
        fresh = np.concatenate([catalogue.people(sql, self._unsettled), new])
        self._pools = np.concatenate([self._around(sql, fresh), new])
        known = set(self._pools["person"].tolist())
        self._decided = people.decided(sql, known)
        self._claims = claims_of(sql, self._pools)
        self._candidates = templates.count_people(sql) + int(pooling.usable(new).sum())

    def group(self, database: Database) -> np.ndarray:
        """Return a label for each pool. It holds the library only for a moment at a time."""

        @functools.cache
        def companions(group: int) -> set[int]:
            with database.reading() as sql:
                return people.companions(sql, group)

        pools, groups = self._pools, self._pools["person"]
        crowd = Crowd(
            embeddings=pools["embedding"],
            moments=self._claims,
            standings=pools["standing"],
            groups=groups,
            named=np.isin(groups, list(self._decided)),
            fresh=(groups < 0) | np.isin(groups, self._unsettled),
            handicaps=pools["handicap"],
            counts=pools["count"],
            companions=companions,
        )
        thresholds = self._catalogue.pack.thresholds
        decades = math.log10(max(self._candidates / _FEW_PEOPLE, 1))
        return regroup(crowd, thresholds.group, thresholds.per_decade * decades)

    def save(self, sql: Connection, labels: np.ndarray) -> None:
        catalogue = self._catalogue
        # A scan may have changed a face since, and no decision has come in between.
        changed = catalogue.faces(sql, self._waiting)
        owners = self._owners(sql, labels)
        absorbed = {group: owner for group, owner in owners.items() if 0 < group != owner}
        newcomers = changed[np.isin(-changed["sighting"], list(owners))]
        newcomers["person"] = [owners[-sighting] for sighting in newcomers["sighting"].tolist()]
        touched = {*absorbed, *absorbed.values(), *newcomers["person"].tolist()}
        before = catalogue.people(sql, touched).copy()
        before["person"] = [absorbed.get(person, person) for person in before["person"].tolist()]
        for person, owner in absorbed.items():
            people.absorb(sql, person, owner)
        people.place(sql, newcomers[["sighting", "person"]].tolist(), "face")
        after = pooling.merged(np.concatenate([before, newcomers]))
        templates.save(sql, templates.revisions(sql, touched), after)
        usable = changed[pooling.usable(changed)]
        gone = np.setdiff1d(self._waiting, changed["sighting"]).tolist()
        sketches.add(sql, "faces", usable["sighting"], usable, gone)
        faces.mark_served(sql, self._waiting)
        people.mark_settled(sql, self._unsettled)

    def _around(self, sql: Connection, fresh: np.ndarray) -> np.ndarray:
        """Return the pools of everyone whom the fresh ones could join or be torn between."""
        catalogue, asked = self._catalogue, fresh[pooling.usable(fresh)]
        near = {*self._unsettled}
        if len(asked):
            if (index := catalogue.index(sql, "people")) is None:
                return catalogue.people(sql, None)
            least = catalogue.pack.thresholds.group - MARGIN
            keys = index.near(asked["embedding"], asked["handicap"], _NEIGHBOURS, least)
            near.update(np.unique(keys[:, :_NEIGHBOURS]).tolist(), templates.outdated(sql))
        return catalogue.people(sql, near)

    def _owners(self, sql: Connection, labels: np.ndarray) -> dict[int, int]:
        """Return the person that each group goes to, and add the people who are new."""
        sizes: dict[int, Counter[int]] = defaultdict(Counter)
        columns = labels, self._pools["person"], self._pools["count"]
        for label, group, count in zip(*(column.tolist() for column in columns), strict=True):
            sizes[label][group] += count
        owners: dict[int, int] = {}
        for size in sorted(sizes.values(), key=lambda size: -len(size)):
            # The id that the user is likeliest to know stays; the others redirect to it.
            first = min(size, key=lambda g: (g < 0, g not in self._decided, -size[g], g))
            owners |= dict.fromkeys(size, first if first > 0 else people.add(sql))
        return owners


def claims_of(sql: Connection, pools: np.ndarray) -> Sequence[set[Hashable]]:
    """Return a set for each pool. Two that share a member are two people, by the user's word."""
    groups = pools["person"].tolist()
    claims: list[set[Hashable]] = [set() for _ in groups]
    row_of = dict(zip(groups, range(len(groups)), strict=True))
    pairs = decisions.refusing_groups(sql)
    for person, born in people.births(sql).items():
        if person in row_of:
            too_early = pools["person"][pools["earliest"] < np.datetime64(born)]
            pairs += [(group, person) for group in too_early.tolist()]
    for pair in pairs:
        if all(group in row_of for group in pair):
            for group in pair:
                claims[row_of[group]].add(("not", *pair))
    return claims
