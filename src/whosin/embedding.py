"""Turns face crops into unit vectors."""

from typing import NamedTuple

import cv2
import numpy as np

from whosin.geometry import unit
from whosin.imaging.align import without_margin
from whosin.models.engine import Runner
from whosin.models.specs import EmbedderSpec


class Features(NamedTuple):
    """A row per face. Quality and visible share are 1 where the network has no such output."""

    embeddings: np.ndarray
    qualities: np.ndarray
    visible: np.ndarray


class Embedder:
    def __init__(self, spec: EmbedderSpec, network: Runner) -> None:
        self.spec = spec
        self._network = network

    def describe(self, crops: np.ndarray, *, is_quick: bool = False) -> Features:
        """Embed crops from `cut_crops`. `is_quick` does without their mirror images."""
        embeddings = np.empty((len(crops), self.spec.dimensions), np.float32)
        qualities, visible = ratings = np.ones((2, len(crops)), np.float32)
        if len(faces := without_margin(crops)):
            embeddings[:], *rated = self._network.run(faces)
            ratings[: len(rated)] = np.reshape(rated, (len(rated), len(faces)))
        sure = np.flatnonzero(qualities >= self.spec.sure_quality)
        if self.spec.mirror and not is_quick and len(sure):
            mirrored = np.array([cv2.flip(faces[row], 1) for row in sure])
            embeddings[sure] += self._network.run(mirrored)[0]
        return Features(unit(embeddings), qualities, visible)
