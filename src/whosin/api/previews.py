"""JPEG pictures of a library's files, in whatever format they are. None is kept on disk."""

import io

import numpy as np
from PIL import Image

from whosin.api.library import Library
from whosin.api.photos import open_photo
from whosin.imaging import jpeg
from whosin.imaging.resample import resize
from whosin.media.picture import Picture
from whosin.render.boxes import close_up
from whosin.types import Media


def preview(media: Media, side: int, time: float = 0) -> bytes:
    """Return a picture whose longer side is at most `side`."""
    picture = _picture(media, time)
    pixels, stream = picture.pixels(), io.BytesIO()
    size = np.array(pixels.shape[1::-1]) * min(1, side / max(pixels.shape))
    width, height = size.round().clip(1).astype(int).tolist()
    small = Image.fromarray(resize(pixels, (width, height)))
    small.save(stream, "JPEG", quality=85, icc_profile=picture.colour_profile)
    return stream.getvalue()


def face_picture(library: Library, appearance: int) -> bytes:
    """Return the stored face or, for a tag, its box cut from the original."""
    if stored := library.crop(appearance):
        return stored
    seen = library.appearance(appearance)
    pixels = _picture(library.media(seen.media), seen.time or 0).pixels()
    return jpeg.encode(np.asarray(close_up(pixels, seen.box)))


def _picture(media: Media, time: float) -> Picture:
    if not media.is_video:
        return open_photo(media.path, bgr=False)
    from whosin.media.video import Video

    with Video(media.path) as video:
        return video.frame_at(time)
