"""JPEG XL (ISO/IEC 18181). Its decoder gives only pixels, so the header and tags are read here."""

from fractions import Fraction

import numpy as np
from PIL import ExifTags, Image

from whosin.media.colour import rgb_of_array
from whosin.media.limits import check_pixels

NEEDS = 'JPEG XL needs an extra: pip install "whosin[jxl]"'
_CODESTREAM, _CONTAINER = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
SIGNATURES = _CODESTREAM, _CONTAINER
_ASPECTS = [Fraction(aspect) for aspect in "0 1 6/5 4/3 3/2 16/9 5/4 2".split()]
_MOST_TAG_BYTES = 10_000_000


def decode(data: bytes) -> Image.Image:
    """Return the first frame as it is stored, with its orientation and tags."""
    import imagecodecs

    boxes = _boxes(data) if data.startswith(_CONTAINER) else {b"jxlc": data}
    width, height, orientation = _header(boxes.get(b"jxlc") or boxes.get(b"jxlp", b"")[4:])
    check_pixels(width, height)
    pixels = imagecodecs.jpegxl_decode(data, index=0, keeporientation=True, numthreads=1)
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels).clip(0, 1)
    image = Image.fromarray(rgb_of_array(pixels.reshape(height, width, -1)))
    if exif := boxes.get(b"Exif"):
        image.info["exif"] = exif[4 + int.from_bytes(exif[:4]) :]
    if xmp := boxes.get(b"xml "):
        image.info["xmp"] = xmp
    # The header's orientation overrules that of the tags.
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return image


def _boxes(data: bytes) -> dict[bytes, bytes]:
    """Return the content of the first box of each kind."""
    import imagecodecs

    boxes: dict[bytes, bytes] = {}
    at = 0
    while at + 8 <= len(data):
        size, kind, start = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8], at + 8
        if size == 1:
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        at = max(at + size, start) if size else len(data)
        content = data[start:at]
        if kind == b"brob" and content[:4] in {b"Exif", b"xml "} - boxes.keys():
            kind = content[:4]
            content = bytes(imagecodecs.brotli_decode(content[4:], out=_MOST_TAG_BYTES))
        boxes.setdefault(kind, content)
    return boxes


def _header(codestream: bytes) -> tuple[int, int, int]:
    """Return the width, the height and the EXIF orientation."""
    bits = int.from_bytes(codestream[len(_CODESTREAM) : 16], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height = side()
    width = int(height * _ASPECTS[take(3)]) or side()
    has_orientation = not take(1) and take(1)
    return width, height, take(3) + 1 if has_orientation else 1
