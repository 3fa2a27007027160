import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageFilter

import whosin
from tests.support import (
    COFFEE,
    COLLINS,
    HOPPER,
    OBAMA_PHOTOS,
    PORTRAIT,
    SAMPLES,
    head,
    person_in,
    photo_names,
)
from whosin.library import scanning


def counts(report):
    return report.scanned, report.unchanged, report.skipped, report.failed


def test_the_samples_group_into_their_people(library):
    report = library.scan(SAMPLES)
    assert (*counts(report), report.faces, report.people) == (10, 0, 1, 0, 9, 2)
    assert [photo_names(person) for person in library.people()] == [
        OBAMA_PHOTOS,
        {"biden.jpg", "obama-and-biden.jpg"},
        {"collins.jpg"},
        {"hopper.jpg"},
    ]


def test_workers_give_the_same_library_as_one_process(library, tmp_path):
    library.scan(SAMPLES, workers=1)
    with whosin.Library(tmp_path / "other.whosin") as other:
        other.scan(SAMPLES, workers=2)
        assert other.people() == library.people()


def test_an_unchanged_rescan_opens_no_photo_and_changes_nothing(library, album, monkeypatch):
    library.scan(album)
    before, opened, open_path = library.people(), [], Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *a, **k: opened.append(path) or open_path(path, *a, **k)
    )
    assert counts(library.scan(album)) == (0, 10, 1, 0)
    assert [path.name for path in opened] == ["CREDITS.md"]
    assert library.people() == before


def test_moved_photos_keep_their_names_without_being_decoded(library, album, tmp_path):
    library.scan(album)
    named = library.name(person_in(library, "hopper.jpg").id, "Grace")
    moved = album.rename(tmp_path / "moved")
    assert counts(library.scan(moved)) == (0, 10, 1, 0)
    (grace,) = library.people("Grace")
    assert grace.id == named.id
    assert [(seen.path, seen.copies) for seen in grace.appearances] == [(moved / "hopper.jpg", ())]


def test_a_copy_is_one_appearance_with_two_paths(library, album):
    shutil.copy(HOPPER, album / "hopper2.jpg")
    library.scan(album)
    (seen,) = person_in(library, "hopper.jpg").appearances
    assert seen.copies == (album / "hopper2.jpg",)


def test_new_tags_on_the_same_picture_keep_its_decisions(library, tmp_path):
    file, exif = tmp_path / "scan.png", Image.Exif()
    Image.open(HOPPER).save(file)
    library.scan(file)
    before = library.name(1, "Grace")
    exif[ExifTags.Base.Artist] = "another tool"
    Image.open(HOPPER).save(file, exif=exif)
    assert library.scan(file).scanned == 1
    assert library.people() == [before]


def test_a_replaced_file_shows_who_is_in_it_now(library, tmp_path):
    file = shutil.copy(HOPPER, tmp_path / "photo.jpg")
    library.scan(file)
    library.name(1, "Grace")
    shutil.copy(COLLINS, file)
    library.scan(file)
    assert [person.name for person in library.people()] == [None]
    assert library.find(HOPPER)[0].name == "Grace"


def test_a_deleted_photo_leaves_the_list_but_an_unplugged_drive_does_not(library, album, tmp_path):
    library.scan(album)
    (album / "collins.jpg").unlink()
    assert library.scan(album).faces == 8
    before = library.people()
    album.rename(tmp_path / "elsewhere")
    album.mkdir()
    library.scan(album)
    assert library.people() == before


def test_bad_files_are_recorded_and_the_scan_goes_on(library, album):
    (album / "empty.jpg").touch()
    (album / "cut.jpg").write_bytes(PORTRAIT.read_bytes()[:9000])
    (album / "page.jpg").write_text("<html>Not found</html>")
    (album / "link.jpg").symlink_to(album / "nowhere.jpg")
    (album / "IMG_1.AAE").write_text("<plist/>")
    (album / "Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0")
    (album / "._hopper.jpg").write_bytes(b"\0\5\x16\7")
    (album / "notes.txt").write_text("BMW service is due")
    report = library.scan(album)
    assert (*counts(report), report.faces) == (10, 0, 5, 4, 9)
    reasons = {failure.path.name: failure.reason for failure in library.failures()}
    assert reasons.keys() == {"empty.jpg", "cut.jpg", "page.jpg", "link.jpg"}
    assert reasons["empty.jpg"] == "the file is empty"
    assert "truncated" in reasons["cut.jpg"]
    assert counts(library.scan(album)) == (0, 10, 5, 4)

    shutil.copy(COFFEE, album / "cut.jpg")
    for name in ("empty.jpg", "page.jpg", "link.jpg"):
        (album / name).unlink()
    assert library.scan(album).failed == 0
    assert library.failures() == []


