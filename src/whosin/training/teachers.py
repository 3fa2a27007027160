"""Other people's networks, which label the training data."""

from pathlib import Path

import cv2
import numpy as np

from whosin.detection.candidates import Candidates
from whosin.geometry import boxes_around
from whosin.imaging.align import FACE_SIDE
from whosin.models.engine import Network
from whosin.models.specs import Pixels

_STRIDES = (8, 16, 32)
_IMAGENET = Pixels(mean=(123.675, 116.28, 103.53), deviation=(58.395, 57.12, 57.375))
_ONE_FACE = (1, FACE_SIDE, FACE_SIDE)


class TeacherDetector:
    """YuNet-n (Wu et al. 2023)."""

    def __init__(self, folder: Path) -> None:
        outputs = [f"{kind}_{s}" for s in _STRIDES for kind in ("cls", "obj", "bbox", "kps")]
        self._network = Network(folder / "yunet_n.onnx", Pixels(channels="bgr"), outputs)

    def detect(
        self, image: np.ndarray, min_score: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return boxes, scores and landmarks, best first."""
        height, width = image.shape[:2]
        padded = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        outputs = self._network.run(padded[None])
        found = []
        for index, stride in enumerate(_STRIDES):
            face, thing, box, points = (output[0] for output in outputs[4 * index : 4 * index + 4])
            score = np.sqrt(face * thing)[:, 0]
            keep = np.flatnonzero(score >= min_score)
            cells = np.column_stack(np.divmod(keep, padded.shape[1] // stride)[::-1])
            box = boxes_around(cells + box[keep, :2], np.exp(box[keep, 2:]))
            points = cells[:, None] + points[keep].reshape(-1, 5, 2)
            found.append((box * stride, score[keep], points * stride))
        boxes, scores, landmarks = map(np.concatenate, zip(*found, strict=True))
        best = Candidates(boxes, scores, landmarks).best_of_each()
        return boxes[best], scores[best], landmarks[best]


class TeacherEmbedders:
    """EdgeFace-XS (George et al. 2023) and MobileFaceNet, side by side."""

    def __init__(self, folder: Path) -> None:
        centred = Pixels(mean=(127.5,) * 3, deviation=(127.5,) * 3)
        edgeface, mobilefacenet = folder / "edgeface_xs.onnx", folder / "mobilefacenet.onnx"
        batch = (-1, FACE_SIDE, FACE_SIDE)
        self._edgeface = Network(edgeface, centred, ["embedding"], batch, exact=False)
        self._mobilefacenet = Network(mobilefacenet, _IMAGENET, ["output0"], _ONE_FACE, exact=False)

    def embed(self, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each teacher's (N, D) raw embeddings of aligned faces."""
        batches = np.split(faces, range(8, len(faces), 8))
        return (
            np.concatenate([self._edgeface.run(batch)[0] for batch in batches]),
            np.concatenate([self._mobilefacenet.run(face[None])[0] for face in faces]),
        )


class TeacherMaps:
    """MobileFaceNet's feature maps of sides 14 and 7, which say more per face than an embedding."""

    def __init__(self, folder: Path) -> None:
        outputs = [f"/features/features.{layer}/Add_output_0" for layer in (11, 14)]
        file = folder / "mobilefacenet.onnx"
        self._network = Network(file, _IMAGENET, outputs, _ONE_FACE, exact=False)

    def maps(self, faces: np.ndarray) -> list[np.ndarray]:
        per_face = [self._network.run(face[None]) for face in faces]
        return [np.concatenate(maps) for maps in zip(*per_face, strict=True)]
