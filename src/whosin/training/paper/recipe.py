"""The published matching, mining, loss and schedule."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

from whosin.models.specs import Calibration, Pixels
from whosin.training.detector.loading import loaded
from whosin.training.detector.recipe import held_out_split
from whosin.training.detector.scenes import Scene
from whosin.training.loop import Batch, Recipe, batch_size
from whosin.training.optimiser import Optimiser, Sgd, warm_up
from whosin.training.paper.network import VERSIONS, Branch, PaperNetwork
from whosin.training.paper.samples import PaperSampler

_BATCH = 32
_NEGATIVES_PER_POSITIVE, _HARDEST_SHARE = 5, 0.1
# The paper's 0.1 suits MXNet's scaling of gradients, not losses that are means.
_RATE = 0.01
# The paper's 0.6, 1.0, 1.2 and 1.4 million steps, as shares of its 1.5 million.
_FALLS = (0.4, 2 / 3, 0.8, 14 / 15)
_HALF = 127.5


class PaperRecipe(Recipe):
    is_free_size = True

    def __init__(
        self, version: str, scenes: list[Scene], root: Path, device: torch.device, workers: int
    ) -> None:
        super().__init__()
        self.network: PaperNetwork = PaperNetwork(VERSIONS[version])
        self._strides = dict(zip(self.network.branches, self.network.strides, strict=True))
        self._training, self._held_out = (
            PaperSampler(part, root, self._strides, batch_size(_BATCH, device))
            for part in held_out_split(scenes)
        )
        self._device, self._workers = device, workers

    def optimiser(self) -> Optimiser:
        return Sgd(self, _RATE)

    def rate_factor(self, step: int, progress: float) -> float:
        return warm_up(step) * 0.1 ** sum(progress >= fall for fall in _FALLS)

    def description(self) -> dict[str, Any]:
        return {
            "training_data": "WIDER FACE train",
            "outputs": self.network.output_names,
            "pixels": Pixels(channels="bgr", mean=(_HALF,) * 3, deviation=(_HALF,) * 3),
            "decoding": "lffd-paper",
            "strides": tuple(self.network.strides),
            "calibration": Calibration(),
        }

    def batches(self, seed: int) -> Iterator[Batch]:
        return loaded(self._training, seed, self._device, self._workers)

    def losses(self, batch: Batch) -> dict[str, torch.Tensor]:
        maps = self.network(batch["images"].flip(1) / _HALF - 1)
        scores, boxes = [], []
        for cells, (branch, stride) in zip(maps, self._strides.items(), strict=True):
            positive, ignored, wanted = matched(batch["boxes"], branch, stride, cells.shape[1])
            odds, reach = cells[..., 0].float(), cells[..., 1:].float()
            # The softmax of two logits is the sigmoid of their difference.
            kept = functional.softplus(torch.cat([-odds[positive], mined(odds, positive, ignored)]))
            errors = ((reach - wanted)[positive] / branch.norm).square().sum(dim=1)
            scores.append(kept.mean())
            boxes.append(errors.sum() / max(len(errors), 1))
        return {"score": torch.stack(scores).sum(), "box": torch.stack(boxes).sum()}

    def validate(self) -> dict[str, float]:
        batches = itertools.islice(loaded(self._held_out, 0, self._device, workers=0), 2)
        runs = [self.losses(batch) for batch in batches]
        return {f"held-out {k}": sum(run[k].item() for run in runs) / len(runs) for k in runs[0]}


def matched(
    boxes: torch.Tensor, branch: Branch, stride: int, side: int
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Return which cells are positive and which ignored, and their centres minus their corners.

    A cell matches the (N, faces, 4) boxes that hold its centre.
    """
    centres = torch.arange(side, device=boxes.device) * stride + (stride - 1.0)
    across, down = (
        ((boxes[..., axis, None] <= centres) & (centres <= boxes[..., axis + 2, None])).float()
        for axis in (0, 1)
    )
    scales = (boxes[..., 2:] - boxes[..., :2]).amax(dim=2)
    in_range = (branch.low <= scales) & (scales <= branch.high)
    gray = (branch.gray[0] <= scales) & (scales <= branch.gray[1]) & ~in_range
    values = torch.dstack([in_range, gray, boxes.nan_to_num() * in_range[..., None]])
    with torch.autocast(boxes.device.type, enabled=False):
        sums = torch.einsum("nfy,nfx,nfv->nyxv", down, across, values)
    ignored = (sums[..., 0] > 1) | (sums[..., 1] > 0)
    places = torch.stack(torch.meshgrid(centres, centres, indexing="xy") * 2, dim=-1)
    return (sums[..., 0] == 1) & ~ignored, ignored, places - sums[..., 2:]


def mined(odds: torch.Tensor, positive: torch.Tensor, ignored: torch.Tensor) -> torch.Tensor:
    """Return the log-odds of the hardest negatives of a branch, over the whole batch."""
    negatives = odds[~positive & ~ignored]
    count = _NEGATIVES_PER_POSITIVE * int(positive.sum()) or int(_HARDEST_SHARE * odds.numel()) + 1
    return negatives.topk(min(count, len(negatives))).values
