"""Looks the faces of a photo, or a piece of a face, up in a library."""

from collections.abc import Sequence
from dataclasses import replace
from sqlite3 import Connection

import numpy as np

from whosin.identity import handicaps
from whosin.identity.gallery import Gallery, Ranked
from whosin.identity.standing import Standing, standings
from whosin.imaging import jpeg
from whosin.models.pack import Pack
from whosin.pipeline.piece import NoPiece, Piece
from whosin.store import faces, locations, people
from whosin.types import Box, Faces, Hit, evidence_of

Probes = Faces | Piece | NoPiece

_UNCLEAR = "the face is too small or unclear"
_UNCLEAR_PIECE = "the piece shows too little to tell"
_TORN = "the face is as like one named person as another"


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
        own = handicaps.of_faces(pack.thresholds, stored.visible)
        self._people = Gallery.of_people(stored.embeddings, stored.people, standing, named, own)
        rows = in_view & (standing > Standing.UNUSABLE)
        self._faces = Gallery.of_faces(stored.sightings[rows], stored.embeddings[rows], own[rows])
        self._visible = dict(zip(stored.sightings.tolist(), stored.visible.tolist(), strict=True))
        # The last of a person's faces stays.
        order = np.lexsort((stored.qualities * stored.visible, standing))
        self._clearest = dict(
            zip(stored.people[order].tolist(), stored.sightings[order].tolist(), strict=True)
        )

    def people_like(
        self, sql: Connection, probes: Probes, top: int, threshold: float | None
    ) -> list[Hit]:
        answers = self._answers(sql, self._people, probes, top, threshold)
        if threshold is None:
            answers = _one_face_per_person(answers)
        hits = [hit for answer in answers for hit in answer]
        return [replace(hit, name=self._names.get(hit.person or faces.NOBODY)) for hit in hits]

    def name_of(self, embedding: np.ndarray, handicap: np.ndarray | None = None) -> str | None:
        return self._names.get(self.person_like(embedding, handicap) or faces.NOBODY)

    def person_like(self, embedding: np.ndarray, handicap: np.ndarray | None = None) -> int | None:
        ranking = self._people.rank(embedding, 2, np.zeros(2) if handicap is None else handicap)
        least = self._pack.thresholds.find_among(len(self._people.keys))
        if not ranking or ranking[0].merit < least or self._people.is_tie(ranking):
            return None
        return ranking[0].key

    def template_of(self, person: int) -> np.ndarray:
        """Return one row, or none for a person with no usable face."""
        return self._people.vectors[self._people.keys == person]

    def faces_like(
        self, sql: Connection, probes: Probes, top: int, threshold: float | None
    ) -> list[Hit]:
        answers = self._answers(sql, self._faces, probes, top, threshold)
        hits = [hit for answer in answers for hit in answer]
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
        self, sql: Connection, gallery: Gallery, probes: Probes, top: int, threshold: float | None
    ) -> list[list[Hit]]:
        """Rank the gallery for each probe. A threshold from the caller replaces every safeguard."""
        if isinstance(probes, NoPiece):
            return [[_nobody(probes.box, None, probes.reason)]]
        if isinstance(probes, Piece):
            return [self._answer_to_piece(sql, gallery, probes, top, threshold)]
        thresholds, (embeddings, qualities) = self._pack.thresholds, probes.features()
        least = thresholds.find_among(len(gallery.keys)) if threshold is None else threshold
        usable = standings(self._pack, probes.boxes, probes.scores, qualities) > Standing.UNUSABLE
        answers = []
        for row, share in enumerate(probes.shares.tolist()):
            handicap = handicaps.of_faces(thresholds, share) if threshold is None else None
            ranking = gallery.rank(embeddings[row], max(top, 2), handicap)
            obstacle = _obstacle(gallery, ranking, least) if usable[row] else _UNCLEAR
            obstacle = obstacle if threshold is None else None
            answers.append(
                self._hits(gallery, probes[row].box, share, ranking[:top], least, obstacle)
            )
        return answers

    def _answer_to_piece(
        self, sql: Connection, gallery: Gallery, piece: Piece, top: int, threshold: float | None
    ) -> list[Hit]:
        def crops_of(keys: Sequence[int]) -> np.ndarray:
            stored = (faces.crop_of_sighting(sql, self._sighting(gallery, key)) for key in keys)
            return np.array([jpeg.decode(crop) for crop in stored if crop])

        ranking = piece.rank(gallery, crops_of, max(top, 2), is_plain=threshold is not None)
        if threshold is not None:
            return self._hits(gallery, piece.box, 0, ranking[:top], threshold, None)
        least = piece.threshold(self._people, len(gallery.keys))
        is_usable = piece.standing > Standing.UNUSABLE
        obstacle = _obstacle(gallery, ranking, least) if is_usable else _UNCLEAR_PIECE
        return self._hits(gallery, piece.box, 0, ranking[:top], least, obstacle)

    def _hits(
        self,
        gallery: Gallery,
        box: Box,
        share: float,
        ranking: list[Ranked],
        least: float,
        obstacle: str | None,
    ) -> list[Hit]:
        hits = [
            Hit(box, key, None, similarity, evidence_of(share, self._share_of(gallery, key)))
            for key, similarity, rise in ranking
            if similarity - rise >= least and not obstacle
        ]
        return hits or [_nobody(box, ranking[0].similarity if ranking else None, obstacle)]

    def _sighting(self, gallery: Gallery, key: int) -> int:
        return self._clearest[key] if gallery is self._people else key

    def _share_of(self, gallery: Gallery, key: int) -> float:
        return self._visible[self._sighting(gallery, key)]


def _obstacle(gallery: Gallery, ranking: list[Ranked], least: float) -> str | None:
    return _TORN if gallery.is_tie(ranking) and ranking[0].merit >= least else None


def _nobody(box: Box, similarity: float | None, reason: str | None = None) -> Hit:
    return Hit(box, None, None, similarity, None, reason=reason)


def _one_face_per_person(answers: list[list[Hit]]) -> list[list[Hit]]:
    """Two faces in one photo are two people, so only the more alike keeps a shared best match."""
    winners = {}
    for hit in sorted((answer[0] for answer in answers), key=lambda hit: hit.similarity or 0):
        winners[hit.person] = hit
    return [
        answer
        if best.person is None or winners[best.person] is best
        else [_nobody(best.box, best.similarity)]
        for answer in answers
        for best in answer[:1]
    ]
