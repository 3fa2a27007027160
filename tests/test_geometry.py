import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosin import geometry
from whosin.imaging.align import TEMPLATE

transforms = st.builds(
    lambda scale, angle, x, y: geometry.similarity(scale, angle, np.zeros(2), np.array([x, y])),
    st.floats(0.1, 10),
    st.floats(-179, 179),
    st.floats(-500, 500),
    st.floats(-500, 500),
)


@given(transforms)
def test_fitting_undoes_any_similarity(transform):
    fitted = geometry.fit_similarity(geometry.move_points(TEMPLATE, transform), TEMPLATE)
    assert fitted == pytest.approx(geometry.invert(transform), abs=1e-4)


@given(st.floats(-179, 179), st.floats(0, 1))
def test_the_angle_is_right_from_the_front_and_in_profile(angle, width):
    turn = geometry.similarity(1, angle, np.zeros(2), np.zeros(2))
    landmarks = geometry.move_points(TEMPLATE * (width, 1), turn)
    assert geometry.roll_angles(landmarks) == pytest.approx(angle, abs=0.5)


def test_a_quarter_turn_swaps_a_boxs_sides():
    turn = geometry.similarity(1, 90, np.zeros(2), np.zeros(2))
    assert geometry.move_boxes(np.array([0, 0, 4, 2.0]), turn) == pytest.approx([-2, 0, 0, 4])


def test_boxes_pair_up_by_their_best_overlap():
    first = np.array([[0, 0, 10, 10], [2, 0, 12, 10], [50, 50, 60, 60]])
    assert geometry.pair_up(first, np.array([[2, 0, 12, 10]]), 0.4) == {1: 0}
