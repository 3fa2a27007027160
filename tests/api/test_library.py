import shutil
import sqlite3
from contextlib import closing

import pytest
from PIL import Image

import whosin
from tests.support import (
    BIDEN,
    COFFEE,
    COLLINS,
    HOPPER,
    OBAMA_PHOTOS,
    PORTRAIT,
    SAMPLES,
    SPEECH,
    TWO_PEOPLE,
    pack_with_new,
    person_in,
    photo_names,
)


def query(library, sql):
    with closing(sqlite3.connect(library.file)) as connection:
        return connection.execute(sql).fetchall()


def summary(library):
    return {(p.id, p.name, frozenset(a.id for a in p.appearances)) for p in library.people()}


def test_new_photos_join_people_and_ids_and_names_stay(library):
    library.scan(PORTRAIT, BIDEN)
    barack = library.name(person_in(library, PORTRAIT.name).id, "Barack")
    joe = person_in(library, BIDEN.name)
    library.scan(SAMPLES)
    first, second, *_ = library.people()
    assert (first.id, first.name, photo_names(first)) == (barack.id, "Barack", OBAMA_PHOTOS)
    assert (second.id, len(second.appearances)) == (joe.id, 2)


def test_a_name_has_one_spelling_and_stays_text(library):
    library.scan(HOPPER, COLLINS)
    assert library.name(1, "  Zoe\N{COMBINING DIAERESIS}  O'Neil\"; -- ").name == "Zoë O'Neil\"; --"
    assert library.people("ZOË o'neil\"; --")[0].id == 1
    for bad in ("", "   ", "a\x1b[2J", "x" * 201):
        with pytest.raises(whosin.UsageError, match="name"):
            library.name(2, bad)


def test_one_name_for_two_people_makes_them_one(library):
    library.scan(HOPPER, COLLINS)
    library.name(1, "Alice")
    person = library.name(2, "alice")
    assert (person.id, person.name, len(person.appearances)) == (1, "Alice", 2)


def test_a_merge_keeps_the_name_leaves_a_redirect_and_is_logged(library):
    library.scan(HOPPER, COLLINS, BIDEN)
    library.name(2, "Alice")
    merged = library.merge(1, 2)
    assert (merged.id, merged.name, len(merged.appearances)) == (2, "Alice", 2)
    assert library.merge(1, into=3).name == "Alice"
    assert [library.people(old)[0].id for old in (1, 2, 3)] == [3, 3, 3]
    log = "SELECT kind, name, count(*) FROM decision JOIN citation ON id = decision GROUP BY id"
    assert query(library, log) == [
        ("name", "Alice", 1),
        ("merge", "Alice", 2),
        ("merge", "Alice", 2),
    ]
    library.scan(PORTRAIT)
    assert person_in(library, PORTRAIT.name).id == 4


def test_merging_two_names_needs_to_know_which_stays(library):
    library.scan(HOPPER, COLLINS)
    library.name(1, "Alice")
    library.name(2, "Bea")
    with pytest.raises(whosin.UsageError, match="'Alice' and 'Bea'"):
        library.merge(1, 2)
    assert library.merge("Alice", into="Bea").name == "Bea"


@pytest.mark.parametrize("key", [7, "Nobody", -1, 10**30])
def test_an_unknown_person_is_refused(library, key):
    with pytest.raises(whosin.UsageError, match="no person"):
        library.name(key, "Alice")


def test_find_answers_for_every_face_and_leaves_strangers_unknown(library):
    assert [hit.person for hit in library.find(TWO_PEOPLE)] == [None, None]
    library.scan(PORTRAIT, SPEECH, HOPPER)
    library.name(1, "Barack")
    obama, biden = sorted(library.find(TWO_PEOPLE), key=lambda hit: hit.box)
    assert (obama.person, obama.name, obama.evidence) == (1, "Barack", "face")
    assert (biden.person, biden.name, biden.evidence) == (None, None, None)
    assert library.find(COFFEE) == []


