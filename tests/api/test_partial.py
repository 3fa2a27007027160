import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import whosin
from tests.support import BIDEN, COFFEE, COLLINS, HOPPER, PORTRAIT, SAMPLES, SPEECH, seen_in
from tests.synthetic import alike
from whosin.api.photos import open_piece
from whosin.experiments import covers
from whosin.geometry import fit_similarity, invert, move_points
from whosin.identity import handicaps
from whosin.identity.gallery import Gallery
from whosin.imaging.align import MARGIN, TEMPLATE, cut_crops
from whosin.media.photo import Photo
from whosin.models.pack import BUILTIN, load_pack

# Corners on an aligned face.
PARTS = {
    "eyes": [[14, 22], [98, 74]],
    "left half": [[8, 20], [62, 112]],
    "right half": [[50, 20], [104, 112]],
    "nose and mouth": [[18, 58], [94, 116]],
}
EVERYONE = (SPEECH, BIDEN, COLLINS, HOPPER)


def piece_of(photo, part):
    to_photo = invert(fit_similarity(whosin.detect(photo)[0].landmarks, TEMPLATE))
    middle, size = np.mean(PARTS[part], axis=0), np.ptp(PARTS[part], axis=0)
    middle, size = move_points(middle, to_photo), size * np.hypot(*to_photo[0, :2])
    return Image.open(photo).crop(np.append(middle - size / 2, middle + size / 2).tolist())


def wearing(cover, photo):
    (crop,) = cut_crops(Photo(photo).pixels(), whosin.detect(photo).landmarks[:1])
    cover(crop, np.random.default_rng(1))
    return np.pad(crop, [(MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)], "edge")


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    with whosin.Library(tmp_path_factory.mktemp("known") / "known.whosin") as library:
        library.scan(EVERYONE)
        for person in library.people():
            library.name(person.id, person.appearances[0].path.stem)
        yield library


@pytest.mark.parametrize("part", PARTS)
def test_a_piece_is_most_like_its_own_person(known, part):
    piece = piece_of(PORTRAIT, part)
    hits = known.find(piece, partial=True, top=3, threshold=float("-inf"))
    assert (len(hits), hits[0].name, hits[0].evidence) == (3, SPEECH.stem, "partial")
    assert hits[0].similarity > hits[1].similarity >= hits[2].similarity
    match = whosin.verify(SPEECH, piece, partial=True)
    assert match.same is not False
    assert match.similarity == pytest.approx(hits[0].similarity, abs=0.03)
    assert not any(whosin.verify(other, piece, partial=True).same for other in EVERYONE[1:])


@pytest.mark.parametrize("scale", [0.4, 1, 6])
def test_half_a_face_gets_its_name_at_any_size(known, scale):
    piece = piece_of(PORTRAIT, "left half")
    piece = piece.resize([round(side * scale) for side in piece.size], Image.Resampling.LANCZOS)
    (hit,) = known.find(piece, partial=True)
    assert (hit.name, hit.evidence, hit.reason) == (SPEECH.stem, "partial", None)
    (hit,) = known.find(piece, partial=True, faces=True)
    assert hit.appearance.path == SPEECH


def test_a_whole_photo_may_be_given_as_a_piece(known):
    assert known.find(PORTRAIT, partial=True)[0].name == SPEECH.stem


@pytest.mark.parametrize("part", PARTS)
def test_a_stranger_s_piece_gets_no_name(library, part):
    (hit,) = library.find(piece_of(PORTRAIT, part), partial=True)
    assert (hit.person, hit.similarity) == (None, None)
    library.scan(EVERYONE[1:])
    (hit,) = library.find(piece_of(PORTRAIT, part), partial=True)
    assert (hit.person, hit.evidence) == (None, None)


@pytest.mark.parametrize(
    ("piece", "reason"),
    [
        (Image.new("RGB", (80, 60), (224, 172, 140)), "blank"),
        (Image.open(HOPPER).resize((9, 11)), "too small"),
        (Image.open(HOPPER).resize((3000, 2)), "too small"),
        (np.random.default_rng(0).integers(256, size=(90, 90, 3), dtype=np.uint8), "no part"),
        (Image.linear_gradient("L"), "no part"),
        (COFFEE, "no part"),
    ],
)
def test_what_is_no_piece_of_a_face_never_matches(known, piece, reason):
    for threshold in (None, float("-inf")):
        match = whosin.verify(SPEECH, piece, partial=True, threshold=threshold)
        (hit,) = known.find(piece, partial=True, threshold=threshold)
        assert (match.same, hit.person, match.reason) == (None, None, hit.reason)
        assert reason in hit.reason


