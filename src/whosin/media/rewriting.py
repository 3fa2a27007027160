"""Writes a video again with changed pictures, and everything else that an editor relies on.

Nothing is copied unless it is named here, so no thumbnail, face tag or place comes along.
"""

import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from whosin.errors import UsageError
from whosin.media.frame import Frame
from whosin.media.video import Video
from whosin.types import Progress

CONTAINERS = {
    ".mp4": "mp4",
    ".m4v": "mp4",
    ".mov": "mov",
    ".mkv": "matroska",
    ".webm": "webm",
    ".avi": "avi",
    ".mts": "mpegts",
    ".m2ts": "mpegts",
    ".ts": "mpegts",
}
# For each codec that is kept: its encoder, set to lose next to nothing.
_VPX = {"crf": "20", "b": "0", "cpu-used": "5", "row-mt": "1"}
_ENCODERS = {
    "h264": ("libx264", {"crf": "17", "preset": "veryfast"}),
    "hevc": ("libx265", {"crf": "19", "preset": "superfast", "x265-params": "log-level=none"}),
    "vp9": ("libvpx-vp9", _VPX),
    "prores": ("prores_ks", {}),
    "ffv1": ("ffv1", {}),
}
_PRORES_TAGS = ("apco", "apcs", "apcn", "apch", "ap4h", "ap4x")
_COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")


class Canvas:
    """A frame that may be painted on, in the pixel format that it will be written in."""

    def __init__(self, frame: Frame, encoder: Any) -> None:
        self.frame, self._encoder = frame, encoder
        self.stored = frame.stored.reformat(encoder.width, encoder.height, encoder.pix_fmt)

    def planes(self) -> list[np.ndarray]:
        """Return brightness and colour as they are stored: unturned, and at their full depth."""
        self.stored.make_writable()
        kind = np.dtype(np.uint8 if self.stored.format.components[0].bits <= 8 else np.uint16)
        return [
            np.frombuffer(plane, kind).reshape(plane.height, -1)[:, : plane.width]
            for plane in self.stored.planes
        ]

    def replace(self, upright: np.ndarray) -> None:
        encoder, pixels = self._encoder, self.frame.screen.orientation.inverse.turn_pixels(upright)
        pixels = cv2.resize(pixels, (encoder.width, encoder.height))
        self.stored = av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(
            format=encoder.pix_fmt,
            dst_colorspace=encoder.colorspace,
            dst_color_range=encoder.color_range,
        )


def rewrite(
    video: Video, target: Path, paint: Callable[[Canvas], None], progress: Progress | None
) -> None:
    """`target`'s suffix, one of CONTAINERS, chooses the container."""
    items = video.frames_and_sound(progress)
    head = list(_through_first_frame(items))
    try:
        with (
            target.open("wb") as file,
            av.open(file, "w", CONTAINERS[target.suffix.lower()]) as output,
        ):
            picture = _picture_stream(output, video, head[-1])
            sounds = {s.index: _sound_stream(output, s) for s in video.container.streams.audio}
            base = picture.cctx.time_base
            for item in itertools.chain(head, items):
                if isinstance(item, Frame):
                    paint(canvas := Canvas(item, picture.cctx))
                    start, end = (round((t + video.origin) / base) for t in (item.time, item.end))
                    stored = canvas.stored
                    stored.time_base, stored.pts, stored.duration = base, start, end - start
                    stored.pict_type = av.video.frame.PictureType.NONE
                    output.mux(picture.encode(stored))
                else:
                    item.stream = sounds[item.stream_index]
                    output.mux(item)
            output.mux(picture.encode(None))
    except av.FFmpegError as error:
        raise UsageError(
            f"The video cannot be written as {target.suffix} ({error.strerror}); try .mov or .mkv."
        ) from error


def _through_first_frame(items: Iterator[Any]) -> Iterator[Any]:
    for item in items:
        yield item
        if isinstance(item, Frame):
            return


def _picture_stream(output: Any, video: Video, first: Frame) -> Any:
    source, stored = video.stream.cctx, first.stored
    choices = (source.codec.canonical_name, "h264", "vp9")
    codec = next(c for c in choices if c in _ENCODERS and c in output.supported_codecs)
    name, options = _ENCODERS[codec]
    if source.codec_tag in _PRORES_TAGS and codec == "prores":
        options = options | {"profile": str(_PRORES_TAGS.index(source.codec_tag))}
    stream = output.add_stream(name, video.rate, options)
    encoder = stream.cctx
    encoder.width, encoder.height = stored.width, stored.height
    encoder.pix_fmt = _pixel_format(stored, encoder.codec)
    # AVI has no timestamps, only a rate.
    is_avi = output.format.name == "avi"
    encoder.time_base = 1 / video.rate if is_avi else Fraction(video.stream.time_base * 1)
    stream.time_base, encoder.thread_type = encoder.time_base, "AUTO"
    encoder.sample_aspect_ratio = video.pixel_aspect
    encoder.flags |= av.codec.context.Flags.frame_duration
    for tag in _COLOUR_TAGS:
        setattr(encoder, tag, getattr(stored, tag))
    if stored.interlaced_frame:
        encoder.flags |= av.codec.context.Flags.interlaced_dct
        encoder.field_order = source.field_order
    if codec == "hevc" and output.format.name in ("mov", "mp4"):
        # Apple's players refuse the other tag.
        encoder.codec_tag = "hvc1"
    if first.screen.matrix is not None:
        stream.set_display_matrix(first.screen.matrix.tolist())
    if video.timecode:
        stream.metadata["timecode"] = output.metadata["timecode"] = video.timecode
    return stream


def _pixel_format(stored: av.VideoFrame, codec: Any) -> str:
    """Keep the frame's own format, or else take the nearest that has a plane per component."""
    planar = {f.name for f in codec.video_formats if len(f.components) >= 3 and f.is_planar}
    planar = {name for name in planar if name.startswith(("yuv", "gbr"))}
    depth = "" if stored.format.components[0].bits <= 8 else "10le"
    is_even = stored.width % 2 == stored.height % 2 == 0
    wishes = [stored.format.name, f"yuv420p{depth}"] * is_even + [f"yuv444p{depth}", "yuv444p10le"]
    return next(name for name in wishes if name in planar)


def _sound_stream(output: Any, source: Any) -> Any:
    try:
        stream = output.add_stream_from_template(source, opaque=True)
    except ValueError as error:
        raise UsageError(
            f"A .{output.format.name} file cannot hold this video's sound; try .mov or .mkv."
        ) from error
    stream.disposition = source.disposition
    stream.metadata.clear()
    stream.metadata.update({"language": source.language} if source.language else {})
    return stream
