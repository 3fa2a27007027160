"""Cuts the parts of a body from one feature map."""

from collections.abc import Sequence

import numpy as np

from whosin.appearance.anatomy import CHIN, CROWN, HIPS, LEFT_SHOULDER, RIGHT_SHOULDER, breadths
from whosin.geometry import unit
from whosin.imaging.resample import resize
from whosin.models.body_specs import AppearanceSpec
from whosin.models.engine import Runner
from whosin.types import Parts

# A band that covers less of the map's rows than this is out of the picture.
_LEAST_ROWS = 1.0


class Describer:
    def __init__(self, spec: AppearanceSpec, network: Runner) -> None:
        self.spec = spec
        self._network = network

    def describe(
        self, crop: np.ndarray, box: np.ndarray, points: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a body's embedding, and its map pooled over each band, end to end.

        `crop` shows `box`. A band is NaN if it is out of the picture, or its points are NaN.
        """
        (embedding,), (features,) = self._network.run(fitted(crop, self.spec)[None])
        strips = features.mean(axis=2).T
        levels = (points[:, 1] - box[1]) / (box[3] - box[1]) * len(strips)
        crown, hips = levels[CROWN], levels[HIPS]
        chin = np.maximum(levels[CHIN], crown + 1.5 * _LEAST_ROWS)
        shoulders = levels[[LEFT_SHOULDER, RIGHT_SHOULDER]].mean()
        spans = [[crown, chin], [crown, hips], [hips, len(strips)], [shoulders, hips]]
        (tops, bottoms), rows = np.array(spans).T[..., None], np.arange(len(strips))
        shares = (np.minimum(bottoms, rows + 1) - np.maximum(tops, rows)).clip(0)
        is_seen = shares.sum(axis=1, keepdims=True) >= _LEAST_ROWS
        bands = np.where(is_seen, unit(shares @ strips), np.nan)
        return unit(embedding), bands.astype(np.float32).ravel()


def cut_body(pixels: np.ndarray, box: np.ndarray, spec: AppearanceSpec) -> np.ndarray:
    """Return the part of a box that is in the image, stretched to the network's input."""
    size = np.array(pixels.shape[1::-1])
    left, top = low = box[:2].round().clip(0, size - 1).astype(int)
    right, bottom = box[2:].round().clip(low + 1, size).astype(int)
    return fitted(pixels[top:bottom, left:right], spec)


def fitted(crop: np.ndarray, spec: AppearanceSpec) -> np.ndarray:
    height, width = spec.input_size
    return resize(crop, (width, height))


def parts_of(
    embeddings: np.ndarray, bands: np.ndarray, points: np.ndarray, views: Sequence[float]
) -> Parts:
    """Name the parts of described bodies.

    A poselet is the head or the torso in one of the `views`, and fires in that view alone.
    """
    head, upper, legs, torso = np.split(bands, 4, axis=1)
    parts = {"body": embeddings, "head": head, "upper": upper, "legs": legs}
    seen_from = abs(breadths(points)[:, None] - np.array(views)).argmin(axis=1, keepdims=True)
    for view in range(len(views)):
        for name, vectors in (("head", head), ("torso", torso)):
            parts[f"{name}{view + 1}"] = np.where(seen_from == view, vectors, np.nan)
    return parts
