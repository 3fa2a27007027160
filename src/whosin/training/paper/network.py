"""The two published networks, from their tables."""

import math
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

_HEAD_WIDTH = 128


@dataclass(frozen=True)
class Branch:
    """The layers up to a branch, and the longer sides of the faces that it detects."""

    downs: tuple[int, ...]
    """The width of each convolution of stride 2."""
    residuals: int
    low: int
    high: int

    @property
    def gray(self) -> tuple[int, int]:
        return math.floor(0.9 * self.low), math.ceil(1.1 * self.high)

    @property
    def norm(self) -> float:
        """The unit of the box outputs, as in the released models."""
        return self.high / 2


VERSIONS = {
    "v1": (
        Branch((64, 64), 3, 10, 15),
        Branch((), 1, 15, 20),
        Branch((64,), 1, 20, 40),
        Branch((), 1, 40, 70),
        Branch((128,), 1, 70, 110),
        Branch((128,), 1, 110, 250),
        Branch((), 1, 250, 400),
        Branch((), 1, 400, 560),
    ),
    "v2": (
        Branch((64, 64), 3, 10, 20),
        Branch((64,), 1, 20, 40),
        Branch((64,), 1, 40, 80),
        Branch((128,), 1, 80, 160),
        Branch((128,), 1, 160, 320),
    ),
}


class PaperNetwork(nn.Module):
    def __init__(self, branches: tuple[Branch, ...]) -> None:
        super().__init__()
        self.branches, self.strides = branches, []
        self.output_names = tuple(f"branch{number + 1}" for number in range(len(branches)))
        self.stages, self.heads = nn.ModuleList(), nn.ModuleList()
        width, stride = 3, 1
        for branch in branches:
            layers: list[nn.Module] = []
            for down in branch.downs:
                layers += [nn.ReLU()] * (stride > 1) + [nn.Conv2d(width, down, 3, stride=2)]
                width, stride = down, stride * 2
            residuals = (_Residual(width) for _ in range(branch.residuals))
            self.stages.append(nn.Sequential(*layers, *residuals))
            self.heads.append(_Head(width))
            self.strides.append(stride)
        for conv in (layer for layer in self.modules() if isinstance(layer, nn.Conv2d)):
            nn.init.xavier_uniform_(conv.weight)
            nn.init.zeros_(conv.get_parameter("bias"))

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Take BGR from -1 to 1. A cell gives the log-odds of a face, then centre minus corners."""
        maps, features = [], images
        for branch, stage, head in zip(self.branches, self.stages, self.heads, strict=True):
            features = stage(features)
            logits, box = head(features)
            cells = torch.cat([logits[:, :1] - logits[:, 1:], box * branch.norm], dim=1)
            maps.append(cells.permute(0, 2, 3, 1))
        return tuple(maps)


class _Residual(nn.Module):
    """The skip link is never rectified."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))

    def forward(self, z: torch.Tensor) -> torch.Tensor:
        return z + self.second(functional.relu(self.first(functional.relu(z))))


class _Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.shared = nn.Sequential(nn.ReLU(), nn.Conv2d(width, _HEAD_WIDTH, 1), nn.ReLU())
        self.score, self.box = (
            nn.Sequential(
                nn.Conv2d(_HEAD_WIDTH, _HEAD_WIDTH, 1), nn.ReLU(), nn.Conv2d(_HEAD_WIDTH, count, 1)
            )
            for count in (2, 4)
        )

    def forward(self, z: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        shared = self.shared(z)
        return self.score(shared), self.box(shared)
