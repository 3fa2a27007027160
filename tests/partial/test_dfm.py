import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from whosin.geometry import unit
from whosin.partial.dfm import Coder, MapGallery

seeds = st.integers(0, 2**32 - 1)


def coded(coder, columns, probe):
    problem = (columns @ columns.T)[None], (columns @ probe)[None]
    codes = coder.codes(*problem)
    return codes[0], coder.residuals(*problem, codes).item()


def test_a_problem_worked_by_hand():
    columns = np.array([[1, 0, 0], [0.6, 0.8, 0], [0, 0.6, 0.8]])
    code, residual = coded(Coder(2.1, 0.1), columns, np.array([2, 2, 1]) / 3)
    assert code == pytest.approx([0.670182, 1.077474, 0.799479], abs=1e-6)
    assert residual == pytest.approx(-3.197461, abs=1e-6)
    assert residual + 0.1 * abs(code).sum() == pytest.approx(-2.942747, abs=1e-6)


@given(seeds, st.integers(1, 40), st.floats(0, 4.2), st.floats(0.02, 1), st.floats(0, 3))
def test_the_solver_agrees_with_coordinate_descent(seed, count, alpha, beta, likeness):
    rng = np.random.default_rng(seed)
    vectors = unit(rng.standard_normal((count + 1, 24)) + likeness * rng.standard_normal(24))
    probe, columns = vectors[0], vectors[1:]
    lasso = Lasso(beta / 2 / 24, fit_intercept=False, tol=1e-13, max_iter=10**6)
    expected = lasso.fit(columns.T, (1 + alpha / 2) * probe).coef_
    assert coded(Coder(alpha, beta), columns, probe)[0] == pytest.approx(expected, abs=1e-6)


def test_repeated_and_empty_windows_change_nothing():
    vectors = unit(np.random.default_rng(0).standard_normal((5, 8)))
    probe, columns = vectors[0], vectors[1:]
    padded = np.vstack([columns, columns, np.zeros(8)])
    assert coded(Coder(), padded, probe)[1] == pytest.approx(coded(Coder(), columns, probe)[1])


@given(seeds, st.integers(1, 7), st.integers(1, 7))
def test_a_gallery_scores_as_its_windows_would(seed, height, width):
    rng = np.random.default_rng(seed)
    maps, probe = rng.random((2, 7, 7, 60)), rng.random((height, width, 60))
    corners = [(y, x) for y in range(8 - height) for x in range(8 - width)]
    expected = []
    for whole in maps:
        columns = unit(np.array([whole[y : y + height, x : x + width].ravel() for y, x in corners]))
        rebuilt, p = coded(Coder(), columns, unit(probe.ravel()))[0] @ columns, unit(probe.ravel())
        expected.append(2.1 * p @ rebuilt - np.sum((p - rebuilt) ** 2))
    assert MapGallery(maps).similarities([probe], Coder()) == pytest.approx(expected)


def test_a_window_finds_its_face_at_whichever_scales_fit():
    maps = np.random.default_rng(0).standard_normal((9, 7, 7, 16))
    maps[0] = 0
    gallery, window = MapGallery(maps), maps[4, 2:5, 1:6]
    too_large = np.pad(maps[6], [(1, 1), (0, 0), (0, 0)])
    assert gallery.similarities([window, too_large], Coder()).argmax() == 4
    assert gallery.similarities([too_large], Coder()).argmax() == 6
    assert gallery.similarities([window], Coder())[0] == -1
