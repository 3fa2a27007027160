from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import whosin
from tests.support import (
    BIDEN,
    COFFEE,
    COLLINS,
    HOPPER,
    PORTRAIT,
    SAMPLES,
    SPEECH,
    TWO_PEOPLE,
    head,
    overlap,
)
from whosin.imaging.align import cut_crops, without_margin


def test_a_portrait_has_one_upright_face_with_landmarks_in_order():
    (face,) = whosin.detect(PORTRAIT)
    assert overlap(face.box, (365, 90, 615, 420)) > 0.75
    assert abs(face.angle) < 10
    assert not face.cut_off
    left_eye, right_eye, nose, left_mouth, right_mouth = face.landmarks
    assert left_eye[0] < nose[0] < right_eye[0]
    assert left_eye[1] < nose[1] < left_mouth[1]
    assert left_mouth[0] < right_mouth[0]


def test_faces_come_best_first_as_rows_and_as_arrays():
    faces = whosin.embed(TWO_PEOPLE)
    assert faces.boxes.shape == (2, 4)
    assert [face.score for face in faces] == sorted(faces.scores, reverse=True)
    assert np.linalg.norm(faces.embeddings, axis=1) == pytest.approx(1, abs=1e-5)
    assert faces[faces.boxes[:, 0] > 500].embeddings.shape == (1, faces.embeddings.shape[1])


def test_a_lower_min_score_adds_faces_and_moves_none():
    usual, more = whosin.detect(TWO_PEOPLE), whosin.detect(TWO_PEOPLE, min_score=0.02)
    assert len(more) > len(usual)
    assert more.boxes[: len(usual)] == pytest.approx(usual.boxes, abs=0.5)


@pytest.mark.parametrize("side", [96, 200, 330, 700, 1300, 3000])
def test_a_face_that_fills_the_frame_is_found_once(side):
    (face,) = whosin.detect(head(PORTRAIT, side, margin=0))
    assert face.box[3] - face.box[1] > 0.8 * side


@pytest.mark.parametrize("photo", [PORTRAIT, COLLINS, HOPPER, BIDEN])
def test_a_tight_or_aligned_crop_is_found_and_recognised(photo):
    aligned = without_margin(
        cut_crops(np.asarray(Image.open(photo)), whosin.detect(photo).landmarks)
    )[0]
    assert whosin.verify(photo, aligned).same
    assert whosin.verify(photo, head(photo, 150, margin=-0.12)).same
    (given,) = whosin.embed(aligned, aligned=True)
    assert given.embedding @ whosin.embed(photo)[0].embedding > 0.97


def test_our_own_saved_crop_is_recognised(library):
    library.scan(HOPPER)
    (person,) = library.people()
    assert library.find(library.crop(person.appearances[0]))[0].person == person.id


def test_a_crowd_of_tiny_faces_in_a_large_photo_is_found_across_tiles():
    photo, heads = (
        Image.new("RGB", (4400, 3200), "#667"),
        [head(p, 48) for p in (PORTRAIT, COLLINS, BIDEN)],
    )
    places = [(x, y) for x in range(40, 4300, 173) for y in range(40, 3100, 281)]
    for index, place in enumerate(places):
        photo.paste(heads[index % 3], place)
    faces = whosin.detect(photo)
    corners = faces.boxes[:, None, :2] - places
    found_per_place = ((corners > 0) & (corners < 30)).all(axis=2).sum(axis=0)
    assert found_per_place.tolist() == [1] * len(places)


def test_a_small_face_in_a_large_jpeg_is_embedded_from_the_full_pixels(tmp_path):
    photo = Image.new("RGB", (4000, 3000), "#667")
    photo.paste(head(COLLINS, 100), (3000, 2000))
    photo.save(tmp_path / "large.jpg", quality=95)
    (from_file,), (from_pixels,) = whosin.embed(tmp_path / "large.jpg"), whosin.embed(photo)
    assert from_file.embedding @ from_pixels.embedding > 0.95
    assert whosin.verify(tmp_path / "large.jpg", COLLINS).same


@pytest.mark.parametrize("photo", [PORTRAIT, COLLINS, HOPPER, BIDEN])
@pytest.mark.parametrize("angle", [90, 180, -90, 45, -130])
def test_a_sideways_face_is_found_with_its_angle_and_recognised(photo, angle):
    turned = Image.open(photo).rotate(-angle, Image.Resampling.BILINEAR, expand=True)
    (face,), (upright,) = whosin.embed(turned), whosin.embed(photo)
    assert abs((face.angle - upright.angle - angle + 180) % 360 - 180) < 12
    assert face.embedding @ upright.embedding > 0.8


def test_a_person_lying_down_is_found_beside_one_who_stands():
    photo = Image.new("RGB", (900, 500), "#667")
    photo.paste(head(HOPPER, 220), (50, 50))
    photo.paste(head(COLLINS, 220).rotate(90), (500, 250))
    assert sorted(round(face.angle / 90) for face in whosin.detect(photo)) == [-1, 0]


def test_a_face_cut_by_the_edge_is_clipped_flagged_and_recognised():
    cut = Image.open(PORTRAIT).crop((430, 0, 910, 700))
    (face,) = whosin.detect(cut)
    assert face.box[0] == 0
    assert face.cut_off
    assert whosin.verify(cut, PORTRAIT).same


@pytest.mark.parametrize(
    "image",
    [COFFEE, np.zeros((300, 400, 3), np.uint8), np.zeros((1, 1), np.uint8), np.ones((2, 3000))],
)
def test_no_face_is_an_empty_result_and_cannot_tell(image):
    assert whosin.embed(image).embeddings.shape[0] == len(whosin.detect(image)) == 0
    match = whosin.verify(PORTRAIT, image)
    assert (match.same, match.similarity, match.boxes[1]) == (None, None, None)
    assert match.reason == "no face was found in the second photo"


def test_a_cat_is_not_even_the_same_as_itself():
    assert whosin.verify(SAMPLES / "cat.jpg", SAMPLES / "cat.jpg").same is None


def test_verify_tells_people_apart():
    match = whosin.verify(PORTRAIT, SPEECH)
    assert (match.same, match.evidence) == (True, "face")
    assert match.similarity > match.threshold
    assert [whosin.verify(PORTRAIT, other).same for other in (BIDEN, COLLINS, HOPPER)] == [
        False
    ] * 3


def test_verify_takes_the_main_face_unless_told_another():
    photo = Image.new("RGB", (900, 500), "#667")
    photo.paste(head(HOPPER, 140), (0, 0))
    photo.paste(head(COLLINS, 300), (300, 100))
    faces = whosin.detect(photo)
    aside = int(faces.boxes[:, 0].argmin())
    assert whosin.verify(COLLINS, photo).same
    told = whosin.verify(HOPPER, photo, second_face=aside)
    assert (told.same, told.boxes[1]) == (True, faces[aside].box)
    with pytest.raises(whosin.UsageError, match="no face 2"):
        whosin.verify(HOPPER, photo, second_face=2)


def test_threads_get_the_results_of_a_serial_run():
    photos = [PORTRAIT, COLLINS, HOPPER, TWO_PEOPLE] * 3
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(whosin.embed, photos))
    assert [whosin.to_json(f) for f in threaded] == [
        whosin.to_json(whosin.embed(p)) for p in photos
    ]
