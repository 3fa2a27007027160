"""Decodes a video as a stream of frames with their real times."""

import hashlib
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av

from whosin.errors import VideoError, system_fault
from whosin.formats.timecode import clock
from whosin.media.frame import Frame, Screen
from whosin.media.limits import MAX_FRAME_PIXELS, MAX_FRAMES, MAX_HOURS
from whosin.types import Progress, Reel

# Playlists and the like, which point to other files or to addresses, are not among these.
_CONTAINERS = (
    "asf,avi,dv,flv,gif,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,ogg,rm,"
    "yuv4mpegpipe"
)
_ONLY_THIS_FILE = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
_MOST_THREADS = 4
_PIXELS_AHEAD, _MOST_AHEAD = 32_000_000, 32
_SEEK_EARLY = 1.0
# Anamorphic video is stretched by 2 at most.
_MOST_STRETCH = 8
_FALLBACK_RATE = Fraction(25)
# Streams of a whole file end this close to its stated length.
_LENGTH_TOLERANCE = 0.5


class Video:
    """One pass over a file. What is wrong with it is known once its frames have been read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged_at: list[float] = []
        self.broke_off_at: float | None = None
        self._content, self._reached, self._seconds = hashlib.sha256(), 0.0, 0.0
        with ExitStack() as stack:
            self.container = self._open(stack)
            self.stream = self._main_stream()
            self.stated_seconds = (self.container.duration or 0) / av.time_base
            self._is_length_stated = self.container.duration_estimation_method == "stream"
            self._check_length(self.stream.frames, self.stated_seconds * self._is_length_stated)
            self._resources = stack.pop_all()
        # A stream may change its size half way.
        self.stream.cctx.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        self.stream.cctx.thread_type = "AUTO"
        self.stream.cctx.thread_count = min(os.cpu_count() or 1, _MOST_THREADS)
        self.rate = _fraction(self.stream.guessed_rate) or _FALLBACK_RATE
        aspect = _fraction(self.stream.sample_aspect_ratio) or Fraction(1)
        self.pixel_aspect = aspect if 1 / _MOST_STRETCH <= aspect <= _MOST_STRETCH else Fraction(1)
        self.origin = (self.container.start_time or 0) / av.time_base
        places = (self.stream, self.container, *self.container.streams.data)
        self.timecode = next(filter(None, (p.metadata.get("timecode") for p in places)), None)
        self._first: Frame | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def frames(self, progress: Progress | None = None) -> Iterator[Frame]:
        return (item for item in self.frames_and_sound(progress) if isinstance(item, Frame))

    def frames_and_sound(self, progress: Progress | None = None) -> Iterator[Frame | av.Packet]:
        """Yield the frames in the order that they are shown, among the packets of sound."""
        held: Frame | None = None
        shift = -self.origin
        for stored in self._read_ahead():
            if isinstance(stored, av.Packet):
                yield stored
                continue
            if isinstance(stored, av.FFmpegError):
                # A recording may well begin in the middle of a group of pictures.
                self.damaged_at += [self._seconds] if held else []
                continue
            ticks = stored.best_effort_timestamp
            time = self._seconds if ticks is None else ticks * float(self.stream.time_base) + shift
            if held is None:
                frame = self._first = Frame(stored, Screen(stored, self.pixel_aspect), 1, time)
            else:
                if time <= held.time:
                    # Recordings that were joined end to end each start their clock again.
                    shift += held.end - time if time < held.time - _LENGTH_TOLERANCE else 0
                    time = held.end
                frame, held.end = Frame(stored, held.screen, held.number + 1, time), time
                if progress and int(time) > int(held.time):
                    progress(int(time), int(max(self.stated_seconds, time)))
                yield held
            length = stored.duration * float(self.stream.time_base) or float(1 / self.rate)
            held, frame.end, self._seconds = frame, time + length, time + length
            self._check_length(frame.number, frame.end)
        if held is None:
            raise VideoError("none of its frames can be decoded", self.path)
        if self._ends_early():
            self.broke_off_at = held.end
        yield held

    def frame_at(self, time: float) -> Frame:
        """Seek, in place of reading from the start. The frame's number means nothing then."""
        # An index may point past the wanted frame, so start well before it.
        if time > _SEEK_EARLY:
            with suppress(av.FFmpegError):
                self.container.seek(round((time - _SEEK_EARLY + self.origin) * av.time_base))
        for frame in self.frames():
            if frame.end > time:
                break
        return frame

    @property
    def fault(self) -> str | None:
        if self.broke_off_at is not None:
            return f"the video breaks off at {clock(self.broke_off_at)}"
        return f"the video is damaged at {clock(self.damaged_at[0])}" if self.damaged_at else None

    @property
    def reel(self) -> Reel:
        assert self._first is not None, "the frames have not been read"
        first = self._first
        return Reel(first.width, first.height, first.time, self._seconds, self.rate, self.timecode)

    def content_hash(self) -> bytes:
        """Hash the pictures alone, which stay when another tool writes new tags."""
        assert self._first is not None, "the frames have not been read"
        turn = bytes(vars(self._first.screen.orientation).values())
        return hashlib.sha256(self._content.digest() + turn).digest()

    def _open(self, stack: ExitStack) -> Any:
        try:
            # FFmpeg would take a name such as "concat:a|b" for an instruction.
            file = stack.enter_context(self.path.open("rb"))
            if not file.peek(1):
                raise VideoError("the file is empty", self.path)
            return stack.enter_context(av.open(file, "r", container_options=_ONLY_THIS_FILE))
        except (av.FFmpegError, OSError) as error:
            self._raise_if_passing(error)
            reason = "not a video, or its index is lost (a playlist is not followed)"
            raise VideoError(reason, self.path) from error

    def _raise_if_passing(self, error: Exception) -> None:
        """A drive that went away must not pass for a damaged video."""
        # FFmpeg uses the system's codes for damage too.
        if not isinstance(error, av.FFmpegError) and (reason := system_fault(error)):
            raise VideoError(reason, self.path, may_pass=True) from error

    def _check_length(self, frames: int, seconds: float) -> None:
        if frames > MAX_FRAMES or abs(seconds) > MAX_HOURS * 3600:
            limit = f"{MAX_FRAMES:,} frames" if frames > MAX_FRAMES else f"{MAX_HOURS} hours"
            raise VideoError(f"it is longer than the limit of {limit}", self.path)

    def _main_stream(self) -> Any:
        cover = av.stream.Disposition.attached_pic
        streams = [s for s in self.container.streams.video if not s.disposition & cover]
        if not streams:
            has = "sound but " if self.container.streams.audio else ""
            raise VideoError(f"it has {has}no picture", self.path)
        best = self.container.streams.best("video")
        stream = best if best in streams else streams[0]
        if stream.cctx is None:
            raise VideoError("there is no decoder for its pictures", self.path)
        if stream.cctx.width * stream.cctx.height > MAX_FRAME_PIXELS:
            limit = f"{MAX_FRAME_PIXELS // 10**6} megapixels"
            raise VideoError(f"its frames have more than the limit of {limit}", self.path)
        return stream

    def _read_ahead(self) -> Iterator[Any]:
        """Decode on while the caller works on a frame; FFmpeg's own threads would wait for it."""
        pixels = max(self.stream.cctx.width * self.stream.cctx.height, 1)
        items, reader = self._decoded(), ThreadPoolExecutor(1)
        self._resources.callback(reader.shutdown, cancel_futures=True)
        count = min(_PIXELS_AHEAD // pixels + 1, _MOST_AHEAD)
        coming = deque(reader.submit(next, items, None) for _ in range(count))
        while (item := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, items, None))
            yield item

    def _decoded(self) -> Iterator[Any]:
        try:
            for packet in self.container.demux():
                if not packet.size:
                    continue
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._reached = max(self._reached, end)
                if packet.stream_index == self.stream.index:
                    self._content.update(packet)
                    yield from self._decode(packet)
                elif packet.stream.type == "audio":
                    yield packet
        except (av.FFmpegError, OSError) as error:
            self._raise_if_passing(error)
            self._reached = -float("inf")
        yield from self._decode(None)

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame | av.FFmpegError]:
        try:
            return self.stream.decode(packet)
        except av.FFmpegError as error:
            return [error]

    def _ends_early(self) -> bool:
        # Some containers count their length from zero, and some from their first frame.
        return self._reached < (self.stated_seconds - _LENGTH_TOLERANCE) * self._is_length_stated


def _fraction(value: Any) -> Fraction | None:
    return Fraction(value.numerator, value.denominator) if value else None
