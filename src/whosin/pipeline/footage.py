"""Reads a video into tracks."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from whosin.imaging import jpeg
from whosin.media.frame import Frame
from whosin.media.picture import Picture
from whosin.media.video import Video
from whosin.pipeline.reader import FaceReader
from whosin.pipeline.turning import Turning
from whosin.tracking.cuts import CutFinder, Transition
from whosin.tracking.follower import Follower
from whosin.tracking.pace import Pace, Pacer
from whosin.tracking.track import LiveTrack, Sample, Track
from whosin.types import Faces, Progress, Reel


@dataclass(frozen=True)
class Care:
    """How hard to look. Scores are shares of the pack's `min_score`."""

    pace: Pace
    box_score: float
    """What a box needs to carry a track on."""
    track_score: float
    """What one of a track's boxes needs."""
    is_thorough: bool = False
    """Search a frame as a photo is searched, and keep a face that is seen only once."""
    keeps_crops: bool = False


FOR_A_LIBRARY = Care(Pace(0.5, 2.5), 0.35, 1.25, keeps_crops=True)
FOR_TRACKS = Care(Pace(0.25, 9), 0.35, 1.25)
FOR_PRIVACY = Care(Pace(0, 0), 0.2, 0.75, is_thorough=True)


@dataclass(frozen=True)
class Footage:
    reel: Reel
    times: np.ndarray
    """Of every frame."""
    shots: dict[float, Transition]
    """When each begins, and how."""
    tracks: list[Track]
    """In order of their starts."""
    fault: str | None


class Watcher:
    """Detects and follows the faces in pictures that come one after another."""

    def __init__(self, reader: FaceReader, care: Care) -> None:
        self._reader, self._care = reader, care
        self._min_score = reader.pack.detector.min_score
        self.track_score = care.track_score * self._min_score
        self.follower = Follower(reader.pack, self.track_score)
        self._turning = Turning(reader.pack)

    def detect(self, picture: Picture) -> Faces:
        least = self._care.box_score * self._min_score
        return self._reader.detect(picture, least, is_thorough=self._care.is_thorough)

    def follow(self, picture: Picture, time: float, end: float, faces: Faces) -> list[LiveTrack]:
        owners = self.follower.update(
            time, end, faces, partial(self._samples, picture, time, faces)
        )
        # `blur` has its own, wider guesses at where a hidden face is.
        if not self._care.is_thorough:
            self._turning.carry(picture, time, end, faces, self.follower.live)
        return owners

    def _samples(
        self, picture: Picture, time: float, faces: Faces, rows: np.ndarray
    ) -> list[Sample]:
        crops = self._reader.crops(picture, faces[rows])
        # Pooling a track's faces does what a mirror image would.
        embedded = self._reader.embed(faces[rows], crops, is_quick=True)
        described = zip(embedded, *embedded.features(), crops, strict=True)
        return [Sample(time, f, e, float(q), jpeg.encode(crop)) for f, e, q, crop in described]


def read_still(reader: FaceReader, picture: Picture, care: Care) -> list[Track]:
    """Read a photo as a video of one frame, one second long."""
    watcher = Watcher(reader, care)
    watcher.follow(picture, 0, 1, watcher.detect(picture))
    return [live.finished() for live in watcher.follower.finish(np.inf)]


def read_footage(
    reader: FaceReader, video: Video, care: Care, progress: Progress | None = None
) -> Footage:
    watcher, cut_finder = Watcher(reader, care), CutFinder()
    times, shots, tracks = array("d"), {}, []

    def frames() -> Iterator[tuple[Frame, bool]]:
        for frame in video.frames(progress):
            times.append(frame.time)
            if transition := cut_finder.transition_to(frame.glimpse()):
                shots[frame.time] = transition
            yield frame, bool(transition)

    def keep(now: float) -> None:
        for live in watcher.follower.finish(now):
            # What one look saw and no other did is a mistake, unless the shot is that short.
            fills_shot = live.time in shots and (live.end in shots or live.time == times[-1])
            track = live.finished()
            # Over many frames, the back of a head will score fairly well now and then.
            is_steady = np.percentile(track.trail.scores, 75) >= watcher.track_score
            is_steady |= live.best_score >= reader.pack.detector.sure_score
            if care.is_thorough:
                tracks.append(track.without_crops())
            elif is_steady and (len(live) > 1 or fills_shot):
                # Weak boxes carry a track through; at its ends they are no face, as in `detect`.
                track = Track(track.trail.trimmed(reader.pack.detector.min_score), track.samples)
                tracks.append(track if care.keeps_crops else track.without_crops())

    pacer = Pacer[Frame](care.pace, watcher.detect, watcher.track_score)
    for look in pacer.looks(frames()):
        frame = look.frame
        keep(np.inf if frame.time in shots else frame.time)
        watcher.follow(frame, frame.time, frame.end, look.faces)
    keep(np.inf)
    tracks.sort(key=lambda track: track.trail.start)
    return Footage(video.reel, np.array(times), shots, tracks, video.fault)
