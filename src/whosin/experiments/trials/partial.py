"""Identification and verification of pieces of faces. The items are the pieces."""

from functools import partial
from pathlib import Path

import numpy as np

from whosin.api import batch, photos
from whosin.datasets.pieces import PieceList, read_pieces
from whosin.errors import DataError, ImageError, UsageError
from whosin.evaluation import verification
from whosin.evaluation.identification import Searches
from whosin.evaluation.measures import Measures, codes, mean
from whosin.experiments.curves import Curve, cmc_curve, roc_curve
from whosin.experiments.piece_methods import Answer, Enrolled, Method
from whosin.experiments.systems import System, existing_photos
from whosin.experiments.trial import Glimpse, Mistake, Settings, Trial, unsupported_rates, worst
from whosin.media.photo import Photo
from whosin.models.pack import Pack
from whosin.partial import pieces
from whosin.pipeline.reader import reader_for
from whosin.types import Failure

_RANKS = (1, 5, 10)
_STRANGERS_PER_PIECE = 5
_SHARES = ("0 to 20%", "20 to 40%", "40 to 60%", "60 to 80%", "80 to 100%")


class PartialTrial(Trial):
    def __init__(self, truth: Path, system: System, settings: Settings) -> None:
        if (pack := system.pack) is None:
            raise UsageError("This evaluation runs a pack, and scores no result files.")
        if not 0 <= settings.whole <= 1:
            raise UsageError(f"whole is a share from 0 to 1, so it cannot be {settings.whole}.")
        listed = read_pieces(truth, settings.images or truth.parent)
        count, self._rates = len(listed.probes), settings.rates or (0.1, 0.01)
        own = {name: np.full(count, "", object) for name in ("visible", "region", "kind")}
        super().__init__(listed.probes, codes(listed.people), own | listed.labels)
        self._own_labels, self._paths = own, existing_photos(listed.probes, settings)
        self._boxes = np.full((count, 4), np.nan) if listed.boxes is None else listed.boxes.copy()
        ranks, unscored = np.full(count, np.inf), np.full((2, count), np.nan)
        self._searches = Searches(np.isin(listed.people, [*listed.gallery]), ranks, *unscored)
        # The first of each piece's pairs is with its own person.
        self._pair_scores = np.full((count, 1 + _STRANGERS_PER_PIECE), np.nan)
        self._named = np.full((count, 2), np.nan)
        self._gallery_size = len(listed.gallery)
        self._run(pack, listed, system, settings)

    def _run(self, pack: Pack, listed: PieceList, system: System, settings: Settings) -> None:
        enrolled, rows = _enrolled(pack, listed, system, settings)
        matcher = (system.method or Method()).matcher(pack, enrolled)
        for row, (path, person) in enumerate(zip(self._paths, listed.people.tolist(), strict=True)):
            rng, mate = np.random.default_rng(row), rows.get(person)
            others = rng.permutation(len(rows))
            pairs = np.append(mate or 0, others[others != mate][:_STRANGERS_PER_PIECE])
            try:
                piece = self._cut(pack, row, listed.boxes is None, settings.whole, rng)
                answer = matcher.answer(piece, mate, pairs)
            except ImageError as error:
                answer = error.reason
            if isinstance(answer, str):
                system.failures.append(Failure(path, answer))
            else:
                self._record(row, mate, answer)
            if settings.progress:
                settings.progress(row + 1, len(self._paths))

    def _cut(
        self, pack: Pack, row: int, is_random: bool, whole: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return a probe's piece, and label it by the face that is found in the uncut photo."""
        photo, box, labels = Photo(self._paths[row]), self._boxes[row], self._own_labels
        faces, size = reader_for(pack).detect(photo), (photo.width, photo.height)
        is_whole = rng.random() < whole or (np.isnan(box).any() and not is_random)
        labels["kind"][row] = "whole" if is_whole else "piece"
        if faces.main_index is not None:
            landmarks = faces.landmarks[faces.main_index]
            if is_whole:
                box[:] = pieces.whole_box(landmarks, size)
            elif is_random:
                box[:] = pieces.random_box(landmarks, size, rng)
            share = pieces.visible_share(landmarks, box)
            labels["visible"][row] = _SHARES[min(int(share * len(_SHARES)), len(_SHARES) - 1)]
            labels["region"][row] = pieces.region(landmarks, box)
        elif is_whole or is_random:
            raise ImageError("no face was found")
        if not (piece := pieces.cut(photo.pixels(), box)).size:
            raise ImageError("the box lies outside the photo")
        return piece

    def _record(self, row: int, mate: int | None, answer: Answer) -> None:
        searches, scores = self._searches, answer.scores
        rivals = scores if mate is None else np.delete(scores, mate)
        searches.rival_scores[row] = rivals.max(initial=-np.inf)
        self._pair_scores[row, : len(answer.pair_scores)] = answer.pair_scores
        if mate is None:
            self._pair_scores[row, 0] = np.nan
        else:
            searches.mate_scores[row] = scores[mate]
            searches.ranks[row] = 1 + (rivals >= scores[mate]).sum()
        if answer.named:
            self._named[row] = answer.named

    def _roc(self, chosen: np.ndarray) -> verification.Roc:
        own = self._pair_scores[chosen & self._searches.enrolled, 0]
        scores = np.append(own, self._pair_scores[chosen, 1:])
        return verification.roc(scores, np.arange(len(scores)) < len(own))

    def measure(self, chosen: np.ndarray) -> Measures:
        searches, roc = self._searches[chosen], self._roc(chosen)
        measures: Measures = {f"cmc@{rank}": searches.cmc(rank) for rank in _RANKS}
        measures |= roc.measures(self._rates)
        if not np.isnan(self._named).all():
            rightly, wrongly = self._named[chosen].T == 1
            measures["named_rightly"] = mean(rightly[searches.enrolled])
            measures["strangers_named"] = mean(wrongly)
        return measures | {"gallery": self._gallery_size, "pieces": int(chosen.sum())}

    def too_few(self, chosen: np.ndarray) -> list[str]:
        strangers = self._roc(chosen).different_pairs
        return unsupported_rates("fpr", self._rates, strangers, "pairs of strangers")

    def curves(self) -> list[Curve]:
        ranks = self._searches.ranks[self._searches.enrolled]
        roc = self._roc(np.ones(len(self.blocks), bool))
        return [cmc_curve(ranks, self._gallery_size), roc_curve(roc)]

    def mistakes(self) -> list[Mistake]:
        ranks, rivals = self._searches.ranks, self._searches.rival_scores
        missed = self._searches.enrolled & (ranks > 1) & np.isfinite(ranks)
        return [
            self._mistake("Worst-ranked pieces", f"rank {ranks[row]:.0f}", row)
            for row in worst(ranks, missed)
        ] + [
            self._mistake("Pieces most like a stranger", f"{rivals[row]:.3f}", row)
            for row in worst(rivals, np.isfinite(rivals))
        ]

    def _mistake(self, kind: str, note: str, row: int) -> Mistake:
        glimpse = Glimpse(self._paths[row], tuple(self._boxes[row].tolist()))
        return Mistake(kind, f"{note}: {self.photos[row]}", [glimpse])


def _enrolled(
    pack: Pack, listed: PieceList, system: System, settings: Settings
) -> tuple[Enrolled, dict[str, int]]:
    """Return the gallery's faces, and the row of each person whose face was found."""
    paths, read = existing_photos([*listed.gallery.values()], settings), {}
    results = batch.for_each(partial(photos.main_face, pack), paths, settings.progress)
    for person, path, result in zip(listed.gallery, paths, results, strict=True):
        if isinstance(result, Failure):
            system.failures.append(result)
        elif result[0]:
            read[person] = result
        else:
            system.failures.append(Failure(path, "no face was found"))
    if not read:
        raise DataError("No face was found in any gallery photo.")
    return Enrolled.of(pack, [*read.values()]), {person: row for row, person in enumerate(read)}
