import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

import whosin
from benchmarks import peer
from tests.support import HOPPER, PORTRAIT
from whosin.detection import foreign
from whosin.geometry import boxes_from_corners, paired_iou, unit
from whosin.models import pack as packs
from whosin.models.pack import BUILTIN, load_pack, ready_manifest

OPENCV = ready_manifest("opencv")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A local stand-in for the hub; returns where it looks for each network's file."""
    served = tmp_path / "served"
    places = [
        served / f"opencv/{repository}/resolve/main" / spec.file
        for repository, spec in (
            ("face_detection_yunet", OPENCV.detector),
            ("face_recognition_sface", OPENCV.embedder),
        )
    ]
    for place in places:
        place.parent.mkdir(parents=True)
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    )
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(packs, "_opencv_folder", lambda: tmp_path / "cache/opencv")
    yield places
    server.shutdown()
    server.server_close()


def test_the_opencv_pack_is_downloaded_once_and_agrees_with_opencv(hub, research_data, tmp_path):
    pytest.importorskip("onnx", reason="OpenCV needs the weights unquantised")
    for place in hub:
        shutil.copy(research_data / "models/peer" / place.name, place)
    image = cv2.imread(str(HOPPER))
    ours = whosin.embed(image, bgr=True, models="opencv")
    floats = peer.unquantised(research_data / "models/peer", tmp_path / "floats")
    detector, recogniser = peer.networks(floats, 0.7)
    detector.setInputSize(image.shape[1::-1])
    rows = detector.detect(image)[1]
    theirs = unit(recogniser.feature(recogniser.alignCrop(image, rows[0])))
    assert paired_iou(ours.boxes, boxes_from_corners(rows[:, :4])).min() > 0.99
    assert np.vecdot(ours.embeddings, theirs).min() > 0.99
    for place in hub:
        place.unlink()
    assert whosin.verify(HOPPER, PORTRAIT, models="opencv").same is False
    assert len(whosin.detect(cv2.resize(image, None, fx=3, fy=3), bgr=True, models="opencv")) == 1


@pytest.mark.parametrize(("content", "problem"), [(None, "404"), (b"cut off", "checksum")])
def test_a_failed_download_leaves_nothing(hub, tmp_path, content, problem):
    if content:
        hub[0].write_bytes(content)
    with pytest.raises(whosin.ModelError, match=problem):
        load_pack("opencv")
    assert list((tmp_path / "cache").iterdir()) == []


def test_scrfd_has_two_anchors_a_cell_and_reaches_out_from_its_corner():
    class Scrfd:
        def run(self, images):
            counts = [2 * (64 // stride) * (96 // stride) for stride in (8, 16, 32)]
            outputs = [np.zeros((count, width)) for width in (1, 4, 10) for count in counts]
            anchor = 2 * (2 * 6 + 3) + 1
            outputs[1][anchor], outputs[4][anchor], outputs[7][anchor] = 0.9, (1, 1, 2, 1.5), 0.5
            return outputs

    found = foreign.detect(Scrfd(), "scrfd", (8, 16, 32), np.zeros((60, 90, 3), np.uint8), 0.5)
    assert found.boxes.tolist() == [[32, 16, 80, 56]]
    assert found.landmarks.tolist() == [[[56, 40]] * 5]


def own_embedder(folder, **changes):
    builtin = load_pack()
    shutil.copy(BUILTIN / builtin.embedder.file, folder)
    spec = packs.msgspec.structs.replace(builtin.embedder, projection=None, **changes)
    tables = {"base": "builtin", "embedder": spec, "thresholds": builtin.thresholds}
    packs.write_manifest(folder, tables)
    return folder


def test_a_pack_may_replace_one_network_and_keep_the_rest(tmp_path):
    pack = load_pack(own_embedder(tmp_path, licence="Mine"))
    assert (pack.detector, pack.embedder.licence) == (load_pack().detector, "Mine")
    assert whosin.verify(HOPPER, HOPPER, models=tmp_path).same
    pack.save()
    assert "detector" not in (tmp_path / "pack.toml").read_text()
    assert load_pack(tmp_path) == pack


def test_wrong_shapes_are_refused_before_a_library_is_made(tmp_path, command):
    folder, library = own_embedder(tmp_path, dimensions=512), tmp_path / "new.whosin"
    result = command("scan", HOPPER, "--models", folder, "--library", library)
    assert (result.code, library.exists()) == (2, False)
    assert "embedder.onnx" in result.err
    assert "512" in result.err


def test_the_command_shows_each_network_with_its_terms(command):
    cards = command("models", "--json").lines
    assert [card["network"] for card in cards] == list(load_pack().networks)
    assert all("commercial" in card["licence"] for card in cards)
    assert sum(file.stat().st_size for file in BUILTIN.iterdir()) <= 15e6


def test_adopting_names_the_missing_file_and_leaves_nothing(command, tmp_path):
    result = command("models", "adopt", "insightface", tmp_path)
    assert (result.code, list(tmp_path.iterdir())) == (2, [])
    assert "det_10g.onnx" in result.err


def test_edgeface_is_adopted_beside_the_built_in_detector(command, tmp_path, research_data):
    shutil.copy(research_data / "models/teachers/edgeface_xs.onnx", tmp_path)
    assert command("models", "adopt", "edgeface", tmp_path).code == 0
    assert whosin.embed(HOPPER, models=tmp_path).embeddings.shape == (1, 512)
