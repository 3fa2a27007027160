"""Average linkage on a graph of near neighbours, with groups that must stay apart.

The mean similarity between two groups of unit vectors is the inner product of their means, so
no table of pairs is needed. A face between two people raises that mean very little, which is why
average linkage does not chain.
"""

import heapq
import math
from collections.abc import Callable, Hashable

import numpy as np

from whosin.identity.handicaps import opposed
from whosin.identity.neighbours import nearest

_NEIGHBOURS = 16


class Groups:
    """Groups of `handicaps.joined` rows. Two with the same claim, such as a photo, never merge.

    Nor do two of which one holds a key among the `companions` of a key of the other.
    """

    def __init__(
        self,
        sums: np.ndarray,
        counts: np.ndarray,
        claims: list[set[Hashable]],
        keys: list[int],
        companions: Callable[[int], set[int]],
        chance: float,
    ) -> None:
        self.counts, self._claims, self._chance = counts.copy(), claims, chance
        self._keys, self._companions = [{key} for key in keys], companions
        self.means = sums / np.maximum(counts, 1)[:, None].astype(sums.dtype)
        self._parents = list(range(len(counts)))

    def root(self, group: int) -> int:
        """Return the group that this one has become part of."""
        while (parent := self._parents[group]) != group:
            self._parents[group], group = self._parents[parent], parent
        return group

    def alive(self) -> np.ndarray:
        return np.flatnonzero(self.counts)

    def can_merge(self, larger: int, smaller: int) -> bool:
        return (
            larger != smaller
            and self._claims[larger].isdisjoint(self._claims[smaller])
            and all(map(self._keys[larger].isdisjoint, map(self._companions, self._keys[smaller])))
        )

    def is_alike(self, excess: float, first: int, second: int) -> bool:
        """Take a score less the threshold. Chance counts for less in a mean of more pairs."""
        pairs = max(self.counts[first], 1) * max(self.counts[second], 1)
        return excess >= self._chance / math.sqrt(pairs)

    def admit(self, group: int, other: int) -> None:
        """Take in what keeps the other apart from others, and leave the mean as it is."""
        self._claims[group] |= self._claims[other]
        self._keys[group] |= self._keys[other]

    def absorb(self, group: int, other: int) -> None:
        total = self.counts[group] + self.counts[other]
        self.means[group] += (self.means[other] - self.means[group]) * (self.counts[other] / total)
        self.counts[group], self.counts[other] = total, 0
        self.admit(group, other)
        self._parents[other] = group

    def link(self, changed: np.ndarray, threshold: float) -> None:
        """Merge, the most alike first, starting from the groups that are new or have changed."""
        while len(changed):
            alive = self.alive()
            rows, columns, scores = nearest(
                opposed(self.means[changed]), self.means[alive], _NEIGHBOURS, threshold
            )
            edges = zip(
                (-scores).tolist(), changed[rows].tolist(), alive[columns].tolist(), strict=True
            )
            changed = np.array(sorted(self._merge_along(list(edges), threshold)), int)

    def _merge_along(self, edges: list[tuple[float, int, int]], threshold: float) -> set[int]:
        heapq.heapify(edges)
        grown = set()
        while edges:
            cost, *ends = heapq.heappop(edges)
            first, second = sorted(map(self.root, ends), key=lambda group: -self.counts[group])
            if first == second:
                continue
            score = float(self.means[first] @ opposed(self.means[second]))
            if not self.is_alike(score - threshold, first, second):
                continue
            # A merge only lowers the best score, so a stale edge can wait for its new turn.
            if score < -cost - 1e-5:
                heapq.heappush(edges, (-score, first, second))
            elif self.can_merge(first, second):
                self.absorb(first, second)
                grown.add(first)
        return {self.root(group) for group in grown}
