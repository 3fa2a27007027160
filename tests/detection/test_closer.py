import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from whosin.detection.candidates import Candidates
from whosin.detection.closer import looked_closer
from whosin.geometry import centres


def candidates(boxes, score):
    boxes = np.reshape(boxes, (-1, 4)).astype(float)
    return Candidates(boxes, np.full(len(boxes), score), centres(boxes)[:, None].repeat(5, axis=1))


def white_squares(strip):
    """Stands for a network: it finds the white square in each window exactly."""
    boxes = []
    for left in range(0, strip.shape[1], len(strip)):
        rows, columns = np.nonzero(strip[:, left : left + len(strip), 0] > 127)
        if len(rows):
            boxes.append(
                [left + columns.min(), rows.min(), left + columns.max() + 1, rows.max() + 1]
            )
    return candidates(boxes, 0.9)


@given(st.integers(0, 20), st.integers(0, 1000))
def test_tiny_boxes_move_towards_what_the_closer_look_sees(count, seed):
    rng, image = np.random.default_rng(seed), np.zeros((60, 1000, 3), np.uint8)
    corners = np.column_stack([20 + 45 * np.arange(count), rng.integers(5, 40, count)])
    for left, top in corners:
        image[top : top + 12, left : left + 12] = 255
    true, errors = np.hstack([corners, corners + 12]), np.tile(rng.uniform(-2, 2, (count, 2)), 2)
    found = looked_closer(image, candidates(true + errors, 0.5), white_squares)
    np.testing.assert_allclose(found.boxes - true, 0.35 * errors, atol=1e-6)
    np.testing.assert_allclose(found.landmarks[:, 0], centres(found.boxes))
    assert ((found.scores > 0.5) & (found.scores < 0.9)).all()


def test_a_tiny_face_that_is_not_seen_again_falls_behind_and_a_large_one_stays():
    boxes = [[5, 5, 15, 15], [40, 10, 80, 50]]
    found = looked_closer(np.zeros((60, 90, 3), np.uint8), candidates(boxes, 0.7), white_squares)
    assert found.boxes.tolist() == boxes[::-1]
    assert found.scores[0] == 0.7 > 2 * found.scores[1]
