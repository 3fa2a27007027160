"""Labelled boxes as parallel arrays: what readers give and measures take."""

import numpy as np

from whosin.columns import Columns
from whosin.geometry import areas as box_areas


def _column(values: np.ndarray | None, length: int, dtype: type) -> np.ndarray:
    return np.zeros(length, dtype) if values is None else np.asarray(values, dtype)


class TrueBoxes(Columns):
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


class Detections(Columns):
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


class TrackBoxes(Columns):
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
