import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from whosin.geometry import unit
from whosin.identity.grouping import Crowd, regroup
from whosin.identity.standing import Standing

seeds = st.integers(0, 2**32 - 1)


def grouped(embeddings, threshold=0.5, **given):
    count = len(embeddings)
    columns = {
        "photos": np.arange(count),
        "standings": np.full(count, Standing.CLEAR),
        "groups": np.arange(count),
        "named": np.zeros(count, bool),
        "fresh": np.ones(count, bool),
    } | {name: np.array(values) for name, values in given.items()}
    columns["moments"] = [{photo} for photo in columns.pop("photos").tolist()]
    return regroup(Crowd(unit(np.float32(embeddings)), **columns), threshold)


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in labels}


def crowd(rng, faces=16, people=4):
    return rng.normal(size=(people, 8))[rng.integers(people, size=faces)] + rng.normal(
        0, 0.6, (faces, 8)
    )


def on_a_circle(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


@given(seeds)
def test_it_is_average_linkage(seed):
    embeddings = crowd(np.random.default_rng(seed))
    expected = fcluster(linkage(embeddings, "average", "cosine"), 0.5, "distance")
    assert partition(grouped(embeddings)) == partition(expected)


@given(seeds)
def test_photos_names_and_earlier_groups_are_respected(seed):
    rng = np.random.default_rng(seed)
    photos, groups = rng.integers(25, size=40), np.arange(40)
    photos[:6], groups[:6] = range(6), [0, 0, 1, 1, 2, 2]
    labels = grouped(
        crowd(rng, 40, 3),
        photos=photos,
        groups=groups,
        named=groups < 2,
        standings=rng.integers(3, size=40),
    )
    assert len(set(zip(labels, photos, strict=True))) == 40
    assert (labels[:6:2] == labels[1:6:2]).all()
    assert labels[0] != labels[2]


def test_a_string_of_look_alikes_does_not_chain_two_people():
    labels = grouped(on_a_circle(*[0] * 5, *[120] * 5, *range(10, 120, 10)))
    assert labels[0] != labels[5]


def test_one_person_in_many_photos_is_one_group():
    rng = np.random.default_rng(0)
    bursts = np.repeat(rng.normal(1, 0.3, (10, 16)), 40, axis=0) + rng.normal(0, 0.01, (400, 16))
    assert len(set(grouped(bursts))) == 1


def test_doubtful_faces_join_but_never_start_or_bridge():
    clear, doubtful, unusable = Standing.CLEAR, Standing.DOUBTFUL, Standing.UNUSABLE
    standings = [clear, clear, doubtful, doubtful, doubtful, doubtful, unusable]
    labels = grouped(on_a_circle(0, 80, 5, 40, 200, 200, 0), standings=standings)
    assert partition(labels) == {frozenset(group) for group in ([0, 2], [1], [3], [4], [5], [6])}


def test_a_face_between_two_named_people_gets_neither_name():
    labels = grouped(on_a_circle(0, 80, 41, 78), named=[True, True, False, False])
    assert partition(labels) == {frozenset(group) for group in ([0], [1, 3], [2])}
