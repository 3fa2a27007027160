"""Brings every kind of pixel to 8-bit RGB."""

import numpy as np
from PIL import Image

from whosin.errors import ImageError

_PAPER = (255, 255, 255, 255)
# Converting takes several copies, for which a huge picture leaves no room.
_PIXELS_AT_ONCE = 4_000_000


def rgb_of_image(image: Image.Image) -> np.ndarray:
    image.load()
    if image.mode == "F":
        return rgb_of_array(np.asarray(image))
    width, height = image.size
    if width * height <= _PIXELS_AT_ONCE:
        return _rgb_of_strip(image)
    pixels, rows = np.empty((height, width, 3), np.uint8), _PIXELS_AT_ONCE // width + 1
    for top in range(0, height, rows):
        pixels[top : top + rows] = _rgb_of_strip(
            image.crop((0, top, width, min(top + rows, height)))
        )
    return pixels


def _rgb_of_strip(image: Image.Image) -> np.ndarray:
    # Pillow's own conversion clips deep gray to white, and drops alpha without blending.
    if image.mode.startswith("I"):
        return rgb_of_array(np.asarray(image).clip(0, 65535).astype(np.uint16))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, _PAPER)
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def rgb_of_array(array: np.ndarray, *, bgr: bool = False) -> np.ndarray:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or not 1 <= channels <= 4 or array.size == 0:
        raise ImageError(f"an array must be height x width x 1 to 4 channels, not {array.shape}")
    array = _as_bytes(array)
    if bgr and channels >= 3:
        array = array[..., [2, 1, 0, 3][:channels]]
    if channels == 3:
        return np.ascontiguousarray(array)
    return rgb_of_image(Image.fromarray(array.reshape(array.shape[:2]) if channels == 1 else array))


def _as_bytes(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind == "u" and array.dtype.itemsize == 2:
        return (array >> 8).astype(np.uint8)
    if array.dtype.kind in "biuf" and array.min() >= 0 and array.max() <= 255:
        full_scale = 1 if array.dtype.kind in "bf" and array.max() < 2 else 255
        return np.rint(np.minimum(array, full_scale) * (255 / full_scale)).astype(np.uint8)
    raise ImageError(f"{array.dtype} pixels must run from 0 to 1 or from 0 to 255")
