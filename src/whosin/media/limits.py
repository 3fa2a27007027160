"""The largest inputs that are read. Each is well above what cameras and scanners make."""

from whosin.errors import ImageError

MAX_PIXELS = 300_000_000
MAX_PHOTO_BYTES = 4_000_000_000
MAX_FRAME_PIXELS = 70_000_000
MAX_FRAMES = 10_000_000
MAX_HOURS = 48
MAX_FOLDER_DEPTH = 100

TOO_MANY_PIXELS = f"the image has more than the limit of {MAX_PIXELS // 10**6} megapixels"


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(TOO_MANY_PIXELS)
