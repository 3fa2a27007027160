"""Trains the built-in detector: quality focal loss, distance-IoU and L1 on the landmarks."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from whosin.training.detector.network import DetectorNetwork
from whosin.training.detector.samples import SIDE, SceneSampler
from whosin.training.detector.scenes import Scene
from whosin.training.detector.targets import IGNORED, cell_centres
from whosin.training.layers import as_input
from whosin.training.loop import Batch, Recipe


def is_held_out(index: int) -> bool:
    """One scene in 25 is kept for choosing runs and score thresholds."""
    return index % 25 == 24


class DetectorRecipe(Recipe):
    middles: torch.Tensor
    strides: torch.Tensor

    def __init__(self, scenes: list[Scene], root: Path) -> None:
        super().__init__()
        self.network = DetectorNetwork()
        self.sampler = SceneSampler([s for i, s in enumerate(scenes) if not is_held_out(i)], root)
        self._held_out = SceneSampler([s for i, s in enumerate(scenes) if is_held_out(i)], root)
        for name, values in zip(("middles", "strides"), cell_centres(SIDE), strict=True):
            self.register_buffer(name, torch.tensor(values).float(), persistent=False)

    def losses(self, batch: Batch, step: int) -> dict[str, torch.Tensor]:
        maps = self.network(as_input(batch["images"]))
        cells = torch.cat([branch.flatten(1, 2) for branch in maps], dim=1).float()
        image, cell = torch.nonzero(batch["owners"] >= 0, as_tuple=True)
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

        known = batch["landmarks"][:, 0, 0].isfinite()
        points = middle[:, None] + outputs[:, 5:].view(-1, 5, 2) * stride[:, None]
        sides = (batch["boxes"][:, 2:] - batch["boxes"][:, :2]).amax(dim=1)
        errors = (points[known] - batch["landmarks"][known]).abs().mean(dim=(1, 2)) / sides[known]
        return {
            "score": 2 * focal.sum() / count,
            "box": 2 * (1 - overlaps + distances).sum() / count,
            "landmarks": 8 * errors.sum() / count,
        }

    def validate(self) -> dict[str, float]:
        rng, device = np.random.default_rng(0), self.middles.device
        batches = (self._held_out(rng) for _ in range(40))
        runs = [
            self.losses({name: torch.from_numpy(v).to(device) for name, v in batch.items()}, 0)
            for batch in batches
        ]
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
