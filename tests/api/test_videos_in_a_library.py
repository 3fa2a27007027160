import csv
import itertools

import av
import numpy as np
import opentimelineio as otio
import pytest

import whosin
from tests import clips
from tests.clips import NTSC, NTSC_FILM, scene, shot
from tests.support import BIDEN, COLLINS, HOPPER, PORTRAIT, SPEECH, pack_with_new


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Obama for a second, then with Collins for one, then Biden for two."""
    both = [scene(1, (SPEECH, 150, 30, 60), (COLLINS, 150, 280, 50))] * 25
    frames = shot(0, SPEECH, 25) + both + shot(2, BIDEN, 50)
    return clips.write(tmp_path_factory.mktemp("film") / "film.mp4", frames)


@pytest.fixture
def scanned(library, film):
    library.scan(PORTRAIT)
    library.name(1, "Barack")
    library.scan(film)
    library.name(library.find(COLLINS)[0].person, "Eileen")
    library.name(library.find(BIDEN)[0].person, "Joe")
    return library


def spans(library, who):
    (person,) = library.people(who)
    return sorted((round(a.start, 2), round(a.end, 2)) for a in person.appearances if a.end)


def test_a_person_named_in_a_photo_is_found_in_a_video_with_times(scanned, film, command):
    assert spans(scanned, "Barack") == [(0, 1), (1, 2)]
    assert scanned.people("Barack")[0].screen_time == pytest.approx(2)
    (hit,) = scanned.find(BIDEN, faces=True)
    assert (hit.appearance.path, hit.appearance.start, hit.appearance.end) == (film, 2, 4)
    assert "00:00:02.000  00:00:04.000" in command("people", "Joe", "--library", scanned.file).out
    assert scanned.scan(film).unchanged == 1


def test_where_people_are_seen_together(scanned, film, command):
    assert scanned.together("Barack", "Eileen") == [whosin.Meeting(film, 1, 2)]
    result = command("people", "Barack", "Joe", "--together", "--library", scanned.file)
    assert result.out == "They are never seen together.\n"


def test_a_track_is_split_reassigned_and_added_and_a_new_detector_keeps_it(scanned, film, tmp_path):
    (whole,) = scanned.people("Joe")[0].appearances
    _, later = scanned.split(whole.id, at="0:03")
    scanned.assign(later.id, to="Jim")
    scanned.tag(film, "Grace", (10, 10, 60, 70), start=0.5, end="1,5")
    expected = {"Joe": [(2, 3)], "Jim": [(3, 4)], "Grace": [(0.5, 1.5)], "Eileen": [(1, 2)]}
    assert {name: spans(scanned, name) for name in expected} == expected
    with whosin.Library(scanned.file, models=pack_with_new("detector", tmp_path / "p")) as renewed:
        assert renewed.scan(film).scanned == 1
        assert {name: spans(renewed, name) for name in expected} == expected
        assert len(renewed.people(sheet=tmp_path / "sheet.png")) == 5
        assert [renewed.undo() for _ in range(3)] == ["tag", "assign", "split"]
        assert (spans(renewed, "Joe"), len(renewed.people())) == ([(2, 4)], 3)


def test_a_new_detector_keeps_the_ids_of_tracks(library, film, tmp_path):
    library.scan(film)
    before = library.people()
    with whosin.Library(library.file, models=pack_with_new("detector", tmp_path / "p")) as renewed:
        renewed.scan(film)
        assert renewed.people() == before


def test_a_correction_is_not_undone_by_later_grouping(scanned):
    scanned.scan(HOPPER)
    stranger = scanned.find(HOPPER)[0].person
    moved = next(seen for seen in scanned.people("Barack")[0].appearances if seen.start == 0)
    scanned.assign(moved.id, to=stranger)
    scanned.scan(SPEECH)
    assert (spans(scanned, stranger), spans(scanned, "Barack")) == ([(0, 1)], [(1, 2)])


def test_new_tags_on_the_same_video_keep_its_decisions(scanned, film, tmp_path):
    with av.open(film) as source, av.open(tmp_path / "retagged.mov", "w") as copy:
        copy.metadata["title"] = "by another tool"
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            copy.mux(packet)
    scanned.scan(tmp_path / "retagged.mov")
    assert [len(seen.copies) for seen in scanned.people("Joe")[0].appearances] == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["split", 1, "--at", 1], "only a track"),
        (["split", 2, "--at", 9], "runs from 00:00:00.000 to 00:00:01.000"),
        (["assign", 10**30, "--to", "Al"], "no appearance"),
        (["assign", 1, "--to", 99], "no person"),
        (["tag", HOPPER, "Al", "--box", "1,1,9,9"], "not in the library"),
        (["tag", PORTRAIT, "Al", "--box", "9,9,1,1"], "A box is"),
        (["tag", PORTRAIT, "Al", "--box", "1,1,9,9", "--end", 3], "is a photo"),
        (["people", "Joe", "--together"], "two or more"),
        (["export", "a.doc"], "must end in"),
        (["export", "a.srt", "--video", PORTRAIT], "not one of the library's videos"),
    ],
)
def test_a_wrong_correction_changes_nothing(scanned, command, arguments, message, monkeypatch):
    monkeypatch.chdir(scanned.file.parent)
    before, result = scanned.people(), command(*arguments, "--library", scanned.file)
    assert (result.code, message in result.err, scanned.people()) == (2, True, before)


def test_export_writes_a_table_and_subtitles_and_spares_what_exists(scanned, film, tmp_path):
    scanned.name("Joe", "=1+1")
    assert scanned.export(tmp_path / "all.csv").written == 5
    with (tmp_path / "all.csv").open(encoding="utf-8-sig") as stream:
        rows = {row["name"]: row for row in csv.DictReader(stream)}
    assert (rows["'=1+1"]["path"], rows["'=1+1"]["start"]) == (str(film), "2.0")
    assert (rows[""]["suggestion"], rows["Barack"]["path"]) == ("Barack", str(PORTRAIT))
    scanned.assign(next(a.id for a in scanned.person("Barack").appearances if a.start == 1), to=1)
    scanned.export(tmp_path / "a.srt", "Barack", "Eileen")
    assert (tmp_path / "a.srt").read_text().split("\n\n") == [
        "1\n00:00:00,000 --> 00:00:01,000\nBarack?",
        "2\n00:00:01,000 --> 00:00:02,000\nBarack, Eileen\n",
    ]
    with pytest.raises(whosin.UsageError, match="exists"):
        scanned.export(tmp_path / "a.srt")


def test_markers_are_at_the_drop_frame_timecode_of_a_prores_file(library, tmp_path):
    empty, there = scene(0, size=(160, 128)), scene(1, (COLLINS, 110, 25, 9), size=(160, 128))

    def stamp(stream):
        stream.metadata["timecode"] = "01:00:00;00"

    frames = [empty] * 1790 + [there] * 20 + [empty] * 5
    library.scan(
        clips.write(tmp_path / "tape.mov", frames, rate=NTSC, codec="prores_ks", prepare=stamp)
    )
    library.name(1, "Eileen")
    library.export(tmp_path / "a.edl")
    assert "01:00:59;20 01:01:00;12" in (tmp_path / "a.edl").read_text()
    (clip,) = otio.adapters.read_from_file(str(tmp_path / "a.edl"), rate=float(NTSC)).find_clips()
    assert (clip.name, clip.duration().value) == ("tape.mov", 20)
    assert clip.source_range.start_time.value == 107_892 + 1790
    assert "* LOC: 01:00:59;20 BLUE    Eileen" in (tmp_path / "a.edl").read_text()


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_times_are_exact_at_the_end_of_an_hour_of_film_rate(library, tmp_path, suffix):
    """The hour is mostly frames that are held, so the rate is variable too."""
    ticks = [*np.random.default_rng(0).choice(86_000, 99, replace=False).tolist(), 0]
    ticks = sorted(set(ticks)) + list(range(86_250, 86_314))
    frames = itertools.chain(
        [scene(0)] * (len(ticks) - 37), shot(0, COLLINS, 30, 90), [scene(0)] * 7
    )
    library.scan(clips.write(tmp_path / f"hour{suffix}", frames, rate=NTSC_FILM, ticks=ticks))
    ((seen,),) = [person.appearances for person in library.people()]
    assert [seen.start, seen.end] == pytest.approx(
        [86_277 / NTSC_FILM, 86_307 / NTSC_FILM], abs=0.002
    )