def test_an_unreadable_file_is_tried_again(library, album, monkeypatch):
    open_path = Path.open

    def refuse(path, *arguments, **options):
        if path.name == "hopper.jpg":
            raise PermissionError(13, "Permission denied")
        return open_path(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        patch.setattr(scanning, "in_parallel", lambda work, paths, *_: (work(p) for p in paths))
        assert library.scan(album).failures[0].reason == "cannot be read (Permission denied)"
    assert counts(library.scan(album)) == (1, 9, 1, 0)


def test_an_interrupted_scan_keeps_what_it_finished(library):
    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.scan(SAMPLES, progress=interrupt)
    assert [photo_names(person) for person in library.people()] == [{"biden.jpg"}, {"collins.jpg"}]
    assert counts(library.scan(SAMPLES)) == (6, 4, 1, 0)


@pytest.mark.parametrize(
    "name", ["Zoë é", "가족 사진", "İstanbul ğş", "a'b\"; DROP --%[x]", os.fsdecode(b"caf\xe9")]
)
def test_any_legal_path_works(library, tmp_path, command, name):
    if sys.platform != "linux" and not name.isprintable():
        pytest.skip("only Linux allows a name that is not text")
    (tmp_path / name).mkdir()
    file = shutil.copy(HOPPER, tmp_path / name / f"{name}.jpg")
    assert library.scan(file.parent).faces == 1
    listed = command("people", "--json", "--library", library.file)
    assert listed.lines[0]["appearances"][0]["path"] == str(file)
    assert command("detect", file, "--draw", tmp_path / "drawn").code == 0
    assert (tmp_path / "drawn" / f"{name}.jpg.faces.jpg").exists()


@pytest.mark.parametrize(
    "pattern", ["Private", "private/", "*/private/*", "2020/Private", "*.JPG", "{album}/2020"]
)
def test_exclude_takes_names_patterns_and_paths(library, tmp_path, pattern):
    album = tmp_path / "Private" / "album"
    (album / "2020/Private").mkdir(parents=True)
    shutil.copy(HOPPER, album / "2020/Private/a.jpg")
    shutil.copy(COLLINS, album / "b.jpeg")
    library.scan(album, exclude=pattern.format(album=album))
    assert [photo_names(person) for person in library.people()] == [{"b.jpeg"}]


def test_thumbnail_folders_and_link_loops_are_passed_over(library, tmp_path):
    for folder in ("album/@eaDir", "album/.thumbnails"):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(COLLINS, tmp_path / folder)
    shutil.copy(HOPPER, tmp_path / "album")
    (tmp_path / "album/loop").symlink_to(tmp_path / "album")
    assert counts(library.scan(tmp_path / "album")) == (1, 0, 0, 0)


def test_pets_food_and_blur_never_become_a_person(library, tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "junk"
    folder.mkdir()
    sources = [Image.open(SAMPLES / "cat.jpg"), Image.open(COFFEE)]
    sources += [
        head(photo, 300).filter(ImageFilter.GaussianBlur(16)) for photo in (PORTRAIT, COLLINS)
    ]
    sources.append(
        Image.fromarray(rng.integers(0, 255, (20, 20, 3), np.uint8)).resize((400, 400), 0)
    )
    for index in range(20):
        variant = sources[index % 5].rotate(rng.uniform(-15, 15))
        variant.reduce(1 + index % 2).save(folder / f"{index}.jpg")
    report = library.scan(folder, workers=1)
    assert (report.scanned, report.people) == (20, 0)


def test_tiny_faces_join_a_person_but_never_start_one(library, tmp_path):
    (folder := tmp_path / "far").mkdir()
    for side in (52, 55, 58):
        photo = Image.new("RGB", (400, 300), "#667")
        photo.paste(head(PORTRAIT, side), (100, 100))
        photo.save(folder / f"{side}.png")
    report = library.scan(folder)
    assert (report.faces, report.people) == (3, 0)
    library.scan(PORTRAIT)
    assert [len(person.appearances) for person in library.people()] == [4]


def test_two_faces_in_one_photo_are_two_people(library, tmp_path):
    twins = Image.new("RGB", (700, 350))
    for left in (0, 350):
        twins.paste(head(COLLINS, 350), (left, 0))
    twins.save(tmp_path / "twins.jpg")
    library.scan(tmp_path / "twins.jpg", COLLINS)
    assert [len(person.appearances) for person in library.people()] == [2, 1]
    assert len({hit.person for hit in library.find(twins)}) == 2
