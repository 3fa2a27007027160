"""Fits how far the thresholds rise as less of a face shows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import structs

from whosin.api import batch
from whosin.api.photos import main_face, open_piece
from whosin.errors import ModelError
from whosin.experiments.covers import COVERS
from whosin.experiments.piece_methods import Enrolled
from whosin.identity.standing import Standing
from whosin.media.photo import Photo
from whosin.models.pack import Pack
from whosin.models.specs import Rise, Thresholds
from whosin.partial import pieces
from whosin.pipeline.piece import CROWDING_WEIGHT, Piece
from whosin.pipeline.reader import reader_for
from whosin.types import Progress

FALSE_MATCH_RATE = 1e-4
_MOST_PIECES, _PIECE_BINS = 4000, 5
_PLAIN_SHARE = 0.92
# A cover that leaves fewer faces usable has too few pairs to judge by.
_LEAST_USABLE = 0.25


class Search(NamedTuple):
    """A piece's visible share, its crowding, and its best scores with strangers."""

    visible: float
    crowding: float
    scores: Sequence[float]


def with_rises(
    pack: Pack, photos: dict[Path, str], means: dict[str, np.ndarray], progress: Progress | None
) -> Thresholds:
    """Return the pack's thresholds with what its networks allow to be fitted.

    `photos` gives each photo's person, and `means` each person's mean embedding.
    """
    thresholds, by_person = pack.thresholds, defaultdict(list)
    rates_visible = len(pack.embedder.outputs) > 2
    if not (rates_visible or pack.placer):
        return thresholds
    for path, person in photos.items():
        by_person[person].append(path)
    firsts = [own[0] for own in by_person.values()]
    results = zip(
        by_person, batch.for_each(partial(main_face, pack), firsts, progress), strict=True
    )
    read = {person: first for person, first in results if isinstance(first, tuple) and first[0]}
    enrolled, centres = Enrolled.of(pack, [*read.values()]), np.array([means[p] for p in read])
    # The sets list some people twice, often enough to decide the rarest rates. Those whom a
    # library would group by their whole faces are no strangers, and nor are FIW's relatives.
    strangers = centres @ centres.T < thresholds.group
    families = np.array([person.split("/MID")[0] for person in read])
    strangers &= families[:, None] != families
    if not strangers.any():
        raise ModelError(f"The embedder of {pack.folder} tells nobody apart; train it further.")
    if rates_visible:
        covered, both = _cover_rises(pack, enrolled, strangers)
        thresholds = structs.replace(thresholds, covered=covered, both_covered=both)
    if pack.placer:
        pack = replace(pack, thresholds=thresholds)
        enrolled = Enrolled.of(pack, [*read.values()])
        probes = [(path, strangers[row]) for row, p in enumerate(read) for path in by_person[p][1:]]
        chosen = np.random.default_rng(0).permutation(len(probes))[:_MOST_PIECES]
        searches = _search_strangers(pack, enrolled, [probes[row] for row in chosen], progress)
        thresholds = with_piece_rise(thresholds, searches, len(read) - 1)
    return thresholds


def _cover_rises(pack: Pack, enrolled: Enrolled, strangers: np.ndarray) -> tuple[Rise, Rise]:
    """Give everyone the same cover, and compare them with plain strangers and with each other."""

    def reached(similarities: np.ndarray, among: np.ndarray) -> float:
        return float(np.quantile(similarities[among & strangers], 1 - FALSE_MATCH_RATE))

    rng, plain, rows = np.random.default_rng(0), enrolled.gallery.vectors, []
    base = reached(plain @ plain.T, strangers)
    for cover in COVERS.values():
        crops = enrolled.crops.copy()
        for crop in crops:
            cover(crop, rng)
        covered, qualities, visible = reader_for(pack).embedder.describe(crops)
        if (usable := qualities >= pack.embedder.min_quality).mean() > _LEAST_USABLE:
            one = reached(covered @ plain.T, usable[:, None])
            both = reached(covered @ covered.T, usable[:, None] & usable)
            rows.append((np.median(visible[usable]), one - base, both - base))
    shares, ones, boths = np.reshape(rows, (-1, 3)).T
    single = envelope(shares, ones)
    return single, envelope(shares, boths - 2 * single.at(shares))


def envelope(shares: np.ndarray, rises: np.ndarray) -> Rise:
    """Return the least rise that is enough for every cover, and never falls as more is hidden.

    >>> envelope(np.array([0.7, 0.3, 0.5]), np.array([0.1, 0.2, -0.1]))
    Rise(shares=(0.3, 0.5, 0.7, 0.92), rises=(0.2, 0.1, 0.1, 0.0))
    """
    order = [row for row in np.argsort(-shares) if shares[row] < _PLAIN_SHARE]
    highest = np.maximum.accumulate(np.append(0, rises[order]))
    return _rounded(np.append(_PLAIN_SHARE, shares[order])[::-1], highest[::-1])


def _search_strangers(
    pack: Pack, enrolled: Enrolled, probes: list[tuple[Path, np.ndarray]], progress: Progress | None
) -> list[Search]:
    """Look up a random piece of each photo, and keep the scores of its strangers."""
    rng, searches = np.random.default_rng(0), []
    for done, (path, strangers) in enumerate(probes, 1):
        photo = Photo(path)
        if faces := reader_for(pack).detect(photo):
            landmarks = faces.landmarks[faces.main_index]
            box = pieces.random_box(landmarks, (photo.width, photo.height), rng)
            piece = open_piece(pack, pieces.cut(photo.pixels(), box))
            if isinstance(piece, Piece) and piece.standing > Standing.UNUSABLE:
                # What a covered stranger's match needs counts, and the rise to be fitted does not.
                ranking, own = enrolled.rank(piece), piece.handicap[0].item()
                scores = [r.merit + own for r in ranking if strangers[r.key]]
                searches.append(Search(piece.visible, piece.crowding(enrolled.gallery), scores))
        if progress:
            progress(done, len(probes))
    return searches


def with_piece_rise(thresholds: Thresholds, searches: list[Search], strangers: int) -> Thresholds:
    shares, crowdings = np.array([search[:2] for search in searches]).T

    def reached(rows: np.ndarray, rate: float, less: np.ndarray) -> float:
        pooled = np.sort(np.concatenate([searches[row].scores - less[row] for row in rows]))
        return pooled[-min(int(rate * strangers * len(rows)) + 1, len(pooled))]

    order, least = np.argsort(shares), np.full(len(shares), thresholds.verify)
    bins = np.array_split(order, _PIECE_BINS)
    middles = np.array([np.median(shares[rows]) for rows in bins])
    rise = _rounded(middles, np.array([reached(rows, FALSE_MATCH_RATE, least) for rows in bins]))
    usual = _rounded(middles, np.array([crowdings[rows].mean() for rows in bins]))
    least += rise.at(shares) + CROWDING_WEIGHT * (crowdings - usual.at(shares))
    per_decade = round(float(reached(order, FALSE_MATCH_RATE / 10, least)), 3)
    return structs.replace(
        thresholds, piece=rise, piece_per_decade=per_decade, piece_crowding=usual
    )


def _rounded(shares: np.ndarray, rises: np.ndarray) -> Rise:
    return Rise(*(tuple(values.astype(float).round(3).tolist()) for values in (shares, rises)))
