"""The built-in detectors: an LFFD (He et al. 2019), slimmed, with a top-down path and landmarks."""

import torch
from torch import nn
from torch.nn import functional

from whosin.training.detector.subjects import Subject
from whosin.training.layers import ConvNorm, Stem, stage

STRIDES = (8, 16, 32)
# Per cell, in strides from its centre: score logit; box centre; log size; five landmarks.
_OUTPUTS = 1 + 2 + 2 + 10


class DetectorNetwork(nn.Module):
    output_names = tuple(f"stride{stride}" for stride in STRIDES)

    def __init__(self, subject: Subject) -> None:
        super().__init__()
        (fine, middle, coarse), blocks = subject.widths, subject.blocks
        self.stride4 = stage(Stem(32), blocks=0)
        self.stride8 = stage(ConvNorm(32, fine, stride=2), blocks[0])
        self.stride16 = stage(ConvNorm(fine, middle, stride=2), blocks[1])
        self.stride32 = stage(ConvNorm(middle, coarse, stride=2), blocks[2])
        self.down16, self.fuse16 = ConvNorm(coarse, middle, side=1), ConvNorm(middle, middle)
        self.down8, self.fuse8 = ConvNorm(middle, fine, side=1), stage(ConvNorm(fine, fine), 0)
        self.refine8 = ConvNorm(fine, fine)
        self.outputs = nn.ModuleList(_output(width) for width in subject.widths)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Return an (N, rows, columns, 15) map per stride. Sides must be multiples of 32."""
        fine = self.stride8(self.stride4(images))
        middle = self.stride16(fine)
        coarse = self.stride32(middle)
        middle = self.fuse16(middle + _doubled(self.down16(coarse).relu_())).relu_()
        fine = self.refine8(self.fuse8(fine + _doubled(self.down8(middle).relu_()))).relu_()
        maps = zip(self.outputs, (fine, middle, coarse), strict=True)
        return tuple(output(features).permute(0, 2, 3, 1) for output, features in maps)


def _doubled(features: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(features, scale_factor=2.0)


def _output(width: int) -> nn.Conv2d:
    conv = nn.Conv2d(width, _OUTPUTS, 1)
    nn.init.normal_(conv.weight, std=0.01)
    conv.bias = nn.Parameter(torch.tensor([-5.0, 0, 0, 0.8, 1.0] + [0] * 10))
    return conv
