import shutil
import sqlite3
import stat
import sys
from contextlib import closing

import pytest

import whosin
from tests.support import COLLINS, HOPPER, ROOT


@pytest.fixture
def named(library, tmp_path):
    library.scan(shutil.copy(HOPPER, tmp_path), COLLINS)
    library.name(1, "Grace")
    return library


def spoil(library, script):
    with closing(sqlite3.connect(library.file)) as sql:
        sql.executescript(script)


@pytest.mark.parametrize(
    "released", sorted((ROOT / "tests/store").glob("*.whosin")), ids=lambda f: f.stem
)
def test_a_released_library_is_whole(command, tmp_path, released):
    result = command("check", "--library", shutil.copy(released, tmp_path), "--json")
    assert (result.code, result.lines) == (0, [{"ok": True, "repaired": [], "damage": []}])


@pytest.mark.parametrize(
    ("script", "repaired"),
    [
        ("UPDATE person SET sightings = 0, cover = NULL", ()),
        ("DELETE FROM feature", ()),
        ("UPDATE feature SET vector = x'00'", ("2 of the embeddings of faces",)),
        ("UPDATE feature SET vector = zeroblob(length(vector))", ("2 of the embeddings of faces",)),
    ],
)
def test_what_is_derived_is_rebuilt(named, script, repaired):
    cards = named.cards()
    spoil(named, script)
    assert named.check() == whosin.CheckReport(True, repaired)
    assert (named.cards(), named.find(HOPPER)[0].name) == (cards, "Grace")


def test_a_damaged_face_picture_is_cut_again_by_the_next_scan(named, tmp_path):
    before, picture = named.people(), named.crop(1)
    spoil(named, "UPDATE crop SET jpeg = substr(jpeg, 1, 900) WHERE region = 1")
    assert named.check().repaired == ("1 of the face pictures, which the next scan cuts again",)
    assert named.scan(tmp_path / HOPPER.name, COLLINS).scanned == 1
    assert (named.people(), named.crop(1)) == (before, picture)


def test_an_index_that_lost_its_rows_is_rebuilt(named):
    named.close()
    with closing(sqlite3.connect(named.file)) as sql:
        query = "SELECT rootpage FROM sqlite_schema WHERE name = 'person_by_name'"
        start = (sql.execute(query).fetchone()[0] - 1) * 4096
    data = named.file.read_bytes()
    named.file.write_bytes(data[:start] + data[start:].replace(b"Grace", b"Trace", 1))
    with whosin.Library(named.file) as library:
        assert "indexes" in library.check().repaired[0]
        assert library.check() == whosin.CheckReport(ok=True)
        assert library.names() == {1: "Grace"}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("DELETE FROM asset WHERE id = 1", "the asset is missing for 1 of the rows of sighting"),
        ("DROP TRIGGER assignment_added", "its trigger assignment_added is missing or altered"),
        ("UPDATE region SET x2 = 1e300", "2 of the rows of region cannot be right"),
    ],
)
def test_other_damage_is_named_and_never_backed_up(named, command, tmp_path, script, cause):
    good = named.backup(tmp_path / "copy").read_bytes()
    spoil(named, script)
    result = command("check", "--library", named.file)
    assert (result.code, cause in result.err) == (1, True)
    with pytest.raises(whosin.LibraryError, match="is damaged"):
        named.backup(tmp_path / "copy", overwrite=True)
    assert (tmp_path / "copy").read_bytes() == good


def test_a_verb_that_meets_damage_points_to_check(named):
    spoil(named, "DELETE FROM clock; UPDATE person SET unsettled = 1")
    with pytest.raises(whosin.LibraryError, match="run `whosin check`"):
        named.people()


def test_a_closed_library_is_not_called_damaged(library):
    library.close()
    with pytest.raises(whosin.LibraryError, match="cannot be used"):
        library.check()


def test_a_command_that_meets_a_damaged_picture_points_to_check(named, command, tmp_path):
    spoil(named, "UPDATE crop SET jpeg = x'00'")
    result = command("people", "Grace", "--sheet", tmp_path / "a.jpg", "--library", named.file)
    assert (result.code, "is damaged (2 of the face pictures" in result.err) == (2, True)


def test_a_backup_of_a_library_in_use_has_all_that_was_committed(named, command, tmp_path):
    with closing(sqlite3.connect(named.file)) as writer:
        writer.execute("UPDATE person SET name = 'Half done'")
        result = command("backup", copy := tmp_path / "new/copy", "--library", named.file)
    assert result.code == 0
    assert [file.name for file in copy.parent.iterdir()] == ["copy"]
    assert sys.platform == "win32" or stat.S_IMODE(copy.stat().st_mode) == 0o600
    with whosin.Library(copy) as restored:
        assert restored.people() == named.people()
        assert (restored.undo(), restored.names()) == ("name", {})


def test_a_backup_replaces_nothing_that_matters(named, tmp_path):
    for target in (named.file, f"{named.file}-wal", tmp_path / HOPPER.name):
        with pytest.raises(whosin.UsageError, match="is an input"):
            named.backup(target, overwrite=True)
    copy = named.backup(tmp_path / "copy")
    with pytest.raises(whosin.UsageError, match="exists"):
        named.backup(copy)
    with whosin.Library(copy) as other:
        other.names()
        with pytest.raises(whosin.UsageError, match="in use"):
            named.backup(copy, overwrite=True)
    assert named.backup(copy, overwrite=True) == copy
