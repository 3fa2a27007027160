"""One-to-many search, as MegaFace and FRVT measure it. A NaN embedding is a face not found."""

from dataclasses import dataclass

import numpy as np

from whosin.columns import Columns
from whosin.evaluation.measures import mean
from whosin.geometry import unit

_PROBES_AT_ONCE, _DISTRACTORS_AT_ONCE = 512, 16_384


@dataclass(frozen=True)
class Searches(Columns):
    """What each probe's search returned."""

    enrolled: np.ndarray
    """Whether the probe's person is in the gallery."""
    ranks: np.ndarray
    """Its own person's rank among people, ties counted against it. Infinite if it has none."""
    mate_scores: np.ndarray
    rival_scores: np.ndarray
    """The best score of any other person. NaN if the probe has no face."""

    def cmc(self, rank: int) -> float | None:
        """The share of enrolled probes whose person is within `rank`."""
        return mean(self.ranks[self.enrolled] <= rank)

    def miss_rate(self, rank: int) -> float | None:
        """FRVT's R1 and R50."""
        return mean(self.ranks[self.enrolled] > rank)

    def stranger_scores(self) -> np.ndarray:
        """The best score of each probe that is not enrolled, highest first."""
        scores = self.rival_scores[~self.enrolled]
        return -np.sort(-scores[~np.isnan(scores)])

    def fnir_at(self, fpir: float, rank: int = 1) -> float | None:
        """The share of enrolled probes missed where at most `fpir` of strangers get a match."""
        strangers = self.stranger_scores()
        if not len(strangers):
            return None
        too_low = np.append(strangers, -np.inf)[int(fpir * len(strangers) + 1e-9)]
        return mean(((self.mate_scores <= too_low) | (self.ranks > rank))[self.enrolled])


def search(
    probes: np.ndarray,
    probe_people: np.ndarray,
    gallery: np.ndarray,
    gallery_people: np.ndarray,
    distractors: np.ndarray | None = None,
) -> Searches:
    """Rank people by the cosine of their best image. Each distractor is a person of its own.

    `distractors` is read in blocks, so it may be a memory map of any length.
    """
    order = np.argsort(gallery_people, kind="stable")
    people, starts = np.unique(gallery_people[order], return_index=True)
    probes, gallery = unit(probes.astype(np.float32)), unit(gallery[order].astype(np.float32))
    extra = np.empty((0, probes.shape[1])) if distractors is None else distractors
    ranks = np.ones(len(probes))
    mates, rivals = np.full((2, len(probes)), -np.inf, np.float32)
    batches = [slice(i, i + _PROBES_AT_ONCE) for i in range(0, len(probes), _PROBES_AT_ONCE)]

    def count_rivals(rows: slice, scores: np.ndarray) -> None:
        ranks[rows] += (scores >= mates[rows, None]).sum(axis=1)
        rivals[rows] = np.fmax(rivals[rows], np.fmax.reduce(scores, axis=1))

    for rows in batches if len(people) else []:
        scores = np.fmax.reduceat(probes[rows] @ gallery.T, starts, axis=1)
        is_mate = probe_people[rows, None] == people
        mates[rows] = np.fmax.reduce(scores, axis=1, where=is_mate, initial=-np.inf)
        count_rivals(rows, np.where(is_mate, np.nan, scores))
    for start in range(0, len(extra), _DISTRACTORS_AT_ONCE):
        block = unit(extra[start : start + _DISTRACTORS_AT_ONCE].astype(np.float32))
        for rows in batches:
            count_rivals(rows, probes[rows] @ block.T)
    ranks[mates == -np.inf] = np.inf
    rivals[np.isnan(probes).any(axis=1)] = np.nan
    return Searches(np.isin(probe_people, people), ranks, mates, rivals)
