"""Finds the nearest of millions of vectors from a sketch of each: a bit, then a byte, per value.

Face embeddings fill most of their dimensions, so a graph of neighbours offers no short way to a
match. Reading 24 bytes for each face is quicker, and misses less.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from whosin.geometry import unit
from whosin.identity.grouping import MARGIN

_WORD_BITS = 64
# In deviations of one value of a unit vector: the steps of a stored byte and of a query's weight.
_BYTE_STEP, _WEIGHT_STEP = 1 / 24, 0.65
# How far below the mark an estimate from bits may fall and still be looked at, in the same unit.
_SLACK = 1.6
# How many are returned beyond those asked for, as bytes may rank close scores wrongly.
_SPARE = 6


@dataclass(frozen=True)
class Block:
    """Sketches under positive keys that differ. One of zeros says that its key has gone."""

    keys: np.ndarray
    handicaps: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, vectors: np.ndarray, handicaps: np.ndarray) -> Self:
        codes = np.rint(_standardised(vectors) / _BYTE_STEP).clip(-127, 127)
        return cls(keys.astype("<i8"), handicaps.astype("<f4"), codes.astype(np.int8))

    @classmethod
    def from_bytes(cls, content: bytes, size: int) -> Self:
        handicaps = np.frombuffer(content, "<f4", 2 * size, 8 * size).reshape(size, 2)
        codes = np.frombuffer(content, np.int8, offset=16 * size).reshape(size, -1)
        return cls(np.frombuffer(content, "<i8", size), handicaps, codes)

    def __bytes__(self) -> bytes:
        return self.keys.tobytes() + self.handicaps.tobytes() + self.codes.tobytes()

    def __len__(self) -> int:
        return len(self.keys)

    def after(self, older: "Block") -> "Block":
        kept = ~np.isin(older.keys, self.keys)
        return Block(
            np.concatenate([older.keys[kept], self.keys]),
            np.concatenate([older.handicaps[kept], self.handicaps]),
            np.concatenate([older.codes[kept], self.codes]),
        )

    @functools.cached_property
    def signs(self) -> np.ndarray:
        """(words, N), so that many sketches are compared in one instruction."""
        return np.ascontiguousarray(_packed(self.codes > 0).T)


class Index:
    """Blocks, the oldest first. Only the latest sketch of a key counts."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self._homes = np.zeros(max(block.keys.max() for block in blocks) + 1, np.int32)
        for number, block in enumerate(blocks):
            self._homes[block.keys] = number

    def keys(self) -> np.ndarray:
        return np.unique(np.concatenate([block.keys for block in self._blocks]))

    def near(
        self, queries: np.ndarray, handicaps: np.ndarray | None, count: int, least: float = -2
    ) -> np.ndarray:
        """Return a row of keys for each query, the best first, with 0 where none reaches `least`.

        It holds the best `count`, the next if it is within `MARGIN` of the best, and some others.
        They are ranked by similarity less the rise, or without handicaps by similarity alone.
        """
        from whosin.identity.sifting import sift

        deviation = queries.shape[1] ** -0.5
        values = _standardised(queries).astype(np.float32)
        weights = np.rint(np.abs(values) / _WEIGHT_STEP).clip(0, 3).astype(np.uint8)
        planes = np.stack([*map(_packed, (values > 0, weights & 1, weights & 2))], axis=1)
        # The weight of the signs that differ is half of all at a similarity of 0, and falls so.
        halves = weights.sum(axis=1) / 2
        slopes = (weights * np.abs(values)).sum(axis=1) / np.sqrt(2 * np.pi)
        lines = np.column_stack([halves + slopes * _SLACK * deviation, slopes])
        rises = np.zeros((len(queries), 3), np.float32)
        if handicaps is not None:
            rises[:, :2], rises[:, 2] = handicaps, 1
        asked = planes, lines, values * np.float32(_BYTE_STEP * deviation**2), rises
        merits = np.full((len(queries), count + _SPARE), least, np.float32)
        keys, words = np.zeros(merits.shape, np.int64), (0,) * planes.shape[2]
        for number, block in enumerate(self._blocks):
            stored = block.keys, block.handicaps, block.codes, block.signs
            sift(*stored, self._homes, number, *asked, words, count, MARGIN, merits, keys)
        return keys


def _standardised(vectors: np.ndarray) -> np.ndarray:
    """Return rows whose values have a deviation of one, padded to whole words of bits."""
    width = vectors.shape[1]
    rows = np.zeros((len(vectors), width + -width % _WORD_BITS), np.float32)
    rows[:, :width] = unit(vectors) * width**0.5
    return rows


def _packed(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, axis=1).view(np.uint64)
