import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.pulse_clips import BLOOD
from whosin.heartbeat.measuring import measure
from whosin.heartbeat.methods import chrom, detrended, pos
from whosin.heartbeat.skin import Trace
from whosin.heartbeat.spectrum import peak_rate

TIMES = np.arange(0, 20, 1 / 30)
SKIN = np.array([190.0, 140, 120])


def wave(bpm, times=TIMES):
    return np.sin(2 * np.pi * bpm / 60 * times)[:, None]


def trace(skin, surroundings=0, places=0, times=TIMES, colour=SKIN, seed=0):
    noise = np.random.default_rng(seed).normal(0, 1e-3, (len(times), 8))
    parts = np.split(noise, [3, 6], axis=1)
    return Trace(times, parts[0] + skin, parts[1] / 3 + surroundings, parts[2] + places, colour)


@pytest.mark.parametrize("method", [pos, chrom])
@given(bpm=st.floats(45, 180), flicker=st.floats(45, 180))
@settings(max_examples=15)
def test_each_method_follows_the_blood_and_not_a_stronger_light(method, bpm, flicker):
    # Within one short window, a light at nearly the same rate cannot be told from the blood.
    assume(abs(bpm - flicker) > 35)
    colours = SKIN * (1 + 0.003 * wave(bpm) * BLOOD) * (1 + 0.004 * wave(flicker))
    found = method(colours, 30)
    assert peak_rate(found, 30) == pytest.approx(bpm, abs=1.5)
    assert np.corrcoef(found, wave(bpm)[:, 0])[0, 1] > 0.5


@pytest.mark.parametrize("method", [pos, chrom])
def test_a_steady_colour_gives_a_flat_wave(method):
    assert abs(method(np.tile(SKIN, (300, 1)), 30)).max() < 1e-9


def test_detrending_is_the_smoothness_priors_formula():
    values, second = np.random.default_rng(0).normal(size=50), np.diff(np.eye(50), 2, axis=0)
    trend = np.linalg.solve(np.eye(50) + 100**2 * second.T @ second, values)
    assert detrended(values, 30) == pytest.approx(values - trend)


@given(st.floats(45, 180), st.sampled_from([10, 15, 24, 30, 60, 120]), st.integers(0, 99))
@settings(max_examples=20)
def test_the_rate_is_found_at_any_frame_rate_with_dropped_frames(bpm, rate, seed):
    times = np.arange(0, 15, 1 / rate)
    times = times[np.random.default_rng(seed).random(len(times)) > 0.1 * (rate > 10)]
    pulse = measure(trace(0.003 * wave(bpm, times) * BLOOD, times=times, seed=seed))
    assert pulse.bpm == pytest.approx(bpm, abs=1)


def test_a_rate_that_changes_is_followed():
    times = np.arange(0, 60, 1 / 30)
    pulse = measure(trace(0.002 * wave(70 + times / 4, times) * BLOOD, times=times))
    assert pulse.rates[:, 1] == pytest.approx(70 + pulse.rates[:, 0] / 2, abs=2)
    assert pulse.bpm == pytest.approx(85, abs=1)


def test_a_sharp_beat_is_not_taken_for_two():
    pulse = measure(trace((0.002 * wave(52) + 0.002 * wave(104)) * BLOOD))
    assert pulse.bpm == pytest.approx(52, abs=1)


def test_a_neck_among_the_surroundings_does_not_cancel_the_pulse():
    beats = 0.003 * wave(75) * BLOOD
    assert measure(trace(beats, surroundings=beats / 6)).bpm == pytest.approx(75, abs=1)


@pytest.mark.parametrize(
    "causes",
    [
        {"skin": 0},
        {"skin": 0.02 * wave(75) * BLOOD, "surroundings": 0.02 * wave(75) * BLOOD},
        {"skin": 0.02 * wave(75) * (0.9, 1, 0.95)},
        {"skin": 0.003 * wave(75) * (-1, 0.65, 0)},
        {"skin": 0.003 * wave(75) * BLOOD, "places": 0.05 * wave(75)},
    ],
    ids=["noise", "light of blood's colour", "light on the face alone", "hue alone", "nodding"],
)
def test_other_rhythms_give_no_rate(causes):
    pulse = measure(trace(**causes))
    assert (pulse.bpm, len(pulse.rates)) == (None, 0)
    assert pulse.quality < 0.5
    assert pulse.reason
