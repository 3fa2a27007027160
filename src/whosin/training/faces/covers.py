"""Masks, sunglasses, obstacles and cuts, drawn on batches of crops.

A cover takes crops, their (N, 5) landmarks and as many pictures of scenery, and returns what
covers the crops and how much of each pixel it covers.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from whosin.imaging.align import CROP_SIDE, FACE_SIDE, OVAL_MIDDLE, OVAL_RADII
from whosin.training import views
from whosin.training.views import chance, normal, uniform

Layer = tuple[torch.Tensor, torch.Tensor]
Cover = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], Layer]

_LENSES = np.s_[..., 64:77, 45:63], np.s_[..., 64:77, 81:99]
_CHEEKS = np.s_[..., 86:100, 48:96]
SUNGLASSES_SHARE = 0.25


def mask(crops: torch.Tensor, landmarks: torch.Tensor, scenery: torch.Tensor) -> Layer:
    eyes, nose = landmarks[:, :2].mean(dim=1), landmarks[:, 2]
    at = _places(crops) - _each((eyes + nose) / 2) - 1j * uniform(crops, -4, 7)
    # The cloth stays on the jaw while the nose turns away from it.
    across, down = at.real + _each(nose.real) * 0.7, at.imag
    width, height = uniform(crops, 42, 54), uniform(crops, 50, 68)
    below_edge = down - at.real.abs().clamp(max=24) * uniform(crops, 0.05, 0.4)
    inside = 1 - (across / width).abs() ** 2.6 - (down / height).abs() ** 2.2
    cloth = _soft(torch.minimum(below_edge, inside * 20) + views.field(crops, 6))
    strap = _soft(1.2 - (down - 10 + (across.abs() - width) * 0.9).abs())
    strap = strap * (across.abs() - width).abs().lt(10) * chance(crops, 0.7)
    surgical = torch.cat(
        [uniform(crops, *span) for span in ((120, 180), (175, 210), (200, 240))], 1
    )
    colour = uniform(crops, -30, 280) + normal(crops, 25, count=3) * chance(crops, 0.5)
    colour = torch.where(chance(crops, 0.3), surgical, colour.clamp(15, 245))
    pleats = torch.sin((down + across**2 * normal(crops, 0.004)) * uniform(crops, 0.4, 0.9))
    shade = 1 + pleats * uniform(crops, -0.1, 0.1) + 0.09 * views.field(crops, 7)
    shade = shade * (_light(crops) / 400 + 0.7 - 0.15 * (across / width) ** 2)
    return torch.where(chance(crops, 0.2), scenery, colour) * shade, torch.maximum(cloth, strap)


def sunglasses(crops: torch.Tensor, landmarks: torch.Tensor, scenery: torch.Tensor) -> Layer:
    eyes = landmarks[:, :2, None, None] + 1j * uniform(crops, 0, 4)
    at = _places(crops) - eyes - 0.06 * (eyes - eyes.flip(1))
    apart = (eyes[:, :1] - eyes[:, 1:]).abs()
    width = uniform(crops, 0.4, 0.5) * apart.clamp(min=22)
    height, square = uniform(crops, 9, 15), uniform(crops, 2, 4)
    radii = (at.real / width).abs() ** square + (at.imag / height).abs() ** square
    depth = 12 * (1 - radii.amin(dim=1, keepdim=True) ** (1 / square))
    bar = _soft(uniform(crops, 0.5, 2.5) - (at.imag[:, :1] + 0.4 * height).abs())
    bar = bar * (_places(crops).real.abs() < 48)
    frame = torch.maximum(_soft(depth + uniform(crops, 0.5, 2.5)), bar) - _soft(depth)
    lens = (
        uniform(crops, 0, 45) + normal(crops, 8, count=3) + crops * uniform(crops, -0.2, 0.3).relu()
    )
    lens = lens + scenery * uniform(crops) ** 3 * 0.6
    rim = uniform(crops) ** 3 * 230 + normal(crops, 12, count=3)
    return torch.lerp(lens, rim, frame), frame + _soft(depth)


def obstacle(crops: torch.Tensor, _: torch.Tensor, scenery: torch.Tensor) -> Layer:
    """A hand, a microphone, a hat or a shoulder."""
    at = (_places(crops) - views.offset(crops, 34)) * views.twist(crops, 0, 90)
    radii = (at.real / uniform(crops, 10, 60)) ** 2 + (at.imag / uniform(crops, 10, 40)) ** 2
    skin = _light(crops, keep_colour=True) * (1 + 0.12 * views.field(crops, 12))
    depth = 20 * (1 - radii) + 3 * views.field(crops, 10)
    return torch.where(chance(crops, 0.3), skin, scenery), _soft(depth)


class Pieces:
    """A random rectangle in each crop, as the edge of a photo or a user's cut leaves it."""

    def __init__(self, crops: torch.Tensor, least_side: float) -> None:
        longer = uniform(crops, math.log(least_side * 1.25), math.log(CROP_SIDE * 1.15)).exp()
        shorter = (longer * uniform(crops, 0.35, 1.1)).clamp(min=least_side).minimum(longer)
        is_wide = chance(crops, 0.5)
        self.width, self.height = (longer.where(w, shorter) for w in (is_wide, ~is_wide))
        across, down = (
            uniform(crops, -1, 1) * ((CROP_SIDE - side) / 2 - 6).clamp(min=14)
            for side in (self.width, self.height)
        )
        self.middle = torch.complex(across, down + 3)
        self.turn = views.twist(crops, 0, 6) * views.twist(crops, 0, 14).where(
            chance(crops, 0.25), 1
        )

    def shares(self, at: torch.Tensor) -> torch.Tensor:
        """Return how much of a pixel at each place lies in the rectangle."""
        own = (at - self.middle) / self.turn
        return _soft(
            torch.minimum(self.width / 2 - own.real.abs(), self.height / 2 - own.imag.abs())
        )


def face_share(shown: torch.Tensor) -> torch.Tensor:
    """Return the (N,) share of the face's oval that (N, 1, H, W) weights leave in sight."""
    at = _places(shown) - complex(*OVAL_MIDDLE) + FACE_SIDE * (0.5 + 0.5j)
    oval = (at.real / OVAL_RADII[0]) ** 2 + (at.imag / OVAL_RADII[1]) ** 2 < 1
    return (shown * oval).sum(dim=(1, 2, 3)) / oval.sum()


def has_dark_eyes(crops: torch.Tensor) -> torch.Tensor:
    """Find the real sunglasses, which no training set labels."""
    left, right, cheeks = (crops[part].mean(dim=(1, 2, 3)) for part in (*_LENSES, _CHEEKS))
    return torch.maximum(left, right) < 0.38 * cheeks


def _places(crops: torch.Tensor) -> torch.Tensor:
    return views.places(CROP_SIDE, CROP_SIDE, crops.device)


def _each(values: torch.Tensor) -> torch.Tensor:
    return values.view(-1, 1, 1, 1)


def _soft(depth: torch.Tensor) -> torch.Tensor:
    return (depth + 0.5).clamp(0, 1)


def _light(crops: torch.Tensor, *, keep_colour: bool = False) -> torch.Tensor:
    """The face's broad shading, too coarse to give its features away."""
    coarse = functional.adaptive_avg_pool2d(crops[..., 40:112, 42:102], (1, 2))
    coarse = coarse if keep_colour else coarse.mean(dim=1, keepdim=True)
    return functional.interpolate(coarse, crops.shape[2:], mode="bilinear")
