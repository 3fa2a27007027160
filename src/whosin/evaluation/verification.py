"""One-to-one comparison: is this pair of faces one person?

A pair is accepted if its score is at least the threshold. A NaN score means that a face was not
found, which counts against the system.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whosin.evaluation.measures import Measures, codes, last_of_ties, mean, ratio
from whosin.geometry import unit

_BINS = 2**18
_BLOCK_VALUES = 4_000_000


@dataclass(frozen=True)
class Roc:
    """Counts of accepted pairs at each threshold, from the strictest, which accepts none."""

    thresholds: np.ndarray
    true_accepts: np.ndarray
    false_accepts: np.ndarray
    same_pairs: int
    different_pairs: int

    @property
    def tpr(self) -> np.ndarray:
        return self.true_accepts / max(self.same_pairs, 1)

    @property
    def fpr(self) -> np.ndarray:
        return self.false_accepts / max(self.different_pairs, 1)

    @property
    def is_defined(self) -> bool:
        return bool(self.same_pairs and self.different_pairs)

    def auc(self) -> float | None:
        return float(np.trapezoid(self.tpr, self.fpr)) if self.is_defined else None

    def eer(self) -> float | None:
        """The rate at which false accepts equal false rejects, interpolated linearly."""
        return float(np.interp(1, self.fpr + self.tpr, self.fpr)) if self.is_defined else None

    def tpr_at(self, fpr: float) -> float | None:
        """The best true-accept rate whose false-accept rate is at most `fpr`."""
        return float(self.tpr[self.fpr <= fpr][-1]) if self.is_defined else None

    def threshold_at(self, fpr: float) -> float:
        return float(self.thresholds[self.fpr <= fpr][-1])

    def measures(self, rates: Sequence[float]) -> Measures:
        at_rates = {f"tpr@fpr={rate:g}": self.tpr_at(rate) for rate in rates}
        return {"auc": self.auc(), "eer": self.eer()} | at_rates

    def errors_at(self, threshold: float) -> Measures:
        point = np.flatnonzero(self.thresholds >= threshold)[-1]
        return {
            "fpr": ratio(self.false_accepts[point], self.different_pairs),
            "fnr": ratio(self.same_pairs - self.true_accepts[point], self.same_pairs),
        }


def roc(scores: np.ndarray, same: np.ndarray, counts: np.ndarray | None = None) -> Roc:
    """`counts` says how many pairs each row stands for.

    An unscored pair of one person is rejected at every threshold. An unscored pair of strangers is
    left out, so that a failure earns no correct rejection.

    >>> roc(np.array([0.9, 0.6, 0.7, 0.1]), np.array([True, True, False, False])).auc()
    0.75
    """
    same = np.asarray(same, bool)
    counts = np.ones(len(same), int) if counts is None else counts
    scored = np.flatnonzero(~np.isnan(scores) & (counts > 0))
    order = scored[np.argsort(-scores[scored])]
    points = last_of_ties(scores[order])
    accepted = [np.cumsum(counts[order] * kind[order])[points] for kind in (same, ~same)]
    return Roc(
        thresholds=np.append(np.inf, scores[order][points]),
        true_accepts=np.append(0, accepted[0]),
        false_accepts=np.append(0, accepted[1]),
        same_pairs=int(counts[same].sum()),
        different_pairs=int(counts[order][~same[order]].sum()),
    )


def cross_validated(scores: np.ndarray, same: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Say whether each pair is judged rightly by the best threshold of the other folds.

    An unscored pair is wrong, whichever kind it is.
    """
    thresholds = np.full(len(scores), np.inf)
    for fold in np.unique(folds):
        others = roc(scores[folds != fold], same[folds != fold])
        best = int((others.true_accepts - others.false_accepts).argmax())
        # Half way to the next score is as accurate there, and fairer to unseen pairs.
        around = np.append(others.thresholds, -np.inf)[best : best + 2]
        thresholds[folds == fold] = around.mean() if best else np.inf
    return np.where(same, scores >= thresholds, scores < thresholds)


def fold_accuracy(correct: np.ndarray, folds: np.ndarray) -> Measures:
    """LFW's protocol: the mean over folds of `cross_validated` verdicts, and its standard error."""
    accuracies = np.bincount(codes(folds), correct) / np.bincount(codes(folds))
    count = len(accuracies)
    error = float(accuracies.std(ddof=1) / np.sqrt(count)) if count > 1 else None
    return {"accuracy": mean(accuracies), "accuracy_error": error}


def all_pairs(embeddings: np.ndarray, people: np.ndarray) -> Roc:
    """Compare every two embeddings by cosine, in little memory. A NaN row is a face not found.

    Scores are counted in bins 0.00001 wide, not kept.
    """
    people = codes(people)
    sizes = np.bincount(people)
    found = np.flatnonzero(~np.isnan(embeddings).any(axis=1))
    found = found[np.argsort(people[found], kind="stable")]
    vectors, people = unit(embeddings[found].astype(np.float32)), people[found]
    everyone, same = np.zeros((2, _BINS + 2), int)
    step = max(_BLOCK_VALUES // max(len(vectors), 1), 1)
    for start in range(0, len(vectors), step):
        block = people[start : start + step]
        scores = vectors[start : start + step] * (_BINS / 2) @ vectors[start:].T
        bins = np.add(scores, _BINS / 2 + 0.5, out=scores).astype(np.intp)
        # The last bin takes the pairs that are counted elsewhere in the table.
        bins[np.tril_indices(len(block))] = _BINS + 1
        everyone += np.bincount(bins.ravel(), minlength=_BINS + 2)
        near = people[start : np.searchsorted(people, block[-1], "right")]
        same += np.bincount(bins[:, : len(near)][block[:, None] == near], minlength=_BINS + 2)
    everyone[-1] = same[-1] = 0
    different = everyone - same
    same[-1] = (sizes * (sizes - 1) // 2).sum() - same.sum()
    levels = np.tile(np.append(np.linspace(-1, 1, _BINS + 1), np.nan), 2)
    return roc(levels, np.repeat([True, False], _BINS + 2), np.concatenate([same, different]))


def pair_scores(embeddings: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the cosine of each listed pair of rows."""
    vectors = unit(embeddings)
    blocks = np.array_split(np.arange(len(first)), len(first) // 20_000 + 1)
    return np.concatenate([np.vecdot(vectors[first[b]], vectors[second[b]]) for b in blocks])


def pool_templates(
    embeddings: np.ndarray, templates: np.ndarray, media: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return IJB-C's template ids and their embeddings. A video's frames count as one image."""
    ids, template = np.unique(templates, return_inverse=True)
    found = ~np.isnan(embeddings).any(axis=1)
    medium = codes(template * (len(media) + 1) + codes(media))[found]
    pooled = np.zeros((len(ids), embeddings.shape[1]))
    np.add.at(pooled, template[found], unit(embeddings[found]) / np.bincount(medium)[medium, None])
    return ids, np.where(pooled.any(axis=1, keepdims=True), unit(pooled), np.nan)
