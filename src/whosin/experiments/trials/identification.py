"""Identification. The items are the probes."""

from pathlib import Path

import numpy as np

from whosin.api.batch import list_photos
from whosin.errors import DataError
from whosin.evaluation import identification
from whosin.evaluation.measures import Measures, codes
from whosin.experiments.curves import Curve, cmc_curve
from whosin.experiments.labelled import LabelledPhotos, is_first_of_two, read_people
from whosin.experiments.systems import System, located
from whosin.experiments.trial import Glimpse, Mistake, Settings, Trial, unsupported_rates, worst
from whosin.formats.results import read_embeddings

_RANKS = (1, 5, 10, 50)
_STRANGERS = "probes who are not enrolled"


class IdentificationTrial(Trial):
    def __init__(self, truth: Path, system: System, settings: Settings) -> None:
        labelled = read_people(truth)
        enrolled, people = _gallery_of(labelled), codes(labelled.people)
        super().__init__(
            photos=np.array(labelled.photos)[~enrolled].tolist(),
            blocks=people[~enrolled],
            labels={name: values[~enrolled] for name, values in labelled.labels.items()},
        )
        vectors = system.embeddings(labelled.photos, settings)
        distractors = _distractors(system, settings, vectors.shape[1])
        self._searches = identification.search(
            vectors[~enrolled], people[~enrolled], vectors[enrolled], people[enrolled], distractors
        )
        self._gallery_size = len(np.unique(people[enrolled])) + len(distractors)
        self._enrolled_photo = {
            people[row]: labelled.photos[row] for row in np.flatnonzero(enrolled)
        }
        self._settings, self._rates = settings, settings.rates or (0.1, 0.01)

    def measure(self, chosen: np.ndarray) -> Measures:
        searches = self._searches[chosen]
        return {
            **{f"cmc@{rank}": searches.cmc(rank) for rank in _RANKS},
            "r1": searches.miss_rate(1),
            "r50": searches.miss_rate(50),
            **{f"fnir@fpir={rate:g}": searches.fnir_at(rate) for rate in self._rates},
            "gallery": self._gallery_size,
            "enrolled_probes": int(searches.enrolled.sum()),
            "stranger_probes": int((~searches.enrolled).sum()),
        }

    def too_few(self, chosen: np.ndarray) -> list[str]:
        strangers = len(self._searches[chosen].stranger_scores())
        return unsupported_rates("fpir", self._rates, strangers, _STRANGERS)

    def curves(self) -> list[Curve]:
        searches = self._searches
        curves = [cmc_curve(searches.ranks[searches.enrolled], self._gallery_size)]
        if strangers := len(searches.stranger_scores()):
            rates = np.geomspace(1 / strangers, 1, 100)
            misses = np.array([searches.fnir_at(rate) for rate in rates], float)
            curves.append(Curve("Open set, rank 1", "FPIR", "FNIR", rates, misses, log_x=True))
        return curves

    def mistakes(self) -> list[Mistake]:
        searches, mistakes = self._searches, []
        for row in worst(searches.ranks, searches.enrolled & (searches.ranks > 1)):
            photos = [self.photos[row], self._enrolled_photo[self.blocks[row]]]
            rank = "no face" if np.isinf(searches.ranks[row]) else f"rank {searches.ranks[row]:.0f}"
            mistakes.append(self._mistake("Worst-ranked probes", rank, photos))
        scores = searches.rival_scores
        return mistakes + [
            self._mistake("Best-matched strangers", f"{scores[row]:.3f}", [self.photos[row]])
            for row in worst(scores, ~searches.enrolled & np.isfinite(scores))
        ]

    def _mistake(self, kind: str, note: str, photos: list[str]) -> Mistake:
        return Mistake(
            kind, f"{note}: {photos[0]}", [Glimpse(located(p, self._settings)) for p in photos]
        )


def _gallery_of(labelled: LabelledPhotos) -> np.ndarray:
    """Follow a `role` column, or else enrol the first photo of everyone who has two or more."""
    if "role" in labelled.labels:
        return is_first_of_two(labelled.photos, labelled.labels, "role", "gallery", "probe")
    _, first, counts = np.unique(labelled.people, return_index=True, return_counts=True)
    return np.isin(np.arange(len(labelled.people)), first[counts > 1])


def _distractors(system: System, settings: Settings, dimensions: int) -> np.ndarray:
    source = settings.distractors
    if source is None:
        return np.empty((0, dimensions))
    if source.is_dir():
        vectors = system.embeddings([str(path) for path in list_photos(source)[0]], settings)
        return vectors[~np.isnan(vectors).any(axis=1)]
    try:
        vectors = np.load(source, "r") if source.suffix == ".npy" else read_embeddings(source)[1]
    except (ValueError, EOFError) as error:
        raise DataError(f"{source} is not an array of numbers.") from error
    if vectors.shape[1:] != (dimensions,):
        raise DataError(
            f"{source} has shape {vectors.shape}, but {system.name} has {dimensions} dimensions."
        )
    return vectors
