import io
import sqlite3
from contextlib import closing

import pytest
from PIL import Image

import whosin
from tests.parties import BODY, Guest, Party
from tests.support import COFFEE, HOPPER, person_in

ANNA, BEA = Guest("red coat", "Anna"), Guest("blue dress", "Bea")
RED_BACK, BLUE_BACK = Guest("red coat"), Guest("blue dress")


@pytest.fixture
def party(tmp_path):
    """Anna is person 1, and Bea 2."""
    party = Party(tmp_path)
    party.first = party.photo(ANNA, BEA)
    for person, name in zip(party.library.people(), ("Anna", "Bea"), strict=True):
        party.library.name(person.id, name)
    with party.library:
        yield party


def back_of(party, name):
    (seen,) = [a for a in party.library.people(name)[0].appearances if a.path != party.first]
    return seen


def test_someone_turned_away_is_suggested_and_a_stranger_is_not(party):
    photo = party.photo(RED_BACK, Guest("green suit"))
    assert party.suggestions() == {photo: "Anna"}
    seen = back_of(party, "Anna")
    assert (seen.box, seen.confirmed) == (tuple(BODY), False)
    assert [media.path for media in party.library.photos("Anna")] == [photo, party.first]
    assert Image.open(io.BytesIO(party.library.crop(seen))).size == (192, 192)
    (question,) = party.library.questions()
    assert (question.appearances, question.evidence) == ((seen.id,), "body")
    report = party.library.scan()
    assert (report.faces, report.people, back_of(party, "Anna")) == (2, 2, seen)


@pytest.mark.parametrize("where", [{"hours": 4}, {"hours": -4}, {"folder": "other"}], ids=str)
def test_clothes_count_within_one_event_alone(party, where):
    party.photo(RED_BACK, **where)
    assert party.suggestions() == {}


def test_after_a_change_of_clothes_the_new_ones_count_and_the_old_ones_do_not(party):
    party.photo(Guest("blue dress", "Anna"), hours=24)
    party.photo(RED_BACK, hours=24)
    borrowed = party.photo(BLUE_BACK, hours=24)
    assert party.suggestions() == {borrowed: "Anna"}


@pytest.mark.parametrize(
    "team",
    [[Guest("red coat", "Cleo")], [RED_BACK, RED_BACK], [ANNA, RED_BACK]],
    ids=["another face", "two backs", "beside her"],
)
def test_a_look_alike_withdraws_the_suggestion_and_merges_nobody(party, team):
    photo, blue = party.photo(RED_BACK), party.photo(BLUE_BACK)
    assert party.suggestions() == {photo: "Anna", blue: "Bea"}
    team_photo = party.photo(*team)
    assert party.suggestions() == {blue: "Bea"}
    annas = {seen.path for seen in party.library.person("Anna").appearances}
    assert annas == {party.first, *([team_photo] if ANNA in team else [])}


def test_clothes_never_outvote_a_face(party):
    party.photo(Guest("red coat", "Bea"))
    assert party.suggestions() == {}
    assert [len(party.library.person(name).appearances) for name in ("Anna", "Bea")] == [1, 2]


def test_a_doubtful_but_sharp_face_of_someone_else_rules_her_out(party):
    party.photo(Guest("red coat", "Cleo", face_score=0.7))
    assert party.suggestions() == {}


def test_naming_confirms_no_suggestion_by_clothes_but_assigning_does(party, tmp_path):
    party.photo(RED_BACK)
    seen = back_of(party, "Anna")
    party.library.name("Anna", "Anne")
    assert back_of(party, "Anne") == seen
    party.library.assign(seen.id, to="Anne")
    confirmed = back_of(party, "Anne")
    assert (confirmed.id, confirmed.evidence, confirmed.confirmed) == (seen.id, "user", True)
    assert party.library.export(tmp_path / "faces.npz").written == 2


