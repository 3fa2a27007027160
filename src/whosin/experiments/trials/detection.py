"""Detection. The items are the true faces, and then one for each photo that has none."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from whosin.box_tables import TrueBoxes
from whosin.datasets.faces import read_faces
from whosin.evaluation import detection
from whosin.evaluation.detection import FALSE, Sweep
from whosin.evaluation.measures import Measures
from whosin.experiments.curves import Curve
from whosin.experiments.systems import System, located
from whosin.experiments.trial import Glimpse, Mistake, Settings, Trial, unsupported_rates, worst
from whosin.geometry import longer_sides

_FDDB_FALSE_POSITIVES = (1000, 2000)
_SIZE_BANDS = (16, 32, 64, 128)


class DetectionTrial(Trial):
    def __init__(self, truth: Path, system: System, settings: Settings) -> None:
        self._faces = faces = read_faces(truth)
        self._found, sizes = system.detections(faces.photos, faces.image_ids, settings)
        self._settings, self._rates = settings, settings.rates or (0.1, 1.0)
        default_score = system.pack.detector.min_score if system.pack else -np.inf
        self._min_score = default_score if settings.min_score is None else settings.min_score
        true, found = faces.truth, self._found
        if not found.classes.any() and len(np.unique(true.classes)) == 1:
            found.classes[:] = true.classes[0]
        empty = np.setdiff1d(np.arange(len(faces.photos)), true.photos)
        blocks = np.concatenate([true.photos, empty])
        labels = {"size": _size_bands(true.boxes)} | faces.labels
        super().__init__(
            photos=[faces.photos[photo] for photo in blocks],
            blocks=blocks,
            labels={name: np.append(values, [""] * len(empty)) for name, values in labels.items()},
        )
        self._taken = detection.match(true, found, settings.iou)
        if faces.levels:
            self._best = detection.wider_match(true, found)
        if faces.ellipses is not None:
            self._gains = detection.fddb_gains(true, faces.ellipses, found, sizes)
            if np.isinf(sizes[found.photos]).any():
                self.warnings.append(
                    "no photo sizes were given, so ellipses are not cut at the edge"
                )

    def measure(self, chosen: np.ndarray) -> Measures:
        true, photos = self._faces.truth, np.unique(self.blocks[chosen])
        wanted, rows = chosen[: len(true.photos)], np.isin(self._found.photos, photos)
        sweeps, measures = self._sweeps(wanted, rows), {}
        for level in self._faces.levels:
            measures[f"ap_{level}"] = sweeps[level].average_precision()
        if self._faces.ellipses is not None:
            for kind in ("discrete", "continuous"):
                for false in _FDDB_FALSE_POSITIVES:
                    # A part of the set gets its share of the false positives.
                    allowed = false * len(photos) / len(self._faces.photos)
                    measures[f"{kind}@{false}"] = sweeps[kind].recall_at(allowed)
        elif not self._faces.levels:
            marked = TrueBoxes(
                true.photos, true.boxes, true.ignored | ~wanted, true.classes, true.areas
            )
            measures |= detection.coco(marked[np.isin(true.photos, photos)], self._found[rows])
        measures |= sweeps["all"].at_score(self._min_score)
        for rate in self._rates:
            measures[f"tpr@fppi={rate:g}"] = sweeps["all"].recall_at(rate * len(photos))
        return measures | {"photos": len(photos), "faces": sweeps["all"].faces}

    def too_few(self, chosen: np.ndarray) -> list[str]:
        return unsupported_rates("fppi", self._rates, len(np.unique(self.blocks[chosen])), "photos")

    def curves(self) -> list[Curve]:
        everything = np.ones(len(self._faces.truth.photos), bool), np.ones(len(self._taken), bool)
        curves = []
        for name, sweep in self._sweeps(*everything).items():
            if name in ("discrete", "continuous"):
                shown = sweep.false <= _FDDB_FALSE_POSITIVES[-1]
                x, y = sweep.false[shown], sweep.recall[shown]
                curves.append(Curve(f"FDDB {name}", "False positives", "True-positive rate", x, y))
            else:
                title = (
                    f"All faces, IoU {self._settings.iou:g}" if name == "all" else f"WIDER {name}"
                )
                curves.append(Curve(title, "Recall", "Precision", sweep.recall, sweep.precision))
        per_photo = sweep.false / len(self._faces.photos)
        axes = "False positives per image", "True-positive rate"
        return [*curves, Curve("Faces found", *axes, per_photo, sweep.recall, log_x=True)]

    def mistakes(self) -> list[Mistake]:
        true, found = self._faces.truth, self._found
        reported = found.scores >= self._min_score
        missed = ~true.ignored & ~np.isin(np.arange(len(true.photos)), self._taken[reported])
        sides = longer_sides(true.boxes)
        return [
            self._mistake(
                "Surest false detections",
                f"score {found.scores[row]:.2f}",
                found.photos[row],
                found.boxes[row],
            )
            for row in worst(found.scores, reported & (self._taken == FALSE))
        ] + [
            self._mistake(
                "Largest missed faces", f"{sides[row]:.0f} px", true.photos[row], true.boxes[row]
            )
            for row in worst(sides, missed)
        ]

    def _mistake(self, kind: str, note: str, photo: int, box: np.ndarray) -> Mistake:
        name = self._faces.photos[photo]
        return Mistake(
            kind, f"{note}: {name}", [Glimpse(located(name, self._settings), tuple(box))]
        )

    def _sweeps(self, wanted: np.ndarray, rows: np.ndarray) -> dict[str, Sweep]:
        """Sweep the detections in `rows` against the `wanted` faces. The plain sweep is last."""
        faces, scores, sweeps = self._faces, self._found.scores[rows], {}
        for level, listed in faces.levels.items():
            sweeps[level] = detection.wider_sweep(scores, self._best[rows], listed & wanted)
        if faces.ellipses is not None:
            discrete, continuous = (gains[rows] for gains in self._gains)
            count = int(np.isin(faces.truth.photos, faces.truth.photos[wanted]).sum())
            sweeps["discrete"] = detection.sweep(scores, discrete, 1 - discrete, count)
            sweeps["continuous"] = detection.sweep(scores, continuous, 1 - discrete, count)
        counted = wanted & ~faces.truth.ignored
        return sweeps | {"all": detection.matched_sweep(scores, self._taken[rows], counted)}


def _size_bands(boxes: np.ndarray) -> np.ndarray:
    edges = _SIZE_BANDS
    names = [f"0-{edges[0]} px", *(f"{a}-{b} px" for a, b in pairwise(edges)), f"{edges[-1]}+ px"]
    return np.array(names)[np.digitize(longer_sides(boxes), edges)]
