"""Looks the faces of a photo up in a library."""

from dataclasses import replace
from sqlite3 import Connection

import numpy as np

from whosin.identity.gallery import Gallery
from whosin.identity.standing import Standing, standings
from whosin.models.pack import Pack
from whosin.store import faces, locations, people
from whosin.types import Box, Faces, Hit


class Finder:
    """A snapshot of a library's people and faces, ready to search."""

    def __init__(self, sql: Connection, pack: Pack) -> None:
        self._pack, self._names = pack, people.names(sql)
        stored = faces.load(sql, pack.embedder.sha256, pack.embedder.dimensions)
        named = np.isin(stored.people, list(self._names))
        in_view = np.isin(stored.assets, list(locations.paths_by_asset(sql)))
        # A named person stays known after their photos have gone.
        standing = standings(pack, stored.boxes, stored.scores, stored.qualities) * (
            in_view | named
        )
        # A scan that is under way has not grouped its faces yet.
        standing *= stored.people != faces.NOBODY
        self._people = Gallery.of_people(stored.embeddings, stored.people, standing, named)
        rows = in_view & (standing > Standing.UNUSABLE)
        self._faces = Gallery(stored.sightings[rows], stored.embeddings[rows], named[rows])

    def people_like(self, probes: Faces, top: int, threshold: float | None) -> list[Hit]:
        answers = self._answers(self._people, probes, top, threshold)
        if threshold is None:
            answers = _one_face_per_person(answers)
        hits = [hit for answer in answers for hit in answer]
        return [replace(hit, name=self._names.get(hit.person or faces.NOBODY)) for hit in hits]

    def name_of(self, embedding: np.ndarray) -> str | None:
        return self._names.get(self.person_like(embedding) or faces.NOBODY)

    def person_like(self, embedding: np.ndarray) -> int | None:
        ranking = self._people.rank(embedding, 2)
        least = self._pack.thresholds.find_among(len(self._people.keys))
        if not ranking or ranking[0].similarity < least or self._people.is_tie(ranking):
            return None
        return ranking[0].key

    def template_of(self, person: int) -> np.ndarray:
        """Return one row, or none for a person with no usable face."""
        return self._people.vectors[self._people.keys == person]

    def faces_like(
        self, sql: Connection, probes: Faces, top: int, threshold: float | None
    ) -> list[Hit]:
        hits = [h for answer in self._answers(self._faces, probes, top, threshold) for h in answer]
        found = people.appearances(sql, "sighting.id", [hit.person for hit in hits if hit.person])
        details = {seen.id: (person, seen) for person, own in found.items() for seen in own}
        for index, hit in enumerate(hits):
            if hit.person:
                person, seen = details[hit.person]
                hits[index] = replace(
                    hit, person=person, name=self._names.get(person), appearance=seen
                )
        return hits

    def _answers(
        self, gallery: Gallery, probes: Faces, top: int, threshold: float | None
    ) -> list[list[Hit]]:
        """Rank the gallery for each probe. A threshold from the caller replaces every safeguard."""
        guarded = threshold is None
        least = (
            self._pack.thresholds.find_among(len(gallery.keys)) if threshold is None else threshold
        )
        embeddings, qualities = probes.features()
        usable = standings(self._pack, probes.boxes, probes.scores, qualities) > Standing.UNUSABLE
        answers = []
        for probe, embedding, is_usable in zip(probes, embeddings, usable, strict=True):
            ranking = gallery.rank(embedding, max(top, 2))
            torn = gallery is self._people and gallery.is_tie(ranking)
            accepted = [] if guarded and (torn or not is_usable) else ranking[:top]
            hits = [Hit(probe.box, key, None, s, "face") for key, s in accepted if s >= least]
            answers.append(
                hits or [_stranger(probe.box, ranking[0].similarity if ranking else None)]
            )
        return answers


def _stranger(box: Box, similarity: float | None) -> Hit:
    return Hit(box, None, None, similarity, None)


def _one_face_per_person(answers: list[list[Hit]]) -> list[list[Hit]]:
    """Two faces in one photo are two people, so only the more alike keeps a shared best match."""
    winners = {}
    for hit in sorted((answer[0] for answer in answers), key=lambda hit: hit.similarity or 0):
        winners[hit.person] = hit
    return [
        answer if winners[best.person] is best else [_stranger(best.box, best.similarity)]
        for answer in answers
        for best in answer[:1]
    ]
