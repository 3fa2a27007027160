import shutil
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import whosin
from tests.support import BIDEN, HOPPER, OBAMA_PHOTOS, SAMPLES, SPEECH, photo_names

RELEASED = Path(__file__).with_name("format-1.whosin")


def test_a_library_of_format_1_opens_whole(tmp_path):
    """The fixture stays as it is for ever; every release must open it."""
    with whosin.Library(shutil.copy(RELEASED, tmp_path)) as library:
        barack, joe, officers, filmed = library.people()
        assert (filmed.name, [a.end for a in filmed.appearances]) == ("Tom", [1.0])
        assert (barack.born, joe.hidden) == ("1961-01-01", True)
        assert (barack.id, barack.name, photo_names(barack)) == (1, "Barack Obama", OBAMA_PHOTOS)
        assert (joe.id, joe.name, len(joe.appearances)) == (2, None, 2)
        assert (officers.name, photo_names(officers)) == ("Zoë", {"collins.jpg", "hopper.jpg"})
        assert library.people(4) == [officers]
        assert [failure.path.name for failure in library.failures()] == ["empty.jpg"]
        assert [library.find(photo)[0].person for photo in (SPEECH, BIDEN)] == [1, 2]
        library.scan(SAMPLES)
        assert [len(person.appearances) for person in library.people()] == [5, 2, 2, 1]
        assert (library.undo(), len(library.people())) == ("tag", 3)


def test_a_library_of_format_2_opens_whole(tmp_path):
    with whosin.Library(shutil.copy(RELEASED.with_stem("format-2"), tmp_path)) as library:
        eileen, dan = library.people("Eileen", "Dan")
        seen = {a.path.stem: a for a in eileen.appearances}
        assert {photo: a.evidence for photo, a in seen.items()} == {
            "0": "face",
            "1": "user",
            "3": "body",
        }
        assert library.crop(seen["3"])
        assert [a.box for a in dan.appearances] == [(0, 0, 600, 400)]
        assert [library.undo(), library.undo()] == ["tag", "reject"]
        assert len(library.people("Eileen")[0].appearances) == 4


def test_a_library_of_format_3_opens_whole(tmp_path):
    with whosin.Library(shutil.copy(RELEASED.with_stem("format-3"), tmp_path)) as library:
        assert [(p.name, len(p.appearances)) for p in library.people()] == [("Ada", 2), (None, 1)]
        assert library.find(HOPPER)[0].name == "Ada"
        assert library.undo() == "merge"
        assert [(card.name, card.count) for card in library.cards()] == [("Ada", 1)]


def test_an_upgraded_library_has_the_schema_of_a_new_one(library, tmp_path):
    def schema(file):
        with closing(sqlite3.connect(file)) as sql:
            objects = sql.execute("SELECT type, name FROM sqlite_schema").fetchall()
            columns = {o: sql.execute(f"PRAGMA table_info({o[1]})").fetchall() for o in objects}
            return sql.execute("PRAGMA user_version").fetchone(), columns

    whosin.Library(old := shutil.copy(RELEASED, tmp_path)).close()
    assert schema(old) == schema(library.file) != schema(shutil.copy(RELEASED, tmp_path / "1"))


@pytest.mark.parametrize("content", [b"x", b"notes " * 500, HOPPER.read_bytes()], ids=len)
def test_a_file_that_is_no_library_is_refused_and_left_alone(tmp_path, content):
    (file := tmp_path / "file").write_bytes(content)
    with pytest.raises(whosin.LibraryError, match="not a whosin library"):
        whosin.Library(file)
    assert file.read_bytes() == content


def test_another_programs_database_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE person (id)")
    before = file.read_bytes()
    with pytest.raises(whosin.LibraryError, match="not a whosin library"):
        whosin.Library(file)
    assert file.read_bytes() == before


def test_a_library_from_a_newer_version_is_refused(library):
    with closing(sqlite3.connect(library.file)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(whosin.LibraryError, match="newer whosin"):
        whosin.Library(library.file)


@pytest.mark.parametrize("kind", ["nfs4", "cifs", "smbfs", "fuse.sshfs"])
def test_a_library_on_a_network_share_is_refused_before_it_is_made(tmp_path, monkeypatch, kind):
    mounts = [
        SimpleNamespace(mountpoint=tmp_path.anchor, fstype="ext4", opts="rw"),
        SimpleNamespace(mountpoint=str(tmp_path / "nas"), fstype=kind, opts="rw"),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.raises(whosin.LibraryError, match="network share"):
        whosin.Library(tmp_path / "nas" / "family.whosin")
    assert not (tmp_path / "nas").exists()
    whosin.Library(tmp_path / "nasty.whosin").close()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_a_library_is_private_to_its_owner(library):
    library.scan(HOPPER)
    assert {stat.S_IMODE(f.stat().st_mode) for f in library.file.parent.glob("test.whosin*")} == {
        0o600
    }
