from types import SimpleNamespace

import numpy as np
import pytest

from whosin.appearance.anatomy import bodies_under, heads_of, pair_faces, pair_heads
from whosin.appearance.parts import Describer, cut_body, parts_of
from whosin.identity.piper import fired

SPEC = SimpleNamespace(input_size=(192, 96))
BOX = np.array([0.0, 0, 60, 120])
FRONT = np.array([[30.0, 0], [30, 20], [45, 30], [15, 30], [30, 70]])
BACK = FRONT[[0, 1, 3, 2, 4]]


def parts_at(points):
    """Each row of the map has a channel of its own."""
    rows = np.eye(12)[None, :, :, None].repeat(6, axis=3)
    describer = Describer(SPEC, SimpleNamespace(run=lambda _: [np.ones((1, 4)), rows]))
    embedding, bands = describer.describe(np.zeros((9, 9, 3), np.uint8), BOX, points)
    parts = parts_of(embedding[None], bands[None], points[None], views=(-0.6, 0.6))
    return {name: np.flatnonzero(v[0]).tolist() for name, v in parts.items() if fired(v)}


def test_parts_are_cut_between_the_points_and_poselets_fire_in_their_own_view():
    shared = {"body": [0, 1, 2, 3], "head": [0, 1], "upper": [*range(7)], "legs": [*range(7, 12)]}
    assert parts_at(BACK) == shared | {"head1": [0, 1], "torso1": [3, 4, 5, 6]}
    assert parts_at(FRONT) == shared | {"head2": [0, 1], "torso2": [3, 4, 5, 6]}


def test_a_part_that_is_not_seen_is_absent():
    assert parts_at(FRONT * (1, 2)).keys() == {"body", "head", "upper", "head2", "torso2"}
    assert parts_at(FRONT * np.nan).keys() == {"body"}


def test_faces_go_to_bodies_for_the_best_total_and_not_greedily():
    points = np.array([FRONT, FRONT + (10, 0), FRONT + (300, 0)])
    bodies = BOX + np.array([[0], [10], [300]]) * (1, 0, 1, 0)
    faces = np.array([26.0, 2, 42, 18]) + np.array([[0], [-11]]) * (1, 0, 1, 0)
    assert pair_faces(bodies, heads_of(points), np.ones(3), faces) == {0: 1, 1: 0}


def test_a_head_above_the_image_pairs_by_the_body_under_it():
    heads = np.array([[20.0, -25, 40, -1], [400, 0, 420, 24]])
    found = BOX[None], heads_of(FRONT[None] - (0, 60)), np.ones(1)
    assert pair_heads(*found, heads, bodies_under(heads).clip(0)) == {0: 0}


@pytest.mark.parametrize(
    "box", [(-50, -50, -9, -9), (5, 5, 5, 5), (-9, -9, 99, 99), (70, 0, 90, 9)]
)
def test_any_box_gives_a_crop(box):
    assert cut_body(np.zeros((40, 30, 3), np.uint8), np.array(box), SPEC).shape == (192, 96, 3)
