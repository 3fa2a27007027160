"""Fits a pack's thresholds on people whom its networks never trained on."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import structs

from whosin.api import batch
from whosin.api.photos import embed_main_face
from whosin.datasets import held_out
from whosin.errors import DataError
from whosin.evaluation import grouping, verification
from whosin.evaluation.measures import codes
from whosin.experiments.rises import FALSE_MATCH_RATE, with_rises
from whosin.identity.gallery import Gallery
from whosin.identity.grouping import Crowd, regroup
from whosin.identity.standing import Standing, standings
from whosin.models.pack import Pack, load_pack
from whosin.types import Faces, Progress

# Precision alone cannot set it: wrong labels keep that under 99% at any threshold.
_PRECISION_WEIGHT = 9
_FEWEST_PEOPLE = 200


@dataclass(frozen=True)
class _Sample:
    embeddings: np.ndarray
    standings: np.ndarray
    people: np.ndarray
    means: dict[str, np.ndarray]
    """Of each person's embeddings."""


def fit_thresholds(folder: Path, data: Path, progress: Progress | None = None) -> dict[str, float]:
    """Rewrite the thresholds in a pack's `pack.toml`, and return them with what they achieve."""
    pack, photos = load_pack(folder), held_out.photos(data)
    if len(set(photos.values())) < _FEWEST_PEOPLE:
        raise DataError(
            f"Fitting needs {_FEWEST_PEOPLE} held-out people in {data / 'celeba/people'}."
        )
    sample = _embedded(pack, photos, progress)
    roc = verification.all_pairs(sample.embeddings, sample.people)
    verify = roc.threshold_at(FALSE_MATCH_RATE)
    group, grouped = _group_threshold(sample)
    figures = {
        "verify": verify,
        "group": group,
        "find": _find_threshold(sample),
        "per_decade": verify - roc.threshold_at(10 * FALSE_MATCH_RATE),
    }
    figures = {name: round(value, 3) for name, value in figures.items()}
    pack = replace(pack, thresholds=structs.replace(pack.thresholds, **figures))
    thresholds = with_rises(pack, photos, sample.means, progress)
    replace(pack, thresholds=thresholds).save()
    for name in ("covered", "both_covered", "piece"):
        rise = getattr(thresholds, name)
        figures |= {f"{name}@{s:g}": r for s, r in zip(rise.shares, rise.rises, strict=True)}
    figures["piece_per_decade"] = thresholds.piece_per_decade
    return figures | {"true_accepts": roc.tpr_at(FALSE_MATCH_RATE) or 0.0} | grouped


def _embedded(pack: Pack, photos: dict[Path, str], progress: Progress | None) -> _Sample:
    results = batch.for_each(partial(embed_main_face, pack), list(photos), progress)
    found = [
        (f, person)
        for f, person in zip(results, photos.values(), strict=True)
        if isinstance(f, Faces) and f
    ]
    standing = np.concatenate(
        [standings(pack, f.boxes, f.scores, f.features()[1]) for f, _ in found]
    )
    usable = standing > Standing.UNUSABLE
    embeddings = np.concatenate([faces.features()[0] for faces, _ in found])
    people = np.array([person for _, person in found])
    means = {person: embeddings[people == person].mean(axis=0) for person in set(people.tolist())}
    return _Sample(embeddings[usable], standing[usable], codes(people)[usable], means)


def _group_threshold(sample: _Sample) -> tuple[float, dict[str, float]]:
    """Group everyone as one album, and take the best F-measure that favours precision."""
    faces, everyone = np.arange(len(sample.people)), np.ones(len(sample.people), bool)
    crowd = Crowd(
        sample.embeddings, [set()] * len(faces), sample.standings, faces, ~everyone, everyone
    )
    trials = {}
    for threshold in np.arange(0.7, 0.25, -0.01).tolist():
        scores = grouping.score(sample.people, regroup(crowd, threshold))
        precision, recall = scores["pairwise_precision"] or 0.0, scores["pairwise_recall"] or 0.0
        merit = precision * recall / (precision + _PRECISION_WEIGHT * recall or 1)
        trials[merit, threshold] = {"group_precision": precision, "group_recall": recall}
    return max(trials)[1], trials[max(trials)]


def _find_threshold(sample: _Sample) -> float:
    """Compare each face with every other person's pooled template."""
    named = np.ones(len(sample.people), bool)
    gallery = Gallery.of_people(sample.embeddings, sample.people, sample.standings, named)
    strangers = (sample.embeddings @ gallery.vectors.T)[sample.people[:, None] != gallery.keys]
    return float(np.quantile(strangers, 1 - FALSE_MATCH_RATE))
