"""Fits how parts vote, and when clothes give a name, on people whom no network trained on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs
from sklearn.cluster import KMeans
from sklearn.svm import LinearSVC

from whosin.appearance.anatomy import breadths
from whosin.datasets import held_out
from whosin.datasets.people import coco_torsos, held_out_of_market
from whosin.evaluation.measures import codes
from whosin.experiments.instances import describe, turns
from whosin.experiments.systems import System
from whosin.experiments.trial import Settings
from whosin.identity.clothes import outfits
from whosin.identity.piper import WHOLE, Piper, among
from whosin.models.body_specs import Cues, Part
from whosin.models.pack import Pack, load_pack
from whosin.types import Parts, Progress

_VIEWS = 4
_DRAWS, _MOST_EXAMPLES = 12, 4
_TEMPERATURES = np.geomspace(0.01, 0.5, 24).tolist()
_FALSE_MATCH_RATE = 1e-3
_CHANGED_SHARE = 0.4

Split = tuple[np.ndarray, np.ndarray]
"""Masks of the enrolled and of the asked."""


def fit_cues(folder: Path, data: Path, progress: Progress | None = None) -> dict[str, float]:
    """Rewrite the cues in a pack's `pack.toml`, and return their thresholds.

    Nothing changes if the pack reads no bodies, or `data` has none.
    """
    pack, coco, root = load_pack(folder), data / "coco-people", data / "market-1501"
    if not (pack.people and pack.appearance and coco.is_dir() and root.is_dir()):
        return {}
    views, market = _views(coco), held_out_of_market(root)
    people, settings = codes(market.people), Settings(root, progress=progress)
    described, _ = describe(pack, market, settings)
    parts = described._replace(faces=_lent_faces(pack, data, people, progress)).parts(views)
    cues = fitted(parts, people, codes(market.labels["camera"]), views)
    replace(pack, appearance=structs.replace(pack.appearance, cues=cues)).save()
    return {"body_alike": cues.alike, "body_per_decade": cues.per_decade, "body_lead": cues.lead}


def fitted(parts: Parts, people: np.ndarray, cameras: np.ndarray, views: tuple[float, ...]) -> Cues:
    splits = list(_splits(people, cameras))
    temperatures = {name: _temperature({name: parts[name]}, people, splits) for name in parts}
    weights = _weights(parts, people, splits, temperatures)
    strangers = np.concatenate([_strangers(parts[WHOLE], people, split) for split in splits])
    rarely, seldom = np.quantile(strangers, [1 - _FALSE_MATCH_RATE, 1 - 10 * _FALSE_MATCH_RATE])
    # Likeness ends at 1, so each further decade takes less: about half of the last one measured.
    alike, per_decade = round(float(rarely), 3), round(float(rarely - seldom) / 2, 3)
    votes = tuple(
        Part(name, round(weights[name], 3), round(temperatures[name], 3)) for name in parts
    )
    return Cues(views, votes, alike, per_decade, per_decade)


def _views(coco: Path) -> tuple[float, ...]:
    """Cluster the poses of people with labelled keypoints."""
    points = np.pad(coco_torsos(coco), [(0, 0), (2, 0), (0, 0)])
    clusters = KMeans(_VIEWS, n_init=5, random_state=0).fit(breadths(points)[:, None])
    return tuple(sorted(clusters.cluster_centers_.ravel().round(2).tolist()))


def _lent_faces(
    pack: Pack, data: Path, people: np.ndarray, progress: Progress | None
) -> np.ndarray:
    """Market's faces are too small, so half of a person's pictures borrow one held-out person's."""
    photos = defaultdict(list)
    for photo, lender in held_out.photos(data).items():
        photos[lender].append(str(photo))
    faces, order = (
        np.full((len(people), pack.embedder.dimensions), np.nan, np.float32),
        turns(people, np.random.default_rng(0)),
    )
    rows, names = [], []
    for person, own in zip(range(people.max() + 1), photos.values(), strict=False):
        lent = np.flatnonzero(
            (people == person) & (order < min(len(own), (people == person).sum() // 2))
        )
        rows += lent.tolist()
        names += own[: len(lent)]
    faces[rows] = System("", pack).embeddings(names, Settings(progress=progress))
    return faces


def _splits(people: np.ndarray, cameras: np.ndarray) -> Iterator[Split]:
    """Halve the cameras, enrol a few pictures from one half and ask the other, then swap."""
    rng = np.random.default_rng(0)
    for draw in range(_DRAWS):
        is_first = rng.permutation(cameras.max() + 1)[cameras] % 2 == 0
        is_drawn = turns(people * 2 + is_first, rng) <= draw % _MOST_EXAMPLES
        for half in (is_first, ~is_first):
            yield half & is_drawn, ~half & np.isin(people, people[half & is_drawn])


def _temperature(part: Parts, people: np.ndarray, splits: list[Split]) -> float:
    """Return the one that gives the true people the greatest likelihood."""
    ((name, vectors),), losses = part.items(), np.zeros(len(_TEMPERATURES))
    for enrolled, asked in splits:
        piper = Piper(among(part, enrolled), people[enrolled], {})
        classifier, is_true = piper.classifiers[name], people[asked, None] == piper.people
        for index, temperature in enumerate(_TEMPERATURES):
            odds = classifier.distributions(vectors[asked], temperature)
            counted = is_true & classifier.known & odds.any(axis=1, keepdims=True)
            losses[index] -= np.log(odds[counted] + 1e-9).sum()
    return _TEMPERATURES[losses.argmin()]


def _weights(
    parts: Parts, people: np.ndarray, splits: list[Split], temperatures: dict[str, float]
) -> dict[str, float]:
    """Train a linear SVM to tell an instance's true person from the others, by the parts' votes."""
    votes, truths, rng = [], [], np.random.default_rng(0)
    for enrolled, asked in splits:
        piper = Piper(among(parts, enrolled), people[enrolled], temperatures)
        probes = _partly_changed(among(parts, asked), rng)
        votes.append(np.column_stack([vote.ravel() for _, vote in piper.votes(probes)]))
        truths.append((people[asked, None] == piper.people).ravel())
    machine = LinearSVC(C=0.01, dual=False).fit(np.concatenate(votes), np.concatenate(truths))
    # A negative weight would only fit the noise of so few people.
    weights = machine.coef_[0].clip(0)
    return dict(zip(parts, (weights / weights.sum()).tolist(), strict=True))


def _partly_changed(probes: Parts, rng: np.random.Generator) -> Parts:
    """Give some of the asked another's body. In Market-1501, unlike an album, nobody changes."""
    count = len(probes[WHOLE])
    rows = np.where(rng.random(count) < _CHANGED_SHARE, rng.permutation(count), np.arange(count))
    return among(probes, rows) | {"face": probes["face"]}


def _strangers(embeddings: np.ndarray, people: np.ndarray, split: Split) -> np.ndarray:
    """Return the likeness of everyone's pictures, from any camera, to other people's outfits."""
    enrolled, _ = split
    likeness = embeddings @ outfits(embeddings[enrolled], people[enrolled]).T
    return likeness[people[:, None] != np.unique(people[enrolled])]
