"""Random views of whole batches of (N, 3, H, W) pictures, made on the device that holds them.

Places are complex numbers, x + iy in pixels, so that a product scales and turns them.
"""

import math

import torch
from torch.nn import functional

from whosin.imaging import resample

GRAY = float(resample.GRAY[0])


def uniform(images: torch.Tensor, low: float = 0, high: float = 1, count: int = 1) -> torch.Tensor:
    """Return (N, count, 1, 1) random numbers, which broadcast over the pictures."""
    return images.new_empty(len(images), count, 1, 1).uniform_(low, high)


def normal(images: torch.Tensor, deviation: float, count: int = 1) -> torch.Tensor:
    return images.new_empty(len(images), count, 1, 1).normal_(0, deviation)


def chance(images: torch.Tensor, probability: float) -> torch.Tensor:
    return uniform(images) < probability


def offset(images: torch.Tensor, deviation: float) -> torch.Tensor:
    return torch.complex(normal(images, deviation), normal(images, deviation))


def twist(images: torch.Tensor, zoom: float, degrees: float) -> torch.Tensor:
    """Return factors that scale and turn, with these deviations."""
    return torch.complex(normal(images, zoom), normal(images, math.radians(degrees))).exp()


def field(images: torch.Tensor, cells: int, count: int = 1) -> torch.Tensor:
    """Return smooth noise of the pictures' size, with about `cells` bumps along a side."""
    coarse = images.new_empty(len(images), count, cells, cells).normal_()
    return functional.interpolate(coarse, images.shape[2:], mode="bilinear", align_corners=True)


def places(height: int, width: int, device: torch.device) -> torch.Tensor:
    """Return each pixel's place, from the middle of the picture."""
    down, across = (torch.arange(n, device=device) - (n - 1) / 2 for n in (height, width))
    return across + 1j * down[:, None]


def sampled(images: torch.Tensor, at: torch.Tensor, outside: str = "border") -> torch.Tensor:
    """Read pictures at (N, 1, H, W) places."""
    height, width = images.shape[2:]
    grid = torch.stack([at.real * (2 / width), at.imag * (2 / height)], dim=-1)[:, 0]
    return functional.grid_sample(images, grid, padding_mode=outside, align_corners=False)


def mirrored(images: torch.Tensor) -> torch.Tensor:
    return torch.where(chance(images, 0.5), images.flip(3), images)


def relit(images: torch.Tensor, strength: float = 1, colourless: float = 0.08) -> torch.Tensor:
    """Change exposure, contrast, colour cast and the light's direction; sometimes drop colour."""
    gray = images.mean(dim=1, keepdim=True)
    saturation = (1 + normal(images, 0.15 * strength)) * ~chance(images, colourless)
    amount = strength * chance(images, 0.65)
    gamma = (amount * normal(images, 0.22)).exp()
    gain = normal(images, 0.2) - 0.1 + normal(images, 0.05, count=3) + 0.12 * field(images, 2)
    haze = amount * normal(images, 0.09).relu()
    levels = (torch.lerp(gray, images, saturation) / 255).clamp(min=0) ** gamma
    return (255 * (levels * (amount * gain).exp() * (1 - haze) + haze)).clamp(0, 255)


def degraded(images: torch.Tensor, share: float, smallest: float) -> torch.Tensor:
    """Pass a share of the pictures through small noisy copies, down to a scale of `smallest`."""
    height, width = images.shape[2:]
    # Noise and sharpening everywhere, as the stored crops have lost their grain.
    detail = images - functional.avg_pool2d(images, 3, 1, 1, count_include_pad=False)
    images = images + uniform(images, -0.6, 0.8) * detail + _grain(images, 3)
    chosen = torch.randperm(len(images), device=images.device)[: round(share * len(images))]
    for rows in chosen.chunk(8) if len(chosen) else []:
        across, down = smallest ** torch.empty(()).uniform_(0.2, 1) * (torch.randn(2) / 8).exp()
        size = round(height * down.item()), round(width * across.item())
        small = functional.interpolate(images[rows], size, mode="bilinear", antialias=True)
        small += _grain(small, 4)
        images[rows] = functional.interpolate(small, (height, width), mode="bilinear")
    return images.clamp(0, 255)


def _grain(images: torch.Tensor, deviation: float) -> torch.Tensor:
    return torch.randn_like(images[:, :1]) * normal(images, deviation)
