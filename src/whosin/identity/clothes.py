"""Says who the faceless bodies of one event are, where that is beyond reasonable doubt."""

import numpy as np

from whosin.geometry import unit
from whosin.identity.grouping import summed
from whosin.identity.piper import WHOLE, Piper, among
from whosin.models.body_specs import Cues
from whosin.types import Parts

UNKNOWN = 0


def recognise(parts: Parts, photos: np.ndarray, people: np.ndarray, cues: Cues) -> np.ndarray:
    """Return a person, or UNKNOWN, for each body whose entry in `people` is UNKNOWN.

    PIPER chooses among the known people, but it always chooses someone. So its choice stands only
    if the body is much like that person, less like all others, and nobody else dresses that way.
    """
    is_known, result = people != UNKNOWN, np.full(len(people), UNKNOWN)
    if is_known.all() or not is_known.any():
        return result
    piper = Piper(among(parts, is_known), people[is_known], cues.temperatures)
    choices = piper.scores(among(parts, ~is_known), cues.weights).argmax(axis=1)
    likeness = parts[WHOLE] @ outfits(parts[WHOLE][is_known], people[is_known]).T
    is_own = people[:, None] == piper.people
    doubles = _likest_other(likeness, photos, is_known, is_own)[choices]
    asked, rows = likeness[~is_known], np.arange(len(choices))
    best, asked[rows, choices] = asked[rows, choices], -1
    least = cues.alike_among(len(piper.people))
    rivals = np.maximum(asked.max(axis=1), doubles)
    is_sure = (best >= least) & (rivals < least) & (best >= rivals + cues.lead)
    result[~is_known] = np.where(is_sure, piper.people[choices], UNKNOWN)
    return result


def outfits(embeddings: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Pool each person's bodies, in the order of the people."""
    keys, members = np.unique(people, return_inverse=True)
    return unit(summed(embeddings, members, len(keys)))


def _likest_other(
    likeness: np.ndarray, photos: np.ndarray, is_known: np.ndarray, is_own: np.ndarray
) -> np.ndarray:
    """Return, for each person, the greatest likeness of a body that cannot be theirs."""
    highest = likeness.max(axis=0, where=is_known[:, None] & ~is_own, initial=-1)
    shared, counts = np.unique(photos, return_counts=True)
    for photo in shared[counts > 1]:
        # One body in a photo may be theirs, but not two.
        rows = photos == photo
        ranked = np.sort(np.where(is_own[rows], np.inf, likeness[rows]), axis=0)
        highest = np.maximum(highest, np.where(np.isinf(ranked[-2]), -1, ranked[-2]))
    return highest
