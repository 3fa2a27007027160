"""Computes what is derived: embeddings under the pack in use, and who each face is."""

from collections import Counter, defaultdict
from collections.abc import Collection
from sqlite3 import Connection

import numpy as np

from whosin.identity.grouping import Crowd, moments, regroup
from whosin.identity.standing import standings
from whosin.imaging import jpeg
from whosin.models.pack import Pack
from whosin.pipeline.reader import reader_for
from whosin.store import faces, people
from whosin.store.database import Database
from whosin.store.faces import NOBODY, StoredFaces

_CROPS_PER_COMMIT = 256


def settle(database: Database, pack: Pack, changed: Collection[int] = ()) -> None:
    """Group every face that has no person yet, and look again around the `changed` people."""
    renewed = renew_embeddings(database, pack)
    with database.reading() as sql:
        if not (renewed or changed or people.has_unassigned(sql)):
            return
    with database.writing() as sql:
        stored = faces.load(sql, pack.embedder.sha256, pack.embedder.dimensions)
        decided, ungrouped = people.decided(sql), stored.people == NOBODY
        crowd = Crowd(
            embeddings=stored.embeddings,
            moments=moments(stored.assets, stored.spans),
            standings=standings(pack, stored.boxes, stored.scores, stored.qualities),
            groups=np.where(ungrouped, -stored.sightings, stored.people),
            named=np.isin(stored.people, list(decided)),
            fresh=ungrouped | renewed | np.isin(stored.people, list(changed)),
        )
        _save_groups(sql, stored, regroup(crowd, pack.thresholds.group), decided)


def renew_embeddings(database: Database, pack: Pack) -> bool:
    """Embed the stored crops again if another network embedded them. It resumes if interrupted."""
    embedder = pack.embedder.sha256
    with database.reading() as sql:
        if not faces.is_embedded_by_another(sql, embedder):
            return False
        regions = faces.regions_without_feature(sql, embedder)
    for start in range(0, len(regions), _CROPS_PER_COMMIT):
        with database.reading() as sql:
            crops = faces.crops_of_regions(sql, regions[start : start + _CROPS_PER_COMMIT])
        features = reader_for(pack).embedder.embed(np.stack([*map(jpeg.decode, crops.values())]))
        with database.writing() as sql:
            faces.save_features(sql, embedder, list(crops), *features)
    with database.writing() as sql:
        faces.drop_superseded_features(sql, embedder)
    return True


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
