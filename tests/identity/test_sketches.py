import numpy as np
import pytest

from whosin.geometry import unit
from whosin.identity import handicaps
from whosin.identity.sketches import Block, Index


def block_of(keys, vectors, own=None):
    block = Block.of(np.array(keys), vectors, handicaps.none(len(keys)) if own is None else own)
    return Block.from_bytes(bytes(block), len(block))


@pytest.mark.parametrize("dimensions", [192, 150])
def test_a_short_list_holds_the_nearest_even_of_weak_matches(dimensions):
    rng = np.random.default_rng(0)
    vectors = unit(rng.standard_normal((10_000, dimensions)))
    probes = unit(0.45 * vectors[::50] + 0.9 * unit(rng.standard_normal((200, dimensions))))
    index = Index(
        [block_of(keys + 1, vectors[keys]) for keys in np.array_split(np.arange(10_000), 2)]
    )
    nearest = (probes @ vectors.T).argmax(axis=1) + 1
    assert (index.near(probes, None, 1)[:, :2] == nearest[:, None]).any(axis=1).mean() >= 0.99


def test_only_the_latest_sketch_of_a_key_counts():
    old, new, other = unit(np.random.default_rng(0).standard_normal((3, 192)))
    first = block_of([1, 2, 3], np.array([old, old, other]))
    second = block_of([1, 2], np.array([new, 0 * new]))
    for index in Index([first, second]), Index([Block.from_bytes(bytes(second.after(first)), 3)]):
        found = [index.near(probe[None], None, 1, 0.5)[0, 0] for probe in (old, new, other)]
        assert found == [0, 1, 3]


def test_covered_strangers_do_not_crowd_out_a_covered_face():
    rng = np.random.default_rng(0)
    probe, noise = unit(rng.standard_normal((1, 192))), unit(rng.standard_normal((30, 192)))
    vectors, own = unit(probe + noise * np.c_[[1.4, *[1.1] * 29]]), handicaps.none(30)
    own[1:, 1] = 0.5
    index = Index([block_of(range(1, 31), vectors, own)])
    assert index.near(probe, own[1:2], 1)[0, 0] == 1
    assert 1 not in index.near(probe, None, 1)
