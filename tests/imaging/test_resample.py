import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosin.geometry import move_points, similarity
from whosin.imaging.resample import GRAY, warp


@given(st.floats(0.08, 2), st.floats(-180, 180))
def test_a_spot_lands_where_the_transform_says(scale, angle):
    image = np.zeros((1200, 1200, 3), np.uint8)
    image[590:610, 570:590] = 255
    transform = similarity(scale, angle, np.array([583, 602]), np.array([32, 32]))
    weights = warp(image, transform, (64, 64))[..., 0] / 255
    spot = [(weights.sum(axis=axis) @ (np.arange(64) + 0.5)) / weights.sum() for axis in (0, 1)]
    assert spot == pytest.approx(move_points(np.array([580, 600]), transform), abs=0.15)


def test_fine_stripes_shrink_to_gray_and_not_to_a_pattern():
    stripes = np.zeros((900, 900, 3), np.uint8)
    stripes[:, ::2] = 200
    small = warp(stripes, similarity(0.13, 0, np.full(2, 450), np.full(2, 20)), (40, 40))
    assert set(small.flat) == {100}


def test_a_view_beside_the_image_is_gray():
    transform = similarity(0.1, 0, np.full(2, -5000), np.zeros(2))
    assert (warp(np.zeros((50, 50, 3), np.uint8), transform, (8, 8)) == GRAY).all()
