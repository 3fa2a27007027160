"""The compiled loop of `sketches.Index`."""

from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

# So many sketches' bits stay in the cache while every query reads them.
_TILE = 4096
_LINE = 64  # The bytes that the cache fetches at once.


@intrinsic  # type: ignore[untyped-decorator]
def _ones(_: Any, word: Any) -> Any:
    return numba.int64(word), lambda _, builder, __, words: builder.ctpop(words[0])


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, addresses: Any) -> None:
        place = builder.inttoptr(addresses[0], cgutils.voidptr_t)
        # To be read, soon, as data.
        arguments = [place, *map(cgutils.int32_t, (0, 3, 1))]
        kind = cgutils.ir.FunctionType(cgutils.ir.VoidType(), [one.type for one in arguments])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [place.type], kind), arguments
        )

    return numba.void(numba.int64), generate


@numba.njit(cache=True, nogil=True, fastmath=True)  # type: ignore[untyped-decorator]
def sift(
    keys: np.ndarray,
    handicaps: np.ndarray,
    codes: np.ndarray,
    signs: np.ndarray,
    homes: np.ndarray,
    home: int,
    planes: np.ndarray,
    lines: np.ndarray,
    queries: np.ndarray,
    rises: np.ndarray,
    words: tuple[int, ...],
    count: int,
    margin: float,
    merits: np.ndarray,
    found: np.ndarray,
) -> None:
    """Enter a block's sketches in each query's ranking, `merits` and `found`.

    Bytes are read only where the bits promise a place among the best `count` so far, or the next
    place within `margin` of the best. `words` is as long as a sketch has words, which lets the
    compiler unroll them.
    """
    flags, rows = np.zeros(_TILE, np.bool_), np.empty(_TILE, np.int64)
    eights = flags.view(np.uint64)
    for start in range(0, len(keys), _TILE):
        size = min(_TILE, len(keys) - start)
        flags[size:] = False
        for query in range(len(queries)):
            rival = max(merits[query, count], merits[query, 0] - margin)
            most = int(lines[query, 0] - lines[query, 1] * min(merits[query, count - 1], rival))
            _flag(signs, start, size, planes[query], words, most, flags)
            # Listing them first lets memory fetch all their bytes together.
            flagged = 0
            for eight in range(len(eights)):
                bits = eights[eight]
                while bits:
                    lowest = _ones(~bits & (bits - np.uint64(1)))
                    rows[flagged] = row = start + 8 * eight + lowest // 8
                    for column in range(0, codes.shape[1] + _LINE - 1, _LINE):
                        _prefetch(codes.ctypes.data + row * codes.shape[1] + column)
                    bits, flagged = bits & (bits - np.uint64(1)), flagged + 1
            for place in range(flagged):
                row, merit = rows[place], np.float32(0)
                for column in range(codes.shape[1]):
                    merit += queries[query, column] * np.float32(codes[row, column])
                if merit > merits[query, -1] and homes[keys[row]] == home:
                    own, other = rises[query], handicaps[row]
                    merit -= own[0] + own[1] * other[1] + own[2] * other[0]
                    _enter(merits[query], found[query], merit, keys[row])


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _flag(
    signs: np.ndarray,
    start: int,
    size: int,
    planes: np.ndarray,
    words: tuple[int, ...],
    most: int,
    flags: np.ndarray,
) -> None:
    """Flag the sketches whose signs differ from the query's by a weight of `most` or less."""
    for place in range(size):
        weight = 0
        for word in range(len(words)):
            differing = signs[word, np.uint64(start + place)] ^ planes[0, word]
            weight += _ones(differing & planes[1, word]) + 2 * _ones(differing & planes[2, word])
        flags[place] = weight <= most


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _enter(merits: np.ndarray, keys: np.ndarray, merit: float, key: int) -> None:
    if merit > merits[-1]:
        place = len(merits) - 1
        while place and merits[place - 1] < merit:
            merits[place], keys[place] = merits[place - 1], keys[place - 1]
            place -= 1
        merits[place], keys[place] = merit, key
