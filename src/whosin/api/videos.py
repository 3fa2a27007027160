"""Following people through a video, or through frames as they come."""

from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from whosin.api.library import Library
from whosin.api.photos import open_photo, reference_face
from whosin.errors import UsageError
from whosin.identity.gallery import Gallery
from whosin.identity.linking import Roster, described, handicaps_of, link
from whosin.identity.picking import Lineup
from whosin.imaging.resample import resize
from whosin.media.output import new_file
from whosin.media.photo import ImageLike
from whosin.media.rewriting import CONTAINERS, Canvas, rewrite
from whosin.media.video import Video
from whosin.media.walk import existing_paths
from whosin.models.engine import Device
from whosin.models.pack import Models, Pack, load_pack
from whosin.paths import File
from whosin.pipeline.footage import FOR_TRACKS, Footage, Watcher, read_footage
from whosin.pipeline.reader import reader_for
from whosin.render.boxes import draw_people
from whosin.tracking.cuts import CutFinder
from whosin.tracking.track import LiveTrack, Track
from whosin.types import Progress, TrackedFace, Tracks

# A face that goes unseen for longer gets no boxes meanwhile, though its track may go on.
_LONGEST_FILL = 0.6


def track(
    video: File,
    *,
    only: ImageLike | None = None,
    draw: File | None = None,
    overwrite: bool = False,
    library: File | None = None,
    models: Models | None = None,
    detector: str | None = None,
    device: Device = "cpu",
    progress: Progress | None = None,
) -> Tracks:
    """Return every face in every frame, with its track and its person.

    `only` is a photo of the one person to follow. `draw` writes a copy with boxes, and with the
    names that the file `library` knows. A broken video gives what was readable, and a `fault`.
    """
    (path,) = existing_paths(video)
    with ExitStack() as stack:
        known = library and stack.enter_context(
            Library(library, models=models, detector=detector, device=device, create=False)
        )
        pack = load_pack(known.models if known else models or "builtin", detector, device)
        wanted = None if only is None else reference_face(pack, only)
        copy = new_file(draw, CONTAINERS, [path], overwrite=overwrite) if draw else nullcontext()
        draft = stack.enter_context(copy)
        with Video(path) as opened:
            footage = read_footage(reader_for(pack), opened, FOR_TRACKS, progress)
        tracks, people = footage.tracks, link(pack, footage.tracks)
        if wanted is not None:
            sure = Lineup(pack, tracks, people, wanted[None]).surely()
            tracks, people = [tracks[row] for row in np.flatnonzero(sure)], np.ones(sure.sum(), int)
        result = _frame_by_frame(footage, tracks, people)
        if known:
            result = replace(result, names=_names(known, pack, tracks, people))
        if draft:
            _draw(path, result, draft, progress)
    return result


class Tracker:
    """Follows people through frames that the caller has, such as a webcam's.

    It cannot look ahead, so a returning person may have a new number for their first few frames.
    """

    def __init__(
        self,
        *,
        bgr: bool = False,
        models: Models = "builtin",
        detector: str | None = None,
        device: Device = "cpu",
    ) -> None:
        pack = load_pack(models, detector, device)
        self._bgr, self._watcher = bgr, Watcher(reader_for(pack), FOR_TRACKS)
        self._cuts, self._roster = CutFinder(), Roster(pack)
        self._frames, self._time, self._tracks, self._people = 0, -np.inf, 0, 0
        self._numbers: dict[LiveTrack, tuple[int, int]] = {}

    def update(self, frame: ImageLike, time: float) -> list[TrackedFace]:
        """Return the faces in the next frame. `time` is in seconds, and must rise."""
        if not self._time < time < np.inf:
            raise UsageError(
                f"Times must rise from frame to frame, but {time} follows {self._time}."
            )
        picture, follower = open_photo(frame, self._bgr), self._watcher.follower
        self._frames, self._time = self._frames + 1, time
        is_cut = self._cuts.transition_to(resize(picture.pixels(), (96, 54)))
        for ended in follower.finish(np.inf if is_cut else time):
            self._roster.remember(self._numbers.pop(ended)[1], ended.so_far())
        faces = self._watcher.detect(picture)
        followed = zip(self._watcher.follow(picture, time, time, faces), faces, strict=True)
        return [
            TrackedFace(self._frames, time, *self._numbers_of(live), face.box, face.score)
            for live, face in followed
            if follower.is_face(live)
        ]

    def _numbers_of(self, live: LiveTrack) -> tuple[int, int]:
        number, person = self._numbers.get(live, (0, 0))
        if not person or (live.latest and live.latest.time == self._time):
            taken = {other for key, (_, other) in self._numbers.items() if key is not live}
            person = self._roster.recognise(live.so_far(), taken) or person
        self._tracks, self._people = self._tracks + (not number), self._people + (not person)
        self._numbers[live] = number or self._tracks, person or self._people
        return self._numbers[live]


def _frame_by_frame(footage: Footage, tracks: Sequence[Track], people: np.ndarray) -> Tracks:
    frames, rows = [np.empty(0, int)], [np.empty((0, 6))]
    for one in tracks:
        own = one.trail.frames(footage.times)
        holes = one.trail.holes(_LONGEST_FILL).ravel()
        times = footage.times[own]
        frames.append(own[(holes.searchsorted(times) % 2 == 0) | np.isin(times, holes)])
        rows.append(one.trail.at(footage.times[frames[-1]]).rows)
    numbers = np.repeat(np.arange(len(tracks)), [len(own) for own in frames[1:]])
    order = np.argsort(np.concatenate(frames), kind="stable")
    table, numbers = np.concatenate(rows)[order], numbers[order]
    return Tracks(
        width=footage.reel.width,
        height=footage.reel.height,
        frames=np.concatenate(frames)[order] + 1,
        times=table[:, 0],
        tracks=numbers + 1,
        people=people[numbers],
        boxes=table[:, 1:5],
        scores=table[:, 5],
        cuts=tuple(footage.shots)[1:],
        fault=footage.fault,
    )


def _names(
    library: Library, pack: Pack, tracks: Sequence[Track], people: np.ndarray
) -> dict[int, str]:
    embeddings, standings = described(pack, tracks)
    pooled = Gallery.of_people(
        embeddings, people, standings, people > 0, handicaps_of(pack, tracks)
    )
    with library.searching() as (_, finder):
        names = map(finder.name_of, pooled.vectors, pooled.handicaps)
        return {key: name for key, name in zip(pooled.keys.tolist(), names, strict=True) if name}


def _draw(path: Path, tracks: Tracks, target: Path, progress: Progress | None) -> None:
    def paint(canvas: Canvas) -> None:
        frame = canvas.frame
        first, after = tracks.frames.searchsorted([frame.number, frame.number + 1])
        if first < after:
            canvas.replace(draw_people(frame.pixels(), tracks[first:after]))

    with Video(path) as video:
        rewrite(video, target, paint, progress)