@pytest.mark.parametrize("cover", [covers.mask, covers.sunglasses])
def test_a_cover_is_noticed_and_makes_no_strangers_alike(known, library, cover, tmp_path):
    covered = wearing(cover, PORTRAIT)
    match, (hit,) = whosin.verify(SPEECH, covered), known.find(covered)
    assert (match.same, match.evidence) == (True, "partial")
    assert (hit.name, hit.evidence) == (SPEECH.stem, "partial")

    for photo in (PORTRAIT, *EVERYONE[1:]):
        Image.fromarray(wearing(cover, photo)).save(tmp_path / f"{photo.stem}.png")
    both = whosin.verify(covered, tmp_path / "biden.png")
    assert both.same is not True
    assert both.threshold > whosin.verify(SPEECH, BIDEN).threshold
    library.scan(SPEECH, list(tmp_path.glob("*.png")))
    assert [len(person.appearances) for person in library.people()] == [2, 1, 1, 1]
    assert seen_in(library, f"{PORTRAIT.stem}.png").evidence == "partial"
    assert seen_in(library, SPEECH.name).evidence == "face"


def test_a_face_that_the_frame_cuts_is_partial_evidence():
    match = whosin.verify(SPEECH, SAMPLES / "obama-cut-off.jpg")
    assert (match.same, match.evidence) == (True, "partial")
    assert whosin.verify(SPEECH, PORTRAIT).evidence == "face"


def test_a_close_crop_that_the_detector_misses_is_still_compared(known):
    piece = piece_of(PORTRAIT, "left half")
    crops = (piece.resize((round(side * 0.6), side)) for side in range(40, 400, 20))
    missed = next(crop for crop in crops if not whosin.detect(crop))
    assert whosin.verify(SPEECH, missed).evidence == known.find(missed)[0].evidence == "partial"
    assert (whosin.verify(SPEECH, COFFEE).similarity, known.find(COFFEE)) == (None, [])


def test_a_library_of_look_alikes_asks_more_of_a_piece():
    piece, rng = open_piece(load_pack(), piece_of(PORTRAIT, "eyes")), np.random.default_rng(0)

    def threshold(count, likeness):
        vectors = alike(rng, piece.embedding, likeness**2, count)
        people = Gallery.of_faces(np.arange(count), vectors, handicaps.none(count))
        return piece.threshold(people, count), (vectors @ piece.embedding).max()

    (usual, _), (crowded, closest) = threshold(1000, 0.05), threshold(1000, 0.4)
    assert usual < closest < crowded
    assert threshold(20, 0.05)[0] == threshold(20, 0.4)[0] < usual


def test_a_pack_without_a_placer_says_so(tmp_path):
    replace(load_pack(shutil.copytree(BUILTIN, tmp_path / "pack")), placer=None).save()
    match = whosin.verify(SPEECH, COFFEE, partial=True, models=tmp_path / "pack")
    assert (match.same, "no placer" in match.reason) == (None, True)
    assert whosin.verify(SPEECH, PORTRAIT, partial=True, models=tmp_path / "pack").same


def test_the_commands_take_a_piece(command, known, tmp_path):
    piece_of(PORTRAIT, "left half").save(piece := tmp_path / "piece.png")
    (match,) = command("verify", SPEECH, piece, "--partial", "--json").lines
    (hit,) = command("find", piece, "--partial", "--library", known.file, "--json").lines
    assert (match["same"], match["evidence"], hit["name"]) == (True, "partial", SPEECH.stem)
    result = command("find", COFFEE, "--partial", "--library", known.file)
    assert (result.code, "Cannot tell" in result.err) == (0, True)
    assert command("find", piece, "--partial", "--aligned", "--library", known.file).code == 2
    assert command("verify", SPEECH, piece, "--partial", "--second-face", 0).code == 2
