"""Says which tracks are one person."""

from collections.abc import Collection, Sequence

import numpy as np

from whosin.geometry import unit
from whosin.identity import handicaps
from whosin.identity.grouping import Crowd, moments, regroup
from whosin.identity.standing import Standing, standings
from whosin.models.pack import Pack
from whosin.tracking.track import Track


def described(pack: Pack, tracks: Sequence[Track]) -> tuple[np.ndarray, np.ndarray]:
    """Return each track's pooled embedding, and the standing of its best face."""
    best = [track.samples[0] for track in tracks]
    embeddings = np.array([track.embedding for track in tracks], np.float32)
    boxes = np.reshape([sample.face.box for sample in best], (-1, 4))
    scores, qualities = np.reshape([(s.face.score, s.quality) for s in best], (-1, 2)).T
    embeddings = embeddings.reshape(-1, pack.embedder.dimensions)
    return embeddings, standings(pack, boxes, scores, qualities)


def handicaps_of(pack: Pack, tracks: Sequence[Track]) -> np.ndarray:
    return handicaps.of_faces(pack.thresholds, np.array([track.visible for track in tracks]))


def spans_of(tracks: Sequence[Track]) -> np.ndarray:
    return np.reshape([(track.trail.start, track.trail.end) for track in tracks], (-1, 2))


def link(pack: Pack, tracks: Sequence[Track]) -> np.ndarray:
    """Return each track's person, counted from 1 in the order of the tracks."""
    embeddings, standing = described(pack, tracks)
    rows, everyone = np.arange(len(tracks)), np.ones(len(tracks), bool)
    when, own = moments(rows * 0, spans_of(tracks)), handicaps_of(pack, tracks)
    crowd = Crowd(embeddings, when, standing, rows, ~everyone, everyone, own)
    numbers: dict[int, int] = {}
    # Pooling brings strangers nearer too, which the threshold for finding allows for.
    groups = regroup(crowd, max(pack.thresholds.group, pack.thresholds.find)).tolist()
    return np.array([numbers.setdefault(group, len(numbers) + 1) for group in groups], int)


class Roster:
    """The people that a live stream has shown, for naming a track before its end is known."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._sums: dict[int, np.ndarray] = {}
        self._visible: dict[int, float] = {}

    def remember(self, person: int, track: Track) -> None:
        (embedding,), (standing,) = described(self._pack, [track])
        if standing == Standing.CLEAR:
            self._sums[person] = self._sums.get(person, 0) + embedding
            self._visible[person] = max(self._visible.get(person, 0), track.visible)

    def recognise(self, track: Track, on_screen: Collection[int]) -> int | None:
        (embedding,), (standing,) = described(self._pack, [track])
        absent = [person for person in self._sums if person not in on_screen]
        if standing == Standing.UNUSABLE or not absent:
            return None
        similarities = unit(np.array([self._sums[person] for person in absent])) @ embedding
        shares = np.array([track.visible, *(self._visible[person] for person in absent)])
        own = handicaps.of_faces(self._pack.thresholds, shares)
        similarities -= handicaps.rises(own[0], own[1:])
        is_match = similarities.max() >= self._pack.thresholds.find_among(len(absent))
        return absent[similarities.argmax()] if is_match else None
