"""Turns face crops into unit vectors."""

import cv2
import numpy as np

from whosin.geometry import unit
from whosin.imaging.align import without_margin
from whosin.models.engine import Runner
from whosin.models.specs import EmbedderSpec


class Embedder:
    def __init__(self, spec: EmbedderSpec, network: Runner) -> None:
        self.spec = spec
        self._network = network

    def embed(self, crops: np.ndarray, *, is_quick: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return (N, dimensions) embeddings and (N,) qualities for crops from `cut_crops`."""
        embeddings = np.empty((len(crops), self.spec.dimensions), np.float32)
        qualities = np.ones(len(crops), np.float32)
        for row, face in enumerate(without_margin(crops)):
            embeddings[row], *quality = self._network.run(face[None])
            if quality:
                qualities[row] = quality[0].item()
            if self.spec.mirror and not is_quick and qualities[row] >= self.spec.sure_quality:
                embeddings[row] += self._network.run(cv2.flip(face, 1)[None])[0][0]
        return unit(embeddings), qualities
