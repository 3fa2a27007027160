"""Verification, on listed pairs or on every pair of a set of photos."""

import functools
from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from whosin.datasets.pairs import Pairs, read_pairs
from whosin.errors import UsageError
from whosin.evaluation import verification
from whosin.evaluation.measures import Measures, codes
from whosin.evaluation.verification import Roc
from whosin.experiments.curves import Curve, roc_curve
from whosin.experiments.labelled import LabelledPhotos, read_people
from whosin.experiments.pair_scores import scores_of
from whosin.experiments.systems import System, located
from whosin.experiments.trial import Glimpse, Mistake, Settings, Trial, unsupported_rates, worst
from whosin.geometry import unit
from whosin.identity.neighbours import nearest

_FOLDS = 10
_MOST_PAIRS_FOR_FOLDS = 1_000_000
_FALSE_ACCEPTS, _FALSE_REJECTS = "Most alike strangers", "Least alike photos of one person"


def verification_trial(truth: Path, system: System, settings: Settings) -> Trial:
    pairs = read_pairs(truth)
    if pairs is None:
        return AllPairsTrial(read_people(truth), system, settings)
    settings = replace(settings, images=pairs.root or settings.images)
    if not settings.all_pairs:
        return PairsTrial(pairs, system, settings)
    # The first folder that differs between photos is the person's.
    parts = [Path(photo).parent.parts for photo in pairs.photos]
    depth = next(
        (d for d, names in enumerate(zip(*parts, strict=False)) if len(set(names)) > 1), None
    )
    if depth is None:
        raise UsageError("--all-pairs needs each person's photos in a folder of their own.")
    people = np.array([folders[depth] for folders in parts])
    return AllPairsTrial(LabelledPhotos(pairs.photos, people, {"person": people}), system, settings)


class _RocTrial(Trial):
    def __init__(self, system: System, settings: Settings) -> None:
        super().__init__()
        self._settings, self._rates = settings, settings.rates or (1e-2, 1e-3, 1e-4)
        default = system.pack.thresholds.verify if system.pack else None
        self._threshold = default if settings.threshold is None else settings.threshold
        self._last: tuple[bytes, Roc] | None = None

    @abstractmethod
    def _roc_of(self, chosen: np.ndarray) -> Roc: ...

    def _roc(self, chosen: np.ndarray) -> Roc:
        if self._last is None or self._last[0] != chosen.tobytes():
            self._last = chosen.tobytes(), self._roc_of(chosen)
        return self._last[1]

    def measure(self, chosen: np.ndarray) -> Measures:
        roc = self._roc(chosen)
        measures = roc.measures(self._rates)
        for rate in self._rates:
            threshold = roc.threshold_at(rate) if roc.different_pairs else np.inf
            measures[f"threshold@fpr={rate:g}"] = threshold if np.isfinite(threshold) else None
        if self._threshold is not None:
            measures |= roc.errors_at(self._threshold)
        return measures | {"same_pairs": roc.same_pairs, "different_pairs": roc.different_pairs}

    def too_few(self, chosen: np.ndarray) -> list[str]:
        return unsupported_rates(
            "fpr", self._rates, self._roc(chosen).different_pairs, "pairs of strangers"
        )

    def details(self) -> dict[str, Any]:
        return {} if self._threshold is None else {"threshold": self._threshold}

    def curves(self) -> list[Curve]:
        roc = self._roc(np.ones(len(self.blocks), bool))
        return [
            roc_curve(roc),
            Curve("False rejects", "Threshold", "False-negative rate", roc.thresholds, 1 - roc.tpr),
            Curve("False accepts", "Threshold", "False-positive rate", roc.thresholds, roc.fpr),
        ]

    def _mistake(self, kind: str, score: float, *photos: str) -> Mistake:
        glimpses = [Glimpse(located(photo, self._settings)) for photo in photos]
        return Mistake(kind, f"{score:.3f}: {', '.join(photos)}", glimpses)


class PairsTrial(_RocTrial):
    def __init__(self, pairs: Pairs, system: System, settings: Settings) -> None:
        super().__init__(system, settings)
        self._pairs, self._scores = pairs, scores_of(pairs, system, settings)
        self.blocks, self.labels = np.arange(len(pairs.same)), dict(pairs.labels)
        if pairs.photos and pairs.templates is None:
            self.photos = [pairs.photos[row] for row in pairs.first]
        self._folds = self.blocks % _FOLDS if pairs.folds is None else codes(pairs.folds)

    def _roc_of(self, chosen: np.ndarray) -> Roc:
        return verification.roc(self._scores[chosen], self._pairs.same[chosen])

    @functools.cached_property
    def _correct(self) -> np.ndarray:
        # A slice is judged by the whole set's thresholds, as it would be in use.
        return verification.cross_validated(self._scores, self._pairs.same, self._folds)

    def measure(self, chosen: np.ndarray) -> Measures:
        measures: Measures = {}
        if len(self.blocks) <= _MOST_PAIRS_FOR_FOLDS:
            defined = self._pairs.same.any() and not self._pairs.same.all()
            measures = verification.fold_accuracy(
                self._correct[chosen & defined], self._folds[chosen & defined]
            )
        unscored = int(np.isnan(self._scores[chosen]).sum())
        return measures | super().measure(chosen) | {"unscored_pairs": unscored}

    def mistakes(self) -> list[Mistake]:
        pairs, scores = self._pairs, self._scores
        return [
            self._mistake(kind, scores[row], *self._photos_of(row))
            for kind, sign, among in (
                (_FALSE_ACCEPTS, 1, ~pairs.same),
                (_FALSE_REJECTS, -1, pairs.same),
            )
            for row in worst(sign * scores, among & ~np.isnan(scores))
        ]

    def _photos_of(self, row: int) -> list[str]:
        pairs = self._pairs
        ends = [pairs.first[row], pairs.second[row]]
        if pairs.templates is not None:
            ends = np.unique(pairs.templates[0], return_index=True)[1][ends].tolist()
        return [pairs.photos[end] for end in ends] if pairs.photos else [f"pair {row + 1}"]


class AllPairsTrial(_RocTrial):
    """The items are photos. A slice compares its photos among themselves."""

    def __init__(self, labelled: LabelledPhotos, system: System, settings: Settings) -> None:
        super().__init__(system, settings)
        self.photos, self.blocks, self.labels = (
            labelled.photos,
            codes(labelled.people),
            labelled.labels,
        )
        self._embeddings = system.embeddings(labelled.photos, settings)

    def _roc_of(self, chosen: np.ndarray) -> Roc:
        return verification.all_pairs(self._embeddings[chosen], self.blocks[chosen])

    def mistakes(self) -> list[Mistake]:
        vectors, people = np.nan_to_num(unit(self._embeddings)), self.blocks
        first, second, scores = nearest(vectors, vectors, 30, 0.1)
        strangers = worst(scores, (people[first] != people[second]) & (first < second))
        order = np.argsort(people, kind="stable")
        a, b = order[:-1], order[1:]
        own = np.vecdot(vectors[a], vectors[b])
        names = self.photos
        return [
            self._mistake(_FALSE_ACCEPTS, scores[i], names[first[i]], names[second[i]])
            for i in strangers
        ] + [
            self._mistake(_FALSE_REJECTS, own[i], names[a[i]], names[b[i]])
            for i in worst(-own, (people[a] == people[b]) & (own != 0))
        ]
