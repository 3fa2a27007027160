"""Raw detections, and how the many that one face gives become one."""

from dataclasses import dataclass

import cv2
import numpy as np

from whosin.columns import Columns
from whosin.geometry import areas, corners_and_sizes, intersections, iou, move_boxes, move_points

_SAME_FACE_IOU = 0.35
_VOTING_IOU = 0.55
# A box that lies this far within a better one is a part of that face.
_NESTED_SHARE = 0.8


@dataclass(frozen=True)
class Candidates(Columns):
    boxes: np.ndarray
    scores: np.ndarray
    landmarks: np.ndarray

    def moved(self, transform: np.ndarray) -> "Candidates":
        boxes, landmarks = move_boxes(self.boxes, transform), move_points(self.landmarks, transform)
        return Candidates(boxes, self.scores, landmarks)

    def best_of_each(self, same_iou: float = _SAME_FACE_IOU) -> np.ndarray:
        """Return the rows that greedy suppression keeps, best first."""
        boxes, scores = corners_and_sizes(self.boxes).tolist(), self.scores.tolist()
        return np.array(cv2.dnn.NMSBoxes(boxes, scores, 0, same_iou), int)

    def merged(self) -> "Candidates":
        """Return one candidate per face, best first, placed by the vote of those that agree."""
        if not self:
            return self
        best = self.best_of_each()
        # Blocks keep the overlap tables small in a crowd.
        blocks = [self._voted(best[start : start + 256]) for start in range(0, len(best), 256)]
        return Candidates.joined(blocks)._without_nested()

    def as_one(self) -> "Candidates":
        """Return the best candidate alone, placed by the vote of those that agree."""
        return self._voted(self.scores.argmax(0, keepdims=True)) if self else self

    def _voted(self, rows: np.ndarray) -> "Candidates":
        votes = (iou(self.boxes[rows], self.boxes) > _VOTING_IOU) * self.scores**2
        votes /= votes.sum(axis=1, keepdims=True)
        landmarks = (votes @ self.landmarks.reshape(-1, 10)).reshape(-1, 5, 2)
        return Candidates(votes @ self.boxes, self.scores[rows], landmarks)

    def _without_nested(self) -> "Candidates":
        within = intersections(self.boxes, self.boxes[:256]) / areas(self.boxes)[:, None]
        return self[~np.tril(within > _NESTED_SHARE, -1).any(axis=1)]
