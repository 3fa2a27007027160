"""Camera RAW, through LibRaw: the camera's own picture of it, or else one developed here."""

import io
import re
from contextlib import suppress
from pathlib import PurePath
from typing import Any, BinaryIO

from PIL import ExifTags, Image

from whosin.errors import ImageError
from whosin.media.limits import check_pixels

NEEDS = 'camera RAW needs an extra: pip install "whosin[raw]"'
SUFFIXES = (
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf "
    ".rw2 .rwl .sr2 .srf .srw .x3f".split()
)
_SIGNATURE = re.compile(
    rb"II\*\0.{4}CR|.{4}ftypcrx |II.{4}HEAPCCDR|FUJIFILMCCD|IIR[OS]|MMOR|IIU\0|\0MRM|FOVb",
    re.DOTALL,
)
_TIFF = b"II*\0", b"MM\0*"
_EXIF_ORIENTATION_OF_FLIP = 1, 2, 4, 3, 5, 8, 6, 7
# A smaller preview would lose the smaller faces.
_LEAST_PREVIEW_SHARE = 0.45


def picture_in(stream: BinaryIO) -> Image.Image | None:
    """Return None if the stream is no RAW. The image has its orientation and time as EXIF."""
    if not _is_raw(stream):
        return None
    import rawpy

    stream.seek(0)
    try:
        with rawpy.imread(stream) as raw:
            return _picture(raw)
    except rawpy.LibRawFileUnsupportedError as error:
        raise ImageError("its kind of camera RAW is unknown, or its header is damaged") from error
    except rawpy.LibRawError as error:
        raise ImageError("the camera RAW is damaged or cut short") from error


def _is_raw(stream: BinaryIO) -> bool:
    """Most kinds are TIFF inside, where a TIFF reader would see only their thumbnail."""
    header, suffix = stream.read(16), PurePath(getattr(stream, "name", "")).suffix.lower()
    if not header.startswith(_TIFF) or _SIGNATURE.match(header):
        return bool(_SIGNATURE.match(header))
    stream.seek(0)
    (tags := Image.Exif()).load_from_fp(stream)
    is_thumbnail = tags.get(ExifTags.Base.NewSubfileType) == 1 and ExifTags.Base.SubIFDs in tags
    return suffix in SUFFIXES or is_thumbnail or ExifTags.Base.DNGVersion in tags


def _picture(raw: Any) -> Image.Image:
    sizes = raw.sizes
    check_pixels(sizes.raw_width, sizes.raw_height)
    orientation = _EXIF_ORIENTATION_OF_FLIP[sizes.flip % 8]
    if image := _preview(raw, max(sizes.width, sizes.height) * _LEAST_PREVIEW_SHARE):
        # LibRaw puts the time here. Asking it outright would unpack the whole sensor.
        taken = image.getexif().get(ExifTags.Base.DateTime, "")
        if (image.width - image.height) * (sizes.width - sizes.height) < 0 and orientation > 4:
            # The preview was stored upright.
            orientation = 1
    else:
        image = Image.fromarray(raw.postprocess(use_camera_wb=True, user_flip=0).squeeze())
        taken = f"{raw.other.timestamp:%Y:%m:%d %H:%M:%S}"
    image.getexif()[ExifTags.Base.Orientation] = orientation
    # No time at all comes as the start of 1970.
    if str(taken) > "1971":
        image.getexif()[ExifTags.Base.DateTimeOriginal] = taken
    return image


def _preview(raw: Any, least_side: float) -> Image.Image | None:
    import rawpy

    with suppress(rawpy.LibRawNonFatalError, OSError):
        if isinstance(data := raw.extract_thumb().data, bytes):
            image = Image.open(io.BytesIO(data), formats=["JPEG"])
            return image if max(image.size) >= least_side else None
    return None
