"""Labelled boxes as parallel arrays: what readers give and measures take."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from whosin.geometry import areas as box_areas


class _Columns:
    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    @classmethod
    def concatenated(cls, parts: Sequence[Self]) -> Self:
        return cls(
            **{name: np.concatenate([vars(p)[name] for p in parts]) for name in vars(parts[0])}
        )


def _column(values: np.ndarray | None, length: int, dtype: type) -> np.ndarray:
    return np.zeros(length, dtype) if values is None else np.asarray(values, dtype)


class TrueBoxes(_Columns):
    """The faces in numbered photos. COCO's `areas` may be those of masks, not of boxes."""

    def __init__(
        self,
        photos: np.ndarray,
        boxes: np.ndarray,
        ignored: np.ndarray | None = None,
        classes: np.ndarray | None = None,
        areas: np.ndarray | None = None,
    ) -> None:
        self.photos, self.boxes = np.asarray(photos, int), np.reshape(boxes, (-1, 4))
        self.ignored = _column(ignored, len(photos), bool)
        self.classes = _column(classes, len(photos), int)
        self.areas = box_areas(self.boxes) if areas is None else areas


class Detections(_Columns):
    def __init__(
        self,
        photos: np.ndarray,
        boxes: np.ndarray,
        scores: np.ndarray,
        classes: np.ndarray | None = None,
    ) -> None:
        self.photos, self.boxes = np.asarray(photos, int), np.reshape(boxes, (-1, 4))
        self.scores = np.asarray(scores, float)
        self.classes = _column(classes, len(photos), int)


class TrackBoxes(_Columns):
    """Boxes in a video. An id stands at most once in a frame."""

    def __init__(
        self,
        frames: np.ndarray,
        ids: np.ndarray,
        boxes: np.ndarray,
        ignored: np.ndarray | None = None,
    ) -> None:
        self.frames, self.ids = np.asarray(frames, int), np.asarray(ids)
        self.boxes = np.reshape(boxes, (-1, 4))
        self.ignored = _column(ignored, len(frames), bool)
