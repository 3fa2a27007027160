"""Spreads out the places in an embedding where strangers crowd together.

Teachers that learnt from adults put all babies, and most children, in one corner. The crowded
directions are found from faces alone, with no label of age or group.
"""

import numpy as np

from whosin.geometry import unit

_ROUNDS = 2
# Two faces this alike are taken for crowded strangers; any more alike, for one person.
_CROWDED = 0.35, 0.75
# Along no direction may the crowded faces have more than this multiple of everyone's power.
_MOST_POWER = 1.5


def evening(everyone: np.ndarray, strangers: np.ndarray) -> np.ndarray:
    """Return the matrix by which to multiply embeddings, from two samples of them."""
    matrix = np.eye(everyone.shape[1], dtype=np.float32)
    for _ in range(_ROUNDS):
        usual, faces = unit(everyone @ matrix), unit(strangers @ matrix)
        weights = np.concatenate([_neighbours(part, faces) for part in np.array_split(faces, 16)])
        weights = weights**0.75 / max((weights**0.75).sum(), 1)
        variances, axes = np.linalg.eigh(usual.T @ usual / len(usual))
        whitening = axes / np.sqrt(variances.clip(1e-6))
        powers, crowded = np.linalg.eigh(whitening.T @ (faces.T * weights) @ faces @ whitening)
        shrinking = crowded * np.sqrt(_MOST_POWER / np.maximum(powers, _MOST_POWER)) @ crowded.T
        matrix = (matrix @ whitening @ shrinking @ np.linalg.inv(whitening)).astype(np.float32)
    return matrix


def _neighbours(some: np.ndarray, faces: np.ndarray) -> np.ndarray:
    similarities = some @ faces.T
    return ((similarities > _CROWDED[0]) & (similarities < _CROWDED[1])).sum(axis=1)
