"""Decodes a photo upright and in RGB, at no more than the size that is asked for."""

import functools
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from whosin.errors import ImageError, NotAnImageError, UsageError, WhosinError
from whosin.imaging.resample import resize
from whosin.media.colour import rgb_of_array, rgb_of_image

ImageLike = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | np.ndarray

FORMATS = ("JPEG", "PNG", "AVIF", "HEIF", "WEBP", "TIFF", "GIF", "BMP")
MAX_PIXELS = 300_000_000
_TOO_LARGE = f"the image has more than the limit of {MAX_PIXELS // 10**6} megapixels"


class Photo:
    """An image from a path, bytes, a PIL image or an array."""

    def __init__(self, source: ImageLike, *, bgr: bool = False) -> None:
        self.taken: datetime | None = None
        self._source = source
        self._reduced: dict[int, np.ndarray] = {}
        if isinstance(source, np.ndarray):
            self._reduced[1] = rgb_of_array(source, bgr=bgr)
            self.height, self.width = source.shape[:2]
        else:
            self._decode(None)

    def pixels(self, reduction: int = 1) -> np.ndarray:
        """Return the picture at 1 / `reduction` of its size. `reduction` is a power of two."""
        if reduction < self.finest_reduction:
            self._decode(reduction)
        if reduction not in self._reduced:
            size = max(self.width // reduction, 1), max(self.height // reduction, 1)
            nearest = max(known for known in self._reduced if known < reduction)
            self._reduced[reduction] = resize(self._reduced[nearest], size)
        return self._reduced[reduction]

    @property
    def finest_reduction(self) -> int:
        """The least reduction that needs no further decoding."""
        return min(self._reduced)

    def scale_of(self, pixels: np.ndarray) -> np.ndarray:
        """Return the x and y factors from the full-size picture to `pixels`."""
        return np.array([pixels.shape[1] / self.width, pixels.shape[0] / self.height])

    def _decode(self, reduction: int | None) -> None:
        with _opened(self._source) as image:
            width, height = image.size
            reduction = reduction or _first_reduction(width * height)
            if not image.draft("RGB", (max(width // reduction, 1), max(height // reduction, 1))):
                reduction = 1
            self.taken = _capture_time(image)
            stored_size = image.size
            ImageOps.exif_transpose(image, in_place=True)
            if image.size != stored_size:
                width, height = height, width
            self.width, self.height = width, height
            self._reduced = {reduction: rgb_of_image(image)}


def is_image(path: Path) -> bool:
    """Whether the file begins as an image does. Reads its header only."""
    try:
        with _opened(path):
            return True
    except ImageError as error:
        return not isinstance(error, NotAnImageError)


def _first_reduction(pixels: int) -> int:
    """JPEG decodes faster at a reduced size, which is enough for all but small faces."""
    return 1 if pixels < 4_000_000 else 2 if pixels < 40_000_000 else 4


@functools.cache
def _prepare_pillow() -> None:
    pillow_heif.register_heif_opener(thumbnails=False)
    # Pillow's own limit is below a 200 MP phone photo, and has no per-call form.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@contextmanager
def _opened(source: ImageLike) -> Iterator[Image.Image]:
    """Open an image that may be changed in place, and report its faults as ImageError."""
    _prepare_pillow()
    try:
        if isinstance(source, Image.Image):
            yield source.copy()
            return
        with _stream(source) as stream:
            if not stream.read(1):
                raise NotAnImageError("the file is empty")
            image = Image.open(stream, formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise ImageError(_TOO_LARGE)
            if image.info.get("original_orientation", 1) not in (None, 1):
                _restore_lone_exif_orientation(image, stream)
            yield image
    except WhosinError:
        raise
    except UnidentifiedImageError as error:
        raise NotAnImageError("not an image, or its header is damaged") from error
    except Image.DecompressionBombError as error:
        raise ImageError(_TOO_LARGE) from error
    except Exception as error:
        # Decoders report damage through a dozen unrelated exception types.
        system_reason = getattr(error, "strerror", None)
        reason = f"cannot be read ({system_reason})" if system_reason else f"damaged ({error})"
        raise ImageError(" ".join(reason.split())) from error


def _stream(source: object) -> BinaryIO:
    if isinstance(source, str | os.PathLike):
        return Path(source).expanduser().open("rb")
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    raise UsageError(f"An image is a path, bytes, a PIL image or an array, not {type(source)}.")


def _restore_lone_exif_orientation(image: Image.Image, stream: BinaryIO) -> None:
    """HEIC's reader leaves turning to the container, but some phones write only the EXIF tag."""
    stream.seek(0)
    if not re.search(rb"\0\0\0\x09(irot|imir)", stream.read()):
        image.getexif()[ExifTags.Base.Orientation] = image.info["original_orientation"]


def _capture_time(image: Image.Image) -> datetime | None:
    text = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    with suppress(ValueError):
        return datetime.fromisoformat(str(text)[:19].replace(":", "-", 2))
    return None
