"""What every picture shares: type and saving."""

import functools
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageFont

from whosin.errors import UsageError

# Pillow's own font has few accents and no other scripts.
_SYSTEM_FONTS = ("Arial Unicode.ttf", "segoeui.ttf", "DejaVuSans.ttf", "NotoSans-Regular.ttf")


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _SYSTEM_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def save(picture: Image.Image, file: Path) -> None:
    if file.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UsageError(f"{file} must end in .jpg or .png.")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        picture.save(file, quality=90)
    except OSError as error:
        raise UsageError(f"{file} cannot be written: {error.strerror or error}.") from error