@pytest.mark.parametrize("not_a_face", [False, True])
def test_a_rejection_lasts_until_it_is_undone(party, not_a_face):
    photo = party.photo(RED_BACK)
    party.library.reject(back_of(party, "Anna").id, not_a_face=not_a_face)
    party.photo(ANNA)
    assert (party.suggestions(), len(party.library.people())) == ({}, 2)
    party.library.undo()
    assert party.suggestions() == {photo: "Anna"}


def test_suggestions_follow_a_corrected_face_and_a_birth_date(party):
    photo = party.photo(RED_BACK)
    party.library.assign(party.library.people("Anna")[0].appearances[0].id, to="Cleo")
    assert party.suggestions() == {photo: "Cleo"}
    party.library.born("Cleo", "2021")
    assert party.suggestions() == {}
    party.library.born("Cleo", None)
    assert party.suggestions() == {photo: "Cleo"}


@pytest.mark.parametrize("box", [(60, 0, 130, 75), (5, 5, 180, 390)], ids=["head", "body"])
def test_a_tag_teaches_clothes_but_no_face(party, box):
    tagged, other = party.photo(Guest("green suit")), party.photo(Guest("green suit"))
    party.library.tag(tagged, "Dan", box)
    assert party.suggestions() == {other: "Dan"}


@pytest.mark.parametrize("by_path", [False, True])
def test_forgetting_erases_the_pictures_of_bodies(party, by_path):
    red, blue = party.photo(RED_BACK), party.photo(BLUE_BACK)
    assert len(party.suggestions()) == 2
    if by_path:
        party.library.forget(path=party.first)
        assert (party.suggestions(), party.library.names()) == ({}, {})
        party.library.forget(path=red)
    else:
        assert party.library.forget("Anna") == 2
        assert party.suggestions() == {blue: "Bea"}
    stored = b"".join(f.read_bytes() for f in party.library.file.parent.glob("party.whosin*"))
    assert (b"of red coat" in stored, b"of blue dress" in stored) == (False, True)


def test_a_tag_with_no_box_is_searchable_and_touches_no_face(library, command, tmp_path):
    library.scan(HOPPER, COFFEE)
    for photo in (HOPPER, COFFEE, COFFEE):
        assert command("tag", photo, "Dan", "--library", library.file).code == 0
    dan, grace = library.people()
    assert {media.path for media in library.photos("Dan")} == {HOPPER, COFFEE}
    assert (len(dan.appearances), library.find(HOPPER)[0].person) == (2, grace.id)
    assert library.export_sidecars(tmp_path / "sidecars").written == 0
    assert whosin.blur(HOPPER, tmp_path / "b.jpg", only="Dan", library=library.file).covered == 0
    assert library.tag(HOPPER, "Grace", grace.appearances[0].box).appearances[0].id == 1
    assert library.forget("Dan") == 2
    assert [person.name for person in library.people()] == ["Grace"]


def test_a_settled_library_is_not_written_to_again(party):
    rejected, replaced = party.photo(RED_BACK), party.photo(BLUE_BACK)
    party.library.reject(back_of(party, "Anna").id)
    with closing(sqlite3.connect(party.library.file, isolation_level=None)) as sql:
        sql.execute("UPDATE location SET asset = 1 WHERE path = ?", [bytes(replaced)])
        party.library.settle()
        version = sql.execute("PRAGMA data_version").fetchone()
        assert rejected not in party.suggestions()
        assert sql.execute("PRAGMA data_version").fetchone() == version
        assert sql.execute("SELECT * FROM body_search WHERE judged_by IS NULL").fetchall() == []


def test_someone_who_was_found_twice_is_not_her_own_look_alike_until_named_apart(party):
    again, back = party.photo(Guest("red coat", "Anna again")), party.photo(RED_BACK)
    assert (len(party.library.people()), list(party.suggestions())) == (3, [back])
    party.library.name(person_in(party.library, again.name).id, "Her sister")
    assert party.suggestions() == {}
