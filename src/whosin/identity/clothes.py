"""Says who the faceless bodies of one event are, where that is beyond reasonable doubt."""

import numpy as np

from whosin.geometry import unit
from whosin.identity.grouping import summed
from whosin.identity.piper import WHOLE, Piper, among
from whosin.models.body_specs import Cues
from whosin.types import Parts

UNKNOWN = 0


def recognise(
    parts: Parts, photos: np.ndarray, people: np.ndarray, may_be_one: np.ndarray, cues: Cues
) -> np.ndarray:
    """Return a person, or UNKNOWN, for each body whose entry in `people` is UNKNOWN.

    PIPER chooses among the known people, but it always chooses someone. So its choice stands only
    if the body is much like that person, less like all others, and nobody else dresses that way.
    `may_be_one` says of each two known people, in order, whether they may be one who was found
    twice; those are no rivals.
    """
    is_known, result = people != UNKNOWN, np.full(len(people), UNKNOWN)
    if is_known.all() or not is_known.any():
        return result
    piper = Piper(among(parts, is_known), people[is_known], cues.temperatures)
    choices = piper.scores(among(parts, ~is_known), cues.weights).argmax(axis=1)
    likeness = parts[WHOLE] @ outfits(parts[WHOLE][is_known], people[is_known]).T
    is_own = people[:, None] == piper.people
    is_other = ~may_be_one[is_own[is_known].argmax(axis=1)]
    doubles = np.maximum(
        likeness[is_known].max(axis=0, where=is_other, initial=-1),
        _seconds_in_a_photo(likeness, photos, is_own),
    )
    asked = likeness[~is_known]
    best = asked[np.arange(len(choices)), choices]
    least = cues.alike_among(len(piper.people))
    rivals = np.maximum(asked.max(axis=1, where=~may_be_one[choices], initial=-1), doubles[choices])
    is_sure = (best >= least) & (rivals < least) & (best >= rivals + cues.lead)
    result[~is_known] = np.where(is_sure, piper.people[choices], UNKNOWN)
    return result


def outfits(embeddings: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Pool each person's bodies, in the order of the people."""
    keys, members = np.unique(people, return_inverse=True)
    return unit(summed(embeddings, members, len(keys)))


def _seconds_in_a_photo(likeness: np.ndarray, photos: np.ndarray, is_own: np.ndarray) -> np.ndarray:
    """Return each person's greatest likeness to a second body in one photo: it is not theirs."""
    highest = np.full(likeness.shape[1], -1.0)
    shared, counts = np.unique(photos, return_counts=True)
    for photo in shared[counts > 1]:
        rows = photos == photo
        ranked = np.sort(np.where(is_own[rows], np.inf, likeness[rows]), axis=0)
        highest = np.maximum(highest, np.where(np.isinf(ranked[-2]), -1, ranked[-2]))
    return highest
