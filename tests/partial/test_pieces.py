import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosin.geometry import move_points, similarity
from whosin.imaging.align import TEMPLATE
from whosin.partial import pieces


@pytest.mark.parametrize(
    ("box", "region", "share"),
    [
        ((0, 0, 112, 120), "whole", 1),
        ((56, 0, 112, 120), "one half", 0.5),
        ((0, 0, 112, 64), "eyes", 0.5),
        ((0, 64, 112, 120), "mouth", 0.5),
        ((0, 0, 56, 64), "one eye", 0.25),
        ((200, 0, 300, 64), "no feature", 0),
    ],
)
def test_a_box_is_described_at_any_scale(box, region, share):
    landmarks, box = TEMPLATE * 3 + 10, np.array(box) * 3 + 10
    assert pieces.region(landmarks, box) == region
    assert pieces.visible_share(landmarks, box) == pytest.approx(share, abs=0.04)


@given(st.integers(0, 2**32 - 1), st.floats(0.3, 4), st.floats(-30, 30))
def test_a_random_box_lies_in_the_image_and_near_the_face(seed, scale, degrees):
    landmarks = move_points(TEMPLATE, similarity(scale, degrees, TEMPLATE[2], np.array([60, 90])))
    box = pieces.random_box(landmarks, (200, 160), np.random.default_rng(seed))
    assert (box[:2] >= 0).all()
    assert (box[2:] <= (201, 161)).all()
    assert (box[2:] - box[:2] >= 0.2 * 112 * scale).all()
    assert (abs(box.reshape(2, 2) - landmarks.mean(axis=0)) <= 0.65 * 112 * scale + 1).all()
