"""Computes what is derived: embeddings under the pack in use, who each face is, and the index."""

import numpy as np

from whosin.imaging import jpeg
from whosin.library.catalogue import Catalogue
from whosin.library.placing import Batch
from whosin.models.pack import Pack
from whosin.pipeline.reader import reader_for
from whosin.store import bodies, decisions, faces, overview, people, templates
from whosin.store.database import Database
from whosin.store.sketches import DamagedIndexError, Kind

_CROPS_PER_COMMIT, _PEOPLE_PER_COMMIT = 256, 500


def settle(database: Database, catalogue: Catalogue) -> None:
    """Group every face that has no person yet, and look again around people who have changed.

    The work is done without holding the library, and done again if a decision came meanwhile.
    """
    pack = catalogue.pack
    with database.reading() as sql:
        is_foreign = faces.is_embedded_by_another(sql, pack.embedder.sha256)
        recipe = templates.recipe(sql)
    if is_foreign:
        with database.writing() as sql:
            people.unsettle(sql, None)
        _embed_again(database, pack)
    if recipe != catalogue.recipe:
        discard_index(database, catalogue)
    try:
        _catch_up(database, catalogue)
    except DamagedIndexError:
        discard_index(database, catalogue)
        _catch_up(database, catalogue)


def load_index(database: Database, catalogue: Catalogue, kind: Kind) -> None:
    """Bring an index into memory, after building it again if it is damaged."""
    try:
        with database.reading() as sql:
            catalogue.index(sql, kind)
    except DamagedIndexError:
        discard_index(database, catalogue)
        _catch_up(database, catalogue)


def rebuild(database: Database, pack: Pack) -> None:
    """Compute all that is derived anew. A face that has a person keeps it."""
    catalogue = Catalogue(pack)
    _embed_again(database, pack)
    with database.writing() as sql:
        overview.discard(sql)
    discard_index(database, catalogue)
    _catch_up(database, catalogue)


def discard_index(database: Database, catalogue: Catalogue) -> None:
    with database.writing() as sql:
        templates.discard_all(sql, catalogue.recipe)
        decisions.tick(sql)


def _catch_up(database: Database, catalogue: Catalogue) -> None:
    while _pool_some(database, catalogue):
        pass
    while _place_some(database, catalogue):
        pass
    with database.reading() as sql:
        if not (overview.is_stale(sql) or bodies.is_anyone_redirected(sql)):
            return
    with database.writing() as sql:
        overview.recount(sql)
        bodies.unjudge_redirected(sql)


def _pool_some(database: Database, catalogue: Catalogue) -> bool:
    """Renew some templates, and return whether there may be more."""
    with database.reading() as sql:
        if not (revisions := templates.outdated(sql, _PEOPLE_PER_COMMIT)):
            return False
        pools = catalogue.pooled(sql, revisions)
    with database.writing() as sql:
        if templates.recipe(sql) != catalogue.recipe:
            return False
        # Whoever has changed again may have been forgotten, and must not be written back.
        now = templates.revisions(sql, revisions)
        unchanged = dict(revisions.items() & now.items())
        templates.save(sql, unchanged, pools[np.isin(pools["person"], list(unchanged))])
    return len(revisions) == _PEOPLE_PER_COMMIT


def _place_some(database: Database, catalogue: Catalogue) -> bool:
    with database.reading() as sql:
        if not (faces.waiting(sql, 1) or people.unsettled(sql, 1)):
            return False
        ticks, batch = decisions.ticks(sql), Batch(sql, catalogue)
    labels = batch.group(database)
    with database.writing() as sql:
        if templates.recipe(sql) != catalogue.recipe:
            return False
        if decisions.ticks(sql) == ticks:
            batch.save(sql, labels)
            decisions.tick(sql)
            overview.recount(sql)
    return True


def _embed_again(database: Database, pack: Pack) -> None:
    """Embed the stored crops that the pack's network has not. It resumes if interrupted."""
    embedder = pack.embedder.sha256
    with database.reading() as sql:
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
