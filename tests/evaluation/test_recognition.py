import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from whosin.evaluation import attributes, grouping, identification, measures, verification
from whosin.geometry import unit

rngs = st.integers(0, 10**6).map(np.random.default_rng)


def tied_scores(rng, count=200):
    same = np.arange(count) % 3 == 0
    return (rng.normal(size=count) + same).round(1), same


def faces(rng, count=60, people=12):
    person = rng.integers(people, size=count)
    return unit(rng.normal(size=(people, 6))[person] + rng.normal(0, 0.7, (count, 6))), person


@given(rngs)
def test_the_roc_agrees_with_scikit_learn(rng):
    scores, same = tied_scores(rng)
    roc = verification.roc(scores, same)
    fpr, tpr, thresholds = metrics.roc_curve(same, scores, drop_intermediate=False)
    assert np.stack([roc.fpr, roc.tpr, roc.thresholds]) == pytest.approx(
        np.stack([fpr, tpr, thresholds])
    )
    assert roc.auc() == pytest.approx(metrics.roc_auc_score(same, scores))
    assert roc.tpr_at(0.1) == tpr[fpr <= 0.1].max()
    assert roc.errors_at(0.5) == pytest.approx(
        {"fpr": (scores[~same] >= 0.5).mean(), "fnr": (scores[same] < 0.5).mean()}
    )


def test_the_equal_error_rate_is_interpolated_across_a_tie():
    scores, same = np.array([3, 2, 2, 2, 1.0]), np.array([1, 1, 1, 0, 0], bool)
    assert verification.roc(scores, same).eer() == pytest.approx(2 / 7)


def test_each_fold_is_judged_by_the_others_threshold():
    scores, same = np.array([0.9, 0.7, 0.5, 0.1]), np.array([True, False, True, False])
    correct = verification.cross_validated(scores, same, np.array([0, 0, 1, 1]))
    assert correct.tolist() == [True, False, False, True]
    assert verification.fold_accuracy(correct, np.array([0, 0, 0, 1])) == pytest.approx(
        {"accuracy": 2 / 3, "accuracy_error": 1 / 3}
    )


