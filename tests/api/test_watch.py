import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest

import whosin
from tests.support import COLLINS, HOPPER, photo_names
from whosin.library import watching


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos/private").mkdir(parents=True)
    shutil.copy(HOPPER, tmp_path / "photos")
    return tmp_path / "photos"


@pytest.fixture
def stop(monkeypatch):
    """Also ends a watch that misses what a test waits for."""
    monkeypatch.setattr(watching, "_QUIET_MILLISECONDS", 100)
    event = threading.Event()
    timer = threading.Timer(90, event.set)
    timer.start()
    yield event
    timer.cancel()


def test_a_library_follows_its_folder(library, folder, stop):
    reports = library.watch(folder, exclude="private", stop=stop)
    assert next(reports).faces == 1
    library.name(library.people()[0].id, "Grace")

    shutil.copy(COLLINS, folder / "private/secret.jpg")
    (folder / "new").mkdir()
    (folder / "new/collins.jpg").write_bytes(COLLINS.read_bytes()[:300])
    assert next(report for report in reports if report.failed).faces == 1
    shutil.copy(COLLINS, folder / "new")
    assert next(report for report in reports if report.scanned).failed == 0

    (folder / "hopper.jpg").rename(folder / "new/grace.jpg")
    (folder / "new/collins.jpg").unlink()
    next(report for report in reports if report.faces == 1)
    assert [(one.name, photo_names(one)) for one in library.people()] == [("Grace", {"grace.jpg"})]
    stop.set()
    assert list(reports) == []


def test_other_files_and_the_library_itself_set_off_no_scan(folder, stop):
    with whosin.Library(folder / "here.whosin") as library:
        reports = library.watch(folder, stop=stop)
        assert next(reports).scanned == 1
        (folder / "notes.txt").write_text("no photo")
        threading.Timer(0.8, stop.set).start()
        assert list(reports) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows a name that is not text")
def test_a_name_that_is_not_text_does_not_end_the_watch(library, folder, stop):
    reports = library.watch(folder, stop=stop)
    next(reports)
    shutil.copy(COLLINS, folder / os.fsdecode(b"caf\xe9.jpg"))
    assert next(reports).faces == 2


def test_a_change_that_nothing_reports_is_found_in_time(library, folder, stop, monkeypatch):
    monkeypatch.setattr(watching, "_SECONDS_BETWEEN_ROUNDS", 0)
    monkeypatch.setattr(watching, "_matters", lambda *_: False)
    reports = library.watch(folder, stop=stop)
    next(reports)
    shutil.copy(COLLINS, folder)
    assert next(reports).faces == 2


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
def test_the_command_reports_each_scan_and_a_failure_once(folder):
    (folder / "empty.jpg").touch()
    with subprocess.Popen(
        [sys.executable, "-m", "whosin", "watch", folder, "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs ignore it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert '"faces":1' in process.stdout.readline().replace(" ", "")
            shutil.copy(COLLINS, folder)
            assert '"faces":2' in process.stdout.readline().replace(" ", "")
        finally:
            process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors.count("empty.jpg"), "Traceback" in errors) == (0, 1, False)
