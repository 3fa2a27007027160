"""Grouping. The items are the labelled faces."""

import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from whosin.api.json_form import plain
from whosin.api.library import Library
from whosin.errors import DataError, ImageError
from whosin.evaluation import grouping
from whosin.evaluation.measures import Measures, codes
from whosin.experiments.curves import Curve
from whosin.experiments.labelled import read_people
from whosin.experiments.systems import System, existing_photos, located
from whosin.experiments.trial import Glimpse, Mistake, Settings, Trial, worst
from whosin.formats.photo_names import ABSENT
from whosin.formats.results import GroupFile, groups_of_people, read_groups
from whosin.geometry import areas, iou, prominences
from whosin.media.photo import Photo
from whosin.models.pack import Pack
from whosin.types import Failure


class GroupingTrial(Trial):
    def __init__(self, truth: Path, system: System, settings: Settings) -> None:
        labelled = read_people(truth)
        super().__init__(labelled.photos, codes(labelled.people), labelled.labels)
        self._settings = settings
        found = (
            _scanned(system, system.pack, labelled.photos, settings)
            if system.pack
            else read_groups(system.file)
        )
        rows_of = defaultdict(list)
        for index, photo in enumerate(found.photos.tolist()):
            rows_of[photo].append(index)
        listed, groups = list(rows_of), []
        names = (
            [str(located(name, settings).resolve()) for name in labelled.photos]
            if system.pack
            else labelled.photos
        )
        for item, place in enumerate(system.locate(names, listed)):
            path = located(labelled.photos[item], settings)
            rows = [] if place == ABSENT else rows_of[listed[place]]
            box = None if labelled.boxes is None else labelled.boxes[item]
            row = _meant_face(found, rows, path, box)
            if row is None and all(failure.path != path for failure in system.failures):
                system.failures.append(Failure(path, "no face was found"))
            groups.append(
                f"alone {item}"
                if row is None or not found.groups[row]
                else f"group {found.groups[row]}"
            )
        self._groups = codes(np.array(groups))

    def measure(self, chosen: np.ndarray) -> Measures:
        counts = {
            "faces": int(chosen.sum()),
            "people": len(np.unique(self.blocks[chosen])),
            "groups": len(np.unique(self._groups[chosen])),
        }
        return grouping.score(self.blocks, self._groups, chosen) | counts

    def curves(self) -> list[Curve]:
        sizes = -np.sort(-np.bincount(self._groups))
        return [
            Curve(
                "Sizes of groups",
                "Group, largest first",
                "Faces",
                np.arange(len(sizes)) + 1,
                sizes,
                log_x=True,
            )
        ]

    def mistakes(self) -> list[Mistake]:
        shared, of_person, of_group = grouping.overlaps(self.blocks, self._groups)
        kinds = {
            "Faces among strangers": (of_group - shared, self._groups, self.blocks),
            "Faces parted from their person": (of_person - shared, self.blocks, self._groups),
        }
        mistakes = []
        for kind, (wrong, alike, unlike) in kinds.items():
            for row in worst(wrong, wrong > 0):
                other = int(np.argmax(shared * ((alike == alike[row]) & (unlike != unlike[row]))))
                photos = [self.photos[row], self.photos[other]]
                glimpses = [Glimpse(located(photo, self._settings)) for photo in photos]
                mistakes.append(Mistake(kind, ", ".join(photos), glimpses))
        return mistakes


def _scanned(system: System, pack: Pack, names: list[str], settings: Settings) -> GroupFile:
    """Scan the photos into a library of their own, with default settings."""
    paths = [path for path in existing_photos(names, settings) if path.exists()]
    with (
        tempfile.TemporaryDirectory() as folder,
        Library(
            Path(folder, "trial"), models=pack.folder, detector=pack.detector.decoding
        ) as library,
    ):
        system.failures += library.scan(paths, progress=settings.progress).failures
        return groups_of_people(Path(folder), enumerate(plain(library.people())))


def _meant_face(
    found: GroupFile, rows: list[int], path: Path, box: np.ndarray | None
) -> int | None:
    """Pick the face at the truth's box, or else the photo's main face."""
    if found.boxes is None or not rows:
        if len(rows) > 1:
            raise DataError(f"The result lists {path.name} more than once; give each face's box.")
        return rows[0] if rows else None
    boxes = found.boxes[rows]
    if box is not None:
        overlaps = iou(box[None], boxes)[0]
        return rows[overlaps.argmax()] if overlaps.max() >= 0.3 else None
    merits = areas(boxes)
    if len(rows) > 1:
        with suppress(ImageError):
            photo = Photo(path)
            merits = prominences(boxes, (photo.width, photo.height))
    return rows[merits.argmax()]
