"""The real networks, on sample photos whose faces are painted over."""

import json
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image

import whosin
from tests.parties import NOON, faceless, save_taken
from tests.support import BIDEN, COLLINS, TWO_PEOPLE, overlap, pack_with_new, person_in


def test_each_body_has_its_own_head_and_face():
    bodies = whosin.detect_people(TWO_PEOPLE)
    assert len(bodies) == 2
    for body in bodies:
        assert overlap(body.head, body.face.box) > 0.35
        assert body.box[3] > 550 > 300 > body.head[3]
    line = json.loads(whosin.to_json(bodies[:1]))
    assert [person.keys() for person in line["people"]] == [{"box", "score", "head", "face"}]


def test_a_body_needs_no_face_and_nobody_is_no_error():
    (body,) = whosin.detect_people(faceless(BIDEN))
    assert body.face is None
    for image in (np.full((300, 400, 3), 200, np.uint8), np.zeros((1, 900, 3), np.uint8)):
        assert len(whosin.detect_people(image)) == 0


@pytest.fixture
def launch(tmp_path):
    (folder := tmp_path / "launch").mkdir()
    photos = [Image.open(COLLINS), faceless(COLLINS).rotate(3), faceless(BIDEN)]
    for number, photo in enumerate(photos):
        save_taken(photo, folder / f"{number}.jpg", NOON + timedelta(minutes=number))
    return folder


def evidence_in(library):
    """The paint may be taken for an unclear face, which joins nobody."""
    return {a.path.stem: a.evidence for a in person_in(library, "0.jpg").appearances}


def test_a_default_scan_suggests_and_cues_face_leaves_it_for_later(launch, library, command):
    assert command("scan", launch, "--cues", "face", "--library", library.file).code == 0
    assert evidence_in(library) == {"0": "face"}
    assert library.scan(launch).scanned == 3
    assert evidence_in(library) == {"0": "face", "1": "body"}
    assert library.scan(launch).unchanged == 3


@pytest.mark.parametrize("time", [None, NOON])
def test_photos_with_no_time_or_one_time_give_no_suggestion(launch, library, time):
    for file in launch.iterdir():
        save_taken(Image.open(file).copy(), file, time)
    library.scan(launch)
    assert evidence_in(library) == {"0": "face"}


@pytest.mark.parametrize("network", ["people", "appearance"])
def test_a_rejection_and_forgetting_outlast_a_new_network(launch, library, tmp_path, network):
    save_taken(faceless(COLLINS).rotate(-3), launch / "3.jpg", NOON + timedelta(hours=1))
    library.scan(launch)
    eileen = person_in(library, "0.jpg")
    library.reject(*(a.id for a in eileen.appearances if a.path.stem == "1"))
    with whosin.Library(library.file, models=pack_with_new(network, tmp_path / "new")) as renewed:
        renewed.scan(launch)
        assert evidence_in(renewed) == {"0": "face", "3": "body"}
        renewed.forget(eileen.id)
    library.scan(launch)
    assert "body" not in {a.evidence for person in library.people() for a in person.appearances}
    assert library.person(eileen.id).appearances == ()


def test_blur_covers_the_head_of_a_suggested_body(launch, library, tmp_path):
    library.scan(launch)
    eileen = person_in(library, "0.jpg").id
    whosin.blur(launch / "1.jpg", tmp_path / "out.png", only=eileen, library=library.file)
    before, after = (
        np.asarray(Image.open(f), int) for f in (launch / "1.jpg", tmp_path / "out.png")
    )
    changed = abs(before - after).max(axis=2) > 20
    assert changed[:200].any()
    assert not changed[400:].any()
