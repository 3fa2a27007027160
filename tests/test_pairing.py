import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from whosin.pairing import best_pairs


@given(st.integers(0, 10**6), st.integers(0, 5), st.integers(0, 5))
def test_pairs_are_one_to_one_with_the_greatest_sum(seed, rows, columns):
    merits = np.random.default_rng(seed).normal(-0.3, 1, (rows, columns))
    pairs, gains = best_pairs(merits), merits.clip(0)
    assert len(set(pairs.values())) == len(pairs)
    best = gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert sum(merits[pair] for pair in pairs.items()) == pytest.approx(best)
