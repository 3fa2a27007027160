"""Discrete AdaBoost (Freund and Schapire 1997) over thresholded Haar features."""

import functools
from dataclasses import dataclass

import numpy as np

from whosin.detection.boosted import haar
from whosin.detection.boosted.scan import compiled
from whosin.errors import DataError
from whosin.models.boosted import WINDOW, lie_in_window

_LEAST_ERROR = 1e-10
_BINS = 128
# A round tries a random share of the features, and then relatives of the best, on a sample of the
# windows. Only the finalists meet them all.
_STRANGERS, _GENERATIONS, _PARENTS, _CHILDREN, _FINALISTS = 3000, 3, 48, 16, 32
_SAMPLE, _ROUNDS_PER_SAMPLE = 8192, 8


@dataclass(frozen=True)
class Stump:
    feature: np.ndarray
    threshold: float
    vote: float
    """AdaBoost's weight; negative if faces lie below the threshold."""

    def votes(self, integrals: np.ndarray) -> np.ndarray:
        """Return what this stump adds to the score of each window."""
        is_above = feature_values(integrals, self.feature) >= self.threshold
        return np.where(is_above, self.vote, -self.vote)


def integrals_of(windows: np.ndarray) -> np.ndarray:
    """Return the integral images of (N, WINDOW, WINDOW) pixels, in standard deviations.

    The result is (SIDE * SIDE, N), so that a feature reads a few whole rows.
    """
    integrals = np.zeros((haar.SIDE, haar.SIDE, len(windows)), np.float32)
    pixels = integrals[1:, 1:]
    pixels[:] = np.ascontiguousarray(windows.transpose(1, 2, 0))
    pixels -= pixels.mean(axis=(0, 1))
    deviations = np.sqrt(np.einsum("yxn,yxn->n", pixels, pixels)) / WINDOW
    pixels /= np.maximum(deviations, haar.LEAST_DEVIATION)
    for axis in (pixels, pixels.swapaxes(0, 1)):
        for line in range(1, WINDOW):
            axis[line] += axis[line - 1]
    return integrals.reshape(haar.SIDE**2, -1)


def feature_values(integrals: np.ndarray, feature: np.ndarray) -> np.ndarray:
    (places,), (weights,) = _reads_of(feature[None])
    return weights @ integrals[places]


def priority_sample(
    weights: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return at most `size` rows, the heavy ones likelier, and how many rows each stands for.

    Any sum over them, so multiplied, is unbiased (Duffield et al. 2007).
    """
    priorities = weights / (1 - rng.random(len(weights)))
    bar = np.partition(priorities, -size - 1)[-size - 1] if len(weights) > size else 0
    rows = np.flatnonzero(priorities > bar)
    return rows, np.maximum(bar / weights[rows], 1)


class AdaBoost:
    """Boosts on one set of windows. Labels are +1 for a face and -1 for any other."""

    def __init__(
        self,
        integrals: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        features: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        require_both_classes(int((labels > 0).sum()), int((labels < 0).sum()))
        self.integrals, self.labels, self.weights = integrals, labels, weights / weights.sum()
        self._features, self._rng, self._rounds = features, rng, 0

    def step(self) -> tuple[Stump, float] | None:
        """Add the best stump, and return it with its weighted error; None if all guess blindly."""
        finalists = self._finalists()
        edges, thresholds = _rate(self.integrals, self.weights * self.labels, finalists)
        best = edges.argmax()
        above = Stump(finalists[best], float(thresholds[best]), 1).votes(self.integrals)
        edge = float(self.weights @ (self.labels * above))
        error = max((1 - abs(edge)) / 2, _LEAST_ERROR)
        if error >= 0.5 - _LEAST_ERROR:
            return None
        vote = float(np.sign(edge) * np.log((1 - error) / error) / 2)
        self.reweigh(np.exp(-vote * self.labels * above))
        return Stump(finalists[best], float(thresholds[best]), vote), error

    def reweigh(self, factors: np.ndarray) -> None:
        self.weights = self.weights * factors
        self.weights /= self.weights.sum() or 1

    def _finalists(self) -> np.ndarray:
        if self._rounds % _ROUNDS_PER_SAMPLE == 0:
            self._rows, self._counts = priority_sample(self.weights, _SAMPLE, self._rng)
            self._sample = self.integrals.take(self._rows, axis=1)
        self._rounds += 1
        signed = (self.weights * self.labels)[self._rows] * self._counts
        features = self._rng.choice(self._features, _STRANGERS)
        for generation in range(_GENERATIONS + 1):
            features = features[np.argsort(-_rate(self._sample, signed, features)[0])]
            if generation < _GENERATIONS:
                features = self._with_relatives(features[:_PARENTS])
        return features[:_FINALISTS]

    def _with_relatives(self, parents: np.ndarray) -> np.ndarray:
        children = np.repeat(parents, _CHILDREN, axis=0)
        children[:, :4] += self._rng.choice([-1, 0, 0, 1], (len(children), 4))
        return np.unique(np.vstack([parents, children[lie_in_window(children)]]), axis=0)


def require_both_classes(faces: int, others: int) -> None:
    if not (faces and others):
        missing = "background" if faces else "faces"
        raise DataError(f"The training data has one class only: it holds no {missing}.")


def _reads_of(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns, weights = haar.reads_of(features)
    return rows * haar.SIDE + columns, weights.astype(np.float32)


def _rate(
    integrals: np.ndarray, signed_weights: np.ndarray, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each feature's best edge, which is 1 - 2 * error, and the threshold that gives it."""
    return _best_splits(integrals, signed_weights.astype(np.float32), *_reads_of(features))


@functools.partial(compiled, fastmath=True)
def _best_splits(
    integrals: np.ndarray, signed_weights: np.ndarray, places: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    count, total = len(signed_weights), signed_weights.sum()
    edges, thresholds = np.zeros(len(places)), np.zeros(len(places), np.float32)
    values, bins = np.empty(count, np.float32), np.empty(count, np.uint32)
    for feature in range(len(places)):
        values[:] = 0
        for read in range(np.count_nonzero(weights[feature])):
            row, weight = integrals[places[feature, read]], weights[feature, read]
            for i in range(count):
                values[i] += weight * row[i]
        squares = np.float32(1e-6)
        for i in range(count):
            squares += values[i] ** 2
        # The bins span three times the root mean square on each side of zero.
        per_unit = np.float32(_BINS / 6 / np.sqrt(squares / count))
        for i in range(count):
            place = values[i] * per_unit + np.float32(_BINS / 2)
            bins[i] = np.int32(min(max(place, np.float32(0)), np.float32(_BINS - 1)))
        histogram = np.zeros(_BINS, np.float32)
        for i in range(count):
            histogram[bins[i]] += signed_weights[i]
        splits = np.abs(total - 2 * np.cumsum(histogram[:-1]))
        best = splits.argmax()
        edges[feature], thresholds[feature] = splits[best], (best + 1 - _BINS / 2) / per_unit
    return edges, thresholds
