"""Finds people from any side."""

import numpy as np

from whosin.detection import lffd
from whosin.detection.candidates import Candidates
from whosin.geometry import areas, intersections, iou
from whosin.imaging.resample import padded
from whosin.models.body_specs import PeopleSpec
from whosin.models.engine import Runner

# People stand closer together than faces do.
_SAME_BODY_IOU, _NESTED_SHARE, _SAME_HEAD = 0.5, 0.7, 0.7
_LEAST_SCORE, _VOTING_SCORE, _HIGHEST_SCORE = 0.05, 0.3, 0.999


class BodyDetector:
    def __init__(self, spec: PeopleSpec, network: Runner) -> None:
        self.spec = spec
        self._network = network

    def detect(self, image: np.ndarray, min_score: float) -> Candidates:
        """Return the bodies of a small RGB image, best first, with five points each."""
        image = padded(image, max(self.spec.strides))
        least = min(max(min_score, _LEAST_SCORE), _HIGHEST_SCORE)
        cells = lffd.decode(self._network.run(image[None]), self.spec, min(least, _VOTING_SCORE))
        best = cells.best_of_each(_SAME_BODY_IOU)
        best = best[cells.scores[best] > least]
        near = iou(cells.boxes[best], cells.boxes) > _SAME_BODY_IOU
        voters = near & (cells.scores <= cells.scores[best, None])
        found = Candidates.joined([cells[:0], *(cells[rows].as_one() for rows in voters)])
        # Whoever asks for weak boxes wants the alternatives.
        return found[~_repeats(found) | (found.scores < self.spec.min_score)]


def _repeats(found: Candidates) -> np.ndarray:
    """Mark the boxes that nest with a better one and have its head."""
    sizes, (crowns, chins) = areas(found.boxes), found.landmarks[:, :2].swapaxes(0, 1)
    shared = intersections(found.boxes, found.boxes) / np.minimum(sizes, sizes[:, None])
    apart = np.linalg.norm(chins - chins[:, None], axis=2)
    heads = np.linalg.norm(crowns - chins, axis=1)
    is_same = (shared > _NESTED_SHARE) & (apart < _SAME_HEAD * np.maximum(heads, heads[:, None]))
    return np.tril(is_same, -1).any(axis=1)
