"""Trains a detector: quality focal loss, distance-IoU and L1 on the landmarks."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from whosin.training.detector.loading import loaded
from whosin.training.detector.network import DetectorNetwork
from whosin.training.detector.samples import SIDE, SceneSampler
from whosin.training.detector.scenes import Scene
from whosin.training.detector.subjects import Subject
from whosin.training.detector.targets import IGNORED, cell_centres
from whosin.training.loop import Batch, Recipe, batch_size

_BATCH = 64


def held_out_split(scenes: list[Scene]) -> tuple[list[Scene], list[Scene]]:
    """One scene in 25 is kept for choosing runs and score thresholds."""
    return [scene for index, scene in enumerate(scenes) if index % 25 != 24], scenes[24::25]


class DetectorRecipe(Recipe):
    is_free_size = True
    middles: torch.Tensor
    strides: torch.Tensor

    def __init__(
        self, scenes: list[Scene], root: Path, subject: Subject, device: torch.device, workers: int
    ) -> None:
        super().__init__()
        self.network = DetectorNetwork(subject)
        self._training, self._held_out = (
            SceneSampler(part, root, subject, batch_size(_BATCH, device))
            for part in held_out_split(scenes)
        )
        self._device, self._workers = device, workers
        for name, values in zip(("middles", "strides"), cell_centres(SIDE), strict=True):
            self.register_buffer(name, torch.tensor(values).float(), persistent=False)

    def batches(self, seed: int) -> Iterator[Batch]:
        return loaded(self._training, seed, self._device, self._workers)

    def losses(self, batch: Batch) -> dict[str, torch.Tensor]:
        maps = self.network(batch["images"])
        cells = torch.cat([branch.flatten(1, 2) for branch in maps], dim=1).float()
        image, cell = torch.nonzero_static(batch["owners"] >= 0, size=len(batch["boxes"])).T
        outputs, count = cells[image, cell], max(len(cell), 50)
        middle, stride = self.middles[cell], self.strides[cell, None]
        centre, size = (
            middle + outputs[:, 1:3] * stride,
            outputs[:, 3:5].clamp(max=4).exp() * stride,
        )
        overlaps, distances = _overlaps_and_distances(centre, size, batch["boxes"])

        # The score learns the box's overlap, so that the best box ranks first.
        logits, wanted = cells[..., 0], torch.zeros_like(cells[..., 0])
        wanted[image, cell] = overlaps.detach().sqrt()
        entropy = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        focal = entropy * (logits.sigmoid() - wanted).square() * (batch["owners"] != IGNORED)

        known = batch["landmarks"].isfinite()
        points = middle[:, None] + outputs[:, 5:].view(-1, 5, 2) * stride[:, None]
        sides = (batch["boxes"][:, 2:] - batch["boxes"][:, :2]).amax(dim=1)
        errors = ((points - batch["landmarks"].nan_to_num()).abs() * known).mean(dim=(1, 2)) / sides
        return {
            "score": 2 * focal.sum() / count,
            "box": 2 * (1 - overlaps + distances).sum() / count,
            "landmarks": 8 * errors.sum() / count,
        }

    def validate(self) -> dict[str, float]:
        batches = itertools.islice(loaded(self._held_out, 0, self._device, workers=0), 10)
        runs = [self.losses(batch) for batch in batches]
        return {f"held-out {k}": float(np.mean([run[k].item() for run in runs])) for k in runs[0]}


def _overlaps_and_distances(
    centre: torch.Tensor, size: torch.Tensor, truth: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the two terms of distance-IoU (Zheng et al. 2020) for paired boxes."""
    low, high, true_low, true_high = (
        centre - size / 2,
        centre + size / 2,
        truth[:, :2],
        truth[:, 2:],
    )
    shared = (high.minimum(true_high) - low.maximum(true_low)).clamp(min=0).prod(dim=1)
    union = size.prod(dim=1) + (true_high - true_low).prod(dim=1) - shared
    diagonal = (high.maximum(true_high) - low.minimum(true_low)).square().sum(dim=1)
    return shared / union, (centre - (true_low + true_high) / 2).square().sum(dim=1) / diagonal
