import cv2
import numpy as np
from PIL import Image

from tests.support import COFFEE, SPEECH, TWO_PEOPLE
from whosin.tracking.cuts import CutFinder


def pan(photo, frames, step=3, zoom=1.0):
    pixels = np.asarray(Image.open(photo).resize((int(900 * zoom), int(600 * zoom))))
    return [pixels[100:370, n * step : n * step + 480].astype(float) for n in range(frames)]


def transitions(frames):
    finder = CutFinder()
    glimpses = (cv2.resize(frame.clip(0, 255).astype(np.uint8), (96, 54)) for frame in frames)
    return {n: kind for n, g in enumerate(glimpses) if (kind := finder.transition_to(g)) and n}


def test_cuts_are_found_on_their_frame_even_when_rapid():
    frames = pan(SPEECH, 10) + pan(COFFEE, 2) + pan(TWO_PEOPLE, 3) + pan(SPEECH, 9)
    assert transitions(frames + pan(SPEECH, 9, zoom=1.3)) == dict.fromkeys([10, 12, 15, 24], "cut")


def test_a_pan_a_flash_repeated_frames_and_an_overlay_are_no_cuts():
    frames = [frame for frame in pan(COFFEE, 20, step=12) for _ in range(2)]
    frames[15] = frames[15] * 1.4 + 20
    for frame in frames[28:]:
        frame[230:250, 20:160] = 255
    assert transitions(frames) == {}


def test_a_dissolve_is_one_fade():
    mixes = np.clip((np.arange(60) - 20) / 20, 0, 1)
    pairs = zip(pan(SPEECH, 60, 1), pan(COFFEE, 60, 1), mixes, strict=True)
    ((frame, kind),) = transitions([a * (1 - mix) + b * mix for a, b, mix in pairs]).items()
    assert kind == "fade"
    assert 20 < frame < 42


def test_a_fade_through_black_parts_two_shots():
    gains = np.abs(np.linspace(-1, 1, 31))
    frames = [f * g for f, g in zip(pan(SPEECH, 15) + pan(COFFEE, 16), gains, strict=True)]
    found = transitions(frames)
    assert found
    assert all(12 <= frame <= 18 for frame in found)
