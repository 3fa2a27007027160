import numpy as np
import pytest

import whosin
from tests import clips
from tests.clips import frames_of, scene, shot
from tests.support import BIDEN, COFFEE, COLLINS, HOPPER, PORTRAIT, SPEECH, overlap

DIALOGUE = [(PORTRAIT, 150), (COLLINS, 120), (SPEECH, 200), (COLLINS, 170)]


def dialogue():
    return [f for room, (photo, side) in enumerate(DIALOGUE) for f in shot(room, photo, 15, side)]


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return clips.write(tmp_path_factory.mktemp("film") / "film.mp4", dialogue(), sounds=1)


def tracked(tmp_path, frames, **options):
    return whosin.track(clips.write(tmp_path / "clip.mp4", frames, **options))


def test_a_track_ends_at_a_cut_and_a_person_does_not(film):
    tracks = whosin.track(film)
    assert tracks.frames.tolist() == list(range(1, 61))
    assert tracks.times == pytest.approx(np.arange(60) / 25)
    assert tracks.tracks.tolist() == np.repeat([1, 2, 3, 4], 15).tolist()
    assert tracks.people.tolist() == np.repeat([1, 2, 1, 2], 15).tolist()
    assert tracks.cuts == pytest.approx([0.6, 1.2, 1.8])


def test_filled_boxes_follow_a_dancer(tmp_path):
    places = [(170 + 130 * np.sin(n / 5), 70 + 40 * np.sin(n / 2.3)) for n in range(60)]
    frames = [scene(0, (COLLINS, 130, x, y)) for x, y in places]
    tracks = tracked(tmp_path, frames)
    assert (len(tracks), set(tracks.people)) == (60, {1})
    overlaps = [overlap(f.box, whosin.detect(frames[f.frame - 1])[0].box) for f in tracks]
    assert np.percentile(overlaps, 10) > 0.6


def test_a_track_outlasts_a_short_occlusion_and_a_person_a_long_one(tmp_path):
    there, gone = scene(0, (BIDEN, 100, 190, 80)), scene(0)
    hidden = there.copy()
    hidden[80:180, 200:280] = gone[80:180, 200:280]
    tracks = tracked(
        tmp_path, [there] * 15 + [hidden] * 8 + [there] * 15 + [hidden] * 40 + [there] * 15
    )
    assert tracks.frames.tolist() == [*range(1, 39), *range(79, 94)]
    assert (tracks.tracks.tolist(), set(tracks.people)) == ([1] * 38 + [2] * 15, {1})


def test_people_who_cross_keep_their_numbers(tmp_path):
    frames = [scene(0, (BIDEN, 130, 8 * n, 60), (COLLINS, 130, 340 - 8 * n, 70)) for n in range(43)]
    tracks = tracked(tmp_path, frames)
    first, last = (tracks[tracks.frames == frame] for frame in (1, 43))
    left_to_right = [faces.people[faces.boxes[:, 0].argsort()].tolist() for faces in (first, last)]
    assert left_to_right in ([[1, 2], [2, 1]], [[2, 1], [1, 2]])


def test_another_person_in_the_same_chair_is_another_person(tmp_path):
    frames = [scene(0, (photo, 90, 200, 90)) for photo in (BIDEN, COLLINS) for _ in range(20)]
    tracks = tracked(tmp_path, frames)
    assert (tracks[0].person, tracks[-1].person) == (1, 2)


def test_twins_on_screen_together_are_two_people(tmp_path):
    tracks = tracked(tmp_path, [scene(0, (HOPPER, 140, 40, 60), (HOPPER, 140, 280, 60))] * 10)
    assert np.bincount(tracks.people).tolist() == [0, 10, 10]


def test_an_upright_phone_video_gives_a_players_boxes(tmp_path):
    upright = scene(0, (COLLINS, 160, 50, 280), size=(270, 480))
    tracks = tracked(
        tmp_path, [np.rot90(upright)] * 5, prepare=lambda stream: stream.set_display_rotation(-90)
    )
    assert (tracks.width, tracks.height, len(tracks)) == (270, 480, 5)
    assert overlap(tracks[0].box, whosin.detect(upright)[0].box) > 0.9


def test_only_follows_the_person_in_a_photo(film):
    assert whosin.track(film, only=COLLINS).frames.tolist() == [*range(16, 31), *range(46, 61)]
    assert len(whosin.track(film, only=HOPPER)) == 0
    with pytest.raises(whosin.UsageError, match="no face"):
        whosin.track(film, only=COFFEE)


def test_a_live_tracker_knows_people_who_return():
    tracker = whosin.Tracker(bgr=True)
    seen = [tracker.update(frame[..., ::-1], n / 25) for n, frame in enumerate(dialogue())]
    assert [[(f.track, f.person) for f in faces] for faces in seen[7::15]] == [
        [(1, 1)],
        [(2, 2)],
        [(3, 1)],
        [(4, 2)],
    ]
    with pytest.raises(whosin.UsageError, match="must rise"):
        tracker.update(scene(0), 1.0)


def test_json_and_mot_say_the_same_and_eval_reads_both(command, film, tmp_path):
    result = command("track", film, "--json")
    assert result.lines[0].keys() >= {"frame", "time", "track", "person", "box", "score"}
    (tmp_path / "a.jsonl").write_text(result.out)
    (tmp_path / "a.txt").write_text(command("track", film, "--format", "mot").out)
    (scores,) = command(
        "eval", "tracking", tmp_path / "a.txt", tmp_path / "a.jsonl", "--json"
    ).lines
    assert (scores["mota"], scores["idf1"]) == (1, 1)
    assert command("track", film).out.endswith("2 people in 4 tracks and 4 shots.\n")


def test_a_drawn_copy_has_the_librarys_names(command, film, tmp_path):
    command("scan", COLLINS)
    command("name", 1, "Eileen")
    result = command("track", film, "--json", "--draw", tmp_path / "drawn.mp4")
    assert {(line["person"], line["name"]) for line in result.lines} == {(1, None), (2, "Eileen")}
    plain, drawn = (frames_of(file)[20].pixels() for file in (film, tmp_path / "drawn.mp4"))
    rows, columns = np.nonzero(np.abs(plain.astype(int) - drawn).max(axis=2) > 50)
    marked = columns.min(), rows.min(), columns.max(), rows.max()
    assert overlap(marked, result.lines[20]["box"]) > 0.5
    assert command("track", film, "--draw", film, "--overwrite").code == 2


def test_a_broken_video_gives_what_was_readable(command, tmp_path):
    file = clips.write(tmp_path / "a.mkv", dialogue() * 2)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    result = command("track", file, "--json")
    assert (result.code, 40 < len(result.lines) < 80) == (1, True)
    assert "breaks off at 00:00:0" in result.err
    scan = command("scan", file, "--json")
    assert (scan.code, scan.lines[0]["people"]) == (1, 2)
    assert "breaks off" in command("failures").out
