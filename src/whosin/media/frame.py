"""A video's frame, as a player shows it."""

from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from whosin.imaging.orientation import Orientation
from whosin.media.picture import Picture

_GLIMPSE = 96, 54
# PyAV converts only into such widths; any other is stretched a little, and then shrunk back.
_BUFFER_STEP = 16
# FFmpeg refuses to convert a frame with any other code of ITU-T H.273, such as "reserved".
_KNOWN_COLOURS = {
    "colorspace": {0, 1, 4, 5, 6, 7, 9},
    "color_primaries": {1, *range(4, 13), 22},
    "color_trc": {1, *range(4, 9), *range(11, 19)},
}
_UNSPECIFIED = 2


class Screen:
    """How a video's stored frames become upright ones with square pixels."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction) -> None:
        side_data = first.side_data.get("DISPLAYMATRIX")
        self.matrix = None if side_data is None else np.frombuffer(side_data, np.int32).copy()
        self.orientation = (
            Orientation()
            if self.matrix is None
            else Orientation.of_matrix(self.matrix.reshape(3, 3)[:2, :2].T)
        )
        self._unturned_size = round(first.width * pixel_aspect), first.height
        self.size = self.orientation.turn_size(self._unturned_size)
        self._whole, self._small = VideoReformatter(), VideoReformatter()
        self._buffer = av.VideoFrame(first.width, first.height, "rgb24")

    def upright(self, stored: av.VideoFrame) -> np.ndarray:
        # One buffer for all frames: FFmpeg's aligned ones fragment the heap without end.
        width = stored.width + -stored.width % _BUFFER_STEP
        if (self._buffer.width, self._buffer.height) != (width, stored.height):
            self._buffer = av.VideoFrame(width, stored.height, "rgb24")
        self._whole.reformat_to(stored, self._buffer, threads=1)
        pixels = self._buffer.to_ndarray().copy()
        if stored.interlaced_frame:
            # The two fields show two moments.
            pixels = pixels[::2]
        if pixels.shape[1::-1] != self._unturned_size:
            pixels = cv2.resize(pixels, self._unturned_size)
        return self.orientation.turn_pixels(pixels)

    def glimpse(self, stored: av.VideoFrame) -> np.ndarray:
        small = self._small.reformat(stored, *_GLIMPSE, "rgb24", interpolation="POINT", threads=1)
        return small.to_ndarray()


class Frame(Picture):
    """On screen from `time` until `end`, in seconds. `number` counts from 1."""

    def __init__(self, stored: av.VideoFrame, screen: Screen, number: int, time: float) -> None:
        super().__init__()
        for tag, known in _KNOWN_COLOURS.items():
            if getattr(stored, tag) not in known:
                setattr(stored, tag, _UNSPECIFIED)
        self.stored, self.screen = stored, screen
        self.width, self.height = screen.size
        self.number, self.time, self.end = number, time, time

    def glimpse(self) -> np.ndarray:
        """Return a sparse sample of the pixels, which costs next to nothing."""
        return self.screen.glimpse(self.stored)

    def _decode(self, reduction: int) -> None:
        # FFmpeg converts at full size four times as fast as it shrinks.
        self._reduced = {1: self.screen.upright(self.stored)}
