import io
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest

import whosin
from tests.support import BIDEN, HOPPER, PORTRAIT, SPEECH, pack_with_new, person_in, seen_in
from tests.synthetic import PACK, add_photos, alike, looks


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def groups(library):
    return {
        p.name or min(a.id for a in p.appearances): {a.id for a in p.appearances}
        for p in library.people()
    }


def siblings(rng, count):
    """Two people alike enough to be grouped as one."""
    first, second = alike(rng, looks(rng), (PACK.thresholds.group + 0.1) / 0.85, 2)
    return alike(rng, first, 0.85, count), alike(rng, second, 0.85, count)


def test_one_correction_parts_two_siblings_and_one_undo_joins_them(library, rng):
    add_photos(library.file, np.vstack(siblings(rng, 10)))
    (both,) = library.people()
    before = library.name(both.id, "Anna")
    library.assign(20, to="Bea")
    assert groups(library) == {"Anna": set(range(1, 11)), "Bea": set(range(11, 21))}
    assert [a.id for a in library.person("Bea").appearances if a.confirmed] == [20]
    assert library.undo() == "assign"
    assert (library.people(), library.names()) == ([before], {both.id: "Anna"})


def test_a_rejection_takes_the_other_sibling_along_and_holds_for_good(library, rng):
    anna, bea = siblings(rng, 10)
    add_photos(library.file, [*anna[:8], *bea[:8]])
    library.name(library.people()[0].id, "Anna")
    library.reject(9)
    add_photos(library.file, [*anna[8:], *bea[8:]])
    assert groups(library) == {"Anna": {*range(1, 9), 17, 18}, 9: {*range(9, 17), 19, 20}}
    library.merge(library.people()[1].id, into="Anna")
    assert groups(library)[9] == {9}


def test_a_correction_moves_nobody_else_out_of_a_group_that_is_one_person(library, rng):
    add_photos(library.file, alike(rng, looks(rng), 0.7, 12))
    library.people()
    library.split(3, 4)
    library.reject(5)
    assert groups(library)[1] == set(range(1, 13)) - {3, 4, 5}


def test_merging_a_rejected_face_by_itself_is_the_later_word(library, rng):
    add_photos(library.file, alike(rng, looks(rng), 0.8, 3))
    library.name(library.people()[0].id, "Anna")
    library.reject(3)
    library.merge(library.people()[1].id, into="Anna")
    assert groups(library) == {"Anna": {1, 2, 3}}


def test_twins_in_one_photo_get_one_name_unless_the_user_says_it_is_a_mirror(library, rng):
    add_photos(library.file, [alike(rng, looks(rng), 0.95, 2)])
    library.name(library.people()[0].id, "Anna")
    assert groups(library) == {"Anna": {1}, 2: {2}}
    library.assign(2, to="Anna")
    assert groups(library) == {"Anna": {1, 2}}


def test_a_face_between_two_named_people_joins_neither(library, rng):
    anna, bea = looks(rng, 2)
    add_photos(library.file, [anna, bea])
    for person, name in zip(library.people(), ["Anna", "Bea"], strict=True):
        library.name(person.id, name)
    add_photos(library.file, [(anna + bea) / np.linalg.norm(anna + bea)])
    assert groups(library) == {"Anna": {1}, "Bea": {2}, 3: {3}}


def test_a_birth_date_keeps_a_person_out_of_earlier_photos_unless_told(library, rng):
    baby = alike(rng, looks(rng), 0.8, 6)
    add_photos(library.file, baby[:2], taken=datetime(2020, 5, 1))
    add_photos(library.file, baby[2:4], taken=datetime(1990, 1, 1))
    library.name(library.people()[0].id, "Mia")
    library.born("Mia", "2020-03")
    add_photos(library.file, baby[4:5], taken=datetime(1991, 1, 1))
    add_photos(library.file, baby[5:])
    assert groups(library)["Mia"] - {6} == {1, 2}
    library.assign(3, to="Mia")
    assert 3 in groups(library)["Mia"]
    with pytest.raises(whosin.UsageError, match="year first"):
        library.born("Mia", "01/02/2020")


def test_every_kind_of_decision_is_undone_exactly(library, album, command):
    library.scan(album)
    face, states = seen_in(library, HOPPER.name).id, []
    for arguments in [
        ("name", 1, "Barack"),
        ("name", 2, "barack"),
        ("split", seen_in(library, BIDEN.name).id),
        ("hide", 3),
        ("born", 1, 1961),
        ("reject", seen_in(library, SPEECH.name).id),
        ("assign", face, "--to", "Grace"),
        ("reject", face, "--not-a-face"),
        ("tag", album / "cat.jpg", "Tom", "--box", "10,10,200,200"),
    ]:
        states.append(library.people())
        assert command(*arguments, "--library", library.file).code == 0
        assert library.people() != states[-1]
    while states:
        assert command("undo", "--library", library.file).code == 0
        assert library.people() == states.pop()
    assert "nothing to undo" in command("undo", "--library", library.file).err


