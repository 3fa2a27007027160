"""The building blocks of every network: plain convolutions, which suit INT8 and train quickly."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

PIXEL_MEAN, PIXEL_DEVIATION = 128.0, 64.0


class ConvNorm(nn.Module):
    """A convolution and its batch norm, which export folds into one layer."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        side: int = 3,
        stride: int = 1,
        padding: int | None = None,
        groups: int = 1,
    ) -> None:
        super().__init__()
        padding = side // 2 if padding is None else padding
        self.conv = nn.Conv2d(inputs, outputs, side, stride, padding, groups=groups, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.norm(self.conv(x))


class Stem(ConvNorm):
    """Takes pixels from 0 to 255 straight to stride 4."""

    def __init__(self, width: int) -> None:
        super().__init__(3, width, side=6, stride=4, padding=0)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # Padding before centring lets export fold the centring into the bias exactly.
        padded = functional.pad(x, (1, 1, 1, 1))
        return super().forward((padded - PIXEL_MEAN) / PIXEL_DEVIATION)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = ConvNorm(width, width), ConvNorm(width, width)
        # Each block starts close to the identity.
        nn.init.constant_(self.second.norm.weight, 0.3)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.second(self.first(x).relu_()).add_(x).relu_()


def stage(entry: ConvNorm, blocks: int) -> nn.Sequential:
    width = entry.conv.out_channels
    return nn.Sequential(entry, nn.ReLU(inplace=True), *(Residual(width) for _ in range(blocks)))


class Trunk(nn.Module):
    """Three stages, which end at stride 16."""

    def __init__(self, widths: tuple[int, int, int], blocks: tuple[int, int, int]) -> None:
        super().__init__()
        self.stride4 = stage(Stem(widths[0]), blocks[0])
        self.stride8 = stage(ConvNorm(widths[0], widths[1], stride=2), blocks[1])
        self.stride16 = stage(ConvNorm(widths[1], widths[2], stride=2), blocks[2])

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.stride16(self.stride8(self.stride4(images)))


class WeightedPool(ConvNorm):
    """A learnt weight for each cell and channel: a depthwise convolution as large as the map."""

    def __init__(self, width: int, side: int) -> None:
        super().__init__(width, width, side, padding=0, groups=width)
        nn.init.normal_(self.conv.weight, 0.1, 0.1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # The same sum as the convolution's, whose backward pass is ten times slower on a CPU.
        weights = self.conv.weight[:, 0].permute(1, 2, 0).contiguous()
        return self.norm((x.permute(0, 2, 3, 1) * weights).sum(dim=(1, 2))[..., None, None])


def as_input(images: torch.Tensor) -> torch.Tensor:
    """Turn (N, H, W, 3) bytes into a channels-last batch of floats."""
    return images.permute(0, 3, 1, 2).float()


def as_bytes(images: torch.Tensor) -> np.ndarray:
    """Undo `as_input`."""
    return images.permute(0, 2, 3, 1).round().byte().contiguous().cpu().numpy()
