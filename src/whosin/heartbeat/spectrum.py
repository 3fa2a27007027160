"""Spectra of waves over time, and the path that a heart takes through them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, signal

from whosin.heartbeat.methods import FASTEST, SLOWEST

_STEP = 0.5
BPM = np.arange(SLOWEST - 10, FASTEST + 10.1, _STEP)
"""The rates of a spectrum's columns. Those beyond a heart's only tell the noise at the ends."""
IN_RANGE = (BPM >= SLOWEST) & (BPM <= FASTEST)

_WINDOW_SECONDS, _STEADY_WINDOWS = 12, 9
# The noise at a rate is the median over this many beats a minute around it.
_NOISE_SPAN, _NOISE_STEP = 60, 4
# As a share of the skin's brightness. A clip that is computed, not filmed, may have none.
_LEAST_NOISE = 8e-5
# In natural logarithms of power, for a change of one beat a minute in a second.
_CHANGE_COST = 0.2
# Noise alone often reaches this many times its median power.
_CHANCE_STRENGTH = 6
_LINE_SPAN, _LINE_POWER = 24, 5


def spectrogram(waves: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Take (..., N) samples at `rate` a second, in windows about a second apart.

    Return the windows' middles in seconds, and (..., windows, len(BPM)) complex amplitudes.
    """
    length = min(round(_WINDOW_SECONDS * rate), waves.shape[-1])
    spare = waves.shape[-1] - length
    starts = np.linspace(0, spare, 1 + round(spare / rate)).astype(int)
    taper = signal.get_window(("tukey", 0.5), length)
    windows = sliding_window_view(waves, length, axis=-1)[..., starts, :] * taper
    turns = np.exp(-2j * np.pi * np.outer(np.arange(length) / rate, BPM / 60)) * 2 / taper.sum()
    return (starts + length / 2) / rate, windows.astype(np.float32) @ turns.astype(np.complex64)


def steadied(values: np.ndarray) -> np.ndarray:
    """Average (windows, rates) values over the few seconds in which a heart changes little."""
    return ndimage.uniform_filter1d(values, _STEADY_WINDOWS, axis=0)


def power(amplitudes: np.ndarray) -> np.ndarray:
    return np.maximum(steadied(abs(amplitudes) ** 2), 0)


def noise(amplitudes: np.ndarray) -> np.ndarray:
    """Return the power that lies under a spectrogram's peaks."""
    span = round(_NOISE_SPAN / _STEP / _NOISE_STEP) + 1
    coarse = ndimage.median_filter(power(amplitudes[:, ::_NOISE_STEP]), span, axes=1)
    fine = coarse.repeat(_NOISE_STEP, axis=1)[:, : len(BPM)]
    return ndimage.uniform_filter1d(fine, 9 * _NOISE_STEP, axis=1) + _LEAST_NOISE**2


def lines(amplitudes: np.ndarray) -> np.ndarray:
    """Mark the tops of the peaks that stand far above the noise."""
    powers = power(amplitudes)
    is_top = powers == ndimage.maximum_filter1d(powers, round(_LINE_SPAN / _STEP) + 1, axis=1)
    return is_top & (powers > _LINE_POWER * noise(amplitudes))


def with_harmonic(strengths: np.ndarray) -> np.ndarray:
    """Credit each rate with its double, so that a sharp beat is not taken for two."""
    doubles = np.searchsorted(BPM, 2 * BPM)
    harmonics = np.pad(strengths, ((0, 0), (0, 1)))[:, doubles]
    return strengths + np.minimum(harmonics, 2 * np.maximum(strengths - _CHANCE_STRENGTH, 0))


def ridge(strengths: np.ndarray) -> np.ndarray:
    """Return a column for each window: the strongest path that changes slowly (Viterbi)."""
    gains = np.where(IN_RANGE, np.log1p(strengths), -np.inf)
    costs = _CHANGE_COST * (BPM[:, None] - BPM) ** 2
    best, origins = gains[0], []
    for gain in gains[1:]:
        reached = best - costs
        origins.append(reached.argmax(axis=1))
        best = gain + reached.max(axis=1)
    path = [best.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return np.array(path[::-1])


def peak_rate(wave: np.ndarray, rate: float) -> float:
    """Return the beats a minute at the top of a whole, clean wave's periodogram.

    >>> round(peak_rate(np.sin(2 * np.pi * 1.2 * np.arange(600) / 30), 30), 1)
    72.0
    """
    hertz, powers = signal.periodogram(wave, rate, nfft=max(len(wave), round(rate * 600)))
    is_heart = (hertz * 60 >= SLOWEST) & (hertz * 60 <= FASTEST)
    return float(60 * hertz[is_heart][powers[is_heart].argmax()])
