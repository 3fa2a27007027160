import numpy as np
import pytest

from tests.support import BIDEN, COLLINS, HOPPER, SPEECH, head
from whosin.experiments.rises import Search, with_piece_rise, with_rises
from whosin.models.pack import load_pack
from whosin.models.specs import Thresholds
from whosin.pipeline.piece import CROWDING_WEIGHT


def test_the_fitted_rise_holds_for_other_pieces_of_every_size():
    rng = np.random.default_rng(0)

    def pieces(count):
        """The smaller a piece, the more widely strangers score."""
        shares = rng.uniform(0.1, 1, count)
        scores = rng.standard_normal((count, 1000), np.float32) * (0.16 - shares[:, None] / 15)
        best = np.sort(scores)[:, -30:]
        return shares, best[:, :-1].mean(axis=1), best[:, -5:]

    searches = list(map(Search, *pieces(6000)))
    unfitted = Thresholds(verify=0.4, group=0.4, find=0.4, per_decade=0.1)
    fitted = with_piece_rise(unfitted, searches, 1000)
    shares, crowdings, scores = pieces(6000)
    leads = scores - 0.4 - fitted.piece.at(shares)[:, None]
    for chosen in shares < 0.35, shares > 0.7:
        assert (leads[chosen] >= 0).sum(axis=1).mean() / 1000 == pytest.approx(1e-4, rel=0.35)
    leads = leads.max(axis=1) - CROWDING_WEIGHT * (crowdings - fitted.piece_crowding.at(shares))
    assert (leads >= fitted.piece_per_decade).mean() == pytest.approx(0.01, rel=0.45)


def test_one_person_under_two_names_does_not_raise_the_thresholds(tmp_path):
    photos = {}
    for person, photo in zip("abcde", (BIDEN, COLLINS, HOPPER, SPEECH, SPEECH), strict=True):
        picture = head(photo, 200)
        for number in range(5):
            picture.save(tmp_path / f"{person}{number}.jpg")
            photos[tmp_path / f"{person}{number}.jpg"] = person

    def highest(means):
        fitted = with_rises(load_pack(), photos, dict(zip("abcde", means, strict=True)), None)
        assert min(fitted.both_covered.shares) < 0.7
        return max(fitted.piece.rises)

    assert highest(np.eye(4)[[0, 1, 2, 3, 3]]) < 0 < 0.2 < highest(np.eye(5))
