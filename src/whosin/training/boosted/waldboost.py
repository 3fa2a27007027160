"""Boosts in stages, each on fresh faces and on the others that have passed so far."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from whosin.detection.boosted import haar
from whosin.models.boosted import STUMP
from whosin.training.boosted import samples
from whosin.training.boosted.adaboost import AdaBoost, Stump, integrals_of, require_both_classes
from whosin.training.boosted.samples import Crop, Pool
from whosin.training.boosted.wald import rejection_floor
from whosin.training.detector.scenes import Scene

log = logging.getLogger(__name__)

_MISS_RATE = 0.03
# Once so few other windows are left, rejecting more would cost faces and save no time.
_FEW_LEFT = 4e-4
# The share of other windows that may pass the last round: enough for a curve of scores.
_FALSE_ALARM_RATE = 5e-5
_FACES, _OTHERS, _HELD_OUT_OTHERS = 40_000, 80_000, 20_000
_STAGE_GROWTH, _LONGEST_STAGE = 0.5, 200
# The fewer windows pass, the more scenes it takes to find hard ones.
_SCENES_PER_ROUND, _FEWEST_SCENES, _MOST_SCENES = 5, 100, 3000
# Some labels are wrong, and boosting would end up minding those alone.
_HEAVIEST_SHARE = 1 / 2000


@dataclass(frozen=True)
class Material:
    root: Path
    scenes: list[Scene]
    crops: list[Crop]

    @classmethod
    def of(cls, root: Path, scenes: list[Scene]) -> "Material":
        return cls(root, scenes, samples.cut_faces(root, scenes))

    def some_scenes(self, count: int, rng: np.random.Generator) -> list[Scene]:
        return [self.scenes[index] for index in rng.permutation(len(self.scenes))[:count]]


class Round(NamedTuple):
    error: float
    """The new stump's, under the weights."""
    missed: float
    """The share of the held-out faces' windows that has been rejected."""
    passed: float
    """The share of the held-out other windows that has not."""


@dataclass
class _Running:
    """Windows whose scores follow the classifier as it grows. A rejected one scores -inf."""

    windows: np.ndarray
    scores: np.ndarray
    integrals: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.integrals = integrals_of(self.windows)

    @classmethod
    def after(cls, stumps: np.ndarray, windows: np.ndarray) -> "_Running":
        running = cls(windows, np.zeros(len(windows)))
        for feature, threshold, vote, floor in stumps:
            running.ask(Stump(feature, threshold, vote))
            running.reject(floor)
        return running

    def ask(self, stump: Stump) -> None:
        self.scores = self.scores + stump.votes(self.integrals)

    def reject(self, floor: float) -> None:
        self.scores[self.scores <= floor] = -np.inf

    @property
    def undecided(self) -> np.ndarray:
        return np.isfinite(self.scores)


class WaldBoost:
    def __init__(self, training: Material, held_out: Material, rng: np.random.Generator) -> None:
        self.stumps, self.history = np.empty(0, STUMP), list[Round]()
        self._training, self._held_out, self._rng = training, held_out, rng
        self._features, self._others = haar.every_feature(), samples.EMPTY
        require_both_classes(min(len(training.crops), len(held_out.crops)), 1)
        self._held_faces = _Running.after(
            self.stumps, samples.face_windows(held_out.crops * 4, rng)
        )

    def train(self, rounds: int) -> None:
        """Stop sooner if no other window passes any more, or no stump beats chance."""
        for length in _stages(rounds):
            if not self._stage(length):
                return
            log.info(
                "Round %d: error %.3f; held out, %.2f%% of faces rejected and %.1e of others left",
                len(self.stumps),
                *np.multiply(self.history[-1], (1, 100, 1)),
            )

    def _stage(self, rounds: int) -> bool:
        scenes = np.clip(_SCENES_PER_ROUND * len(self.stumps), _FEWEST_SCENES, _MOST_SCENES)
        faces = self._fresh_faces()
        others = Pool.joined([self._others, self._bootstrap(self._training, scenes, _OTHERS, 1)[0]])
        others = others.thinned(_OTHERS, 1, self._rng)
        if len(self.stumps) and not len(others):
            return False
        both = Pool.joined([faces, others])
        pool, labels = (
            _Running(both.windows, both.scores),
            np.repeat([1, -1], [len(faces), len(others)]),
        )
        weights = np.append(_weights(faces, -1), _weights(others, 1))
        booster = AdaBoost(pool.integrals, labels, weights, self._features, self._rng)
        held, scanned = self._bootstrap(self._held_out, scenes // 10 + 30, _HELD_OUT_OTHERS, 0)
        held_others = _Running(held.windows, held.scores)
        share = held.counts.sum() / max(len(held) * scanned, 1)
        for _ in range(rounds):
            if (step := booster.step()) is None:
                return False
            self._append(*step, held_others, share, pool)
            booster.reweigh(pool.undecided)
        rows = slice(len(faces), None)
        self._others = Pool(others.windows, pool.scores[rows], others.counts)[pool.undecided[rows]]
        return True

    def _append(
        self, stump: Stump, error: float, others: _Running, share: float, pool: _Running
    ) -> None:
        faces = self._held_faces
        for running in (faces, others, pool):
            running.ask(stump)
        scores = faces.scores[faces.undecided], others.scores[others.undecided]
        is_worth_it = len(scores[1]) * share > _FEW_LEFT
        floor = rejection_floor(*scores, _MISS_RATE) if is_worth_it else -np.inf
        for running in (faces, others, pool):
            running.reject(floor)
        row = np.array((stump.feature, stump.threshold, stump.vote, floor), STUMP)
        self.stumps = np.append(self.stumps, row)
        self.history.append(
            Round(error, 1 - faces.undecided.mean(), others.undecided.sum() * share)
        )

    def _fresh_faces(self) -> Pool:
        windows = samples.face_windows(self._training.crops, self._rng)
        faces = _Running.after(self.stumps, windows)
        pool = Pool(windows, faces.scores, np.ones(len(windows)))[faces.undecided]
        return pool.thinned(_FACES, -1, self._rng)

    def _bootstrap(self, source: Material, scenes: int, size: int, slope: int) -> tuple[Pool, int]:
        chosen = source.some_scenes(scenes, self._rng)
        return samples.bootstrap(source.root, chosen, self.stumps, size, slope, self._rng)

    def closed(self) -> np.ndarray:
        """Return the stumps with a last floor, at which every window is decided."""
        others, scanned = self._bootstrap(self._held_out, _MOST_SCENES // 10, _HELD_OUT_OTHERS, 1)
        others = others[np.argsort(-others.scores)]
        too_many = others.scores[others.counts.cumsum() > _FALSE_ALARM_RATE * scanned]
        faces, stumps = self._held_faces.scores[self._held_faces.undecided], self.stumps.copy()
        stumps["floor"][-1] = too_many.max(initial=faces.min() - 1e-3)
        return stumps


def _stages(rounds: int) -> Iterator[int]:
    done = 0
    while done < rounds:
        length = min(max(int(done * _STAGE_GROWTH), 4), _LONGEST_STAGE, rounds - done)
        done += length
        yield length


def _weights(pool: Pool, slope: int) -> np.ndarray:
    """Return AdaBoost's weights, exp(-label * score), as one class's half of the whole."""
    weights = pool.counts * np.exp(slope * pool.scores)
    if len(pool) * _HEAVIEST_SHARE > 1:
        for _ in range(8):
            weights = np.minimum(weights, weights.sum() * _HEAVIEST_SHARE)
    return weights / weights.sum()
