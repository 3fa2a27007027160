"""Sorts new faces into the people already known, and into new ones."""

import functools
import itertools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from whosin.identity.handicaps import joined, none, opposed
from whosin.identity.linkage import Groups
from whosin.identity.neighbours import nearest
from whosin.identity.standing import Standing

# How much more a face must resemble one person than the next to be given to the first.
MARGIN = 0.05
_NAMED = "named"


@dataclass(frozen=True)
class Crowd:
    """Faces to sort, as parallel arrays."""

    embeddings: np.ndarray
    moments: Sequence[set[Hashable]]
    """Faces that share one are different people: on screen together, or by the user's word."""
    standings: np.ndarray
    groups: np.ndarray
    """Faces that share a number are already one person, and stay so."""
    named: np.ndarray
    """Whether the user has named the face's person, or chosen it. Two such are two people."""
    fresh: np.ndarray
    """Whether the face is yet to be compared with the others."""
    handicaps: np.ndarray | None = None
    counts: np.ndarray | None = None
    """Of the faces that each row is the mean of, if it may be several."""
    companions: Callable[[int], set[int]] | None = None
    """Returns the groups that one is seen with, where listing all `moments` would cost too much."""

    @functools.cached_property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.groups), int) if self.counts is None else self.counts

    @functools.cached_property
    def rows(self) -> np.ndarray:
        handicaps = none(len(self.groups)) if self.handicaps is None else self.handicaps
        return joined(self.embeddings, handicaps)


def moments(assets: np.ndarray, spans: np.ndarray) -> list[set[Hashable]]:
    """Return a `Crowd`'s moments from (N, 2) starts and ends, which are NaN in a photo."""
    result: list[set[Hashable]] = [{asset} for asset in assets.tolist()]
    tracks = np.flatnonzero(~np.isnan(spans[:, 0]))
    tracks = tracks[np.lexsort((spans[tracks, 0], assets[tracks]))]
    for rows in np.split(tracks, np.flatnonzero(np.diff(assets[tracks])) + 1):
        # Two spans overlap if one holds the start of the other.
        afters = spans[rows, 0].searchsorted(spans[rows, 1])
        for place, (row, after) in enumerate(zip(rows.tolist(), afters.tolist(), strict=True)):
            result[row] = {("start", other) for other in rows[place:after].tolist()}
    return result


def regroup(crowd: Crowd, threshold: float, chance: float = 0) -> np.ndarray:
    """Return a number per face, the same for faces of one person.

    Two lone faces need `chance` more than the threshold; larger groups need less of it.
    """
    members = np.unique(crowd.groups, return_inverse=True)[1]
    alone = (np.bincount(members, crowd.weights)[members] == 1) & ~crowd.named
    doubtful = alone & (crowd.standings == Standing.DOUBTFUL)
    doubtful |= _torn_between_names(crowd, members, alone, threshold)
    examples = examples_of(members, crowd.standings, crowd.named) & ~doubtful
    groups = _as_groups(crowd, members, examples, chance)
    groups.link(np.unique(members[crowd.fresh & examples]), threshold)
    result = np.array([groups.root(group) for group in members.tolist()], int)
    changed = np.unique(result[crowd.fresh & examples])
    # An older doubtful face needs another look only if a group near it has changed.
    older = np.flatnonzero(doubtful & ~crowd.fresh)
    near = older[nearest(crowd.rows[older], opposed(groups.means[changed]), 1, threshold)[0]]
    waiting = np.union1d(np.flatnonzero(doubtful & crowd.fresh), near)
    for face, group in _joins(crowd, members, waiting, groups, threshold):
        result[face] = group
    return result


def examples_of(members: np.ndarray, standings: np.ndarray, named: np.ndarray) -> np.ndarray:
    """Choose the faces that stand for their groups: the clear ones, or a named person's best."""
    best = np.zeros(members.max(initial=0) + 1, int)
    np.maximum.at(best, members, standings)
    least = np.where(named, np.maximum(best[members], Standing.DOUBTFUL), Standing.CLEAR)
    return standings >= least


def summed(
    embeddings: np.ndarray, members: np.ndarray, count: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return the sum of the embeddings of each of `count` groups."""
    if weights is not None:
        embeddings = embeddings * weights[:, None].astype(np.float32)
    sums = np.zeros((count, embeddings.shape[1]), np.float32)
    # Most groups are one row, which `reduceat` is slow to copy.
    is_only = np.bincount(members)[members] == 1
    sums[members[is_only]] = embeddings[is_only]
    order = np.flatnonzero(~is_only)[np.argsort(members[~is_only], kind="stable")]
    present, starts = np.unique(members[order], return_index=True)
    sums[present] = np.add.reduceat(embeddings[order], starts)
    return sums


def _as_groups(crowd: Crowd, members: np.ndarray, examples: np.ndarray, chance: float) -> Groups:
    keys = np.unique(crowd.groups).tolist()
    claims: list[set[Hashable]] = [set() for _ in keys]
    for group, own in zip(members.tolist(), crowd.moments, strict=True):
        claims[group] |= own
    for group in np.unique(members[crowd.named]):
        claims[group].add(_NAMED)
    weights, own_groups = crowd.weights[examples], members[examples]
    sums = summed(crowd.rows[examples], own_groups, len(keys), weights)
    counts = np.bincount(own_groups, weights, len(keys)).astype(int)
    return Groups(sums, counts, claims, keys, crowd.companions or (lambda _: set()), chance)


def _torn_between_names(
    crowd: Crowd, members: np.ndarray, among: np.ndarray, threshold: float
) -> np.ndarray:
    """Find the faces that resemble two named people about equally."""
    examples = examples_of(members, crowd.standings, crowd.named) & crowd.named
    keys, people = np.unique(members[examples], return_inverse=True)
    means = summed(crowd.rows[examples], people, len(keys), crowd.weights[examples])
    means /= np.bincount(people, crowd.weights[examples])[:, None]
    rows, _, scores = nearest(crowd.rows[among], opposed(means), 2, threshold - MARGIN)
    rows = np.flatnonzero(among)[rows]
    torn = np.zeros(len(members), bool)
    torn[rows[1:][(rows[1:] == rows[:-1]) & (scores[:-1] - scores[1:] < MARGIN)]] = True
    return torn & (crowd.standings > Standing.UNUSABLE)


def _joins(
    crowd: Crowd, members: np.ndarray, faces: np.ndarray, groups: Groups, threshold: float
) -> list[tuple[int, int]]:
    """Give each face to the group that it plainly resembles most, without changing that group."""
    alive = groups.alive()
    rows, columns, scores = nearest(
        opposed(crowd.rows[faces]), groups.means[alive], 2, threshold - MARGIN
    )
    pairs = zip(scores.tolist(), faces[rows].tolist(), alive[columns].tolist(), strict=True)
    offers = []
    for _, ranked in itertools.groupby(pairs, key=lambda pair: pair[1]):
        best, *others = ranked
        if best[0] >= threshold and all(best[0] - other[0] >= MARGIN for other in others):
            offers.append(best)
    joins = []
    for score, face, group in sorted(offers, reverse=True):
        own = members[face]
        if groups.is_alike(score - threshold, group, own) and groups.can_merge(group, own):
            groups.admit(group, own)
            joins.append((face, group))
    return joins
