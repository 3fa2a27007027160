"""Scores any number of systems against one truth, whole and in slices."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from whosin.errors import UsageError
from whosin.evaluation.measures import Measures, intervals
from whosin.experiments.pair_scores import holds_scores
from whosin.experiments.piece_methods import methods
from whosin.experiments.systems import System
from whosin.experiments.trial import Settings, Trial
from whosin.experiments.trials.attributes import AttributesTrial
from whosin.experiments.trials.detection import DetectionTrial
from whosin.experiments.trials.grouping import GroupingTrial
from whosin.experiments.trials.identification import IdentificationTrial
from whosin.experiments.trials.partial import PartialTrial
from whosin.experiments.trials.people import people_trial
from whosin.experiments.trials.pulse import PulseTrial
from whosin.experiments.trials.tracking import TrackingTrial
from whosin.experiments.trials.verification import verification_trial
from whosin.formats.photo_names import positions
from whosin.formats.table import PATH, column_name, read_table
from whosin.media.walk import existing_paths
from whosin.models.pack import Models, load_pack
from whosin.paths import File

_TRIALS: dict[str, Callable[[Path, System, Settings], Trial]] = {
    "detection": DetectionTrial,
    "verification": verification_trial,
    "identification": IdentificationTrial,
    "partial": PartialTrial,
    "grouping": GroupingTrial,
    "people": people_trial,
    "tracking": TrackingTrial,
    "attributes": AttributesTrial,
    "pulse": PulseTrial,
}
_MOST_SLICES = 200


@dataclass(frozen=True)
class Scores:
    """The measures of everything, or of the slice whose label `by` has this `value`."""

    measures: Measures
    intervals: dict[str, tuple[float, float]]
    warnings: list[str]
    by: str | None = None
    value: str | None = None


@dataclass(frozen=True)
class Evaluation:
    kind: str
    truth: Path
    system: System
    trial: Trial
    overall: Scores
    slices: list[Scores]

    def records(self) -> list[dict[str, Any]]:
        """Return what `--json` prints: the whole, then each slice."""
        records = []
        for scores in (self.overall, *self.slices):
            record: dict[str, Any] = {"system": self.system.name}
            record |= {"by": scores.by, "slice": scores.value} if scores.by else {}
            record |= scores.measures
            record |= {"intervals": scores.intervals} if scores.intervals else {}
            records.append(record | {"warnings": scores.warnings})
        records[0] |= (
            self.trial.details() | self.system.about() | {"failures": self.system.failures}
        )
        return records


def evaluate(
    kind: str,
    truth: File,
    *results: File,
    models: Models | Sequence[Models] = (),
    detector: str | None = None,
    by: str | Sequence[str] = (),
    labels: File | None = None,
    with_intervals: bool = False,
    **options: Any,
) -> list[Evaluation]:
    """Score each result file, and each pack of `models`; with neither, the built-in pack.

    `by` slices by labels of the truth, or of the table `labels`. `options` are those of `Settings`.
    """
    if kind not in _TRIALS:
        raise UsageError(f"There is no evaluation '{kind}'; there are {', '.join(_TRIALS)}.")
    (true_path,) = existing_paths(truth)
    for name in ("images", "distractors"):
        if options.get(name) is not None:
            (options[name],) = existing_paths(options[name])
    settings = Settings(**options)
    settings = replace(
        settings, images=settings.images or (true_path if true_path.is_dir() else true_path.parent)
    )
    if not all(rate > 0 for rate in settings.rates) or not 0 < settings.iou <= 1:
        raise UsageError("Rates must be above 0, and the IoU above 0 and at most 1.")
    columns = [column_name(column) for column in ([by] if isinstance(by, str) else by)]
    evaluations, systems = [], _systems(kind, true_path, results, models, detector)
    if kind == "partial":
        ways = methods(settings.methods, settings.alphas, settings.betas)
        systems = [System(f"{s.name} {way}", s.source, method=way) for s in systems for way in ways]
    for system in systems:
        trial = _TRIALS[kind](true_path, system, settings)
        if labels is not None:
            _join_labels(trial, *existing_paths(labels))
        overall = _scores(trial, np.ones(len(trial.blocks), bool), with_intervals or bool(columns))
        overall.warnings.extend(trial.warnings)
        slices = [scores for column in columns for scores in _slices(trial, column)]
        evaluations.append(Evaluation(kind, true_path, system, trial, overall, slices))
    return evaluations


def _systems(
    kind: str,
    truth: Path,
    results: Sequence[File],
    models: Models | Sequence[Models],
    detector: str | None,
) -> list[System]:
    packs = [models] if isinstance(models, str | os.PathLike) else list(models)
    files = existing_paths(results)
    if detector and not packs:
        packs = ["builtin"]
    if not (packs or files):
        has_own_scores = kind == "verification" and truth.is_file() and holds_scores(truth)
        packs, files = ([], [truth]) if has_own_scores else (["builtin"], [])
    systems = [
        System(f"whosin {Path(pack).name} {detector or ''}".strip(), load_pack(pack, detector))
        for pack in packs
    ]
    stems = [file.stem for file in files]
    return systems + [System(f.stem if stems.count(f.stem) == 1 else str(f), f) for f in files]


def _join_labels(trial: Trial, file: Path) -> None:
    if not trial.photos:
        raise UsageError("--labels joins by photo, and this truth names no photos.")
    table = read_table(file, PATH)
    places = positions(trial.photos, table.text(PATH).tolist())
    trial.labels |= {name: np.append(values, "")[places] for name, values in table.labels().items()}


def _slices(trial: Trial, column: str) -> list[Scores]:
    labels = trial.label(column)
    if labels is None:
        known = ", ".join(trial.labels) or "none"
        raise UsageError(f"There is no label '{column}' to slice by; the labels are: {known}.")
    labels = labels.astype(str)
    values = sorted(set(labels.tolist()) - {""}, key=_natural_order)
    if len(values) > _MOST_SLICES:
        raise UsageError(
            f"'{column}' has {len(values):,} values; the limit is {_MOST_SLICES} slices."
        )
    return [replace(_scores(trial, labels == v, True), by=column, value=v) for v in values]


def _scores(trial: Trial, chosen: np.ndarray, with_intervals: bool) -> Scores:
    measures, warnings = trial.measure(chosen), trial.too_few(chosen)
    if undefined := [name for name, value in measures.items() if value is None]:
        warnings.append(f"undefined, for want of cases: {', '.join(undefined)}")
    return Scores(
        measures, intervals(trial.measure, chosen, trial.blocks) if with_intervals else {}, warnings
    )


def _natural_order(text: str) -> list[int | str]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", text))]
