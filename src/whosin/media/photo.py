"""Decodes a photo upright and in RGB, at no more than the size that is asked for."""

import hashlib
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import simplejpeg
from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile

from whosin.imaging.orientation import Orientation
from whosin.media.colour import rgb_of_array, rgb_of_image
from whosin.media.opening import opened
from whosin.media.picture import Picture
from whosin.media.profiles import conversion_for

ImageLike = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | np.ndarray

_HASHED_ROWS = 512


class Photo(Picture):
    """An image from a path, bytes, a PIL image or an array."""

    def __init__(self, source: ImageLike, *, bgr: bool = False) -> None:
        super().__init__()
        self.taken: datetime | None = None
        self._source = source
        if isinstance(source, np.ndarray):
            self._reduced[1] = rgb_of_array(source, bgr=bgr)
            self.height, self.width = source.shape[:2]
            self._stored_rows = self._some_rows(self._reduced[1])
        else:
            self._decode(None)

    def content_hash(self) -> bytes:
        """Hash the pixels, which stay when another tool writes new tags. Call it first."""
        size = f"{self.width}x{self.height}".encode()
        return hashlib.sha256(size + self._stored_rows.tobytes()).digest()

    def _decode(self, reduction: int | None) -> None:
        with opened(self._source) as image:
            stored_size = width, height = image.size
            reduction = reduction or _first_reduction(width * height)
            pixels = _quickly_decoded(image) if reduction == 1 else None
            if pixels is None:
                if not image.draft(
                    "RGB", (max(width // reduction, 1), max(height // reduction, 1))
                ):
                    reduction = 1
                pixels = rgb_of_image(image)
            # Read only now, as some decoders turn the picture themselves and drop the tag.
            turn = Orientation.of_exif(image.getexif().get(ExifTags.Base.Orientation))
            self.width, self.height = turn.turn_size(stored_size if reduction > 1 else image.size)
            self.taken = _capture_time(image)
            pixels = turn.turn_pixels(pixels)
            self._stored_rows = self._some_rows(pixels)
            if convert := conversion_for(image):
                self._stored_rows = self._stored_rows.copy()
                if image.mode == "CMYK":
                    pixels = turn.turn_pixels(rgb_of_image(convert(image)))
                else:
                    pixels = rgb_of_image(convert(Image.fromarray(pixels)))
            elif "RGB" in image.mode:
                self.colour_profile = image.info.get("icc_profile")
            self._reduced = {reduction: pixels}

    def _some_rows(self, pixels: np.ndarray) -> np.ndarray:
        return pixels[:: self.height // _HASHED_ROWS + 1]


def read_tags(path: Path) -> tuple[bytes | None, Orientation]:
    """Return a photo's XMP, and how its stored pixels turn."""
    with opened(path) as image:
        tag = image.info.get("original_orientation") or image.getexif().get(
            ExifTags.Base.Orientation
        )
        packet = image.info.get("xmp")
        return packet and packet.rstrip(b"\0"), Orientation.of_exif(tag)


def _quickly_decoded(image: Image.Image) -> np.ndarray | None:
    """Decode a flawless colour JPEG straight into an array, in under half of Pillow's time."""
    if not (isinstance(image, JpegImageFile) and image.mode == "RGB" and image.fp):
        return None
    image.fp.seek(0)
    with suppress(ValueError):
        return simplejpeg.decode_jpeg(image.fp.read())
    return None


def _first_reduction(pixels: int) -> int:
    """A huge JPEG is decoded at a reduced size, which is enough for all but small faces."""
    return 1 if pixels < 40_000_000 else 2 if pixels < 160_000_000 else 4


def _capture_time(image: Image.Image) -> datetime | None:
    tags, original = image.getexif(), ExifTags.Base.DateTimeOriginal
    text = tags.get_ifd(ExifTags.IFD.Exif).get(original) or tags.get(original)
    with suppress(ValueError):
        return datetime.fromisoformat(str(text)[:19].replace(":", "-", 2))
    return None
