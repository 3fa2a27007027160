"""Looks the faces of a photo, or a piece of a face, up in a library."""

from collections.abc import Sequence
from dataclasses import replace
from sqlite3 import Connection

import numpy as np

from whosin.identity import handicaps
from whosin.identity.gallery import Ranked
from whosin.identity.standing import Standing, standings
from whosin.imaging import jpeg
from whosin.library.catalogue import Catalogue
from whosin.library.searching import Search, Shortlist
from whosin.pipeline.piece import NoPiece, Piece
from whosin.store import faces, people
from whosin.types import Box, Faces, Hit, evidence_of

Probes = Faces | Piece | NoPiece

_UNCLEAR = "the face is too small or unclear"
_UNCLEAR_PIECE = "the piece shows too little to tell"
_TORN = "the face is as like one named person as another"


class Finder:
    """It serves until the library changes, within transactions of one connection."""

    def __init__(self, sql: Connection, catalogue: Catalogue) -> None:
        self._sql, self._pack = sql, catalogue.pack
        self._people, self._faces = (Search(sql, catalogue, kind) for kind in ("people", "faces"))

    def people_like(self, probes: Probes, top: int, threshold: float | None) -> list[Hit]:
        answers = self._answers(self._people, probes, top, threshold)
        if threshold is None:
            answers = _one_face_per_person(answers)
        return [self._named(hit) for answer in answers for hit in answer]

    def name_of(self, embedding: np.ndarray, handicap: np.ndarray | None = None) -> str | None:
        person = self.person_like(embedding, handicap)
        return None if person is None else people.name_of(self._sql, person)

    def person_like(self, embedding: np.ndarray, handicap: np.ndarray | None = None) -> int | None:
        handicap = np.zeros(2) if handicap is None else handicap
        gallery = self._people.near(embedding, handicap, 1).gallery
        ranking = gallery.rank(embedding, 2, handicap)
        least = self._pack.thresholds.find_among(self._people.size)
        if not ranking or ranking[0].merit < least or gallery.is_tie(ranking):
            return None
        return ranking[0].key

    def template_of(self, person: int) -> np.ndarray:
        """Return one row, or none for a person with no usable face."""
        return self._people.among([person]).gallery.vectors

    def faces_like(self, probes: Probes, top: int, threshold: float | None) -> list[Hit]:
        answers = self._answers(self._faces, probes, top, threshold)
        hits = [hit for answer in answers for hit in answer]
        sightings = [hit.person for hit in hits if hit.person]
        found = people.appearances(self._sql, "sighting.id", sightings)
        details = {seen.id: (person, seen) for person, own in found.items() for seen in own}
        for index, hit in enumerate(hits):
            if hit.person:
                person, seen = details[hit.person]
                hits[index] = self._named(replace(hit, person=person, appearance=seen))
        return hits

    def _named(self, hit: Hit) -> Hit:
        return replace(hit, name=people.name_of(self._sql, hit.person)) if hit.person else hit

    def _answers(
        self, search: Search, probes: Probes, top: int, threshold: float | None
    ) -> list[list[Hit]]:
        """Rank for each probe. A threshold from the caller replaces every safeguard."""
        if isinstance(probes, NoPiece):
            return [[_nobody(probes.box, None, probes.reason)]]
        if isinstance(probes, Piece):
            return [self._answer_to_piece(search, probes, top, threshold)]
        thresholds, (embeddings, qualities) = self._pack.thresholds, probes.features()
        least = thresholds.find_among(search.size) if threshold is None else threshold
        usable = standings(self._pack, probes.boxes, probes.scores, qualities) > Standing.UNUSABLE
        answers = []
        for row, share in enumerate(probes.shares.tolist()):
            handicap = handicaps.of_faces(thresholds, share) if threshold is None else None
            listed = search.near(embeddings[row], handicap, top)
            ranking = listed.gallery.rank(embeddings[row], max(top, 2), handicap)
            obstacle = _obstacle(listed, ranking, least) if usable[row] else _UNCLEAR
            obstacle = obstacle if threshold is None else None
            answers.append(_hits(listed, probes[row].box, share, ranking[:top], least, obstacle))
        return answers

    def _answer_to_piece(
        self, search: Search, piece: Piece, top: int, threshold: float | None
    ) -> list[Hit]:
        def crops_of(keys: Sequence[int]) -> np.ndarray:
            stored = (faces.crop_of_sighting(self._sql, listed.sighting_of(key)) for key in keys)
            return np.array([jpeg.decode(crop) for crop in stored if crop])

        is_plain = threshold is not None
        listed = search.near(piece.embedding, None if is_plain else piece.handicap, max(top, 10))
        ranking = piece.rank(listed.gallery, crops_of, max(top, 2), is_plain=is_plain)
        if threshold is not None:
            return _hits(listed, piece.box, 0, ranking[:top], threshold, None)
        least = piece.threshold(self._people.sample, search.size)
        is_usable = piece.standing > Standing.UNUSABLE
        obstacle = _obstacle(listed, ranking, least) if is_usable else _UNCLEAR_PIECE
        return _hits(listed, piece.box, 0, ranking[:top], least, obstacle)


def _hits(
    listed: Shortlist,
    box: Box,
    share: float,
    ranking: list[Ranked],
    least: float,
    obstacle: str | None,
) -> list[Hit]:
    hits = [
        Hit(box, key, None, similarity, evidence_of(share, listed.share_of(key)))
        for key, similarity, rise in ranking
        if similarity - rise >= least and not obstacle
    ]
    return hits or [_nobody(box, ranking[0].similarity if ranking else None, obstacle)]


def _obstacle(listed: Shortlist, ranking: list[Ranked], least: float) -> str | None:
    return _TORN if listed.gallery.is_tie(ranking) and ranking[0].merit >= least else None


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
