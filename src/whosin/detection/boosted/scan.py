"""Slides the sequential classifier over an image pyramid."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
import numba
import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from whosin.detection.boosted.haar import LEAST_DEVIATION, READS, reads_of
from whosin.imaging.resample import GRAY, halve
from whosin.models.boosted import WINDOW

_LEVELS_PER_OCTAVE = 4
_STEP = 2
# So that a window can be centred on a face that touches the image's edge.
_MARGIN = 4
# The windows that are decided together, from memory that stays in the cache.
_BLOCK = 1024
# While one window in this many is undecided, vector instructions on all cost less than picking.
_CROWDED = 10

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Reads = tuple[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True)
class Level:
    """One size of an image, and the windows there that no stump has rejected."""

    pixels: np.ndarray
    scale: np.ndarray
    """The x and y factors from these pixels to the image's."""
    corners: np.ndarray
    scores: np.ndarray
    windows: int
    stumps_asked: int

    def boxes(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        corners = self.corners[rows] - _MARGIN
        return np.hstack([corners, corners + WINDOW]) * np.tile(self.scale, 2)


class Scanner:
    def __init__(self, stumps: np.ndarray) -> None:
        self._reads = reads_of(stumps["feature"])
        self._rules = np.column_stack([stumps[name] for name in ("threshold", "vote", "floor")])

    def levels(self, gray: np.ndarray) -> Iterator[Level]:
        for shrunk in _pyramid(gray):
            pixels = cv2.copyMakeBorder(
                shrunk, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_CONSTANT, value=GRAY
            )
            scale = np.divide(gray.shape, shrunk.shape)[::-1]
            yield Level(pixels, scale, *_scan(pixels, *self._reads, self._rules))


def _pyramid(octave: np.ndarray) -> Iterator[np.ndarray]:
    for level in itertools.cycle(range(_LEVELS_PER_OCTAVE)):
        height, width = (round(side / 2 ** (level / _LEVELS_PER_OCTAVE)) for side in octave.shape)
        if min(height, width) < WINDOW:
            return
        yield cv2.resize(octave, (width, height)) if level else octave
        if level == _LEVELS_PER_OCTAVE - 1:
            octave = halve(octave)


def compiled(function: _Function, *, fastmath: bool = False) -> _Function:
    return numba.njit(function, cache=True, nogil=True, error_model="numpy", fastmath=fastmath)


@compiled
def _scan(
    pixels: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    rules: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """Return the corners and scores of the windows that pass, and what `Level` counts."""
    down, across = (pixels.shape[0] - WINDOW) // _STEP + 1, (pixels.shape[1] - WINDOW) // _STEP + 1
    planes, deviations = _integrate(pixels, down)
    table, pitch, plane = planes.ravel(), planes.shape[3], planes[0, 0].size
    offsets = (rows % _STEP * _STEP + columns % _STEP) * plane
    offsets = (offsets + rows // _STEP * pitch + columns // _STEP).astype(np.uint64)

    # Windows are numbered along the planes' rows. Those that hang over a row's end start rejected.
    scores = np.zeros((down, pitch), np.float32)
    scores[:, across:] = -np.inf
    scores, count, asked = scores.ravel()[: down * pitch - pitch + across], 0, 0
    passed = np.empty(len(scores), np.uint64)
    for start in range(0, len(scores), _BLOCK):
        block = slice(start, start + _BLOCK)
        own = table[start:], deviations[block], scores[block]
        undecided, stumps = _decide(*own, offsets, weights, rules)
        passed[count : count + len(undecided)] = undecided + np.uint64(start)
        count, asked = count + len(undecided), asked + stumps
    found = passed[:count].astype(np.int64)
    corners = np.column_stack((found % pitch, found // pitch)) * _STEP
    return corners, scores[found], down * across, asked


@compiled
def _integrate(pixels: np.ndarray, down: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the integral image, and the standard deviation of each window.

    The integral is dealt out into a plane for each phase of the step, so that neighbouring windows
    read neighbouring values. Its 32 bits wrap around, which leaves every window's sums exact.
    """
    height, width = pixels.shape
    shape = (_STEP, _STEP, height // _STEP + 1, width // _STEP + 1)
    planes, squares = np.zeros(shape, np.int32), np.zeros(shape[2:], np.int32)
    above, squares_above = np.zeros(width + 1, np.int32), np.zeros(width + 1, np.int32)
    for y in range(1, height + 1):
        line, total, squared = pixels[y - 1], np.int64(0), np.int64(0)
        for x in range(width):
            total, squared = total + line[x], squared + np.int64(line[x]) ** 2
            above[x + 1] += total
            squares_above[x + 1] += squared
        for phase in range(_STEP):
            _deal(above[phase:], planes[y % _STEP, phase, y // _STEP])
        if y % _STEP == 0:
            _deal(squares_above, squares[y // _STEP])

    sums, squared_sums = _window_sums(planes[0, 0], down), _window_sums(squares, down)
    area = np.float32(WINDOW**2)
    variances = squared_sums / area - (sums / area) ** 2
    return planes, np.sqrt(np.maximum(variances, np.float32(LEAST_DEVIATION**2)))


@compiled
def _deal(source: np.ndarray, target: np.ndarray) -> None:
    for x in range((len(source) + _STEP - 1) // _STEP):
        target[x] = source[x * _STEP]


@compiled
def _window_sums(plane: np.ndarray, down: int) -> np.ndarray:
    reach, pitch = WINDOW // _STEP, plane.shape[1]
    top = plane.ravel()
    bottom = top[reach * pitch :]
    top_right, bottom_right = top[reach:], bottom[reach:]
    sums = np.empty(down * pitch - reach, np.float32)
    for i in range(len(sums)):
        sums[i] = np.int32(bottom_right[i] - bottom[i] - top_right[i] + top[i])
    return sums


@compiled
def _decide(
    table: np.ndarray,
    deviations: np.ndarray,
    scores: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    rules: np.ndarray,
) -> tuple[np.ndarray, int]:
    """Ask a block's windows one stump after another. Return those left, and the questions put."""
    count, asked, stump = int(np.count_nonzero(scores == 0)), 0, 0
    while stump < len(rules) and count * _CROWDED > len(scores):
        reads, rule = _in_registers(offsets[stump], weights[stump]), rules[stump]
        threshold, vote, floor = rule[0], rule[1], rule[2]
        asked, count, stump = asked + count, 0, stump + 1
        for window in range(np.uint64(len(scores))):
            is_above = _feature_value(table, window, reads) >= threshold * deviations[window]
            score = scores[window] + (vote if is_above else -vote)
            scores[window] = score if score > floor else np.float32(-np.inf)
            count += score > floor

    undecided = np.flatnonzero(scores > -np.inf).astype(np.uint64)
    while stump < len(rules) and count:
        reads, rule = _in_registers(offsets[stump], weights[stump]), rules[stump]
        threshold, vote, floor = rule[0], rule[1], rule[2]
        asked, before, count, stump = asked + count, count, 0, stump + 1
        for place in range(before):
            window = undecided[place]
            is_above = _feature_value(table, window, reads) >= threshold * deviations[window]
            # Arithmetic in place of branches, which no processor could predict.
            scores[window] += vote * np.float32(2 * is_above - 1)
            undecided[np.uint64(count)] = window
            count += scores[window] > floor
    return undecided[:count], asked


@compiled
def _in_registers(offsets: np.ndarray, weights: np.ndarray) -> _Reads:
    """A loop that reads these from arrays is not vectorised, as its stores might change them."""
    return to_fixed_tuple(offsets, READS), to_fixed_tuple(weights, READS)


@compiled
def _feature_value(table: np.ndarray, window: int, reads: _Reads) -> np.float32:
    offsets, weights = reads
    total = np.int32(0)
    for read in range(READS):
        total = np.int32(total + weights[read] * table[window + offsets[read]])
    return np.float32(total)
