"""Says which tracks are one person."""

from collections.abc import Collection, Sequence

import numpy as np

from whosin.geometry import unit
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


def spans_of(tracks: Sequence[Track]) -> np.ndarray:
    return np.reshape([(track.trail.start, track.trail.end) for track in tracks], (-1, 2))


def link(pack: Pack, tracks: Sequence[Track]) -> np.ndarray:
    """Return each track's person, counted from 1 in the order of the tracks."""
    embeddings, standing = described(pack, tracks)
    rows, everyone = np.arange(len(tracks)), np.ones(len(tracks), bool)
    crowd = Crowd(
        embeddings, moments(rows * 0, spans_of(tracks)), standing, rows, ~everyone, everyone
    )
    numbers: dict[int, int] = {}
    groups = regroup(crowd, pack.thresholds.group).tolist()
    return np.array([numbers.setdefault(group, len(numbers) + 1) for group in groups], int)


class Roster:
    """The people that a live stream has shown, for naming a track before its end is known."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._sums: dict[int, np.ndarray] = {}

    def remember(self, person: int, track: Track) -> None:
        (embedding,), (standing,) = described(self._pack, [track])
        if standing == Standing.CLEAR:
            self._sums[person] = self._sums.get(person, 0) + embedding

    def recognise(self, track: Track, on_screen: Collection[int]) -> int | None:
        (embedding,), (standing,) = described(self._pack, [track])
        absent = [person for person in self._sums if person not in on_screen]
        if standing == Standing.UNUSABLE or not absent:
            return None
        similarities = unit(np.array([self._sums[person] for person in absent])) @ embedding
        is_match = similarities.max() >= self._pack.thresholds.find_among(len(absent))
        return absent[similarities.argmax()] if is_match else None
