"""Opens a photo of any format as a PIL image, and reports its faults as ImageError."""

import functools
import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from whosin.errors import ImageError, UsageError, WhosinError, system_fault
from whosin.media import jpeg_xl, limits, raw
from whosin.paths import absolute

_FORMATS = ("JPEG", "PNG", "AVIF", "HEIF", "WEBP", "TIFF", "GIF", "BMP")
_HEADER_BYTES = 1 << 16


@contextmanager
def opened(source: object) -> Iterator[Image.Image]:
    """Yield an image that may be changed in place."""
    _prepare_pillow()
    try:
        if isinstance(source, Image.Image):
            yield source.copy()
        else:
            with _stream(source) as stream:
                yield _image_in(stream)
    except WhosinError:
        raise
    except UnidentifiedImageError as error:
        raise ImageError("not an image, or its header is damaged") from error
    except Image.DecompressionBombError as error:
        raise ImageError(limits.TOO_MANY_PIXELS) from error
    except ModuleNotFoundError as error:
        extra = {"rawpy": raw.NEEDS, "imagecodecs": jpeg_xl.NEEDS}.get(str(error.name))
        raise ImageError(extra or str(error), may_pass=True) from error
    except Exception as error:
        if reason := system_fault(error):
            raise ImageError(reason, may_pass=True) from error
        # Decoders report damage through a dozen unrelated exception types.
        raise ImageError(" ".join(f"damaged ({error})".split())) from error


@functools.cache
def _prepare_pillow() -> None:
    pillow_heif.register_heif_opener(thumbnails=False)
    # Cameras write faulty tags, which do the picture no harm.
    warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    # Pillow's own limit is below a 200 MP phone photo, and has no per-call form.
    # Its AVIF reader allows only half of that limit.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, 2 * limits.MAX_PIXELS)


def _stream(source: object) -> BinaryIO:
    if isinstance(source, str | os.PathLike):
        return absolute(source).open("rb")
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    raise UsageError(f"An image is a path, bytes, a PIL image or an array, not {type(source)}.")


def _image_in(stream: BinaryIO) -> Image.Image:
    if not stream.seekable():
        stream = io.BytesIO(stream.read(limits.MAX_PHOTO_BYTES + 1))
    if not (header := stream.read(_HEADER_BYTES)):
        raise ImageError("the file is empty")
    if stream.seek(0, os.SEEK_END) > limits.MAX_PHOTO_BYTES:
        limit = f"{limits.MAX_PHOTO_BYTES // 10**9} GB"
        raise ImageError(f"the file is larger than the limit of {limit} for a photo")
    stream.seek(0)
    if header.startswith(jpeg_xl.SIGNATURES):
        return jpeg_xl.decode(stream.read())
    image = raw.picture_in(stream) or Image.open(stream, formats=_FORMATS)
    limits.check_pixels(*image.size)
    if image.info.get("original_orientation", 1) not in (None, 1):
        _restore_lone_exif_orientation(image, stream)
    if image.format == "AVIF" and (codes := re.search(rb"colrnclx\0(.)\0(.)", header, re.DOTALL)):
        # Pillow drops these. They are kept where HEIC's reader keeps them.
        names = "color_primaries", "transfer_characteristics"
        image.info["nclx_profile"] = dict(zip(names, map(ord, codes.groups()), strict=True))
    return image


def _restore_lone_exif_orientation(image: Image.Image, stream: BinaryIO) -> None:
    """HEIC's reader leaves turning to the container, but some phones write only the EXIF tag."""
    stream.seek(0)
    if not re.search(rb"\0\0\0\x09(irot|imir)", stream.read()):
        image.getexif()[ExifTags.Base.Orientation] = image.info["original_orientation"]
