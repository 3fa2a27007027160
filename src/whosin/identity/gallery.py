"""Names a face by the known people that it resembles."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from whosin.geometry import unit
from whosin.identity.grouping import MARGIN, examples_of, summed
from whosin.identity.neighbours import nearest


class Ranked(NamedTuple):
    key: int
    similarity: float


@dataclass(frozen=True)
class Gallery:
    """A unit vector for each key."""

    keys: np.ndarray
    vectors: np.ndarray
    named: np.ndarray

    @classmethod
    def of_people(
        cls, embeddings: np.ndarray, people: np.ndarray, standings: np.ndarray, named: np.ndarray
    ) -> Self:
        """Pool each person's examples into one template."""
        examples = examples_of(people, standings, named)
        keys, first, members = np.unique(people[examples], return_index=True, return_inverse=True)
        templates = unit(summed(embeddings[examples], members, len(keys)))
        return cls(keys, templates, named[examples][first])

    def rank(self, probe: np.ndarray, count: int) -> list[Ranked]:
        _, rows, similarities = nearest(probe[None], self.vectors, count, -np.inf)
        return list(map(Ranked, self.keys[rows].tolist(), similarities.clip(-1, 1).tolist()))

    def is_tie(self, ranking: list[Ranked]) -> bool:
        """Whether the best two are different named people, too close to choose between."""
        if len(ranking) < 2 or ranking[0].similarity - ranking[1].similarity >= MARGIN:
            return False
        return bool(self.named[np.searchsorted(self.keys, [r.key for r in ranking[:2]])].all())
