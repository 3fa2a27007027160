"""What every picture shares: type and saving."""

import functools
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageFont

from whosin.media.output import new_file

# Pillow's own font has few accents and no other scripts.
_SYSTEM_FONTS = ("Arial Unicode.ttf", "segoeui.ttf", "DejaVuSans.ttf", "NotoSans-Regular.ttf")


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _SYSTEM_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def save(picture: Image.Image, file: Path) -> None:
    with new_file(file, (".jpg", ".jpeg", ".png"), [], overwrite=True) as draft:
        picture.save(draft, quality=90)
