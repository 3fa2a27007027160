"""Recognition by face and body. The items are the instances."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from whosin.datasets import people as datasets
from whosin.datasets.people import Instances
from whosin.errors import DataError
from whosin.evaluation.measures import Measures, codes, mean
from whosin.evaluation.reidentification import market_searches, neighbour_ranks
from whosin.experiments.curves import Curve, cmc_curve
from whosin.experiments.instances import describe, turns
from whosin.experiments.labelled import is_first_of_two, read_people
from whosin.experiments.systems import System, located
from whosin.experiments.trial import Glimpse, Mistake, Settings, Trial, worst
from whosin.identity.piper import WHOLE, Piper, among, fired
from whosin.models.pack import Pack
from whosin.pipeline.bodies import body_reader_for
from whosin.types import Parts

_RANKS = (1, 5, 10)
_SHOTS, _DRAWS = (1, 2, 3), 10


def people_trial(truth: Path, system: System, settings: Settings) -> Trial:
    if system.pack is None:
        raise DataError("People are evaluated by running a pack, not from result files.")
    if datasets.is_market(truth):
        return MarketTrial(datasets.read_market(truth), system, system.pack, settings)
    if truth.is_file() and datasets.is_pipa(truth):
        index = datasets.read_pipa(truth)
        instances = index[np.isin(index.labels["subset"], ["val", "test"])]
    else:
        listed = read_people(truth)
        instances = Instances(np.array(listed.photos), listed.people, listed.labels, listed.boxes)
    if len(instances) == len(set(instances.people)):
        raise DataError(f"{truth} has nobody twice, so nobody can be enrolled and then asked for.")
    return PiperTrial(instances, system, system.pack, settings)


class _InstanceTrial(Trial):
    """`outcomes` holds each measure's value per instance: NaN where it was not asked."""

    def __init__(self, instances: Instances, settings: Settings) -> None:
        super().__init__(instances.photos.tolist(), codes(instances.people), dict(instances.labels))
        self._instances, self._settings = instances, settings
        self._outcomes: dict[str, np.ndarray] = {}
        self._ranks = np.full(len(instances), np.nan)

    def measure(self, chosen: np.ndarray) -> Measures:
        means = {name: mean(v[chosen & ~np.isnan(v)]) for name, v in self._outcomes.items()}
        return means | {"probes": int((chosen & ~np.isnan(self._ranks)).sum())}

    def curves(self) -> list[Curve]:
        return [cmc_curve(self._ranks[~np.isnan(self._ranks)], 50)]

    def mistakes(self) -> list[Mistake]:
        heads = self._instances.heads
        return [
            Mistake(
                "Worst-ranked people",
                f"rank {self._ranks[row]:.0f}: {self.photos[row]}",
                [
                    Glimpse(
                        located(self.photos[row], self._settings),
                        None if heads is None else tuple(heads[row]),
                    )
                ],
            )
            for row in worst(self._ranks, self._ranks > 1)
        ]


class MarketTrial(_InstanceTrial):
    """Single queries against the whole gallery, by the body alone and without re-ranking."""

    def __init__(self, market: Instances, system: System, pack: Pack, settings: Settings) -> None:
        super().__init__(market, settings)
        described, system.failures = describe(pack, market, settings, bodies_only=True)
        is_probe, precisions = market.labels["role"] == "probe", self._ranks.copy()
        self._ranks[is_probe], precisions[is_probe] = market_searches(
            described.embeddings, self.blocks, codes(market.labels["camera"]), is_probe
        )
        self._outcomes = {f"rank{k}": _within(self._ranks, k) for k in _RANKS} | {"map": precisions}


