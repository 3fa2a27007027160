"""Picks given people out of a file's tracks: surely, or with every doubt counted in."""

from collections.abc import Hashable, Sequence

import numpy as np

from whosin.identity.gallery import Gallery
from whosin.identity.grouping import moments
from whosin.identity.linking import described, handicaps_of, spans_of
from whosin.identity.standing import Standing
from whosin.models.pack import Pack
from whosin.tracking.track import Track
from whosin.types import WHOLE_SHARE

# The eyes are about 0.87 of their height above the mouth apart; this is a turn of some 45 degrees.
_FRONTAL_EYES = 0.6


class Lineup:
    """Tracks beside `wanted`, a unit vector for each person who is looked for."""

    def __init__(
        self, pack: Pack, tracks: Sequence[Track], people: np.ndarray, wanted: np.ndarray
    ) -> None:
        self._thresholds, self._tracks, self._wanted = pack.thresholds, tracks, wanted
        self._embeddings, self._standings = described(pack, tracks)
        # A track is also judged with the others of its person, which show more poses.
        pooled = Gallery.of_people(self._embeddings, people, self._standings, people < 0)
        is_pooled, together = np.isin(people, pooled.keys), self._embeddings.copy()
        together[is_pooled] = pooled.vectors[pooled.keys.searchsorted(people[is_pooled])]
        # A profile or a covered face often fails to match its own person, so it cannot show that
        # it is someone else.
        is_telling = (self._standings == Standing.CLEAR) & np.array(
            [*map(_faces_the_camera, tracks)], bool
        )
        is_telling &= np.array([track.visible for track in tracks]) >= WHOLE_SHARE
        self._rises = handicaps_of(pack, tracks)[:, :1]
        self._is_known = np.isin(people, people[is_telling])
        self._alone = self._embeddings @ wanted.T
        self._best = np.maximum(self._alone, together @ wanted.T)

    def surely(self) -> np.ndarray:
        """Of two tracks that are on screen together, only the more alike is one person."""
        thresholds = self._thresholds
        alike = (self._best - self._rises >= thresholds.find) & (self._alone >= thresholds.doubt)
        alike &= self._standings[:, None] > Standing.UNUSABLE
        sure = np.zeros(len(alike), bool)
        when = moments(np.zeros(len(alike), int), spans_of(self._tracks))
        for matches, likeness in zip(alike.T, self._best.T, strict=True):
            taken: set[Hashable] = set()
            for row in sorted(np.flatnonzero(matches), key=likeness.__getitem__, reverse=True):
                if taken.isdisjoint(when[row]):
                    taken |= when[row]
                    sure[row] = True
        return sure

    def narrowly(self) -> np.ndarray:
        """Find the sure tracks that would not match without the rest of their person's."""
        return self.surely() & (self._alone.max(axis=1, initial=-1) < self._thresholds.find)

    def possibly(self) -> np.ndarray:
        """Leave out only the tracks that are clearly someone else. A mirror image stays in."""
        known = np.vstack([self._wanted, self._embeddings[self.surely()]])
        has_a_like_face = [
            (track.features()[0] @ known.T).max(initial=-1) >= self._thresholds.verify
            for track in self._tracks
        ]
        is_like = self._best.max(axis=1, initial=-1) >= self._thresholds.doubt
        return is_like | np.array(has_a_like_face, bool) | ~self._is_known


def _faces_the_camera(track: Track) -> bool:
    points = np.array([sample.face.landmarks for sample in track.samples])
    across = np.linalg.norm(points[:, 0] - points[:, 1], axis=1)
    down = np.linalg.norm((points[:, :2] - points[:, 3:]).mean(axis=1), axis=1)
    return bool((across >= _FRONTAL_EYES * down).any())
