import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosin.geometry import unit
from whosin.identity import handicaps
from whosin.identity.gallery import Gallery
from whosin.identity.grouping import Crowd, regroup
from whosin.models.specs import Rise, Thresholds

THRESHOLDS = Thresholds(
    verify=0.4,
    group=0.4,
    find=0.4,
    per_decade=0.1,
    covered=Rise((0.5, 0.9), (0.02, 0)),
    both_covered=Rise((0.5, 0.9), (0.25, 0)),
)
# Ann plain, Ann masked, and Bob masked, who is more like her mask than she is.
FACES = unit(np.float32([[1, 0, 0], [0.55, 0.83, 0], [0, 0.75, 0.66]]))
OWN = handicaps.of_faces(THRESHOLDS, np.array([1, 0.45, 0.45]))


def test_the_rise_is_none_for_whole_faces_and_most_for_two_covered_ones():
    rises = handicaps.rises(OWN[[0, 0, 1]], OWN[[0, 1, 2]])
    assert rises == pytest.approx([0, 0.02, 0.29])


def test_a_mask_joins_its_person_and_no_other_mask():
    rows, everyone = np.arange(3), np.ones(3, bool)
    columns = FACES, [set()] * 3, everyone * 2, rows, ~everyone, everyone
    ann, masked_ann, masked_bob = regroup(Crowd(*columns, OWN), 0.4)
    assert ann == masked_ann != masked_bob
    assert len(set(regroup(Crowd(*columns), 0.4)[1:])) == 1


def test_a_masked_probe_prefers_its_plain_face_to_a_masked_stranger():
    gallery = Gallery.of_faces(np.array([7, 8]), FACES[[0, 2]], OWN[[0, 2]])
    assert [ranked.key for ranked in gallery.rank(FACES[1], 2, OWN[1])] == [7, 8]
    assert [ranked.key for ranked in gallery.rank(FACES[1], 2, None)] == [8, 7]


@given(st.integers(0, 2**32 - 1))
def test_the_means_of_two_groups_give_their_mean_merit(seed):
    rng = np.random.default_rng(seed)
    embeddings, own = unit(rng.standard_normal((7, 5))), rng.random((7, 2))
    merits = embeddings[:3] @ embeddings[3:].T - handicaps.rises(own[:3, None], own[3:])
    rows = handicaps.joined(embeddings, own)
    assert rows[:3].mean(0) @ handicaps.opposed(rows[3:].mean(0)) == pytest.approx(merits.mean())


def test_a_malformed_rise_is_refused():
    with pytest.raises(ValueError, match="ascend"):
        Rise((0.9, 0.5), (0, 0.1))
