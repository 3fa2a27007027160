"""Wald's sequential test, as WaldBoost uses it to reject early (Šochman and Matas 2005)."""

import numpy as np
from scipy.special import ndtr

_GRID = 256


def rejection_floor(faces: np.ndarray, others: np.ndarray, miss_rate: float) -> float:
    """Return the highest score at or below which others are 1 / `miss_rate` times as likely.

    The scores are those of undecided windows that no stump was fitted to. With no such score,
    the result is -inf.

    Each round's test is among the undecided alone. Against the whole classes, a few hopeless faces
    would soon stop all rejection. This way, cutting the others down to a share `s` costs at most
    `miss_rate * ln(1 / s)` of the faces.
    """
    if not (len(faces) and len(others)):
        return -np.inf
    low, high = min(faces.min(), others.min()), max(faces.max(), others.max())
    edges = np.linspace(low - 1e-3, high + 1e-3, _GRID + 1)
    face_counts, other_counts = (np.histogram(scores, edges)[0] for scores in (faces, others))
    # Raw counts would put the floor right under the weakest face that happened to be seen.
    bandwidth = 1.06 * faces.std() * len(faces) ** -0.2 + 1e-6
    middles = (edges[:-1] + edges[1:]) / 2
    smoothed = ndtr((edges[1:, None] - middles) / bandwidth) @ face_counts
    lost = np.maximum(smoothed, face_counts.cumsum()) / len(faces)
    rejected = other_counts.cumsum() / len(others)
    allowed = (rejected > 0) & (lost <= miss_rate * rejected)
    # Past the last of the others there is nothing more to gain.
    allowed[np.flatnonzero(other_counts)[-1] + 1 :] = False
    return float(edges[1:][allowed].max(initial=-np.inf))
