"""Carries a track on by its body while the face is turned away."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whosin.appearance.anatomy import heads_of, pair_faces
from whosin.detection.candidates import Candidates
from whosin.geometry import boxes_around, centres, iou, longer_sides
from whosin.media.picture import Picture
from whosin.models.pack import Pack
from whosin.pairing import best_pairs
from whosin.pipeline.bodies import body_reader_for
from whosin.tracking.track import LiveTrack
from whosin.types import Faces

_SAME_BODY_IOU = 0.3
# Of `min_score`. Being no face, such a box counts only between two that are.
_CARRIED_SCORE = 0.5
_CHECK_SECONDS, _MOST_MISSES = 0.5, 2


@dataclass
class _Figure:
    """The body that a track is riding on."""

    box: np.ndarray
    time: float
    face_per_head: np.ndarray
    look: np.ndarray
    checked: float


class Turning:
    """It looks for bodies only while a sure face has just gone missing, or stays so."""

    def __init__(self, pack: Pack) -> None:
        self._pack, self._reader = pack, body_reader_for(pack)
        self._figures: dict[LiveTrack, _Figure] = {}
        self._misses: dict[LiveTrack, int] = {}

    def carry(
        self, picture: Picture, time: float, end: float, faces: Faces, live: Sequence[LiveTrack]
    ) -> None:
        """Extend the `live` tracks that none of the picture's faces has."""
        pack = self._pack
        if not (pack.people and pack.appearance and pack.appearance.cues):
            return
        absent = [t for t in live if t.time < time and t.best_score >= pack.detector.sure_score]
        self._misses = {track: self._misses.get(track, 0) + 1 for track in absent}
        self._figures = {t: f for t, f in self._figures.items() if t in absent and f.time == t.time}
        lost = [track for track in absent if self._misses[track] <= _MOST_MISSES]
        if not lost:
            return
        found = self._reader.detect(picture, pack.people.sure_score)
        taken = pair_faces(found.boxes, heads_of(found.landmarks), found.scores, faces.boxes)
        found = found[np.delete(np.arange(len(found)), list(taken))]
        alike, size = pack.appearance.cues.alike, (picture.width, picture.height)
        for row, track in self._pairs(found, lost, time).items():
            body = found[row : row + 1]
            (head,) = heads_of(body.landmarks)
            is_in_view = (centres(head) == centres(head).clip(0, size)).all()
            if is_in_view and (figure := self._figure(picture, time, track, body, alike)):
                box = boxes_around(centres(head), figure.face_per_head * longer_sides(head))
                track.extend(time, end, box, _CARRIED_SCORE * pack.detector.min_score)
                self._figures[track], self._misses[track] = figure, 0

    def _pairs(self, found: Candidates, lost: list[LiveTrack], time: float) -> dict[int, LiveTrack]:
        """A track finds its body by where its face should be, and keeps it by overlap."""
        riding = [track for track in lost if track in self._figures]
        overlaps = iou(found.boxes, np.reshape([self._figures[t].box for t in riding], (-1, 4)))
        pairs = {row: riding[i] for row, i in best_pairs(overlaps - _SAME_BODY_IOU).items()}
        new = [track for track in lost if track not in self._figures]
        places = [boxes_around(t.expected_centre(time), t.box[2:] - t.box[:2]) for t in new]
        heads = heads_of(found.landmarks)
        by_face = pair_faces(found.boxes, heads, found.scores, np.reshape(places, (-1, 4)))
        return {row: new[index] for row, index in by_face.items()} | pairs

    def _figure(
        self, picture: Picture, time: float, track: LiveTrack, body: Candidates, alike: float
    ) -> _Figure | None:
        """Return None if the clothes are not those that the track has been following."""
        (box,), (points,), before = body.boxes, body.landmarks, self._figures.get(track)
        if before and time - before.checked < _CHECK_SECONDS:
            return replace(before, box=box, time=time)
        look, _ = self._reader.describer.describe(self._reader.crop(picture, box), box, points)
        if before is None:
            shape = (track.box[2:] - track.box[:2]) / longer_sides(heads_of(body.landmarks))
            return _Figure(box, time, shape, look, time)
        is_same = look @ before.look >= alike
        return _Figure(box, time, before.face_per_head, look, time) if is_same else None