def test_find_gives_a_plain_ranking_or_stored_faces(library):
    library.scan(PORTRAIT, SPEECH, HOPPER, COLLINS)
    ranking = library.find(HOPPER, top=5, threshold=float("-inf"))
    assert len(ranking) == 3
    assert ranking[0].person == person_in(library, HOPPER.name).id
    assert ranking[0].similarity > ranking[1].similarity > ranking[2].similarity
    assert [hit.appearance.path for hit in library.find(SPEECH, faces=True)] == [SPEECH, PORTRAIT]


def test_find_sees_what_another_process_decided(library):
    library.scan(HOPPER)
    assert library.find(HOPPER)[0].name is None
    with whosin.Library(library.file) as other:
        other.name(1, "Grace")
    assert library.find(HOPPER)[0].name == "Grace"


def test_import_enrols_the_face_that_a_folder_is_about(library, tmp_path):
    folders = {
        "Barack": [PORTRAIT, TWO_PEOPLE],
        "Jö": [BIDEN, TWO_PEOPLE, COFFEE],
        "Who": [TWO_PEOPLE],
    }
    for name, photos in folders.items():
        (tmp_path / "known" / name).mkdir(parents=True)
        for photo in photos:
            shutil.copy(photo, tmp_path / "known" / name)
    library.scan(SPEECH)
    report = library.import_names(tmp_path / "known")
    assert [(f.path.parent.name, f.path.name) for f in report.failures] == [
        ("Jö", COFFEE.name),
        ("Who", TWO_PEOPLE.name),
    ]
    barack, joe = library.people()
    assert (barack.name, joe.name, len(joe.appearances)) == ("Barack", "Jö", 2)
    evidence = {seen.path.name: seen.evidence for seen in barack.appearances}
    assert evidence == {PORTRAIT.name: "user", TWO_PEOPLE.name: "user", SPEECH.name: "face"}
    library.import_names(tmp_path / "known")
    assert library.people() == [barack, joe]


def test_new_weights_embed_an_old_library_again_without_the_originals(library, album, tmp_path):
    library.scan(album)
    library.name(1, "Barack")
    before = summary(library)
    shutil.rmtree(album)
    with whosin.Library(
        library.file, models=pack_with_new("embedder", tmp_path / "pack")
    ) as renewed:
        assert renewed.find(SPEECH)[0].name == "Barack"
        assert summary(renewed) == before
        model = whosin.embed(SPEECH, models=tmp_path / "pack").model
    used = "SELECT checksum, count(*) FROM feature JOIN network ON network = id GROUP BY id"
    assert query(library, used) == [(model, 9)]


def test_a_new_detector_reads_photos_again_and_keeps_every_decision(library, tmp_path):
    library.scan(SAMPLES)
    library.name(library.merge(3, 4).id, "Officers")
    before, pack = summary(library), pack_with_new("detector", tmp_path / "pack")
    with whosin.Library(library.file, models=pack) as renewed:
        assert renewed.scan(SAMPLES).scanned == 10
        assert summary(renewed) == before


def test_a_named_face_outlives_a_detector_that_misses_it(library, tmp_path):
    library.scan(HOPPER, COLLINS)
    library.name(1, "Grace")
    manifest = pack_with_new("detector", tmp_path / "pack") / "pack.toml"
    manifest.write_text(manifest.read_text().replace("min_score = ", "min_score = 1.0 #"))
    with whosin.Library(library.file, models=manifest.parent) as blind:
        blind.scan(HOPPER, COLLINS)
        assert [person.name for person in blind.people()] == ["Grace"]


def test_a_sheet_shows_each_person_and_never_replaces_a_photo(library, album, tmp_path):
    library.scan(album)
    library.people(sheet=tmp_path / "all.png")
    library.people(1, sheet=tmp_path / "one.jpg")
    assert Image.open(tmp_path / "all.png").height > 2 * Image.open(tmp_path / "one.jpg").height
    with pytest.raises(whosin.UsageError, match="one of the library's photos"):
        library.people(sheet=album / "hopper.jpg")
    assert (album / "hopper.jpg").read_bytes() == HOPPER.read_bytes()
