"""Names a face by the known people that it resembles."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from whosin.geometry import unit
from whosin.identity import handicaps as handicapping
from whosin.identity.grouping import MARGIN, examples_of, summed


class Ranked(NamedTuple):
    key: int
    similarity: float
    rise: float = 0
    """What this match needs above the threshold for whole faces."""

    @property
    def merit(self) -> float:
        return self.similarity - self.rise


@dataclass(frozen=True)
class Gallery:
    """A unit vector for each key. The keys ascend."""

    keys: np.ndarray
    vectors: np.ndarray
    named: np.ndarray
    handicaps: np.ndarray
    counts: np.ndarray
    """Of the faces that are pooled in each vector."""

    @classmethod
    def of_faces(cls, keys: np.ndarray, embeddings: np.ndarray, handicaps: np.ndarray) -> Self:
        return cls(keys, embeddings, np.zeros(len(keys), bool), handicaps, np.ones(len(keys), int))

    @classmethod
    def of_people(
        cls,
        embeddings: np.ndarray,
        people: np.ndarray,
        standings: np.ndarray,
        named: np.ndarray,
        handicaps: np.ndarray | None = None,
        counts: np.ndarray | None = None,
    ) -> Self:
        """Pool each person's examples into a template. A row may be the mean of `counts` faces."""
        examples = examples_of(np.unique(people, return_inverse=True)[1], standings, named)
        keys, first, members = np.unique(people[examples], return_index=True, return_inverse=True)
        weights = None if counts is None else counts[examples]
        counts = np.bincount(members, weights).astype(int)
        templates = unit(summed(embeddings[examples], members, len(keys), weights))
        pooled = handicapping.none(len(keys))
        if handicaps is not None:
            pooled[:] = summed(handicaps[examples], members, len(keys), weights) / counts[:, None]
        return cls(keys, templates, named[examples][first], pooled, counts)

    def rank(self, probe: np.ndarray, count: int, handicap: np.ndarray | None) -> list[Ranked]:
        """Return the best by merit; with no handicap for the probe, by similarity alone."""
        similarities = self.vectors @ probe
        rises = np.zeros_like(similarities)
        if handicap is not None:
            rises = handicapping.rises(handicap, self.handicaps)
        costs = rises - similarities
        rows = (
            np.argpartition(costs, count)[:count] if count < len(costs) else np.arange(len(costs))
        )
        rows = rows[np.lexsort((rows, costs[rows]))]
        columns = self.keys[rows], similarities[rows].clip(-1, 1), rises[rows]
        return list(map(Ranked, *(column.tolist() for column in columns)))

    def rows_of(self, ranking: list[Ranked]) -> np.ndarray:
        return self.keys.searchsorted([ranked.key for ranked in ranking])

    def is_tie(self, ranking: list[Ranked]) -> bool:
        """Whether the best two are different named people, too close to choose between."""
        if len(ranking) < 2 or ranking[0].merit - ranking[1].merit >= MARGIN:
            return False
        return bool(self.named[self.rows_of(ranking[:2])].all())
