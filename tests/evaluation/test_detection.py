import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from whosin.box_tables import Detections, TrueBoxes
from whosin.evaluation import detection
from whosin.evaluation.detection import FALSE


def at(*lefts, side=10):
    return np.array([[left, 0, left + side, side] for left in lefts], float)


def one_photo(true, found, ignored=None):
    scores = np.linspace(0.9, 0.5, len(found))
    return TrueBoxes(np.zeros(len(true)), true, ignored), Detections(
        np.zeros(len(found)), found, scores
    )


def test_a_detection_takes_the_best_free_face_but_in_wider_has_no_second_choice():
    truth, found = one_photo(at(0, 3), at(0, 1, 1))
    assert detection.match(truth, found).tolist() == [0, 1, FALSE]
    best = detection.wider_match(truth, found)
    assert best.tolist() == [0, 0, 0]
    assert (
        detection.wider_sweep(found.scores, best, np.array([True, True])).average_precision() == 0.5
    )


def test_wider_drops_detections_of_unlisted_faces_and_counts_pixels_inclusively():
    truth, found = one_photo(at(0, 50, 100, side=2), at(50, 200, 1, 100, side=2))
    best = detection.wider_match(truth, found)
    assert best.tolist() == [1, FALSE, 0, 2]
    listed = np.array([True, False, True])
    assert detection.wider_sweep(found.scores, best, listed).average_precision() == pytest.approx(
        2 / 3
    )
    assert detection.wider_sweep(found.scores, best, listed & False).average_precision() is None


def test_an_ignored_box_absorbs_any_number_of_detections():
    truth, found = one_photo(
        np.vstack([at(0), at(0, side=100)]), at(0, 30, 60, 200), np.array([False, True])
    )
    taken = detection.match(truth, found)
    assert taken.tolist() == [0, 1, 1, FALSE]
    sweep = detection.matched_sweep(found.scores, taken, ~truth.ignored)
    assert sweep.at_score(0) == {"precision": 0.5, "recall": 1}
    assert sweep.at_score(0.95) == {"precision": None, "recall": 0}


@given(st.integers(0, 10**6).map(np.random.default_rng))
def test_precision_and_recall_agree_with_scikit_learn(rng):
    hits = np.arange(50) % 2 == 0
    scores = (rng.normal(size=50) + hits).round(1)
    sweep = detection.sweep(scores, hits, ~hits, 25)
    precision, recall, _ = metrics.precision_recall_curve(hits, scores)
    assert np.stack([sweep.precision, sweep.recall]) == pytest.approx(
        np.stack([precision, recall])[:, -2::-1]
    )


def test_coco_leaves_sizes_without_faces_undefined():
    measures = detection.coco(*one_photo(at(0, 50), at(0)))
    assert (measures["ap50"], measures["apm"]) == (pytest.approx(51 / 101), None)
    assert detection.coco(*one_photo(at(0), at()))["ap"] == 0


def test_fddb_pairs_masks_and_reassigns_as_the_threshold_falls():
    upright = np.array([[60, 40, np.pi / 2, 100, 100]])
    truth, found = one_photo(at(0), np.array([[100, 40, 140, 160], [60, 40, 140, 160.0]]))
    discrete, continuous = detection.fddb_gains(truth, upright, found, np.full((1, 2), np.inf))
    assert discrete.tolist() == [0, 1]
    half_box = (np.pi / 8) / (np.pi / 8 + 0.5)
    assert continuous.cumsum() == pytest.approx([half_box, np.pi / 4], abs=0.02)
    cut, _ = detection.fddb_gains(truth, upright, found, np.array([[500.0, 30]]))
    assert cut.tolist() == [0, 0]
