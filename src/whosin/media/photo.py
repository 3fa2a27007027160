"""Decodes a photo upright and in RGB, at no more than the size that is asked for."""

import functools
import hashlib
import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
import simplejpeg
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from whosin.errors import ImageError, UsageError, WhosinError
from whosin.imaging.orientation import Orientation
from whosin.media.colour import rgb_of_array, rgb_of_image
from whosin.media.picture import Picture
from whosin.paths import absolute

ImageLike = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | np.ndarray

FORMATS = ("JPEG", "PNG", "AVIF", "HEIF", "WEBP", "TIFF", "GIF", "BMP")
MAX_PIXELS = 300_000_000
_HASHED_ROWS = 512
_TOO_LARGE = f"the image has more than the limit of {MAX_PIXELS // 10**6} megapixels"


class Photo(Picture):
    """An image from a path, bytes, a PIL image or an array."""

    def __init__(self, source: ImageLike, *, bgr: bool = False) -> None:
        super().__init__()
        self.taken: datetime | None = None
        self.colour_profile: bytes | None = None
        self._source = source
        if isinstance(source, np.ndarray):
            self._reduced[1] = rgb_of_array(source, bgr=bgr)
            self.height, self.width = source.shape[:2]
        else:
            self._decode(None)

    def content_hash(self) -> bytes:
        """Hash the pixels, which stay when another tool writes new tags. Call it first."""
        rows = self.pixels(self.finest_reduction)[:: self.height // _HASHED_ROWS + 1]
        return hashlib.sha256(f"{self.width}x{self.height}".encode() + rows.tobytes()).digest()

    def _decode(self, reduction: int | None) -> None:
        with _opened(self._source) as image:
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
            self.colour_profile = image.info.get("icc_profile") if "RGB" in image.mode else None
            self._reduced = {reduction: turn.turn_pixels(pixels)}


def read_tags(path: Path) -> tuple[bytes | None, Orientation]:
    """Return a photo's XMP, and how its stored pixels turn, without decoding it."""
    with _opened(path) as image:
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


@functools.cache
def _prepare_pillow() -> None:
    pillow_heif.register_heif_opener(thumbnails=False)
    # Cameras write faulty tags, which do the picture no harm.
    warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")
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
                raise ImageError("the file is empty")
            image = Image.open(stream, formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise ImageError(_TOO_LARGE)
            if image.info.get("original_orientation", 1) not in (None, 1):
                _restore_lone_exif_orientation(image, stream)
            yield image
    except WhosinError:
        raise
    except UnidentifiedImageError as error:
        raise ImageError("not an image, or its header is damaged") from error
    except Image.DecompressionBombError as error:
        raise ImageError(_TOO_LARGE) from error
    except Exception as error:
        # Decoders report damage through a dozen unrelated exception types.
        system_reason = getattr(error, "strerror", None)
        reason = f"cannot be read ({system_reason})" if system_reason else f"damaged ({error})"
        raise ImageError(" ".join(reason.split())) from error


def _stream(source: object) -> BinaryIO:
    if isinstance(source, str | os.PathLike):
        return absolute(source).open("rb")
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