class PiperTrial(_InstanceTrial):
    """The recognition, one-shot and retrieval protocols of Zhang et al. 2015."""

    def __init__(self, all_: Instances, system: System, pack: Pack, settings: Settings) -> None:
        super().__init__(all_, settings)
        reader = body_reader_for(pack)
        appearance = reader.required(pack.appearance, "[appearance] network")
        self._cues = reader.required(appearance.cues, "cues from `whosin fit`")
        described, system.failures = describe(pack, all_, settings)
        self._parts = described.parts(self._cues.views)
        self._is_read = fired(self._parts[WHOLE])
        is_tested = all_.labels.get("subset", np.full(len(all_), "")) != "val"
        self._recognise(is_tested)
        self._one_shot(is_tested)
        # With no validation people to describe the others by, every second person serves.
        self._retrieve(~is_tested if not is_tested.all() else self.blocks % 2 == 1)
        self._outcomes["with_a_face"] = np.where(
            np.isnan(self._ranks), np.nan, fired(described.faces)
        )

    def _recognise(self, is_tested: np.ndarray) -> None:
        names = ("accuracy", "face_alone", "body_alone", "without_filling")
        self._outcomes |= {name: self._ranks.copy() for name in names}
        for enrolled, asked in self._halves(is_tested):
            piper, asked, probes = self._trained(enrolled, asked)
            ways = (
                piper.scores(probes, self._cues.weights),
                piper.part("face", probes),
                piper.part(WHOLE, probes),
                piper.scores(probes, self._cues.weights, fill=False),
            )
            ranks = [self._ranked(piper, asked, scores) for scores in ways]
            self._ranks[asked] = ranks[0]
            for name, own in zip(names, ranks, strict=True):
                self._outcomes[name][asked] = own == 1

    def _halves(self, is_tested: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Follow a `role` or a `half` column, or else halve each person's instances at random."""
        if "role" in self.labels:
            is_first = is_first_of_two(self.photos, self.labels, "role", "gallery", "probe")
        elif "half" in self.labels:
            is_first = is_first_of_two(self.photos, self.labels, "half", "0", "1")
        else:
            is_first = (turns(self.blocks, np.random.default_rng(0)) + self.blocks) % 2 == 0
        yield is_tested & is_first, is_tested & ~is_first
        if "role" not in self.labels:
            yield is_tested & ~is_first, is_tested & is_first

    def _one_shot(self, is_tested: np.ndarray) -> None:
        rng = np.random.default_rng(0)
        for shots in _SHOTS:
            hits, tries = np.zeros((2, len(self.blocks)))
            for _ in range(_DRAWS):
                is_drawn = turns(self.blocks, rng) < shots
                piper, asked, probes = self._trained(is_tested & is_drawn, is_tested & ~is_drawn)
                scores = piper.scores(probes, self._cues.weights)
                hits[asked] += self._ranked(piper, asked, scores) == 1
                tries[asked] += 1
            self._outcomes[f"one_shot@{shots}"] = hits / np.where(tries, tries, np.nan)

    def _retrieve(self, is_reference: np.ndarray) -> None:
        ranks, probes = np.full(len(self.blocks), np.nan), among(self._parts, ~is_reference)
        if (is_reference & self._is_read).any():
            scores = self._trained(is_reference, is_reference)[0].scores(probes, self._cues.weights)
            ranks[~is_reference] = neighbour_ranks(scores, self.blocks[~is_reference])
        self._outcomes |= {f"retrieval@{k}": _within(ranks, k) for k in _RANKS}

    def _trained(self, enrolled: np.ndarray, asked: np.ndarray) -> tuple[Piper, np.ndarray, Parts]:
        """Only those are asked for who have an enrolled instance."""
        piper = Piper(among(self._parts, enrolled), self.blocks[enrolled], self._cues.temperatures)
        asked = asked & np.isin(self.blocks, piper.people)
        return piper, asked, among(self._parts, asked)

    def _ranked(self, piper: Piper, asked: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Ties count against the true person, and no answer is a wrong one."""
        own = scores[self.blocks[asked, None] == piper.people]
        return np.where(own > 0, (scores >= own[:, None]).sum(axis=1), max(len(piper.people), 2))


def _within(ranks: np.ndarray, rank: int) -> np.ndarray:
    return np.where(np.isnan(ranks), np.nan, ranks <= rank)
