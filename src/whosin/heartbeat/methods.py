"""From the skin's (N, 3) mean RGB, sampled evenly at `rate` a second, to a pulse wave."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, signal

SLOWEST, FASTEST = 40, 200
"""Beats a minute."""

_WINDOW_SECONDS = 1.6
_POS_PLANE = np.array([[0, 1, -1], [-2, 1, 1]])
_CHROM_PLANE = np.array([[3, -2, 0], [1.5, 1, -1.5]])
# Tarvainen's 100 at 30 frames a second, kept at the same frequency for other rates.
_STIFFNESS = 100 / 30**2


def pos(colours: np.ndarray, rate: float) -> np.ndarray:
    """The plane orthogonal to skin (Wang et al. 2017). It rises as the skin gets brighter."""
    length = math.ceil(_WINDOW_SECONDS * rate)
    first, second = np.moveaxis(_POS_PLANE @ _normalised(colours, length, 1), 1, 0)
    pieces = first + _ratio_of_deviations(first, second) * second
    pieces -= pieces.mean(axis=1, keepdims=True)
    return band_pass(detrended(_overlap_add(pieces, 1, len(colours)) / length, rate), rate, 1)


def chrom(colours: np.ndarray, rate: float) -> np.ndarray:
    """The chrominance method (de Haan and Jeanne 2013), with the sign of `pos`."""
    hop = math.ceil(_WINDOW_SECONDS * rate / 2)
    planes = band_pass(_CHROM_PLANE @ _normalised(colours, 2 * hop, hop), rate, 3)
    x, y = np.moveaxis(planes, 1, 0)
    pieces = (x - _ratio_of_deviations(x, y) * y) * signal.get_window("hann", 2 * hop)
    return -_overlap_add(pieces, hop, len(colours))


def detrended(values: np.ndarray, rate: float) -> np.ndarray:
    """Take off the smoothness-priors trend (Tarvainen et al. 2002) along the first axis."""
    inner = np.ones(len(values) - 2)
    bands = np.zeros((3, len(values)))
    # The upper diagonals of D'D, where D takes second differences.
    for band, products in zip(bands, ([1], [-2, -2], [1, 4, 1]), strict=True):
        band[3 - len(products) :] = np.convolve(inner, products) * (_STIFFNESS * rate**2) ** 2
    bands[-1] += 1
    return values - linalg.solveh_banded(bands, values)


def band_pass(values: np.ndarray, rate: float, order: int) -> np.ndarray:
    """Filter the last axis forward and back, which shifts no beat."""
    sections = signal.butter(order, [SLOWEST / 60, FASTEST / 60], "band", fs=rate, output="sos")
    return signal.sosfiltfilt(sections, values, padlen=min(values.shape[-1] - 1, round(rate)))


def _normalised(colours: np.ndarray, length: int, hop: int) -> np.ndarray:
    """Return (windows, 3, length), each channel as a share of its mean in the window."""
    windows = sliding_window_view(colours, length, axis=0)[::hop]
    return windows / windows.mean(axis=2, keepdims=True)


def _ratio_of_deviations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.std(axis=1, keepdims=True) / (second.std(axis=1, keepdims=True) + 1e-12)


def _overlap_add(pieces: np.ndarray, hop: int, length: int) -> np.ndarray:
    places = hop * np.arange(len(pieces))[:, None] + np.arange(pieces.shape[1])
    return np.bincount(places.ravel(), pieces.ravel(), length)
