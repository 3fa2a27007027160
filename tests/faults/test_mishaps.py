"""A full disk, a drive that goes away, and two programs at once."""

import errno
import io
import json
import multiprocessing
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

import whosin
from tests import clips
from tests.support import BIDEN, COLLINS, HOPPER, PORTRAIT, head


@pytest.fixture
def drive(tmp_path):
    (folder := tmp_path / "drive").mkdir()
    for number, photo in enumerate([PORTRAIT, BIDEN, COLLINS, HOPPER]):
        for side in (100, 110):
            head(photo, side).save(folder / f"{number}-{side}.jpg")
    return folder


@pytest.fixture
def no_workers(monkeypatch):
    """A daemon reads each file itself, when its turn comes."""
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)


@contextmanager
def no_file_grows_past(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.usefixtures("no_workers")
def test_a_full_disk_stops_the_work_and_loses_nothing(library, drive, tmp_path):
    library.scan(drive / "0-100.jpg")
    library.name(1, "Barack")
    (table := tmp_path / "people.csv").write_text("earlier")
    room = Path(f"{library.file}-wal").stat().st_size + 200_000
    with no_file_grows_past(room), pytest.raises(whosin.LibraryError, match="disk"):
        library.scan(drive, workers=1)
    finished = len(library.photos())
    with no_file_grows_past(10):
        with pytest.raises(whosin.LibraryError, match="disk"):
            library.name("Barack", "Lost")
        with pytest.raises(whosin.UsageError, match="cannot be written"):
            library.export(table, overwrite=True)
        with pytest.raises(whosin.UsageError, match="cannot be written"):
            library.backup(tmp_path / "copy")
    assert table.read_text() == "earlier"
    assert not [*tmp_path.glob(".*"), *tmp_path.glob("copy*")]
    assert library.check() == whosin.CheckReport(ok=True)
    assert list(library.names().values()) == ["Barack"]
    assert 1 < finished == library.scan(drive).unchanged < 8


@pytest.mark.usefixtures("no_workers")
def test_a_drive_that_goes_away_is_read_when_it_is_back(library, drive, tmp_path):
    def unplug(done, _):
        if done == 3:
            drive.rename(tmp_path / "away")

    report = library.scan(drive, workers=1, progress=unplug)
    assert (report.scanned, report.failed, report.faces) == (3, 5, 3)
    (tmp_path / "away").rename(drive)
    report = library.scan(drive)
    assert (report.scanned, report.unchanged, report.faces, library.failures()) == (5, 3, 8, [])


@pytest.mark.parametrize("name", ["photo.jpg", "clip.mkv"])
@pytest.mark.usefixtures("no_workers")
def test_a_read_error_inside_a_file_is_not_taken_for_damage(library, tmp_path, monkeypatch, name):
    file, open_path = tmp_path / name, Path.open
    if name == "clip.mkv":
        clips.write(file, clips.shot(0, HOPPER, 10))
    else:
        shutil.copy(HOPPER, file)

    class Failing(io.BufferedReader):
        """It fails half way, except for the hash, which reads in another way."""

        def read(self, size=-1):
            if size < 0 or self.tell() + size > file.stat().st_size / 2:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    with monkeypatch.context() as patch:
        patch.setattr(
            Path,
            "open",
            lambda path, *a, **k: (
                Failing(io.FileIO(path)) if path == file else open_path(path, *a, **k)
            ),
        )
        assert [f.reason for f in library.scan(file).failures] == [
            "cannot be read (Input/output error)"
        ]
    report = library.scan(file)
    assert (report.scanned, report.failed, report.faces) == (1, 0, 1)


def test_two_scans_at_once_make_the_library_that_one_makes(library, drive, tmp_path):
    command = [sys.executable, "-m", "whosin", "scan", drive, "--json", "--library", tmp_path / "l"]
    scans = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert [json.loads(scan.communicate()[0])["faces"] for scan in scans] == [8, 8]
    library.scan(drive)
    with whosin.Library(tmp_path / "l") as shared:
        assert shared.check() == whosin.CheckReport(ok=True)
        assert [{a.path for a in p.appearances} for p in shared.people()] == [
            {a.path for a in p.appearances} for p in library.people()
        ]


def test_several_may_make_one_library_at_once(tmp_path):
    def names(file):
        with whosin.Library(file) as library:
            return library.names()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(names, [tmp_path / str(n // 4) for n in range(80)])) == [{}] * 80


def test_a_library_among_the_photos_keeps_its_locks(drive):
    """Without them, the next program to close it would delete the log from under this one."""
    look = "import sys, whosin; whosin.Library(sys.argv[1]).close()"
    with whosin.Library(drive / "family.whosin") as library:
        library.scan(drive, workers=1)
        subprocess.run([sys.executable, "-c", look, library.file], check=True)
        assert Path(f"{library.file}-wal").exists()
