from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import whosin
from tests.detection.test_boosted import FEATURES, by_pixels
from tests.support import BIDEN, COLLINS, HOPPER, PORTRAIT, SPEECH, head, overlap
from whosin.detection.boosted.detector import BoostedDetector
from whosin.training.boosted import adaboost, recipe, waldboost
from whosin.training.boosted.adaboost import AdaBoost, integrals_of, priority_sample
from whosin.training.boosted.wald import rejection_floor
from whosin.training.detector.scenes import Scene

seeds = st.integers(0, 999).map(np.random.default_rng)


def noisy_windows(rng, count, strength):
    """The faces are noise with a darker band."""
    labels, windows = rng.choice([-1, 1], count), rng.integers(60, 200, (count, 24, 24), np.uint8)
    windows[labels > 0, 6:10] -= strength
    return integrals_of(windows), labels


@given(seeds)
def test_a_feature_is_the_weighted_sum_of_its_cells_and_zero_on_a_flat_patch(rng):
    windows, feature = rng.integers(0, 256, (5, 24, 24), np.uint8), rng.choice(FEATURES)
    windows[0] = 77
    values = adaboost.feature_values(integrals_of(windows), feature)
    assert values == pytest.approx(by_pixels(windows, feature), abs=1e-3)
    assert values[0] == 0


@settings(max_examples=4)
@given(seeds)
def test_the_adaboost_identities(rng):
    integrals, labels = noisy_windows(rng, 300, 4)
    booster = AdaBoost(integrals, labels, np.ones(300), FEATURES, rng)
    scores, bound = np.zeros(300), 1.0
    for _ in range(12):
        before = booster.weights
        stump, error = booster.step()
        votes = stump.votes(integrals)
        is_wrong = np.sign(votes) != labels
        scores, bound = scores + votes, bound * 2 * np.sqrt(error * (1 - error))
        assert before[is_wrong].sum() == pytest.approx(error)
        assert abs(stump.vote) == pytest.approx(np.log((1 - error) / error) / 2)
        assert booster.weights[is_wrong].sum() == pytest.approx(0.5)
        assert np.exp(-labels * scores).mean() == pytest.approx(bound)
        assert (np.where(scores >= 0, 1, -1) != labels).mean() <= bound
    assert bound < 0.75


def test_a_perfect_stump_has_a_finite_vote_and_a_blind_one_ends_the_boosting():
    rng = np.random.default_rng(0)
    stump, error = AdaBoost(*noisy_windows(rng, 100, 60), np.ones(100), FEATURES, rng).step()
    assert (error, abs(stump.vote)) == (1e-10, pytest.approx(11.5, abs=0.1))
    twins = np.tile(noisy_windows(rng, 50, 0)[0], 2), np.repeat([1, -1], 50)
    assert AdaBoost(*twins, np.ones(100), FEATURES, rng).step() is None


@given(seeds, st.floats(0, 5), st.floats(0.01, 0.3))
def test_a_floor_rejects_others_at_walds_ratio(rng, distance, miss_rate):
    faces, others = rng.normal(distance, 1, 500), rng.normal(0, 1, 900)
    floor = rejection_floor(faces, others, miss_rate)
    assert (faces <= floor).mean() <= miss_rate * (others <= floor).mean()
    assert distance < 3.5 or (others <= floor).mean() > 0.5


def test_a_priority_sample_keeps_sums():
    rng = np.random.default_rng(0)
    weights = rng.lognormal(0, 2, 50_000)
    rows, counts = priority_sample(weights, 2000, rng)
    assert len(rows) == 2000
    assert weights[rows] @ counts == pytest.approx(weights.sum(), rel=0.05)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder, scenes = tmp_path_factory.mktemp("scenes"), []
    for photo in (PORTRAIT, SPEECH, BIDEN, HOPPER):
        head(photo, 140, margin=1).save(file := folder / photo.name)
        face = whosin.detect(file)[:1]
        scenes.append(Scene("", str(file), face.boxes, face.landmarks, np.zeros(1, bool)))
    return scenes * 8


def test_training_gives_a_detector_and_its_plots(scenes, tmp_path, monkeypatch):
    monkeypatch.setattr(waldboost, "_OTHERS", 2000)
    monkeypatch.setattr(waldboost, "_HELD_OUT_OTHERS", 2000)
    model = recipe.train_on(tmp_path, scenes, 18, tmp_path)
    assert np.isfinite(model.stumps["floor"][:-1]).any()
    found = BoostedDetector(model).detect(np.asarray(Image.open(scenes[0].path)), 0.5)
    assert overlap(found.boxes[0], scenes[0].boxes[0]) > 0.7
    assert {file.name for file in tmp_path.iterdir()} == {"errors.png", "features.png"}


def test_data_with_one_class_is_refused_by_name(scenes, tmp_path):
    doubted = [replace(scene, doubtful=np.ones(1, bool)) for scene in scenes]
    with pytest.raises(whosin.DataError, match="one class only: it holds no faces"):
        recipe.train_on(tmp_path, doubted, 4, tmp_path)

    head(COLLINS, 36, margin=0).save(file := tmp_path / "tight.png")
    landmarks = np.array([[[12, 14], [24, 14], [18, 21], [13, 27], [23, 27.0]]])
    tight = Scene("", str(file), np.array([[0, 0, 36, 36.0]]), landmarks, np.zeros(1, bool))
    with pytest.raises(whosin.DataError, match="one class only: it holds no background"):
        recipe.train_on(tmp_path, [tight] * 12, 4, tmp_path)
