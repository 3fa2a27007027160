import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import whosin
from tests import clips
from tests.pulse_clips import Scene, film, frames, write
from tests.support import COLLINS, PORTRAIT

# Small and short, so lightly compressed; benchmarks/pulse.py has harder clips.
SCENE = Scene(seconds=10, rate=15, crf=10, preset="ultrafast")


@pytest.fixture(scope="module")
def pictures():
    return list(frames(PORTRAIT, SCENE))


@pytest.fixture(scope="module")
def clip(tmp_path_factory, pictures):
    return write(tmp_path_factory.mktemp("pulse") / "one.mp4", pictures, SCENE)


def test_a_pulse_is_read_from_a_moving_face_under_flicker(clip):
    pulse = whosin.pulse(clip)
    assert pulse.bpm == pytest.approx(72, abs=1)
    assert (pulse.person, pulse.reason, pulse.others) == (1, None, ())
    assert pulse.quality > 0.5
    assert np.corrcoef(pulse.waveform, SCENE.beats(pulse.times))[0, 1] > 0.6


def test_people_are_measured_apart_and_a_photograph_has_no_pulse(tmp_path, pictures, command):
    second = frames(COLLINS, replace(SCENE, bpm=135, face=80))
    still = frames(PORTRAIT.with_name("biden.jpg"), replace(SCENE, bpm=None, face=80))
    video = write(
        tmp_path / "three.mp4", map(np.hstack, zip(second, pictures, still, strict=True)), SCENE
    )
    outcome = command("pulse", video, "--json", "--plot", tmp_path / "plot.png")
    assert outcome.code == 0
    left, middle, right = sorted(outcome.lines, key=lambda line: line["box"])
    assert [left["bpm"], middle["bpm"]] == pytest.approx([135, 72], abs=1)
    assert (right["bpm"], bool(right["reason"])) == (None, True)
    assert outcome.lines[0] == middle
    assert Image.open(tmp_path / "plot.png").height > 700
    assert command("pulse", video, "--plot", tmp_path / "plot.png").code == 2


@pytest.mark.parametrize("colour", [(1, 1, 1), (0.43, 1, 0.69)])
def test_a_filmed_photograph_gives_no_rate_under_flicker(tmp_path, colour):
    scene = replace(SCENE, bpm=None, flicker=0.02, flicker_hertz=1.2, flicker_colour=colour)
    pulse = whosin.pulse(film(tmp_path / "photo.mp4", PORTRAIT, scene))
    assert (pulse.bpm, pulse.person) == (None, 1)


@pytest.mark.parametrize(
    ("change", "rate", "reason"),
    [
        (lambda pictures: pictures[:45], 15, "too short: the face is seen for 3.0 s"),
        (lambda pictures: pictures[:1], 15, "too short"),
        (lambda pictures: pictures[::3], 5, "frame rate is too low: 5.0"),
        (lambda pictures: [cv2.merge([p[..., 1]] * 3) for p in pictures], 15, "gray"),
        (lambda pictures: [clips.scene(1)] * 20, 15, "no face"),
    ],
)
def test_a_clip_that_cannot_show_a_pulse_gives_the_reason(
    tmp_path, pictures, command, change, rate, reason
):
    video = write(tmp_path / "bad.mp4", change(pictures), replace(SCENE, rate=rate))
    outcome = command("pulse", video, "--json")
    assert (outcome.code, outcome.lines[0]["bpm"]) == (0, None)
    assert reason in outcome.lines[0]["reason"]


@pytest.fixture
def ubfc(tmp_path, clip):
    """One subject of each half of the set. The second has lost its video."""
    times, folder = np.arange(0, 10, 1 / 30), tmp_path / "ubfc"
    for subject in ("subject1", "5-gt"):
        (folder / subject).mkdir(parents=True)
    shutil.copy(clip, folder / "subject1/vid.avi")
    lines = SCENE.beats(times), 0 * times + 99, times
    np.savetxt(folder / "subject1/ground_truth.txt", lines, "%16.7e", delimiter="")
    columns = 1000 * times, 0 * times + 99, 0 * times + 97, Scene(bpm=90).beats(times)
    np.savetxt(folder / "5-gt/gtdump.xmp", np.transpose(columns), "%g", delimiter=",")
    return folder


def test_eval_reads_ubfcs_layout_and_counts_a_missing_rate(ubfc, tmp_path, command):
    (theirs := tmp_path / "theirs.csv").write_text("video;bpm\nsubject1;74,5\n5-gt/vid.avi;98\n")
    report = tmp_path / "report.html"
    ours, other = command(
        "eval", "pulse", ubfc, theirs, "--models", "builtin", "--json", "--report", report
    ).lines
    assert (ours["videos"], ours["answered"], ours["within_5"]) == (2, 0.5, 0.5)
    assert ours["mae"] < 1
    assert "5-gt" in ours["failures"][0]["path"]
    assert (other["mae"], other["within_5"]) == pytest.approx((5.25, 0.5), abs=0.2)
    assert "98 for 90" in report.read_text("utf-8")


def test_eval_names_a_malformed_contact_file(ubfc, command):
    (ubfc / "subject1/ground_truth.txt").write_text("1 2 3\n4 5\n")
    outcome = command("eval", "pulse", ubfc)
    assert outcome.code == 2
    assert "ground_truth.txt must have three lines" in outcome.err


def test_the_pulse_of_a_real_face(research_data):
    assert 50 <= whosin.pulse(research_data / "data/pulse/face.mp4").bpm <= 57
