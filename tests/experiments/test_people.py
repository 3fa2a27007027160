import numpy as np
import pytest
from PIL import Image

from tests.parties import faceless
from tests.support import BIDEN, COLLINS, HOPPER, PORTRAIT
from whosin.datasets.people import is_pipa
from whosin.experiments.cues import fitted
from whosin.geometry import unit


@pytest.fixture(scope="module")
def pictures():
    """Each of four people with a face, and without."""
    return [(Image.open(p), faceless(p)) for p in (COLLINS, HOPPER, BIDEN, PORTRAIT)]


def test_in_a_folder_per_person_the_body_names_those_whom_the_face_cannot(
    command, tmp_path, pictures
):
    for person, own in enumerate(pictures):
        (tmp_path / str(person)).mkdir()
        for number, picture in enumerate(own * 2):
            picture.reduce(2).rotate(number).save(tmp_path / f"{person}/{number}.jpg")
    (line,) = command("eval", "people", tmp_path, "--json").lines
    assert (line["probes"], line["with_a_face"], line["accuracy"]) == (16, 0.5, 1)
    assert line["face_alone"] <= 0.5 < line["one_shot@1"]
    assert line["retrieval@10"] == 1


def test_pipas_index_may_have_heads_outside_the_image_and_missing_photos(
    command, tmp_path, pictures
):
    (tmp_path / "test").mkdir()
    rows = ["72157600 9 1 1 5 5 3 1", "72157600 8 1 1 5 5 0 3"]
    for person, head in enumerate(["150 -190 150 180", "150 -230 220 220"]):
        for number, picture in enumerate(pictures[person]):
            below_the_chin = picture.crop((0, 220 + 80 * person, *picture.size))
            below_the_chin.save(tmp_path / f"test/72157600_{person}{number}.jpg")
            rows.append(f"72157600 {person}{number} {head} {person} 3")
    (tmp_path / "index.txt").write_text("\n".join(rows))
    (line,) = command("eval", "people", tmp_path / "index.txt", "--json").lines
    assert (line["probes"], line["face_alone"], len(line["failures"])) == (5, 0, 1)
    assert 0.6 <= line["accuracy"] <= 0.8


def test_market_ignores_junk_and_a_probes_own_camera(command, tmp_path, pictures):
    files = {
        "query/0001_c1s1_1": 0,
        "query/0002_c1s1_1": 1,
        "bounding_box_test/0001_c2s1_1": 0,
        "bounding_box_test/-1_c2s1_1": 0,
        "bounding_box_test/0002_c1s1_2": 1,
        "bounding_box_test/0000_c2s1_1": 1,
        "bounding_box_test/0002_c3s1_1": 0,
    }
    for name, person in files.items():
        (file := tmp_path / f"{name}.jpg").parent.mkdir(exist_ok=True)
        pictures[person][name.startswith("bounding_box_test/0002")].resize((64, 128)).save(file)
    (line,) = command("eval", "people", tmp_path, "--json", "--report", tmp_path / "r.html").lines
    assert (line["probes"], line["rank1"], line["rank5"]) == (2, 0.5, 1)


def test_fitting_gives_no_weight_to_a_part_that_is_noise():
    rng, people = np.random.default_rng(0), np.arange(20).repeat(12)
    noises = {"body": 1.5, "face": 0.5, "noise": 100}
    parts = {
        name: unit(rng.standard_normal((20, 32))[people] + rng.normal(0, noise, (240, 32)))
        for name, noise in noises.items()
    }
    parts["face"][rng.random(240) < 0.5] = np.nan
    cues = fitted(parts, people, np.arange(240) % 4, views=())
    assert cues.weights["face"] > 0.5 > 0.1 > cues.weights["noise"]
    assert 0.4 < cues.alike < 0.6


def test_a_table_of_eight_columns_is_not_taken_for_pipas_index(tmp_path):
    (table := tmp_path / "t.csv").write_text("path,person,x,y,w,h,half,day\na.jpg,1,0,0,9,9,0,3\n")
    assert not is_pipa(table)