def test_a_face_not_found_counts_against_the_system():
    scores, same = np.tile([0.9, np.nan, 0.1, np.nan], 2), np.tile([True, True, False, False], 2)
    assert verification.cross_validated(scores, same, np.arange(8) // 4).mean() == 0.5
    roc = verification.roc(scores, same)
    assert (roc.tpr_at(1), roc.different_pairs) == (0.5, 2)


def test_one_kind_of_pair_has_no_roc():
    roc = verification.roc(np.array([0.3, 0.9]), np.array([True, True]))
    assert [roc.auc(), roc.eer(), roc.tpr_at(0.1), roc.errors_at(0.5)["fpr"]] == [None] * 4


@pytest.mark.parametrize("seed", range(5))
def test_all_pairs_in_blocks_equals_the_listed_pairs(seed, monkeypatch):
    monkeypatch.setattr(verification, "_BLOCK_VALUES", 400)
    embeddings, people = faces(np.random.default_rng(seed))
    embeddings[3] = np.nan
    first, second = np.triu_indices(len(people), 1)
    listed = verification.roc(
        verification.pair_scores(embeddings, first, second), people[first] == people[second]
    )
    binned = verification.all_pairs(embeddings, people)
    assert (binned.same_pairs, binned.different_pairs) == (
        listed.same_pairs,
        listed.different_pairs,
    )
    assert binned.auc() == pytest.approx(listed.auc(), abs=1e-4)
    assert binned.errors_at(0.5) == pytest.approx(listed.errors_at(0.5))


def test_a_videos_frames_count_as_one_image_of_a_template():
    embeddings = np.array([[1, 0], [1, 0], [1, 0], [0, 5], [np.nan, np.nan]])
    ids, pooled = verification.pool_templates(
        embeddings, np.array([7, 7, 7, 7, 9]), np.array([1, 1, 1, 2, 2])
    )
    assert ids.tolist() == [7, 9]
    assert pooled == pytest.approx(np.array([[0.5**0.5] * 2, [np.nan] * 2]), nan_ok=True)


@given(rngs)
def test_ranks_agree_with_scikit_learn(rng):
    (probes, people), gallery, extra = (
        faces(rng),
        unit(rng.normal(size=(24, 6))),
        unit(rng.normal(size=(9, 6))),
    )
    searches = identification.search(probes, people, gallery, np.arange(24) % 12, extra)
    scores = np.hstack([(probes @ gallery.T).reshape(-1, 2, 12).max(axis=1), probes @ extra.T])
    for rank in (1, 5):
        expected = metrics.top_k_accuracy_score(people, scores, k=rank, labels=range(21))
        assert (searches.cmc(rank), searches.miss_rate(rank)) == pytest.approx(
            (expected, 1 - expected)
        )


def test_ties_and_missing_faces_count_against_the_probe():
    probes, gallery = np.array([[1, 0], [np.nan, np.nan]]), np.array([[1.0, 0], [1, 0]])
    searches = identification.search(probes, np.array([0, 0]), gallery, np.array([0, 1]))
    assert searches.ranks.tolist() == [2, np.inf]
    assert searches.fnir_at(0.1) is None


def test_the_open_set_threshold_comes_from_the_strangers():
    cosines = np.array([0.95, 0.75, 0.55, 0.35, 0.9, 0.7, 0.2, 0.1])
    probes, people = np.column_stack([cosines, np.sqrt(1 - cosines**2)]), np.repeat([0, 9], 4)
    searches = identification.search(probes, people, np.array([[1.0, 0]]), np.array([0]))
    assert [searches.fnir_at(rate) for rate in (0.1, 0.25, 0.5)] == [0.75, 0.5, 0]


@given(rngs)
def test_grouping_agrees_with_scikit_learn_and_the_definition(rng):
    people, groups = rng.integers(5, size=(2, 40))
    (_, wrong), (missed, right) = metrics.cluster.pair_confusion_matrix(people, groups)
    same_person, same_group = people[:, None] == people, groups[:, None] == groups
    scores = grouping.score(people, groups)
    assert scores["pairwise_precision"] == pytest.approx(right / (right + wrong))
    assert scores["pairwise_f"] == pytest.approx(2 * right / (2 * right + wrong + missed))
    assert scores["bcubed_recall"] == pytest.approx(
        ((same_person & same_group).sum(1) / same_person.sum(1)).mean()
    )


def test_no_pairs_means_no_pairwise_precision():
    scores = grouping.score(np.array([1, 1]), np.array([1, 2]))
    assert (scores["pairwise_precision"], scores["pairwise_recall"], scores["pairwise_f"]) == (
        None,
        0,
        None,
    )


@given(rngs)
def test_attributes_agree_with_scikit_learn(rng):
    truth, answers = np.array(list("abc"))[rng.integers(3, size=(2, 60))]
    assert attributes.classes(truth, answers) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, answers),
            "class_accuracy": metrics.balanced_accuracy_score(truth, answers),
        }
    )
    matrix = [list(row.values()) for row in attributes.confusion(truth, answers).values()]
    assert matrix == metrics.confusion_matrix(truth, answers).tolist()
    ages, estimates = rng.uniform(0, 90, (2, 60))
    assert attributes.age(ages, estimates)["mae"] == pytest.approx(
        metrics.mean_absolute_error(ages, estimates)
    )


def test_intervals_cover_the_truth_95_times_in_100_when_items_come_in_blocks():
    rng, blocks, covered = np.random.default_rng(0), np.arange(600) // 6, 0
    for _ in range(400):
        right = (rng.random(100) < 0.7)[blocks]
        found = measures.intervals(
            lambda rows, r=right: {"x": measures.mean(r[rows])}, blocks >= 0, blocks
        )
        covered += found["x"][0] <= 0.7 <= found["x"][1]
    assert 0.92 <= covered / 400 <= 0.98


def test_a_perfect_score_on_few_items_is_not_certain():
    found = measures.intervals(lambda rows: {"x": 1.0}, np.ones(10, bool), np.arange(10))
    assert found["x"] == pytest.approx((0.6915, 1), abs=1e-4)
