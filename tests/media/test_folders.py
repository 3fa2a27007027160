"""What real folders hold besides plain photos, and the limits on it."""

import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

import whosin
from tests import clips
from tests.raws import dng
from tests.support import COLLINS, HOPPER, head
from whosin.formats.text import read_text
from whosin.media import limits
from whosin.media.photo import Photo
from whosin.media.video import Video
from whosin.media.walk import walk


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    head(HOPPER, 120).save(tmp_path / "photos/IMG_1.JPG")
    return tmp_path / "photos"


def names_in(library):
    return sorted(media.path.name for media in library.photos())


def test_a_raw_is_read_unless_its_jpeg_lies_beside_it(library, folder):
    pytest.importorskip("rawpy")
    for name in ("img_1.dng", "IMG_2.DNG"):
        (folder / name).write_bytes(dng(head(COLLINS, 120)))
    report = library.scan(folder)
    assert (report.skipped, report.faces, names_in(library)) == (1, 2, ["IMG_1.JPG", "IMG_2.DNG"])
    assert library.scan(folder / "img_1.dng").skipped == 0


def test_without_its_extra_a_raw_is_skipped_with_a_word(library, folder, monkeypatch, caplog):
    for name in ("IMG_1.CR2", "IMG_2.NEF"):
        (folder / name).write_bytes(dng(head(COLLINS, 120)))
    monkeypatch.setitem(sys.modules, "rawpy", None)
    report = library.scan(folder)
    assert (report.scanned, report.skipped, report.failed) == (1, 2, 0)
    assert caplog.messages == [
        'whosin: skipping 1 of the files, as camera RAW needs an extra: pip install "whosin[raw]"'
    ]


def test_a_live_photo_is_one_photo_but_a_film_with_a_poster_is_read(library, folder):
    def as_apple_does(stream):
        stream.container.metadata["com.apple.quicktime.content.identifier"] = "0"

    frames = clips.shot(0, HOPPER, 3)
    clips.write(folder / "IMG_1.MOV", frames, prepare=as_apple_does, movflags="use_metadata_tags")
    clips.write(folder / "IMG_1.mp4", frames)
    assert library.scan(folder).skipped == 1
    assert names_in(library) == ["IMG_1.JPG", "IMG_1.mp4"]


@pytest.mark.parametrize("mark", [{"st_file_attributes": 0x400020}, {"st_flags": 0x40000020}])
def test_a_cloud_placeholder_is_never_opened(library, folder, monkeypatch, caplog, mark):
    library.scan(folder)
    for name in ("IMG_2.JPG", "IMG_2.MOV", "notes.txt"):
        shutil.copy(folder / "IMG_1.JPG", folder / name)
    stat, open_path, opened = Path.stat, Path.open, []

    def marked(path, **options):
        status = stat(path, **options)
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        return SimpleNamespace(**fields | mark) if path.parent == folder else status

    monkeypatch.setattr(Path, "stat", marked)
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: opened.append(p) or open_path(p, *a, **k))
    report = library.scan(folder)
    assert (report.skipped, report.failed, names_in(library)) == (4, 0, ["IMG_1.JPG"])
    assert folder not in {path.parent for path in opened}
    assert "3 of the files, as they are only in the cloud" in caplog.text


def test_previews_of_other_programs_and_our_own_drafts_are_passed_over(library, folder):
    for place in ("My Previews.lrdata/a.jpg", "P.photoslibrary/resources/a.jpg", ".whosin-1.jpg"):
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(COLLINS, folder / place)
    (folder / "P.photoslibrary/originals").mkdir()
    shutil.copy(HOPPER, folder / "P.photoslibrary/originals")
    library.scan(folder)
    assert names_in(library) == ["IMG_1.JPG", "hopper.jpg"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such files")
def test_pipes_and_links_to_themselves_do_not_stop_a_scan(library, folder):
    os.mkfifo(folder / "pipe.jpg")
    for name in ("self", ".self"):
        (folder / name).symlink_to(name)
    report = library.scan(folder)
    assert (report.scanned, report.skipped, report.failed) == (1, 3, 0)


def test_an_unreadable_folder_is_reported_and_its_photos_stay(library, folder, monkeypatch):
    library.scan(folder.parent)
    scandir = os.scandir

    def refuse(path):
        if path == folder:
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        report = library.scan(folder.parent)
    assert report.failures == (whosin.Failure(folder, "cannot be read (Permission denied)"),)
    assert report.faces == 1
    library.scan(folder.parent)
    assert library.failures() == []


def test_folders_nested_past_the_limit_are_refused_by_name(tmp_path):
    (deepest := tmp_path.joinpath(*"d" * 101)).mkdir(parents=True)
    (deepest.parent / "a.jpg").touch()
    faults = []
    assert len(list(walk([tmp_path], (), lambda *fault: faults.append(fault)))) == 1
    assert [(path, "limit of 100" in error.strerror) for path, error in faults] == [(deepest, True)]


@pytest.mark.parametrize(("read", "limit"), [(Photo, "4 GB"), (read_text, "1,000 MB")])
def test_a_file_past_the_limit_is_refused_unread(tmp_path, read, limit):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(limits.MAX_PHOTO_BYTES + 1)
    with pytest.raises(whosin.WhosinError, match=f"limit of {limit}"):
        read(tmp_path / "huge")
    (tmp_path / "huge").unlink()


def test_three_hours_pass_and_a_longer_video_than_the_limit_does_not(tmp_path):
    frames = [clips.scene(0, size=(32, 32))] * 3
    film = clips.write(tmp_path / "a.mkv", frames, rate=1, ticks=[0, 1, 3 * 3600])
    assert clips.frames_of(film)[-1].time == 3 * 3600
    clips.write(film, frames, rate=1, ticks=[0, 1, 49 * 3600])
    with pytest.raises(whosin.VideoError, match="limit of 48 hours"):
        Video(film)


def test_a_panorama_is_read(tmp_path):
    wide = Image.new("RGB", (40_000, 200), "gray")
    wide.paste(head(HOPPER, 200), (39_000, 0))
    wide.save(tmp_path / "wide.jpg")
    (face,) = whosin.embed(tmp_path / "wide.jpg")
    assert 39_000 < face.box[0] < face.box[2] < 39_200
