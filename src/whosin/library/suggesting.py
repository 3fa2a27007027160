"""Suggests who is turned away, from what they wear in the other photos of an event."""

import os
from concurrent.futures import ThreadPoolExecutor
from sqlite3 import Connection

import numpy as np

from whosin.appearance.anatomy import heads_of
from whosin.appearance.parts import parts_of
from whosin.identity.clothes import recognise
from whosin.identity.events import events
from whosin.imaging import jpeg
from whosin.library.gathering import Gathering
from whosin.models.body_specs import Cues
from whosin.models.pack import Pack
from whosin.pipeline.bodies import body_reader_for
from whosin.store import bodies, decisions, overview, people
from whosin.store.bodies import StoredBodies
from whosin.store.database import Database

_CROPS_PER_COMMIT = 256


def suggest(database: Database, pack: Pack, threads: int | None = None) -> None:
    """Judge anew each event in which anything has changed. Faces must have been grouped."""
    if not (pack.appearance and pack.appearance.cues):
        return
    network = pack.appearance.sha256
    with database.reading() as sql:
        unjudged = bodies.unjudged(sql, network)
        shots = bodies.shots_around(sql, unjudged) if unjudged else []
    for event in events(shots):
        if not event.isdisjoint(unjudged):
            while not _judge(database, pack, network, pack.appearance.cues, event, threads):
                pass


def _judge(
    database: Database, pack: Pack, network: str, cues: Cues, event: set[int], threads: int | None
) -> bool:
    """Work without holding the library. Return False if it must be done again."""
    with database.reading() as sql:
        ticks, gathering = decisions.ticks(sql), Gathering(sql, pack, event)
    stored, wanted = gathering.bodies, {}
    if gathering.may_name_someone():
        ids = stored.ids.tolist()
        _describe(database, pack, network, stored, threads)
        with database.reading() as sql:
            if bodies.undescribed(sql, ids, network):
                return False
            parts = parts_of(*bodies.features(sql, ids), stored.points, cues.views)
            may_be_one = gathering.may_be_one(sql)
            found = recognise(parts, stored.assets, gathering.people, may_be_one, cues)
            wanted = gathering.allowed(sql, {r: p for r, p in enumerate(found.tolist()) if p})
    with database.writing() as sql:
        if decisions.ticks(sql) != ticks:
            return False
        _save(sql, gathering, wanted)
        bodies.mark_judged(sql, event, network)
    return True


def _save(sql: Connection, gathering: Gathering, wanted: dict[int, int]) -> None:
    stored, heads, suggestions = gathering.bodies, heads_of(gathering.bodies.points), {}
    for row, person in wanted.items():
        sighting = gathering.sightings.get(row) or bodies.add_sighting(
            sql, int(stored.assets[row]), stored.boxes[row], heads[row]
        )
        suggestions[sighting] = person
    if suggestions != gathering.suggestions:
        people.withdraw(sql, gathering.suggestions.keys() - suggestions.keys())
        for sighting, person in suggestions.items() - gathering.suggestions.items():
            people.assign(sql, [sighting], person, "body")
        decisions.tick(sql)
        overview.recount(sql)


def _describe(
    database: Database, pack: Pack, network: str, stored: StoredBodies, threads: int | None
) -> None:
    """Run the network on stored crops. It resumes if interrupted."""
    with database.reading() as sql:
        if not (waiting := sorted(bodies.undescribed(sql, stored.ids.tolist(), network))):
            return
    describer = body_reader_for(pack).describer

    def features(body: int, crop: bytes) -> tuple[np.ndarray, np.ndarray]:
        row = stored.ids.searchsorted(body)
        return describer.describe(jpeg.decode(crop), stored.boxes[row], stored.points[row])

    with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
        for start in range(0, len(waiting), _CROPS_PER_COMMIT):
            with database.reading() as sql:
                crops = bodies.crops(sql, waiting[start : start + _CROPS_PER_COMMIT])
            described = dict(zip(crops, pool.map(features, crops, crops.values()), strict=True))
            with database.writing() as sql:
                bodies.save_features(sql, network, described)
