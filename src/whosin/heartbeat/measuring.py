"""From a face's colours to its pulse, or to the reason why there is none.

Blood changes both the skin's hue, which POS and CHROM read, and its brightness, in step.
Compression disturbs mostly the hue, and light and movement mostly the brightness. So each is
weighed by its own noise, and a rhythm that shows in only one of them counts for nothing.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from whosin.heartbeat import spectrum
from whosin.heartbeat.cleaning import cleaned
from whosin.heartbeat.methods import band_pass, chrom, detrended, pos
from whosin.heartbeat.skin import Trace
from whosin.heartbeat.spectrum import BPM
from whosin.vitals import Pulse

SHORTEST_SECONDS, LEAST_FRAME_RATE = 9, 10
LEAST_QUALITY = 0.5

_FASTEST_SAMPLING = 30
_LEAST_COLOURFULNESS = 3
_LUMA = np.array([0.299, 0.587, 0.114])
# CHROM's wave is about this many times as large as that of POS.
_CHROM_SCALE = 2.5
# The brightness's pulse as a multiple of the hue's; it varies with the skin, light and codec.
_RATIOS = 0.5, 1, 2, 4
# The hue must bear out at least this share of a rhythm's power.
_HUES_SHARE = 0.07
# Of the amplitude that cleaning took out, about so much may be left.
_LEFT_OVER = 0.04
# Chance peaks shrink with the root of a clip's length, until faults that last outweigh them.
_SURE_STRENGTH, _AT_SECONDS, _LONGEST_GAIN_SECONDS = 15, 12, 40
_SAME_RATE_COLUMNS = 21
# Brightness that swings so many times as far as the hue is the light's, seen elsewhere or not.
_HUELESS_RATIO = 5
# A rhythm in the surroundings counts from this share of the face's; a movement, of the face's size.
_FLICKER_SHARE, _LEAST_NOD = 0.33, 0.005


def measure(trace: Trace) -> Pulse:
    if reason := _obstacle(trace):
        return Pulse(reason=reason)
    times, rate, (skin, surroundings, places) = _evenly(trace)
    clean = cleaned(skin, surroundings, places, rate)
    hue = (pos(np.exp(clean), rate) + chrom(np.exp(clean), rate) / _CHROM_SCALE) / 2
    luma = _LUMA * trace.colour / (_LUMA @ trace.colour)
    others = np.column_stack([clean @ luma, skin @ luma, surroundings.mean(axis=1), places])
    waves = np.vstack([hue, band_pass(detrended(others, rate).T, rate, 1)])
    middles, (hues, brightness, uncleaned, light, *moves) = spectrum.spectrogram(waves, rate)

    strengths = spectrum.with_harmonic(_strengths(hues, brightness, uncleaned - brightness))
    columns = spectrum.ridge(strengths)
    path = np.arange(len(columns)), columns
    length = min(times[-1] - times[0], _LONGEST_GAIN_SECONDS) / _AT_SECONDS
    # A few strong seconds must not vouch for a long clip.
    odds = float(np.median(strengths[path]) * np.sqrt(length) / _SURE_STRENGTH)
    pulse = Pulse(quality=odds / (1 + odds), times=times, waveform=_blended(*waves[:2]))
    if pulse.quality < LEAST_QUALITY:
        return replace(pulse, reason="no pulse stands out from the noise")
    rivals = {
        "the light flickers": _rhythms(light, _FLICKER_SHARE**2 * spectrum.power(uncleaned))
        | _rhythms(uncleaned, _HUELESS_RATIO**2 * spectrum.power(hues)),
        "the head moves": np.any([_rhythms(move, _LEAST_NOD**2) for move in moves], axis=0),
    }
    for rival, is_there in rivals.items():
        if is_there[path].mean() > 0.5:
            return replace(pulse, quality=0.0, reason=f"{rival} at the only rate that stands out")
    rates = np.column_stack([times[0] + middles, BPM[columns]])
    return replace(pulse, bpm=float(np.median(BPM[columns])), rates=rates)


def _obstacle(trace: Trace) -> str | None:
    steps = np.diff(trace.times)
    seconds = steps.sum() + steps.min(initial=np.inf) if len(steps) else 0
    if seconds < SHORTEST_SECONDS - 1e-3:
        return f"too short: the face is seen for {seconds:.1f} s, and {SHORTEST_SECONDS} are needed"
    if (rate := len(trace.times) / seconds) < LEAST_FRAME_RATE - 0.1:
        return (
            f"the frame rate is too low: {rate:.1f} frames a second, "
            f"and {LEAST_FRAME_RATE} are needed"
        )
    if np.ptp(trace.colour) < _LEAST_COLOURFULNESS:
        return "the face is gray, and a pulse is read from colour"
    return None


def _evenly(trace: Trace) -> tuple[np.ndarray, float, list[np.ndarray]]:
    """Return even times, their rate, and the trace's skin, surroundings and places at them."""
    rate = 1 / float(np.median(np.diff(trace.times)))
    # Averaging spare frames keeps their light, and mains flicker from folding into the range.
    pooled = max(round(rate / _FASTEST_SAMPLING), 1)
    rate = max(rate / pooled, LEAST_FRAME_RATE)
    times = np.arange(trace.times[0], trace.times[-1] + 1e-6, 1 / rate)

    def resampled(values: np.ndarray) -> np.ndarray:
        columns = ndimage.uniform_filter1d(values, pooled, axis=0).T
        return np.column_stack([np.interp(times, trace.times, column) for column in columns])

    return times, rate, [*map(resampled, (trace.skin, trace.surroundings, trace.places))]


def _strengths(hue: np.ndarray, brightness: np.ndarray, removed: np.ndarray) -> np.ndarray:
    """Return the power, in units of the noise, of what two spectrograms share as blood would."""
    # What is left lies beside what was removed, also where that has no power of its own.
    left = _LEFT_OVER**2 * ndimage.uniform_filter1d(spectrum.power(removed), _SAME_RATE_COLUMNS)
    hue_noise, brightness_noise = (
        np.sqrt(spectrum.noise(amplitudes) + left) for amplitudes in (hue, brightness)
    )
    hue, brightness = hue / hue_noise, brightness / brightness_noise
    total, best = spectrum.power(hue) + spectrum.power(brightness), np.zeros(hue.shape)
    for ratio in _RATIOS:
        angle = np.arctan2(ratio * hue_noise, brightness_noise)
        matched = np.cos(angle) * hue + np.sin(angle) * brightness
        explained = spectrum.power(matched)
        in_hue = np.maximum(spectrum.steadied((hue * matched.conj()).real), 0) ** 2
        borne_out = in_hue / (explained + 1e-12) / _HUES_SHARE
        best = np.maximum(best, np.minimum(explained - (total - explained), borne_out))
    return best


def _blended(hue: np.ndarray, brightness: np.ndarray) -> np.ndarray:
    """Both hold the same pulse, so the one that varies less holds less else."""
    return np.average(
        [hue, brightness], 0, [1 / (wave.var() + 1e-12) for wave in (hue, brightness)]
    )


def _rhythms(amplitudes: np.ndarray, least_power: np.ndarray | float) -> np.ndarray:
    """Mark the rates at and next to a spectrogram's strong lines."""
    is_line = spectrum.lines(amplitudes) & (spectrum.power(amplitudes) > least_power)
    return ndimage.maximum_filter1d(is_line, _SAME_RATE_COLUMNS, axis=1)
