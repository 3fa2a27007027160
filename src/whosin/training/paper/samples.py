"""The published sampling: each crop shows one face at the size of one branch."""

from pathlib import Path

import cv2
import numpy as np

from whosin.geometry import centres, longer_sides, move_boxes, similarity
from whosin.imaging import jpeg
from whosin.training.detector.scenes import Scene
from whosin.training.paper.network import Branch

_FACELESS_SHARE, _BEYOND_THE_TOP = 0.1, 1 / 90


class PaperSampler:
    def __init__(
        self,
        scenes: list[Scene],
        root: Path,
        branches: dict[Branch, int],
        batch: int,
        side: int = 640,
    ) -> None:
        """`branches` gives each one's stride."""
        self._root, self._strides, self._batch, self._side = root, branches, batch, side
        self._with_faces = [s for s in scenes if s.source == "wider" and not s.doubtful.all()]
        self._faceless = [scene for scene in scenes if not len(scene.boxes)]

    def __call__(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Return images, and their boxes padded with NaN."""
        faceless = int(self._batch * _FACELESS_SHARE) if self._faceless else 0
        pools = [self._faceless] * faceless + [self._with_faces] * (self._batch - faceless)
        images, found = zip(*(self._crop(p[rng.integers(len(p))], rng) for p in pools), strict=True)
        boxes = np.full((self._batch, max(1, *map(len, found)), 4), np.nan, np.float32)
        for row, own in zip(boxes, found, strict=True):
            row[: len(own)] = own
        return {"images": np.stack(images), "boxes": boxes}

    def _crop(self, scene: Scene, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        photo, faces = (
            jpeg.decode((self._root / scene.path).read_bytes()),
            scene.boxes[~scene.doubtful],
        )
        middle = np.full(2, self._side / 2)
        if len(faces):
            face = rng.choice(faces)
            size, stride = self._aim(float(longer_sides(face)), rng)
            shift = rng.uniform(-stride / 2, stride / 2, 2)
            transform = similarity(size / longer_sides(face), 0, centres(face), middle + shift)
        else:
            transform = similarity(
                rng.uniform(0.5, 3.5), 0, rng.random(2) * photo.shape[1::-1], middle
            )
        if rng.random() < 0.5:
            transform[0] = np.array([0, 0, self._side]) - transform[0]
        image, boxes = (
            cv2.warpAffine(photo, transform, (self._side,) * 2),
            move_boxes(faces, transform),
        )
        seen = ((boxes[:, 2:] > 0) & (boxes[:, :2] < self._side)).all(axis=1)
        return _recoloured(image, rng) if rng.random() < 0.5 else image, boxes[seen]

    def _aim(self, size: float, rng: np.random.Generator) -> tuple[float, int]:
        """Return a size for a face, and its branch's stride. A tiny face is not enlarged far."""
        branches = list(self._strides)
        tiny_limits = sorted({10, branches[1].low, 20})
        if size <= tiny_limits[-1]:
            branches = branches[: int(np.searchsorted(tiny_limits, size)) + 1]
        elif rng.random() < _BEYOND_THE_TOP:
            return branches[-1].high * rng.uniform(1, 1.5), self._strides[branches[-1]]
        branch = branches[rng.integers(len(branches))]
        return rng.uniform(branch.low, branch.high), self._strides[branch]


def _recoloured(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Brightness, saturation and contrast each blend the picture with a duller one."""
    for kind in rng.permutation(3)[rng.random(3) < 0.5]:
        gray = image.mean(axis=2, keepdims=True)
        dull = (0, gray, gray.mean())[kind]
        image = np.clip(dull + rng.uniform(0.5, 1.5) * (image - np.float32(dull)), 0, 255)
    return image.astype(np.uint8)
