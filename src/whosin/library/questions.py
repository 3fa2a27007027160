"""What to ask the user next: the answers that would put the most faces right."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from whosin.identity.gallery import Gallery
from whosin.identity.grouping import Crowd, moments
from whosin.identity.neighbours import nearest
from whosin.identity.standing import Standing
from whosin.library.catalogue import Catalogue
from whosin.library.placing import claims_of
from whosin.models.pack import Pack
from whosin.store import faces, overview, people
from whosin.store.faces import StoredFaces
from whosin.types import Evidence, Question

_CANDIDATES = 3
_SUGGESTIONS_AT_ONCE = 12
_WORTH_OF_A_BODY = 0.2
_MOST_PEOPLE = 10**9


class _Idea(NamedTuple):
    worth: float
    person: int
    sightings: np.ndarray
    proposal: int | None
    similarity: float | None
    evidence: Evidence = "face"


def questions(sql: Connection, pack: Pack, count: int) -> list[Question]:
    stored = faces.load(sql, pack.embedder.sha256, pack.embedder.dimensions)
    crowd, names = _crowd_of(sql, pack, stored), people.names(sql)
    regular, passing = (
        {card.id for card in overview.shelf(sql, shelf, 0, _MOST_PEOPLE)}
        for shelf in ("regular", "passing")
    )
    rows_of = defaultdict(list)
    for row, person in enumerate(stored.people.tolist()):
        if person in regular or person in passing:
            rows_of[person].append(row)
    groups = {person: np.array(rows) for person, rows in rows_of.items()}
    gallery = Gallery.of_people(stored.embeddings, stored.people, crowd.standings, crowd.groups > 0)
    confirmed = [h.sighting for h in people.holdings(sql, "person", names) if h.accepted]
    ideas = [
        *_about_strangers(pack, stored, crowd, gallery, groups, set(names), regular),
        *_about_suggestions(pack, stored, groups, set(names), np.isin(stored.sightings, confirmed)),
        *_about_bodies(sql, names.keys() & regular),
    ]
    ideas = sorted(ideas, key=lambda idea: -idea.worth)[:count]
    cards = overview.cards(sql, {p for idea in ideas for p in (idea.person, idea.proposal) if p})
    return [
        Question(cards[person], tuple(sightings.tolist()), cards.get(proposal or 0), like, evidence)
        for _, person, sightings, proposal, like, evidence in ideas
    ]


def _crowd_of(sql: Connection, pack: Pack, stored: StoredFaces) -> Crowd:
    pools, nobody = Catalogue(pack).of_faces(sql, stored), np.zeros(len(stored.people), bool)
    apart = list(map(set.union, moments(stored.assets, stored.spans), claims_of(sql, pools)))
    return Crowd(stored.embeddings, apart, pools["standing"], stored.people, nobody, nobody)


def _about_strangers(
    pack: Pack,
    stored: StoredFaces,
    crowd: Crowd,
    gallery: Gallery,
    groups: dict[int, np.ndarray],
    named: set[int],
    regular: set[int],
) -> Iterator[_Idea]:
    """An unnamed group may be a named person; if not, a large one deserves a name."""
    shown, is_named = np.isin(gallery.keys, list(groups)), np.isin(gallery.keys, list(named))
    strangers, known = gallery.keys[shown & ~is_named], gallery.keys[shown & is_named]
    vectors = gallery.vectors[shown & ~is_named], gallery.vectors[shown & is_named]
    doubt, sure = pack.thresholds.verify - pack.thresholds.per_decade, pack.thresholds.verify + 0.2
    claims: dict[int, set[Hashable]] = {
        person: set().union(*(crowd.moments[row] for row in rows))
        for person, rows in groups.items()
    }
    asked = set()
    for row, column, similarity in zip(*nearest(*vectors, _CANDIDATES, doubt), strict=True):
        stranger, proposal = int(strangers[row]), int(known[column])
        if stranger not in asked and claims[stranger].isdisjoint(claims[proposal]):
            asked.add(stranger)
            worth = len(groups[stranger]) * float(np.interp(similarity, [doubt, sure], [0.3, 1]))
            yield _Idea(
                worth, stranger, stored.sightings[groups[stranger]], proposal, float(similarity)
            )
    for stranger in (regular & groups.keys()) - named - asked:
        if crowd.standings[groups[stranger]].max() > Standing.UNUSABLE:
            yield _Idea(
                0.3 * len(groups[stranger]),
                stranger,
                stored.sightings[groups[stranger]],
                None,
                None,
            )


def _about_suggestions(
    pack: Pack,
    stored: StoredFaces,
    groups: dict[int, np.ndarray],
    named: set[int],
    confirmed: np.ndarray,
) -> Iterator[_Idea]:
    """Ask about each named person's unconfirmed faces, the least alike first."""
    for person in named & groups.keys():
        sure, open_ = (groups[person][confirmed[groups[person]] == flag] for flag in (True, False))
        if len(sure) and len(open_):
            likeness = stored.embeddings[open_] @ stored.embeddings[sure].mean(axis=0)
            least = np.argsort(likeness)[:_SUGGESTIONS_AT_ONCE]
            threshold = pack.thresholds.group
            worth = np.interp(likeness[least], [threshold, threshold + 0.25], [0.4, 0.02]).sum()
            yield _Idea(
                float(worth),
                person,
                stored.sightings[open_[least]],
                person,
                float(likeness[least[0]]),
            )


def _about_bodies(sql: Connection, named: set[int]) -> Iterator[_Idea]:
    for person, sightings in people.suggested_by_body(sql).items():
        if person in named:
            asked = np.array(sightings[:_SUGGESTIONS_AT_ONCE])
            yield _Idea(_WORTH_OF_A_BODY * len(asked), person, asked, person, None, "body")
