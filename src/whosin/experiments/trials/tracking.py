"""Tracking. The items are the true boxes."""

from pathlib import Path

import numpy as np

from whosin.box_tables import TrackBoxes
from whosin.errors import DataError
from whosin.evaluation import tracking
from whosin.evaluation.measures import Measures, codes
from whosin.experiments.curves import Curve
from whosin.experiments.systems import System
from whosin.experiments.trial import MISTAKES_SHOWN, Glimpse, Mistake, Settings, Trial
from whosin.formats.tracks import read_tracks
from whosin.types import Failure

_SUFFIXES = (".txt", ".csv", ".xml", ".json", ".jsonl")
_STRETCHES = 10


class TrackingTrial(Trial):
    def __init__(self, truth: Path, system: System, settings: Settings) -> None:
        videos, labels = [], []
        for name, true_file, result_file in _videos(truth, system.file):
            boxes, table = read_tracks(true_file, is_truth=True)
            if result_file is None:
                system.failures.append(Failure(true_file, "the result has no file for this video"))
            found = (
                boxes[:0] if result_file is None else read_tracks(result_file, is_truth=False)[0]
            )
            videos.append((boxes, found))
            labels.append(
                (
                    table,
                    {
                        "video": np.full(len(table), name),
                        "frame": boxes.frames,
                        "person": boxes.ids,
                    },
                )
            )
        self._truth, self._found = tracking.joined(videos)
        frames = codes(self._truth.frames)
        super().__init__(blocks=frames * _STRETCHES // (frames.max(initial=0) + 1))
        self._tables = [table for table, _ in labels]
        self.labels = {key: np.concatenate([own[key] for _, own in labels]) for key in labels[0][1]}
        self._settings = settings
        self._whole = tracking.score(self._truth, self._found, settings.iou)

    def label(self, name: str) -> np.ndarray | None:
        if name not in self.labels and all(table.has((name,)) for table in self._tables):
            return np.concatenate([table.text((name,), optional=True) for table in self._tables])
        return super().label(name)

    def measure(self, chosen: np.ndarray) -> Measures:
        """Score the frames that have a chosen box, with their other boxes ignored."""
        if chosen.all():
            return self._whole.measures
        truth, labelled = self._truth, np.unique(self._truth.frames)
        kept = np.isin(labelled, truth.frames[chosen])
        # A frame with nobody in it goes with the last frame that had somebody.
        before = np.maximum(labelled.searchsorted(self._found.frames, "right") - 1, 0)
        marked = TrackBoxes(truth.frames, truth.ids, truth.boxes, truth.ignored | ~chosen)
        in_frames = kept[labelled.searchsorted(truth.frames)]
        return tracking.score(
            marked[in_frames], self._found[kept[before]], self._settings.iou
        ).measures

    def curves(self) -> list[Curve]:
        switches = np.sort(self._truth.frames[self._whole.switched])
        frames = np.concatenate([[0], switches, [self._truth.frames.max(initial=0)]])
        totals = np.arange(len(frames)).clip(max=len(switches))
        return [
            Curve("HOTA", "IoU threshold", "HOTA", tracking.HOTA_LEVELS, self._whole.hota_by_level),
            Curve("Identity switches", "Frame", "Switches so far", frames, totals),
        ]

    def mistakes(self) -> list[Mistake]:
        missed = self._whole.missed
        _, first, counts = np.unique(self._truth.ids[missed], return_index=True, return_counts=True)
        return [
            self._mistake("Identity switches", row, "")
            for row in self._whole.switched[:MISTAKES_SHOWN]
        ] + [
            self._mistake("Most missed people", missed[first[i]], f", {counts[i]} boxes missed")
            for i in np.argsort(-counts)[:MISTAKES_SHOWN]
        ]

    def _mistake(self, kind: str, row: int, note: str) -> Mistake:
        video, frame, person = (self.labels[key][row] for key in ("video", "frame", "person"))
        folder = self._settings.images
        frames = (
            []
            if folder is None
            else [*folder.glob(f"{video}/**/*{frame}.*"), *folder.glob(f"*{frame}.*")]
        )
        exact = [file for file in frames if file.stem.lstrip("0") == str(frame).lstrip("0")]
        glimpses = [Glimpse(file, tuple(self._truth.boxes[row])) for file in exact[:1]]
        return Mistake(kind, f"{video}, frame {frame}, person {person}{note}", glimpses)


def _videos(truth: Path, result: Path) -> list[tuple[str, Path, Path | None]]:
    """Pair two files, or the files of two folders by name. MOTChallenge's layout is understood."""
    if truth.is_dir() != result.is_dir():
        raise DataError("The truth and the result must be both files, or both folders of videos.")
    if not truth.is_dir():
        return [(truth.parent.name if truth.stem == "gt" else truth.stem, truth, result)]
    true_files = {
        f.relative_to(truth).parts[0]: f for p in ("*/gt/gt.txt", "*/gt.txt") for f in truth.glob(p)
    }
    true_files = true_files or _by_stem(truth)
    results = _by_stem(result)
    if not true_files.keys() & results.keys():
        raise DataError(f"{result} has no file named for a video in {truth}.")
    return [(name, file, results.get(name)) for name, file in sorted(true_files.items())]


def _by_stem(folder: Path) -> dict[str, Path]:
    files = (file for file in folder.iterdir() if file.suffix.lower() in _SUFFIXES)
    return {file.stem.removesuffix("_gt"): file for file in files if not file.name.startswith(".")}
