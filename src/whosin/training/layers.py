"""The building blocks of both networks: plain convolutions, which suit INT8 and train quickly."""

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
        return super().forward(padded.sub_(PIXEL_MEAN).div_(PIXEL_DEVIATION))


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


def as_input(images: torch.Tensor) -> torch.Tensor:
    """Turn (N, H, W, 3) bytes into a channels-last batch; bfloat16 holds 0 to 255 exactly."""
    device = images.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
    return images.permute(0, 3, 1, 2).to(dtype)
