import itertools

import numpy as np
import pytest
from PIL import Image

torch = pytest.importorskip("torch", reason="needs the train extra")

import whosin
from tests.support import HOPPER, PORTRAIT, head
from whosin.geometry import unit
from whosin.training import views
from whosin.training.appearance import AppearanceRecipe
from whosin.training.detector.bodies import body_scenes
from whosin.training.detector.scenes import Scene
from whosin.training.faces import covers, crops, samples
from whosin.training.faces.attributes import AttributeRecipe
from whosin.training.faces.corpus import Corpus
from whosin.training.faces.embedder import EmbedderNetwork
from whosin.training.faces.evening import evening
from whosin.training.faces.placer import PlacerRecipe
from whosin.training.layers import as_bytes
from whosin.training.optimiser import Optimiser
from whosin.training.teachers import embedders

CPU = torch.device("cpu")


class OwnDetector:
    """Stands in for the teacher, which is not in the repository."""

    def __init__(self, folder):
        pass

    def detect(self, image, min_score):
        found = whosin.detect(image)
        return found.boxes, found.scores, found.landmarks


@pytest.fixture
def corpus_of(tmp_path, monkeypatch):
    monkeypatch.setattr(crops, "TeacherDetector", OwnDetector)
    torch.manual_seed(0)

    def make(*paths):
        paths = "celeba/people/1/a.jpg", "celeba/people/10/a.jpg", *paths
        for path, photo in zip(paths, itertools.cycle([HOPPER, PORTRAIT])):
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            head(photo, 200).save(tmp_path / path)
        crops.write_shards(tmp_path, tmp_path, tmp_path / "faces", 1)
        return Corpus(tmp_path / "faces", CPU)

    return make


def losses_over(recipe, batch, steps):
    recipe.to(memory_format=torch.channels_last)
    optimiser, totals = Optimiser(recipe, 0), []
    for _ in range(steps):
        total = sum(recipe.losses(batch).values())
        total.backward()
        optimiser.step(0.3)
        totals.append(total.item())
    return totals


def test_sampling_at_each_pixels_own_place_changes_nothing():
    images = torch.rand(2, 3, 6, 9) * 255
    at = views.places(6, 9, CPU).expand(2, 1, 6, 9)
    assert views.sampled(images, at).numpy() == pytest.approx(images.numpy(), abs=1e-3)


@pytest.mark.parametrize(
    ("cover", "least", "most"), [(covers.mask, 0.35, 0.7), (covers.sunglasses, 0.6, 0.9)]
)
def test_a_cover_changes_the_pixels_that_it_says_it_hides(corpus_of, cover, least, most):
    corpus, rows = corpus_of(), torch.zeros(16, dtype=torch.long)
    plain = corpus.crops(rows)
    covered, shown = samples.covered(plain, rows, corpus, {cover: 1})
    assert torch.equal(covered * (shown == 1), plain * (shown == 1))
    assert least < covers.face_share(shown).min() < covers.face_share(shown).max() < most


def test_the_placers_landmarks_lie_on_the_face_in_its_pictures(corpus_of):
    batch = next(PlacerRecipe(corpus_of()).batches(0))
    errors = []
    for image, points in zip(as_bytes(batch["images"][:96]), batch["landmarks"] + 48, strict=False):
        if faces := whosin.detect(image, min_score=0.95):
            errors.append(np.linalg.norm(faces.landmarks[0] - points.numpy(), axis=1).mean())
    assert len(errors) > 10
    assert np.median(errors) < 4


def test_the_attribute_network_learns_labels_from_paths(corpus_of, tmp_path):
    names = "utkface/train/3_1_0_a.jpg", "utkface/train/70_0_0_b.jpg"
    corpus = corpus_of(*names, "raf-db/train/4/a.jpg", "raf-db/train/7/b.jpg")
    recipe = AttributeRecipe(corpus, tmp_path, EmbedderNetwork())
    batch = {name: value[:12] for name, value in next(recipe.batches(0)).items()}
    expected = {(3, 3, 1, -1), (70, 70, 0, -1), (-1, -1, -1, 3), (-1, -1, -1, 6)}
    assert set(map(tuple, batch["labels"].tolist())) == expected
    first, *_, last = losses_over(recipe, batch, 8)
    assert last < 0.7 * first


def test_labels_of_one_class_are_refused_by_name(corpus_of, tmp_path):
    corpus = corpus_of("utkface/train/3_1_0_a.jpg", "utkface/train/70_1_0_b.jpg")
    with pytest.raises(whosin.DataError, match="gender"):
        AttributeRecipe(corpus, tmp_path, EmbedderNetwork())


def test_the_appearance_network_learns_and_never_sees_held_out_people(tmp_path):
    torch.manual_seed(0)
    (folder := tmp_path / "market-1501/bounding_box_train").mkdir(parents=True)
    for person, colour in ((1, "red"), (2, "blue"), (10, "lime")):
        Image.new("RGB", (64, 128), colour).save(folder / f"{person:04}_c1s1_0.jpg")
    recipe = AppearanceRecipe(tmp_path, CPU)
    batch = next(recipe.batches(0))
    red, green, blue = batch["images"].mean(dim=(2, 3)).T
    assert (green < torch.maximum(red, blue) + 5).all()
    first, *_, last = losses_over(recipe, batch, 8)
    assert last < 0.7 * first


def test_a_body_gets_its_head_from_its_own_face_and_a_missed_person_is_ignored():
    class Teacher:
        def detect(self, images):
            return [(np.array([[100.0, 90, 300, 600], [0, 0, 9, 9]]), np.array([0.99, 0.2]))]

    faces = np.array([[180.0, 110, 220, 160], [150, 400, 190, 450], [400, 100, 420, 120]])
    scene = Scene("news", HOPPER.name, faces, np.zeros((3, 5, 2)), np.zeros(3, bool))
    (bodies,) = body_scenes([scene], HOPPER.parent, Teacher())
    assert bodies.doubtful.tolist() == [False, True]
    assert bodies.landmarks[0, :2].tolist() == [[200, 96], [200, 160]]


def test_the_teachers_give_the_same_in_pytorch_as_in_openvino(research_data):
    folder, faces = research_data / "models/teachers", (torch.rand(2, 3, 112, 112) * 255).round()
    expected = embedders.TeacherEmbedders(folder, CPU)(faces)
    with torch.compiler.set_stance("force_eager"):
        for (file, _, pixels), wanted in zip(embedders._TEACHERS, expected, strict=True):
            ours = embedders._on_a_gpu(folder / file, pixels, CPU)(faces).float()
            assert torch.cosine_similarity(ours, wanted).min() > 0.99


def test_evening_parts_a_crowd_of_strangers_and_leaves_other_likenesses():
    rng = np.random.default_rng(0)
    adults, babies = unit(rng.normal(size=(2, 600, 192))).astype(np.float32)
    babies = unit(babies + 0.9 * adults[0])
    again = unit(adults + unit(rng.normal(size=adults.shape)))
    matrix = evening(np.vstack([adults, babies[:20]]), np.vstack([adults, babies]))

    def likeness(first, second, by=matrix):
        return (unit(first @ by) * unit(second @ by)).sum(axis=1).mean()

    assert likeness(babies[1:], babies[:-1], np.eye(192)) > 0.4
    assert likeness(babies[1:], babies[:-1]) < 0.1
    assert likeness(adults, again) == pytest.approx(likeness(adults, again, np.eye(192)), abs=0.02)
