"""Turns the windows that pass the classifier into faces."""

import cv2
import numpy as np

from whosin.detection.boosted.outline import IN_WINDOW, outlined
from whosin.detection.boosted.scan import Scanner
from whosin.detection.candidates import Candidates
from whosin.geometry import iou, longer_sides
from whosin.models.boosted import WINDOW, BoostedModel

_AGREEING_IOU = 0.5
_NOBODY = Candidates(np.empty((0, 4)), np.empty(0), np.empty((0, 5, 2)))


class BoostedDetector:
    def __init__(self, model: BoostedModel) -> None:
        self._model, self._scanner = model, Scanner(model.stumps)

    def detect(self, image: np.ndarray, min_score: float) -> Candidates:
        """Return the faces of an RGB image, best first. Boxes may reach past its edges."""
        gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        found, evidence = self.sightings(gray)
        scores = 1 / (1 + np.exp(-evidence @ self._model.calibration))
        found = Candidates(found.boxes, scores, found.landmarks)[scores >= min_score]
        found = outlined(gray, found, self._model.regressors)
        return found[found.best_of_each()]

    def sightings(self, gray: np.ndarray) -> tuple[Candidates, np.ndarray]:
        """Return one window for each group that passes, and (N, 5) terms of its log-odds."""
        parts, floor = [_NOBODY], self._model.stumps["floor"][-1]
        for level in self._scanner.levels(gray):
            boxes = level.boxes()
            landmarks = boxes[:, None, :2] + IN_WINDOW * level.scale
            parts.append(Candidates(boxes, level.scores.astype(float) - floor, landmarks))
        windows = Candidates.joined(parts)
        found = windows.merged()
        # A face passes in many windows around it, and a mistake in few.
        agree = [iou(box[None], windows.boxes)[0] > _AGREEING_IOU for box in found.boxes]
        support = np.reshape([(row.sum(), row @ windows.scores) for row in agree], (-1, 2))
        # The smallest faces have no finer level to agree with them.
        smallness = WINDOW / longer_sides(found.boxes)
        terms = found.scores, *np.log1p(support).T, smallness, np.ones(len(found))
        return found, np.column_stack(terms)
