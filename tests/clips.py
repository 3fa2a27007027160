"""Small videos made from the sample photos, whose every frame is known."""

import functools
import itertools
from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

from tests.support import head
from whosin.media.video import Video

SIZE = 480, 270
NTSC_FILM, NTSC = Fraction(24000, 1001), Fraction(30000, 1001)
_SETTINGS = {
    "libx264": {"preset": "ultrafast", "crf": "20", "bf": "2"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
}


@functools.cache
def _head(photo, side):
    return head(photo, side)


@functools.cache
def _room(number, size):
    colours = np.random.default_rng(number).integers(30, 220, (4, 6, 3), np.uint8)
    return cv2.resize(colours, size)


def scene(room, *heads, size=SIZE):
    """Return a frame with each (photo, side, x, y) pasted on a numbered background."""
    picture = Image.fromarray(_room(room, size))
    for photo, side, x, y in heads:
        picture.paste(_head(photo, side), (round(x), round(y)))
    return np.asarray(picture)


def shot(room, photo, frames, side=150, x=60, step=2):
    return [scene(room, (photo, side, x + step * n, 60)) for n in range(frames)]


def write(file, frames, *, rate=25, ticks=None, codec="libx264", sounds=0, prepare=None, **options):
    """`ticks` are the frames' times in frames at `rate`. `prepare` may change the stream."""
    frames = iter(frames)
    first = next(frames)
    with av.open(file, "w", container_options=options) as output:
        stream = output.add_stream(codec, rate, _SETTINGS.get(codec, {}))
        stream.cctx.height, stream.cctx.width = first.shape[:2]
        stream.cctx.pix_fmt = "yuv422p10le" if codec == "prores_ks" else "yuv420p"
        stream.cctx.time_base = 1 / Fraction(rate)
        voices = [output.add_stream("aac", 8000, layout="mono") for _ in range(sounds)]
        if prepare:
            prepare(stream)
        for number, pixels in enumerate(itertools.chain([first], frames)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))
            frame.time_base, frame.pts = 1 / Fraction(rate), ticks[number] if ticks else number
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        for pitch, voice in enumerate(voices, 1):
            wave = np.sin(np.arange(int(8000 * (number + 1) / rate), dtype=np.float32) * pitch / 5)
            sound = av.AudioFrame.from_ndarray(wave[None] / 4, "fltp", "mono")
            sound.sample_rate, sound.pts = 8000, 0
            output.mux(voice.encode(sound) + voice.encode(None))
    return file


def frames_of(file):
    with Video(file) as video:
        return list(video.frames())