def test_a_tag_is_searchable_and_never_an_example(library):
    library.scan(HOPPER, PORTRAIT)
    library.tag(PORTRAIT, "Grace", (20, 600, 200, 900))
    assert [media.path for media in library.photos("Grace")] == [PORTRAIT]
    assert library.find(PORTRAIT)[0].name is None
    assert library.person("Grace").appearances[0].evidence == "user"


def test_a_box_drawn_on_a_face_names_it_and_its_group_follows(library):
    library.scan(PORTRAIT, SPEECH)
    library.tag(PORTRAIT, "Barack", (330, 40, 640, 460))
    (barack,) = library.people()
    assert (barack.name, sorted(a.confirmed for a in barack.appearances)) == (
        "Barack",
        [False, True],
    )


def test_questions_put_the_most_faces_right_first_and_are_not_asked_twice(library, rng):
    between = PACK.thresholds.group - 0.03
    young, aside, *others = np.eye(4, PACK.embedder.dimensions)
    old = between / 0.9 * young + np.sqrt(1 - (between / 0.9) ** 2) * aside
    people = [(young, 9), (old, 8), (others[0], 4), (others[1], 1)]
    add_photos(library.file, np.vstack([alike(rng, face, 0.9, n) for face, n in people]))
    library.name(library.people()[0].id, "Anna")
    same, who = library.questions()
    assert (same.proposal.name, same.appearances) == ("Anna", tuple(range(10, 18)))
    assert (who.proposal, who.person.count) == (None, 4)
    library.reject(*same.appearances, person="Anna")
    library.hide(who.person.id)
    add_photos(library.file, alike(rng, young, 0.6, 1))
    asked = [(q.proposal and q.proposal.name, len(q.appearances)) for q in library.questions()]
    assert asked == [(None, 8), ("Anna", 1)]


def test_cards_count_as_people_does(library, album):
    library.scan(album)
    library.name(person_in(library, HOPPER.name).id, "Grace")
    library.hide(2)
    (album / "obama-speech.jpg").unlink()
    library.scan(album)
    shelves = [
        [(c.name, c.count) for c in library.cards(s)] for s in ("regular", "passing", "hidden")
    ]
    assert shelves == [[(None, 4), ("Grace", 1)], [(None, 1)], [(None, 2)]]
    assert library.cards()[0].cover == library.person(1).appearances[0].id


def stored_bytes(library, person):
    with closing(sqlite3.connect(library.file)) as connection:
        query = """SELECT jpeg, vector FROM assignment JOIN region USING (sighting)
            JOIN crop ON crop.region = id JOIN feature ON feature.region = id WHERE person = ?"""
        rows = connection.execute(query, [person]).fetchall()
    return [piece for jpeg, vector in rows for piece in (jpeg[900:940], jpeg[-50:], vector[:40])]


@pytest.mark.parametrize("by_path", [False, True])
def test_nothing_of_what_is_forgotten_stays_or_comes_back(
    library, album, tmp_path, command, by_path
):
    (album / "private").mkdir()
    for photo in album.glob("*biden*"):
        shutil.move(photo, album / "private")
    library.scan(album)
    library.name(2, "Old Name")
    library.name(2, "Joseph")
    library.reject(seen_in(library, HOPPER.name).id, person="Joseph")
    library.name(1, "Barack")
    secrets = [b"Old Name", b"Joseph", *stored_bytes(library, 2)] + [b"private"] * by_path

    def traces():
        content = b"".join(file.read_bytes() for file in tmp_path.glob("test.whosin*"))
        return [secret in content for secret in secrets]

    assert sum(traces()) > 7
    what = album / "private" if by_path else "Joseph"
    assert command("forget", what, "--yes", "--library", library.file).code == 0
    assert not any(traces())
    with whosin.Library(library.file, models=pack_with_new("detector", tmp_path / "p")) as renewed:
        assert renewed.scan(album).faces == 7 - by_path
        assert (renewed.find(BIDEN)[0].person, renewed.find(SPEECH)[0].name) == (None, "Barack")
        with pytest.raises(whosin.UsageError, match="nothing to undo"):
            renewed.undo()


def test_forget_asks_first(library, command, monkeypatch):
    library.scan(HOPPER)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert command("forget", 1, "--library", library.file).code == 1
    assert len(library.people()) == 1
