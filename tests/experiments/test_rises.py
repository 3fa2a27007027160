import numpy as np
import pytest

from whosin.experiments.rises import piece_rise


def test_the_fitted_rise_holds_for_other_pieces_of_every_size():
    rng = np.random.default_rng(0)

    def pieces(count):
        """The smaller a piece, the more widely strangers score."""
        shares = rng.uniform(0.1, 1, count)
        return shares, rng.standard_normal((count, 1000), np.float32) * (
            0.16 - shares[:, None] / 15
        )

    shares, scores = pieces(6000)
    rise, per_decade = piece_rise(shares, list(np.sort(scores)[:, -10:]), 1000, 0.4)
    shares, scores = pieces(6000)
    leads = scores - 0.4 - rise.at(shares)[:, None]
    for chosen in shares < 0.35, shares > 0.7:
        assert (leads[chosen] >= 0).mean() == pytest.approx(1e-4, rel=0.35)
    assert (leads >= per_decade).any(axis=1).mean() == pytest.approx(0.01, rel=0.45)
