import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import SAMPLES, head, pack_with_new
from whosin.errors import DataError, ModelError
from whosin.models.pack import BUILTIN, load_pack
from whosin.partial.dfm import Coder, MapGallery
from whosin.partial.maps import projected
from whosin.pipeline.reader import FaceReader
from whosin.training import sliding
from whosin.training.sliding_loss import sliding_loss


def differences(loss, values, step=1e-6):
    slopes = np.empty_like(values)
    for index in np.ndindex(values.shape):
        nudge = np.zeros_like(values)
        nudge[index] = step
        slopes[index] = (loss(values + nudge) - loss(values - nudge)) / (2 * step)
    return slopes


@pytest.mark.parametrize("is_same", [True, False])
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (4, 4)])
def test_gradients_match_finite_differences(is_same, shape):
    rng = np.random.default_rng(0)
    probe, whole = rng.normal(0.7, 1, (*shape, 5)), rng.normal(0.7, 1, (4, 4, 5))
    probe += whole[: shape[0], : shape[1]]
    loss = sliding_loss(probe, whole, is_same)
    by_probe = differences(lambda p: sliding_loss(p, whole, is_same).value, probe)
    by_whole = differences(lambda w: sliding_loss(probe, w, is_same).value, whole)
    assert min(abs(loss.probe).max(), abs(loss.whole).max()) > 1e-3
    assert loss.probe == pytest.approx(by_probe, abs=1e-7)
    assert loss.whole == pytest.approx(by_whole, abs=1e-7)


def test_the_gradient_reaches_the_projection():
    rng = np.random.default_rng(0)
    piece, wholes, projection = rng.random((2, 2, 4)), rng.random((3, 3, 3, 4)), rng.random((5, 3))
    expected = differences(lambda p: sliding.group_loss(piece, wholes, p)[0], projection)
    assert sliding.group_loss(piece, wholes, projection)[1] == pytest.approx(expected, abs=1e-7)


@given(st.integers(0, 2**32 - 1))
def test_the_loss_is_bounded_for_strangers_too(seed):
    rng = np.random.default_rng(seed)
    probe, whole = rng.normal(rng.random(), 1, (2, 2, 6)), rng.normal(rng.random(), 1, (4, 4, 6))
    assert 1 - 1.3**2 <= sliding_loss(probe, whole, is_same=True).value <= 1
    assert 0 <= sliding_loss(probe, whole, is_same=False).value <= 0.9 - (1 - 1.3**2)


def test_learning_finds_the_channels_that_tell_people_apart():
    rng = np.random.default_rng(0)
    people = rng.standard_normal((300, 4, 4, 6))

    def seen(cells):
        return np.concatenate([cells, rng.standard_normal((*cells.shape[:-1], 18))], axis=-1)

    def rank_1(projection):
        gallery = MapGallery(projected(seen(people[200:]), projection))
        probes = projected(seen(people[200:, 1:3, :2]), projection)
        found = [gallery.similarities([probe], Coder()).argmax() for probe in probes]
        return np.mean(found == np.arange(100))

    subjects = [sliding.Subject(seen(p), [seen(p[:2, 1:]), seen(p[1:, 2:])]) for p in people[:200]]
    assert rank_1(sliding.learn(subjects, 0, rng)) < 0.3
    assert rank_1(sliding.learn(subjects, 60, rng)) > 0.8


def test_a_projection_belongs_to_its_embedder(tmp_path):
    for person, photo in enumerate(["biden", "collins", "hopper", "obama-speech", "biden"], 1):
        (folder := tmp_path / f"celeba/people/{person}").mkdir(parents=True)
        for side in (180, 200):
            head(SAMPLES / f"{photo}.jpg", side).save(folder / f"{side}.jpg")
    pack = pack_with_new("embedder", tmp_path / "pack")
    with pytest.raises(ModelError, match="train sliding"):
        FaceReader(load_pack(pack)).mapper(is_projected=True)
    sliding.train_projection(pack, tmp_path, 0)
    mapper = FaceReader(load_pack(pack)).mapper(is_projected=True)
    assert mapper.of_piece(np.zeros((50, 80, 3), np.uint8)).shape == (3, 5, 128)


def test_held_out_people_are_never_read(tmp_path):
    for person in range(1, 7):
        (folder := tmp_path / f"celeba/people/{person}0").mkdir(parents=True)
        for name in "ab":
            shutil.copy(SAMPLES / "hopper.jpg", folder / f"{name}.jpg")
    with pytest.raises(DataError, match="5 people"):
        sliding.train_projection(shutil.copytree(BUILTIN, tmp_path / "pack"), tmp_path, 0)
