import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

import whosin
from tests.support import COFFEE, COLLINS, PORTRAIT, SPEECH, TWO_PEOPLE, overlap, person_in
from whosin.detection.boosted import haar
from whosin.detection.boosted.scan import Scanner
from whosin.models.boosted import FILE, STUMP, WINDOW, BoostedModel
from whosin.models.pack import BUILTIN, load_pack

FEATURES = haar.every_feature()


def by_pixels(windows, feature):
    """A feature's value from its definition, with no integral image."""
    x, y, width, height, across, down = map(int, feature)
    bars = {1: [1], 2: [1, -1], 3: [1, -2, 1]}
    weights = np.kron(np.outer(bars[down], bars[across]), np.ones((height, width)))
    sums = (windows[..., y : y + height * down, x : x + width * across] * weights).sum((-2, -1))
    return sums / np.maximum(windows.std(axis=(-2, -1)), haar.LEAST_DEVIATION)


def random_stumps(rng, count):
    stumps = np.zeros(count, STUMP)
    stumps["feature"], stumps["threshold"] = rng.choice(FEATURES, count), rng.normal(0, 3, count)
    stumps["vote"], stumps["floor"] = rng.normal(0, 1, count), rng.normal(-0.5, 1, count)
    return stumps


def assert_follows_the_sequential_rule(stumps, level, rows=slice(None)):
    windows = sliding_window_view(level.pixels, (WINDOW, WINDOW))[::2, ::2][rows]
    scores, asked = np.zeros(windows.shape[:2]), 0
    for feature, threshold, vote, floor in stumps:
        asked += np.isfinite(scores).sum()
        scores += np.where(by_pixels(windows, feature) >= threshold, vote, -vote)
        scores[scores <= floor] = -np.inf
    scanned = np.full((len(level.pixels) // 2 - 11, windows.shape[1]), -np.inf)
    scanned[level.corners[:, 1] // 2, level.corners[:, 0] // 2] = level.scores
    assert np.allclose(scanned[rows], scores, atol=1e-4)
    return scores.size, asked


@given(st.integers(0, 999), st.integers(24, 110), st.integers(24, 110))
def test_the_scan_is_the_sequential_rule_in_every_window(seed, height, width):
    rng = np.random.default_rng(seed)
    stumps = random_stumps(rng, 12)
    level = next(Scanner(stumps).levels(rng.integers(0, 256, (height, width), np.uint8)))
    assert assert_follows_the_sequential_rule(stumps, level) == (level.windows, level.stumps_asked)


def test_sums_stay_exact_where_the_integral_image_overflows():
    rng = np.random.default_rng(0)
    gray, stumps = rng.integers(230, 256, (3200, 3000), np.uint8), random_stumps(rng, 4)
    assert gray.sum() > 2**31
    assert_follows_the_sequential_rule(stumps, next(Scanner(stumps).levels(gray)), slice(-2, None))


@pytest.mark.parametrize(("photo", "count"), [(PORTRAIT, 1), (COLLINS, 1), (TWO_PEOPLE, 2)])
def test_it_finds_the_networks_faces_with_their_landmarks(photo, count):
    faces, wanted = whosin.detect(photo, detector="boosted"), whosin.detect(photo)
    assert len(faces) == count
    for face in faces:
        same = max(wanted, key=lambda other: overlap(other.box, face.box))
        assert overlap(same.box, face.box) > 0.7
        assert abs(face.landmarks - same.landmarks).max() < 0.1 * (same.box[3] - same.box[1])


def test_its_faces_are_recognised():
    assert whosin.verify(PORTRAIT, SPEECH, detector="boosted").same is True
    assert whosin.verify(PORTRAIT, COLLINS, detector="boosted").same is False


@pytest.mark.parametrize("size", [(1, 1), (23, 23), (23, 400), (400, 23), (24, 24), (640, 480)])
def test_an_image_that_is_blank_or_smaller_than_the_window_has_no_faces(size):
    image = Image.open(PORTRAIT).resize(size) if min(size) < WINDOW else Image.new("RGB", size)
    faces = whosin.detect(image, detector="boosted", min_score=0)
    assert (len(faces), faces.landmarks.shape) == (0, (0, 5, 2))


def test_the_command_needs_no_neural_engine():
    script = (
        "import sys; sys.modules.update(openvino=None, onnxruntime=None, torch=None);"
        "from whosin.cli import main; main()"
    )
    arguments = ["detect", PORTRAIT, COFFEE, "--detector", "boosted", "--json"]
    lines = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    assert [line.count('"box"') for line in lines.splitlines()] == [1, 0]


def test_a_library_reads_again_under_the_other_detector_and_keeps_its_names(tmp_path, command):
    file = tmp_path / "test.whosin"

    def scan(*options):
        (report,) = command("scan", PORTRAIT, SPEECH, "--library", file, "--json", *options).lines
        return report["scanned"], report["unchanged"], report["faces"]

    assert scan("--detector", "boosted") == (2, 0, 2)
    with whosin.Library(file) as library:
        library.name(person_in(library, PORTRAIT.name).id, "Barack")
    assert scan("--detector", "boosted") == (0, 2, 2)
    assert scan()[:2] == (2, 0)
    with whosin.Library(file, detector="boosted") as library:
        assert [hit.name for hit in library.find(SPEECH)] == ["Barack"]


def test_eval_scores_the_detector_that_is_asked_for(tmp_path, command):
    truth = tmp_path / "faces.csv"
    truth.write_text(f"path,x1,y1,x2,y2\n{PORTRAIT},{str(whosin.detect(PORTRAIT)[0].box)[1:-1]}")
    (line,) = command("eval", "detection", truth, "--detector", "boosted", "--json").lines
    assert line["checksums"]["detector"] == load_pack(detector="boosted").detector.sha256
    assert (line["system"], line["recall"]) == ("whosin builtin boosted", 1)


def test_an_unknown_detector_is_refused():
    with pytest.raises(whosin.UsageError, match="no detector 'haar'"):
        whosin.detect(PORTRAIT, detector="haar")


@pytest.mark.parametrize("damage", ["cut short", "feature", "regressors", "no stumps"])
def test_a_packs_own_file_is_used_and_refused_if_damaged(tmp_path, damage):
    file = shutil.copytree(BUILTIN, tmp_path / "pack") / FILE
    model = BoostedModel.load(file)
    if damage == "feature":
        model.stumps["feature"][0, 0] = 200
    changes = {"regressors": {"regressors": np.ones(3)}, "no stumps": {"stumps": model.stumps[:0]}}
    replace(model, **changes.get(damage, {})).save(file)
    if damage == "cut short":
        file.write_bytes(file.read_bytes()[:999])
    with pytest.raises(whosin.ModelError, match=FILE):
        whosin.detect(PORTRAIT, models=file.parent, detector="boosted")
