import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw

import whosin
from tests.support import HOPPER, PORTRAIT, SAMPLES, head
from whosin.attributes import age_quantiles

TRAITS = "age", "age_interval", "gender", "gender_probabilities", "expression"


def test_a_smiling_man_and_an_old_woman():
    (obama,), (hopper,) = whosin.analyze(PORTRAIT), whosin.analyze(HOPPER)
    assert (obama.gender, obama.expression, obama.reason) == ("male", "happy", None)
    assert obama.age_interval[0] < obama.age < obama.age_interval[1]
    assert 35 < obama.age < 65
    assert hopper.age > 55
    assert sum(obama.expression_probabilities.values()) == pytest.approx(1)
    assert obama.embedding == pytest.approx(whosin.embed(PORTRAIT)[0].embedding)


def test_arrays_and_slices_agree_with_the_faces():
    faces = whosin.analyze(SAMPLES / "obama-and-biden.jpg")
    assert faces.ages.tolist() == [face.age for face in faces]
    assert faces[1:][0].gender_probabilities == faces[1].gender_probabilities
    assert len(whosin.analyze(np.zeros((80, 80, 3), np.uint8))) == 0


def test_a_tiny_face_gets_no_answer_but_a_reason(command, tmp_path):
    canvas = Image.new("RGB", (300, 300), "gray")
    canvas.paste(head(PORTRAIT, 200).resize((34, 34)), (100, 100))
    canvas.save(tmp_path / "tiny.png")
    (line,) = command("analyze", tmp_path / "tiny.png", "--min-score", 0.3, "--json").lines
    (face,) = line["faces"]
    assert [face[name] for name in TRAITS] == [None] * len(TRAITS)
    assert "small" in face["reason"]


def test_a_mask_leaves_no_age_and_no_expression():
    photo, (plain,) = Image.open(PORTRAIT).convert("RGB"), whosin.detect(PORTRAIT)
    left, _, right, bottom = plain.box
    bridge = plain.landmarks[:3, 1].mean()
    ImageDraw.Draw(photo).rounded_rectangle([left, bridge, right, bottom], 40, "lightblue")
    (face,) = whosin.analyze(photo)
    assert (face.age, face.expression) == (None, None)
    assert "covered" in face.reason


def test_the_table_has_a_row_a_face(command):
    assert "male" in command("analyze", PORTRAIT).out


@given(arrays(float, (3, 101), elements=st.floats(1e-6, 1)))
def test_ages_rise_with_their_level_and_stay_in_range(weights):
    ages = age_quantiles(weights / weights.sum(axis=1, keepdims=True), np.array([0.1, 0.5, 0.9]))
    assert (np.diff(ages) >= 0).all()
    assert 0 <= ages.min() <= ages.max() <= 100.5


def test_eval_reads_labels_from_names_and_counts_no_face_as_thirty(command, tmp_path):
    head(PORTRAIT, 200).save(tmp_path / "51_0_1_a.jpg")
    Image.new("RGB", (200, 200), "white").save(tmp_path / "2_1_0_b.jpg")
    lines = command("eval", "attributes", tmp_path, "--by", "age_band", "--json").lines
    assert (lines[0]["gender_accuracy"], lines[0]["age_unanswered"]) == (0.5, 1)
    assert (lines[1]["slice"], lines[1]["age_mae"], lines[1]["age_in_interval"]) == ("0-4", 28, 0)


def test_eval_takes_ages_as_bands(command, tmp_path):
    (tmp_path / "truth.csv").write_text("file,age\na.jpg,3-9\nb.jpg,more than 70\nc.jpg,20-29\n")
    (tmp_path / "ours.csv").write_text("file,age\na.jpg,9.4\nb.jpg,88\nc.jpg,31\n")
    (line,) = command(
        "eval", "attributes", tmp_path / "truth.csv", tmp_path / "ours.csv", "--json"
    ).lines
    assert line["age_in_band"] == pytest.approx(2 / 3, abs=1e-3)
