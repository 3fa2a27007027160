"""What must hold on each engine. `WHOSIN_ENGINE=onnxruntime pytest` runs every test on that one."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import psutil
import pytest
from msgspec import structs

import whosin
from tests.engines import ENGINES, skip_without
from tests.support import COLLINS, HOPPER, PORTRAIT, SPEECH, TWO_PEOPLE, head
from whosin.geometry import paired_iou, unit
from whosin.models.engine import engine_for
from whosin.models.pack import load_pack
from whosin.models.specs import Pixels

FACE = (112, 112)


@pytest.fixture(params=ENGINES)
def pack(request, monkeypatch):
    skip_without(request.param)
    monkeypatch.setenv("WHOSIN_ENGINE", request.param)
    return load_pack()


@pytest.fixture(scope="module")
def faces():
    return np.array([head(photo, 112, 0.1) for photo in (HOPPER, COLLINS, PORTRAIT)])


@pytest.fixture
def on_onnxruntime():
    skip_without("onnxruntime")
    from whosin.models import on_onnxruntime

    yield on_onnxruntime
    on_onnxruntime.gpu_provider.cache_clear()


def test_each_engine_tells_people_apart(pack):
    assert len(whosin.detect(TWO_PEOPLE)) == len(whosin.analyze(TWO_PEOPLE)) == 2
    assert (whosin.verify(PORTRAIT, SPEECH).same, whosin.verify(PORTRAIT, HOPPER).same) == (
        True,
        False,
    )
    assert whosin.detect_people(PORTRAIT)[0].face


def test_the_engines_agree_so_that_they_can_share_a_library(monkeypatch):
    found = []
    for engine in ENGINES:
        skip_without(engine)
        monkeypatch.setenv("WHOSIN_ENGINE", engine)
        found.append(whosin.embed(PORTRAIT))
    assert paired_iou(found[0].boxes, found[1].boxes).min() > 0.9
    assert np.vecdot(found[0].embeddings, found[1].embeddings).min() > 0.95


def test_a_batch_gives_what_its_images_give_alone(pack, faces):
    network = pack.network(pack.embedder, FACE)
    alone = zip(*(network.run(face[None]) for face in faces), strict=True)
    for together, parts in zip(network.run(faces), alone, strict=True):
        assert np.array_equal(together, np.concatenate(parts))


def test_pixels_are_reordered_centred_and_scaled_as_the_pack_says(pack, faces):
    spec, offsets = pack.embedder, np.array([100, 50, 10])
    # A network that takes doubled, shifted BGR gives the same for an image made so.
    pixels = Pixels(
        channels="bgr",
        mean=tuple((offsets + 2 * np.array(spec.pixels.mean)).tolist()),
        deviation=tuple(2 * value for value in spec.pixels.deviation),
    )
    dim = faces // 4
    plain = pack.network(spec, FACE).run(dim)[0]
    made = (2 * dim + offsets).astype(np.uint8)[..., ::-1]
    odd = pack.network(structs.replace(spec, pixels=pixels), FACE).run(made)[0]
    assert np.vecdot(unit(plain), unit(odd)).min() > 0.995


def test_a_trunk_takes_any_size_though_the_layers_after_it_do_not(pack):
    trunk = pack.network(pack.embedder, outputs=[pack.embedder.map_output])
    assert trunk.run(np.zeros((1, 48, 80, 3), np.uint8))[0].shape[2:] == (3, 5)


def test_an_output_that_the_file_lacks_is_named(pack):
    with pytest.raises(whosin.ModelError, match=r"detector\.onnx.*nope"):
        pack.network(pack.detector, outputs=["nope"])


def test_threads_that_share_a_network_get_the_results_of_a_serial_run(pack, faces):
    network = pack.network(pack.detector)
    images = [np.tile(face, (1, 1 + row, 1, 1))[:, :96, :96] for row, face in enumerate(faces)] * 40
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda image: network.run(image)[0], images))
    assert all(map(np.array_equal, threaded, (network.run(image)[0] for image in images)))


def test_memory_stays_flat_over_many_calls(pack, faces):
    def megabytes_after(calls):
        for call in range(calls):
            assert whosin.embed(np.pad(faces[call % 3], ((30, 30), (30, 30 + call % 20), (0, 0))))
        return psutil.Process().memory_info().rss / 1e6

    warm = megabytes_after(20)
    assert megabytes_after(60) - warm < 50


def test_copies_for_one_size_give_the_very_same_values_and_are_few(faces, monkeypatch):
    skip_without("openvino")
    from whosin.models import on_openvino

    pack = replace(load_pack(), engine="openvino")
    network, images = pack.network(pack.detector), [faces[:1, :96, :96], faces[1:2, :64, :96]]
    general = [network.run(image) for image in images]
    monkeypatch.setattr(on_openvino, "_SECONDS_WORTH_A_COPY", {True: 0, False: 0})
    monkeypatch.setattr(on_openvino, "_MOST_COPIES", 1)
    for image, expected in zip(images, general, strict=True):
        assert all(map(np.array_equal, network.run(image), expected))
        assert list(network._compiled._copies) == [image.shape[1:3]]


def test_a_program_can_still_use_openvinos_converter():
    skip_without("openvino")
    program = "import whosin.models.on_openvino, openvino; assert callable(openvino.convert_model)"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("machine", "engine"),
    [("x86_64", 0), ("AMD64", 0), ("arm64", 1), ("aarch64", 1), ("ARM64", 1)],
)
def test_the_processor_chooses_the_engine(monkeypatch, machine, engine):
    monkeypatch.delenv("WHOSIN_ENGINE", raising=False)
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert engine_for("cpu") == ENGINES[engine]


def test_an_unknown_engine_or_device_is_refused(monkeypatch):
    with pytest.raises(whosin.UsageError, match="cpu or gpu, not 'cuda'"):
        whosin.detect(HOPPER, device="cuda")
    monkeypatch.setenv("WHOSIN_ENGINE", "torch")
    with pytest.raises(whosin.UsageError, match="openvino or onnxruntime, not 'torch'"):
        whosin.detect(HOPPER)


def test_a_missing_engine_is_named_with_its_install_line(monkeypatch):
    monkeypatch.setattr("whosin.models.engine.find_spec", lambda name: None)
    with pytest.raises(whosin.UsageError, match=r'pip install "whosin\[gpu\]"'):
        whosin.detect(HOPPER, device="gpu")


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize(
    ("claimed", "cause"), [([], "drives no GPU"), (["Absent"], "cannot be used")]
)
def test_an_unusable_gpu_is_an_error_before_anything_is_made(
    on_onnxruntime, monkeypatch, command, tmp_path, claimed, cause
):
    # Asked for a provider that cannot start, ONNX Runtime takes the processor.
    monkeypatch.setattr(on_onnxruntime, "_GPUS", ["Absent"])
    monkeypatch.setattr(on_onnxruntime.ort, "get_available_providers", lambda: claimed)
    result = command("scan", HOPPER, "--device", "gpu")
    assert (result.code, result.out, list(tmp_path.iterdir())) == (2, "", [])
    assert cause in result.err
    assert 'pip install "whosin[gpu]"' in result.err


def test_a_gpu_takes_faces_in_batches(on_onnxruntime, monkeypatch, faces):
    """The processor stands in for the GPU."""
    monkeypatch.setattr(on_onnxruntime, "_GPUS", ["CPUExecutionProvider"])
    pack, batches = load_pack(device="gpu"), []
    network = pack.network(pack.embedder, FACE)
    run = network._compiled.run
    monkeypatch.setattr(network._compiled, "run", lambda x: batches.append(len(x)) or run(x))
    embeddings = network.run(np.tile(faces, (25, 1, 1, 1)))[0]
    assert batches == [64, 11]
    assert np.allclose(embeddings[-3:], network.run(faces)[0], atol=1e-4)
