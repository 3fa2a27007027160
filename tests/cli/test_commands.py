import shutil
import subprocess
import sys

import pytest
from PIL import Image, ImageChops

from tests.support import COFFEE, HOPPER, PORTRAIT, SAMPLES, SPEECH, TWO_PEOPLE


def test_detect_prints_a_line_for_each_photo(command):
    two, none = command("detect", TWO_PEOPLE, COFFEE, "--json").lines
    assert none == {"path": str(COFFEE), "width": 600, "height": 400, "faces": []}
    assert [face.keys() for face in two["faces"]] == [
        {"box", "score", "landmarks", "angle", "cut_off"}
    ] * 2


def test_embed_names_its_model(command):
    (line,) = command("embed", HOPPER, "--json").lines
    assert sum(value**2 for value in line["faces"][0]["embedding"]) == pytest.approx(1, abs=1e-4)
    assert len(line["model"]) == 64


def test_a_broken_photo_is_named_and_the_rest_are_done(command, tmp_path):
    (broken := tmp_path / "broken.jpg").write_bytes(HOPPER.read_bytes()[:3000])
    result = command("detect", broken, HOPPER, "--json")
    assert (result.code, [line["path"] for line in result.lines]) == (1, [str(HOPPER)])
    assert "broken.jpg: damaged" in result.err
    assert command("verify", HOPPER, broken).code == 1
    assert command("scan", broken, HOPPER).code == 1
    assert command("failures", "--json").lines[0]["path"] == str(broken)
    assert "1 file could not be read" in command("people").err


def test_drawing_marks_the_face_and_keeps_namesakes_apart(command, tmp_path):
    for folder in "ab":
        (tmp_path / "in" / folder).mkdir(parents=True)
        shutil.copy(HOPPER, tmp_path / "in" / folder)
    assert command("detect", tmp_path / "in", "--draw", tmp_path / "out").code == 0
    first, _ = sorted((tmp_path / "out").rglob("*.jpg"))
    change = ImageChops.difference(Image.open(first), Image.open(HOPPER)).convert("L")
    left, top, right, bottom = change.point(lambda value: 255 * (value > 60)).getbbox()
    assert 100 < left < right < 400
    assert 50 < top < bottom < 400


def test_verify_prints_a_verdict(command):
    (match,) = command("verify", PORTRAIT, SPEECH, "--json").lines
    assert match.keys() >= {"same", "similarity", "threshold", "evidence", "boxes"}
    assert match["same"] is True
    assert command("verify", PORTRAIT, HOPPER).out.startswith("Different people")
    assert command("verify", PORTRAIT, COFFEE).out.startswith("Cannot tell")


def test_the_main_job(command):
    (report,) = command("scan", SAMPLES, "--json").lines
    assert report == {
        "scanned": 10,
        "unchanged": 0,
        "skipped": 1,
        "failed": 0,
        "faces": 9,
        "people": 2,
        "failures": [],
    }
    assert (
        command("name", 1, "[bold]Barack").out
        == "Person 1 is [bold]Barack and has 5 appearances.\n"
    )
    table = command("people").out
    assert "[bold]Barack" in table
    assert "2 faces seen only once" in table
    assert command("people", "[bold]barack").out.count("obama") == 5
    assert command("merge", 4, "--into", 3, "--json").lines[0]["id"] == 3
    (hit,) = command("find", SPEECH, "--json").lines
    assert (hit["person"], hit["name"], hit["evidence"]) == (1, "[bold]Barack", "face")
    assert len(command("find", SPEECH, "--top", 9, "--threshold", "-inf", "--json").lines) == 3
    assert "obama-portrait.jpg" in command("find", SPEECH, "--faces").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scan", "nowhere"], "no file or folder 'nowhere'"),
        (["scan", ""], "no file or folder ''"),
        (["detect", "nowhere.jpg"], "no file or folder"),
        (["verify", HOPPER, "nowhere.jpg"], "no file or folder"),
        (["people"], "no library"),
        (["people", "--library", HOPPER], "not a whosin library"),
        (["scan", HOPPER, "--library", SAMPLES], "is a folder"),
        (["detect", HOPPER, "--models", "nowhere"], "no model pack"),
    ],
)
def test_wrong_use_gets_one_line_and_makes_nothing(command, tmp_path, arguments, message):
    result = command(*arguments)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err
    assert list(tmp_path.iterdir()) == []


def test_help_loads_nothing_heavy():
    run = [sys.executable, "-X", "importtime", "-m", "whosin", "--help"]
    result = subprocess.run(run, capture_output=True, text=True, check=True)
    assert "scan" in result.stdout
    assert not any(heavy in result.stderr for heavy in ("numpy", "cv2", "openvino", "torch"))
