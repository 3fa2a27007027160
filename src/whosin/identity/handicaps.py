"""How far a threshold rises for faces that do not show in full.

A handicap is two numbers. The first is a face's own rise. The second is multiplied by the other
face's, because strangers who hide the same part resemble each other most of all.
"""

import numpy as np

from whosin.models.specs import Thresholds


def of_faces(thresholds: Thresholds, visible: np.ndarray | float) -> np.ndarray:
    """Return (..., 2) handicaps for visible shares."""
    shared = np.sqrt(np.maximum(thresholds.both_covered.at(visible), 0))
    return np.stack([thresholds.covered.at(visible), shared], axis=-1).astype(np.float32)


def of_pieces(thresholds: Thresholds, visible: np.ndarray | float) -> np.ndarray:
    """A piece is matched in another way, so it has a rise of its own."""
    handicaps = of_faces(thresholds, visible)
    handicaps[..., 0] = thresholds.piece.at(visible)
    return handicaps


def none(count: int) -> np.ndarray:
    return np.zeros((count, 2), np.float32)


def rises(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[..., 0] + second[..., 0] + first[..., 1] * second[..., 1]


def joined(embeddings: np.ndarray, handicaps: np.ndarray) -> np.ndarray:
    """Return rows such that `a @ opposed(b)` is their similarity less their rise.

    It holds for means of rows too, so groups need no other arithmetic than faces.

    >>> a, b = joined(np.ones((2, 1)), np.array([[0.125, 0.5], [0.25, 0.5]]))
    >>> float(a @ opposed(b))
    0.375
    """
    return np.hstack([embeddings, handicaps, np.ones((len(embeddings), 1), embeddings.dtype)])


def opposed(rows: np.ndarray) -> np.ndarray:
    return np.concatenate([rows[..., :-3], -rows[..., :-4:-1]], axis=-1)
