"""Pose Invariant PErson Recognition (Zhang et al. 2015): a weighted vote of a person's parts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from whosin.geometry import unit
from whosin.identity.grouping import summed
from whosin.types import Parts

WHOLE = "body"
"""The part that everyone has."""
_RIDGE = 2.0


def fired(vectors: np.ndarray) -> np.ndarray:
    return ~np.isnan(vectors[:, 0])


def among(parts: Parts, rows: np.ndarray) -> Parts:
    return {name: vectors[rows] for name, vectors in parts.items()}


def filled(part: np.ndarray, known: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Let the whole body speak for the people whom a part does not know, and where it is absent.

    `part` and `whole` are (N, people) distributions; a row of `part` is zero where it is absent.

    >>> part, whole = np.array([[0.25, 0.75, 0]]), np.array([[0.5, 0.3, 0.2]])
    >>> filled(part, np.array([True, True, False]), whole).round(2).tolist()
    [[0.3, 0.66, 0.04]]
    """
    mass = whole[:, known].sum(axis=1, keepdims=True) * part.any(axis=1, keepdims=True)
    return mass * part + (1 - mass) * whole


@dataclass(frozen=True)
class Classifier:
    """One part's linear least-squares SVMs, one person against the rest.

    They have a closed form, so enrolling takes no time. Each is scaled to unit length, so that
    one temperature serves any number of people.
    """

    known: np.ndarray
    """Whether the part fired on any example of each person."""
    directions: np.ndarray

    @classmethod
    def trained(cls, vectors: np.ndarray, people: np.ndarray, count: int) -> "Classifier":
        vectors, people = vectors[fired(vectors)], people[fired(vectors)]
        known = np.bincount(people, minlength=count) > 0
        scatter = vectors.T @ vectors + _RIDGE * np.eye(vectors.shape[1], dtype=vectors.dtype)
        return cls(known, unit(np.linalg.solve(scatter, summed(vectors, people, count)[known].T).T))

    def distributions(self, vectors: np.ndarray, temperature: float) -> np.ndarray:
        """Return (N, people) probabilities: zero for people it does not know, and where absent."""
        result = np.zeros((len(vectors), len(self.known)), np.float32)
        if self.known.any():
            scores = vectors[fired(vectors)] @ self.directions.T / temperature
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            result[np.ix_(fired(vectors), self.known)] = odds / odds.sum(axis=1, keepdims=True)
        return result


class Piper:
    """Classifiers for some enrolled people, who may have as little as one example each."""

    def __init__(
        self, examples: Parts, people: np.ndarray, temperatures: Mapping[str, float]
    ) -> None:
        self.people, members = np.unique(people, return_inverse=True)
        self._temperatures = temperatures
        self.classifiers = {
            name: Classifier.trained(vectors, members, len(self.people))
            for name, vectors in examples.items()
        }

    def part(self, name: str, probes: Parts) -> np.ndarray:
        """Return what one part says by itself."""
        return self.classifiers[name].distributions(probes[name], self._temperatures[name])

    def votes(self, probes: Parts, *, fill: bool = True) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each part's (N, people) distributions."""
        whole = self.part(WHOLE, probes)
        for name, classifier in self.classifiers.items():
            own = self.part(name, probes)
            yield name, filled(own, classifier.known, whole) if fill else own

    def scores(
        self, probes: Parts, weights: Mapping[str, float], *, fill: bool = True
    ) -> np.ndarray:
        """Return (N, people) scores. The best names a probe; the whole row describes it."""
        total = np.zeros((len(probes[WHOLE]), len(self.people)), np.float32)
        for name, votes in self.votes(probes, fill=fill):
            total += weights[name] * votes
        return total
