"""Computes what is derived: embeddings under the pack in use, and who each face is."""

import itertools
from collections import Counter, defaultdict
from sqlite3 import Connection

import numpy as np

from whosin.identity import handicaps
from whosin.identity.grouping import Crowd, moments, regroup
from whosin.identity.standing import standings
from whosin.imaging import jpeg
from whosin.models.pack import Pack
from whosin.pipeline.reader import reader_for
from whosin.store import decisions, faces, overview, people
from whosin.store.database import Database
from whosin.store.faces import NOBODY, StoredFaces

_CROPS_PER_COMMIT = 256


def settle(database: Database, pack: Pack) -> None:
    """Group every face that has no person yet, and look again around people who have changed.

    The work is done without holding the library, and done again if a decision came meanwhile.
    """
    renew_embeddings(database, pack)
    while True:
        with database.reading() as sql:
            if not (people.unsettled(sql) or people.has_unassigned(sql)):
                is_stale = overview.is_stale(sql)
                break
            ticks, decided = decisions.ticks(sql), people.decided(sql)
            stored = faces.load(sql, pack.embedder.sha256, pack.embedder.dimensions)
            crowd = crowd_of(sql, pack, stored, decided)
        labels = regroup(crowd, pack.thresholds.group)
        with database.writing() as sql:
            if decisions.ticks(sql) == ticks:
                _save_groups(sql, stored, labels, decided)
                people.mark_settled(sql)
                decisions.tick(sql)
                overview.recount(sql)
                return
    if is_stale:
        with database.writing() as sql:
            overview.recount(sql)


def crowd_of(sql: Connection, pack: Pack, stored: StoredFaces, decided: set[int]) -> Crowd:
    ungrouped, apart = stored.people == NOBODY, moments(stored.assets, stored.spans)
    row_of = {sighting: row for row, sighting in enumerate(stored.sightings.tolist())}
    row_of_person = dict(zip(stored.people.tolist(), row_of.values(), strict=True))
    for sighting, person in itertools.chain(decisions.refusals(sql), people.too_early(sql)):
        if sighting in row_of and person in row_of_person:
            apart[row_of[sighting]].add(("not", sighting, person))
            apart[row_of_person[person]].add(("not", sighting, person))
    return Crowd(
        embeddings=stored.embeddings,
        moments=apart,
        standings=standings(pack, stored.boxes, stored.scores, stored.qualities),
        groups=np.where(ungrouped, -stored.sightings, stored.people),
        named=np.isin(stored.people, list(decided)),
        fresh=ungrouped | np.isin(stored.people, people.unsettled(sql)),
        handicaps=handicaps.of_faces(pack.thresholds, stored.visible),
    )


def renew_embeddings(database: Database, pack: Pack) -> None:
    """Embed the stored crops again if another network embedded them. It resumes if interrupted."""
    embedder = pack.embedder.sha256
    with database.reading() as sql:
        if not faces.is_embedded_by_another(sql, embedder):
            return
        regions = faces.regions_without_feature(sql, embedder)
    for start in range(0, len(regions), _CROPS_PER_COMMIT):
        with database.reading() as sql:
            crops = faces.crops_of_regions(sql, regions[start : start + _CROPS_PER_COMMIT])
        pixels = np.stack([*map(jpeg.decode, crops.values())])
        features = reader_for(pack).embedder.describe(pixels)
        with database.writing() as sql:
            faces.save_features(sql, embedder, list(crops), *features)
    with database.writing() as sql:
        faces.drop_superseded_features(sql, embedder)
        people.unsettle(sql, None)


def _save_groups(
    sql: Connection, stored: StoredFaces, labels: np.ndarray, decided: set[int]
) -> None:
    sizes: dict[int, Counter[int]] = defaultdict(Counter)
    newcomers: dict[int, list[int]] = defaultdict(list)
    rows = zip(labels.tolist(), stored.people.tolist(), stored.sightings.tolist(), strict=True)
    for label, person, sighting in rows:
        if person == NOBODY:
            newcomers[label].append(sighting)
        else:
            sizes[label][person] += 1
    owners = {}
    for label, size in sizes.items():
        # The id that the user is likeliest to know stays; the others redirect to it.
        owners[label], *others = sorted(size, key=lambda p: (p not in decided, -size[p], p))
        for other in others:
            people.merge(sql, other, owners[label])
    for label in sorted(newcomers, key=lambda label: -len(newcomers[label])):
        people.assign(sql, newcomers[label], owners.get(label) or people.add(sql), "face")
