"""Joins detections into tracks by motion, and by appearance where motion leaves a doubt.

As in ByteTrack (Zhang et al. 2022), low-score boxes carry a track through a bad moment.
"""

from collections.abc import Callable

import numpy as np

from whosin.geometry import areas, centres
from whosin.models.pack import Pack
from whosin.pairing import best_pairs
from whosin.tracking.track import LiveTrack, Sample
from whosin.types import Faces

Describe = Callable[[np.ndarray], list[Sample]]
"""Embeds the faces in these rows."""

LONGEST_ABSENCE = 1.0
# How far a face may be from where it was expected, in its own sizes: at once, and more a second.
_REACH, _REACH_A_SECOND, _FARTHEST = 0.55, 2.0, 1.5
_GROWTH, _GROWTH_A_SECOND = 0.45, 0.5
# A cost under 1 is a match. One that is this low, and this far below its rivals, needs no check.
_PLAIN_COST, _PLAIN_LEAD = 0.55, 0.3
_WEAKNESS_COST, _ABSENCE_COST = 0.15, 0.2
_LIKENESS_WEIGHT = 1.5
_NEVER = 9.0
_SAMPLE_SECONDS, _ROUTINE_SAMPLES = 0.2, 2
_SMALLEST_TELLING_FACE = 20


class Follower:
    def __init__(self, pack: Pack, track_score: float) -> None:
        """A track is a face once one of its boxes reaches `track_score`."""
        self._pack, self._track_score = pack, track_score
        self._last_look = 0.0
        self._live: list[LiveTrack] = []

    @property
    def live(self) -> list[LiveTrack]:
        return self._live

    def is_face(self, track: LiveTrack) -> bool:
        return track.best_score >= self._track_score

    def finish(self, now: float) -> list[LiveTrack]:
        """End and return the tracks that have been absent too long; at a cut, `now` is infinite."""
        ended = [track for track in self._live if now - track.end > LONGEST_ABSENCE]
        self._live = [track for track in self._live if track not in ended]
        return [track for track in ended if self.is_face(track)]

    def update(self, time: float, end: float, faces: Faces, describe: Describe) -> list[LiveTrack]:
        """Return the track of each face in a frame that is shown from `time` to `end`."""
        samples: dict[int, Sample] = {}

        def sample(rows: list[int]) -> None:
            if rows := [row for row in rows if row not in samples]:
                samples.update(zip(rows, describe(np.array(rows)), strict=True))

        owners: dict[int, LiveTrack] = {}
        if self._live and faces:
            costs = self._motion_costs(time, faces)
            sample(self._worth_a_check(time, faces, costs))
            self._weigh_appearance(costs, samples)
            owners = {row: self._live[column] for row, column in best_pairs(1 - costs).items()}
        for row, (box, score) in enumerate(zip(faces.boxes, faces.scores.tolist(), strict=True)):
            if row not in owners:
                owners[row] = LiveTrack()
                self._live.append(owners[row])
            owners[row].extend(time, end, box, score)
        sample([row for row, track in owners.items() if self.is_face(track) and not track.latest])
        for row, taken in samples.items():
            owners[row].add(taken)
        self._last_look = time
        return [owners[row] for row in range(len(faces))]

    def _motion_costs(self, time: float, faces: Faces) -> np.ndarray:
        """Return a cost for each face and track."""
        live, middles = self._live, centres(faces.boxes)[:, None]
        boxes, seen = np.array([t.box for t in live]), np.array([t.time for t in live])
        sizes, sizes_before = np.sqrt(areas(faces.boxes))[:, None], np.sqrt(areas(boxes))
        # A dancer is as likely to turn back as to go on.
        places = centres(boxes), np.array([track.expected_centre(time) for track in live])
        still, moved = (np.linalg.norm(middles - place, axis=2) for place in places)
        distances = np.minimum(moved, (still + moved) / 2) / np.sqrt(sizes * sizes_before)
        reach = np.minimum(_REACH + _REACH_A_SECOND * (time - seen), _FARTHEST)
        growth = np.log(sizes / sizes_before) / (_GROWTH + _GROWTH_A_SECOND * (time - seen))
        weak_faces = faces.scores[:, None] < self._pack.detector.min_score
        weak_tracks = np.array([not self.is_face(track) for track in live])
        handicaps = _WEAKNESS_COST * (1.0 * weak_faces + weak_tracks)
        return np.hypot(distances / reach, growth) + handicaps + _ABSENCE_COST * self._absent()

    def _absent(self) -> np.ndarray:
        return np.array([track.time < self._last_look for track in self._live])

    def _worth_a_check(self, time: float, faces: Faces, costs: np.ndarray) -> list[int]:
        """Choose the faces whose track is in doubt, and those that have waited longest."""
        nearest, least = costs.argmin(axis=1), costs.min(axis=1)
        close = costs < least[:, None] + _PLAIN_LEAD
        rivals = (costs[:, nearest] < least + _PLAIN_LEAD).sum(axis=0) + close.sum(axis=1) - 2
        in_doubt = (least > _PLAIN_COST) | (rivals > 0) | self._absent()[nearest]
        telling = np.sqrt(areas(faces.boxes)) >= _SMALLEST_TELLING_FACE
        telling &= faces.scores >= self._pack.detector.min_score
        latest = (self._live[column].latest for column in nearest)
        waited = np.array([time - sample.time if sample else np.inf for sample in latest])
        due = np.flatnonzero(telling & ~in_doubt & (waited >= _SAMPLE_SECONDS))
        routine = due[np.argsort(-waited[due])][:_ROUTINE_SAMPLES]
        return [*np.flatnonzero(telling & in_doubt).tolist(), *routine.tolist()]

    def _weigh_appearance(self, costs: np.ndarray, samples: dict[int, Sample]) -> None:
        if not samples:
            return
        rows, embedder = list(samples), self._pack.embedder
        embeddings = np.array([sample.embedding for sample in samples.values()])
        qualities = np.array([sample.quality for sample in samples.values()])
        thresholds = self._pack.thresholds
        for column, track in enumerate(self._live):
            likeness, quality = track.likeness(embeddings)
            poorer = np.minimum(qualities, quality)
            trust = np.interp(poorer, [embedder.min_quality, embedder.sure_quality], [0, 1])
            costs[rows, column] -= _LIKENESS_WEIGHT * trust * (likeness - thresholds.verify)
            # Someone else in the same place: a crossing, or a cut that was too slight to see.
            costs[rows, column] += _NEVER * ((trust == 1) & (likeness < thresholds.doubt))
