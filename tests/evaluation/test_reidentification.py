import numpy as np
import pytest

from whosin.evaluation.reidentification import market_searches, neighbour_ranks


def test_market_leaves_out_the_probes_own_camera_but_not_its_strangers():
    # Two probes; then the gallery, the likest first.
    vectors = np.array([[1], [1], [0.9], [0.8], [0.7], [0.6], [0.5]])
    people, cameras = np.array([1, 3, 1, 2, 1, 0, 1]), np.array([1, 1, 1, 1, 2, 2, 3])
    ranks, precisions = market_searches(vectors, people, cameras, np.arange(7) < 2)
    assert ranks == pytest.approx([2, np.nan], nan_ok=True)
    assert precisions == pytest.approx([(1 / 2 + 2 / 4) / 2, np.nan], nan_ok=True)


def test_retrieval_ranks_the_nearest_mate_with_ties_against_it():
    ranks = neighbour_ranks(np.array([[0.0], [2], [4], [20], [21]]), np.array([1, 1, 2, 3, 2]))
    assert ranks == pytest.approx([1, 2, 4, np.nan, 2], nan_ok=True)
