"""The teacher of face boxes and landmarks."""

from pathlib import Path

import numpy as np

from whosin.detection import foreign
from whosin.models.engine import Network
from whosin.models.specs import Pixels

_STRIDES = (8, 16, 32)


class TeacherDetector:
    """YuNet-n (Wu et al. 2023)."""

    def __init__(self, folder: Path) -> None:
        outputs = [f"{kind}_{s}" for kind in ("cls", "obj", "bbox", "kps") for s in _STRIDES]
        self._network = Network(folder / "yunet_n.onnx", Pixels(channels="bgr"), outputs)

    def detect(
        self, image: np.ndarray, min_score: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return boxes, scores and landmarks, best first."""
        found = foreign.detect(self._network, "yunet", _STRIDES, image, min_score)
        return found.boxes, found.scores, found.landmarks
