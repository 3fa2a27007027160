"""Takes out of the skin's colour what the light and the head's movement put in."""

import numpy as np
from scipy import ndimage

from whosin.heartbeat.methods import FASTEST, SLOWEST, band_pass, detrended

# A ridge for each cause: one that varies less than this, in its own units, explains little.
_SLIGHT_LIGHT, _SLIGHT_TINT, _SLIGHT_MOVE = 1e-4, 5e-4, 3e-4
# A light changes a face about as much as its surroundings. Where they change far less, they hold
# a neck or a hand, and taking their change out would take the pulse.
_MOST_GAIN = 3
_FLICKER_POWER = 30


def cleaned(
    skin: np.ndarray, surroundings: np.ndarray, places: np.ndarray, rate: float
) -> np.ndarray:
    """Return the skin's (N, 3) log colours, less their least-squares fit to those causes."""
    light = detrended(surroundings, rate)
    brightness = light.mean(axis=1)
    flicker = _flicker(brightness, rate)
    # A codec answers a flicker late and unevenly, which shifts it and adds its double.
    double = 0.2 * flicker**2 / (np.sqrt(np.mean(abs(flicker) ** 2)) + 1e-12)
    lights = np.column_stack([brightness, flicker.real, flicker.imag, double.real, double.imag])
    others = np.hstack(
        [(light - brightness[:, None]) / _SLIGHT_TINT, detrended(places, rate) / _SLIGHT_MOVE]
    )
    causes = np.hstack([lights / _SLIGHT_LIGHT, others])
    inputs, targets = (band_pass(v.T, rate, 2).T for v in (causes, detrended(skin, rate)))
    weights, own = _fitted(inputs, targets), slice(lights.shape[1])
    if (inputs[:, own] @ weights[own]).std() > _MOST_GAIN * _SLIGHT_LIGHT * inputs[:, 0].std():
        inputs[:, own] = 0
        weights = _fitted(inputs, targets)
    return skin - causes @ weights


def _fitted(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    ridge = len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ targets)


def _flicker(brightness: np.ndarray, rate: float) -> np.ndarray:
    """Return the analytic signal of the regular part, free of what moving things add."""
    spectrum, bpm = np.fft.fft(brightness), 60 * np.fft.fftfreq(len(brightness), 1 / rate)
    powers = np.maximum(ndimage.uniform_filter1d(abs(spectrum) ** 2, 3), 0)
    usual = np.median(powers[(bpm >= SLOWEST) & (bpm <= FASTEST)])
    kept = (bpm > 0.8 * SLOWEST) * powers / (powers + _FLICKER_POWER * usual + 1e-30)
    return np.fft.ifft(2 * spectrum * kept)
