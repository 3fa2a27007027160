"""Brings colours that would look wrong as they are stored to sRGB, as a viewer does."""

import functools
import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageCms, ImageFilter

Conversion = Callable[[Image.Image], Image.Image]

# Display P3, which most phones write, moves these by less. Converting a phone's JPEG would take
# six times as long as decoding it, and tell nobody apart any better.
_GRAYS_AND_SKIN = np.array([[[30] * 3, [128] * 3, [224, 172, 140], [141, 85, 36]]], np.uint8)
_LEVELS_UNNOTICED = 17

# The code points are those of ITU-T H.273, and the curves those of ITU-R BT.2100.
_PQ, _HLG = 16, 18
_TO_SRGB_PRIMARIES = {
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    12: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}
_NITS_OF_WHITE = 203
_KNEE = 0.5
_TABLE_SIDE = 49


def conversion_for(image: Image.Image) -> Conversion | None:
    """Return None if the stored colours will do. It takes CMYK from a CMYK image, or else RGB."""
    codes = image.info.get("nclx_profile") or {}
    if (curve := codes.get("transfer_characteristics")) in (_PQ, _HLG):
        table = _tone_table(curve, codes["color_primaries"])
        return lambda stored: stored.filter(table)
    if isinstance(profile := image.info.get("icc_profile"), bytes):
        return _by_profile(profile, "CMYK" if image.mode == "CMYK" else "RGB")
    return None


@functools.lru_cache(maxsize=16)
def _by_profile(profile: bytes, mode: str) -> Conversion | None:
    srgb = ImageCms.createProfile("sRGB")
    try:
        convert = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB").apply
    except ImageCms.PyCMSError:
        # Viewers, too, pass over a profile that is damaged or is for other pixels.
        return None
    if mode == "RGB":
        shifts = np.asarray(convert(Image.fromarray(_GRAYS_AND_SKIN)), int) - _GRAYS_AND_SKIN
        return convert if abs(shifts).max() > _LEVELS_UNNOTICED else None
    return convert


@functools.cache
def _tone_table(curve: int, primaries: int) -> ImageFilter.Color3DLUT:
    """Keep the light below the knee as it is, and press all above it into what is left."""
    stored = np.indices([_TABLE_SIDE] * 3)[::-1].reshape(3, -1).T / (_TABLE_SIDE - 1)
    light = (_nits_of_pq if curve == _PQ else _nits_of_hlg)(stored) / _NITS_OF_WHITE
    light = (light @ np.transpose(_TO_SRGB_PRIMARIES.get(primaries, np.eye(3)))).clip(0)
    peak = light.max(axis=1, keepdims=True).clip(_KNEE)
    light *= (1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak
    shown = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return ImageFilter.Color3DLUT(_TABLE_SIDE, shown.astype(np.float32).ravel())


def _nits_of_pq(stored: np.ndarray) -> np.ndarray:
    power = stored ** (1 / 78.84375)
    return 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** 6.27739


def _nits_of_hlg(stored: np.ndarray) -> np.ndarray:
    bright = (np.exp((stored - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(stored <= 0.5, stored**2 / 3, bright)
    return 1000 * scene * (scene @ [0.2627, 0.678, 0.0593])[:, None] ** 0.2
