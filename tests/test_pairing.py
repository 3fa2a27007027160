from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosin.pairing import best_pairs


@given(st.integers(0, 10**6), st.integers(0, 5), st.integers(0, 5))
def test_pairs_are_one_to_one_with_the_greatest_sum(seed, rows, columns):
    merits = np.random.default_rng(seed).normal(-0.3, 1, (rows, columns))
    pairs, gains = best_pairs(merits), np.pad(merits.clip(0), [(0, 5 - rows), (0, 5 - columns)])
    assert len(set(pairs.values())) == len(pairs)
    best = max(gains[range(5), order].sum() for order in permutations(range(5)))
    assert sum(merits[pair] for pair in pairs.items()) == pytest.approx(best)
