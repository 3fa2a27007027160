import itertools

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

import whosin
from tests.support import HOPPER, PORTRAIT, SAMPLES, head
from whosin.geometry import unit
from whosin.imaging.align import cut_crops, without_margin
from whosin.media.photo import Photo
from whosin.models.pack import BUILTIN, load_pack
from whosin.pipeline.reader import reader_for
from whosin.training import loop, run, weights
from whosin.training.detector import targets
from whosin.training.detector.recipe import DetectorRecipe
from whosin.training.detector.scenes import Scene
from whosin.training.detector.subjects import FACES
from whosin.training.faces.embedder import EmbedderNetwork
from whosin.training.layers import ConvNorm, as_input
from whosin.training.plan import Plan


class Line(loop.Recipe):
    """Learns to double its input."""

    def __init__(self):
        super().__init__()
        self.network = torch.nn.Sequential(ConvNorm(2, 4, side=1), torch.nn.Conv2d(4, 2, 1))
        self.steps = []

    def batches(self, seed):
        for self.step in itertools.count(seed):
            yield {"images": torch.randn(32, 2, 2, 2)}

    def losses(self, batch):
        self.steps.append(self.step)
        return {"error": (self.network(batch["images"]) - 2 * batch["images"]).square().mean()}

    def validate(self):
        batch = next(self.batches(0))
        return {
            "error": (self.network(batch["images"]) - 2 * batch["images"]).square().mean().item()
        }


def test_a_run_learns_keeps_to_its_budget_and_resumes(tmp_path, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(loop.time, "monotonic", lambda: next(ticks))
    torch.manual_seed(0)
    first, second = Line(), Line()
    loop.train(first, tmp_path, 10, torch.device("cpu"))
    loop.train(second, tmp_path, 11, torch.device("cpu"))
    assert (first.steps, second.steps) == (list(range(600)), list(range(600, 660)))
    assert second.validate()["error"] < 0.2 < 2 < Line().validate()["error"]


@pytest.mark.parametrize("side", [7, 12, 35, 70, 200])
def test_a_face_of_any_size_gets_cells_near_its_centre(side):
    box = np.array([[150 - side / 2, 131 - side / 2, 150 + side / 2, 131 + side / 2]])
    middles, strides = targets.cell_centres(320)
    owned = targets.assign(box, np.array([False]), 320, FACES) == 0
    assert owned.any()
    assert (np.linalg.norm(middles - (150, 131), axis=1) <= 1.6 * strides)[owned].all()
    assert set(targets.assign(box, np.array([True]), 320, FACES)) == {
        targets.BACKGROUND,
        targets.IGNORED,
    }


def test_the_detector_goes_on_from_the_shipped_weights_and_exports_a_pack(tmp_path):
    found = {photo.name: whosin.detect(photo) for photo in SAMPLES.glob("*.jpg")}
    scenes = [Scene("wider", name, f.boxes, f.landmarks, f.scores < 0) for name, f in found.items()]
    plan = Plan(SAMPLES, SAMPLES, SAMPLES, tmp_path, minutes=0.001, start="builtin")
    (tmp_path / "detector").mkdir()
    pack = run.train_and_export(
        DetectorRecipe(scenes * 3, SAMPLES, FACES, torch.device("cpu"), 0), "detector", plan
    )
    assert load_pack(pack).detector.sha256 != load_pack().detector.sha256
    assert whosin.detect(HOPPER, models=pack).boxes == pytest.approx(
        found[HOPPER.name].boxes, abs=8
    )


def test_the_shipped_embedder_loads_back_into_pytorch():
    photos = [(Photo(file).pixels(), whosin.embed(file)) for file in SAMPLES.glob("*.jpg")]
    crops = np.concatenate([cut_crops(pixels, found.landmarks) for pixels, found in photos])
    faces = without_margin(crops).copy()
    shipped = reader_for(load_pack()).embedder.describe(crops, is_quick=True).embeddings
    network = EmbedderNetwork()
    weights.load_exported(network, BUILTIN / "embedder.onnx", faces)
    with torch.no_grad():
        ours = unit(network(as_input(torch.from_numpy(faces)))[0].numpy())
    assert np.vecdot(ours, shipped).min() > 0.98


def test_the_embedder_trains_from_photos_through_the_command(command, research_data, tmp_path):
    for folder in ("more", "people/1", "people/10", "people/20"):
        (tmp_path / "data/celeba" / folder).mkdir(parents=True)
    for photo, folder in zip(
        sorted(SAMPLES.glob("[bhc][io][dlp]*.jpg")), ("10", "20", "1"), strict=True
    ):
        for side in (200, 240):
            head(photo, side).save(tmp_path / f"data/celeba/people/{folder}/{side}.jpg")
    head(PORTRAIT, 200).save(tmp_path / "data/celeba/more/a.jpg")
    options = ["--data", tmp_path / "data", "--teachers", research_data / "models/teachers"]
    result = command("train", "embedder", *options, "--run", tmp_path / "run", "--minutes", 0.001)
    assert result.code == 0, result.err
    faces = whosin.embed(HOPPER, models=tmp_path / "run/pack")
    assert faces.model != whosin.embed(HOPPER).model
    assert np.linalg.norm(faces[0].embedding) == pytest.approx(1, abs=1e-4)


def test_an_unusable_device_is_an_error(command, tmp_path):
    result = command(
        "train", "detector", "--data", SAMPLES, "--teachers", SAMPLES, "--device", "cuda:99"
    )
    assert result.code == 2
    assert "cuda:99" in result.err


def test_the_embedder_adapts_to_a_folder_per_person_without_forgetting(command, tmp_path):
    for name, photo in (("Grace", HOPPER), ("Barack", PORTRAIT)):
        (tmp_path / "people" / name).mkdir(parents=True)
        head(photo, 200).save(tmp_path / "people" / name / "1.jpg")
    options = "--from", "builtin", "--run", tmp_path / "run", "--minutes", 0.001
    result = command("train", "embedder", "--people", tmp_path / "people", *options)
    assert result.code == 0, result.err
    stranger = SAMPLES / "collins.jpg"
    before, after = whosin.embed(stranger), whosin.embed(stranger, models=tmp_path / "run/pack")
    assert after.model != before.model
    assert after.embeddings[0] @ before.embeddings[0] > 0.9
