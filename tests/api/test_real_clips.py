"""Real footage, each clip for what it is known to hold."""

import numpy as np
import pytest
from PIL import Image

import whosin
from tests.support import BIDEN
from whosin.geometry import boxes_from_corners, iou, paired_iou
from whosin.media.video import Video


@pytest.fixture
def clips(research_data):
    return research_data / "data/video"


def times_of(path):
    with Video(path) as video:
        return np.array([frame.time for frame in video.frames()])


def first_frames(path, tracks):
    return (times_of(path).searchsorted(tracks.cuts) + 1).tolist()


def test_one_person_through_dark_light_and_turns(clips):
    tracks = whosin.track(clips / "david.webm")
    truth = boxes_from_corners(np.loadtxt(clips / "david.txt", delimiter=","))
    labelled = tracks[tracks.frames >= 300]
    on_him = paired_iou(labelled.boxes, truth[labelled.frames - 300]) >= 0.3
    assert np.bincount(labelled.people[on_him]).max() >= 0.95 * len(truth)
    assert tracks.cuts == ()


def test_a_late_start_is_time_zero(clips):
    assert times_of(clips / "delayed_start.mp4") == pytest.approx(np.arange(24) / 25)


def test_in_hevc_a_face_ends_at_the_cut(clips):
    tracks = whosin.track(clips / "face_noface.mov")
    assert (tracks.frames.tolist(), set(tracks.tracks)) == (list(range(1, 73)), {1})


def test_a_single_face_is_one_track_and_the_same_person_in_another_file(clips, library):
    assert whosin.track(clips / "single_face.mp4").tracks.tolist() == [1] * 72
    library.scan(clips / "single_face.mp4", clips / "face_noface.mov")
    (person,) = library.people()
    assert person.screen_time == pytest.approx(4.8, abs=0.1)


def test_no_face_is_no_track(clips):
    tracks = whosin.track(clips / "no_face.mp4")
    assert (len(tracks), tracks.fault) == (0, None)


def test_in_a_crowd_nobody_is_in_two_places(clips):
    tracks = whosin.track(clips / "facenet_pytorch_video.mp4")
    assert np.bincount(tracks.frames)[1:].min() >= 4
    assert len({(face.frame, face.person) for face in tracks}) == len(tracks)
    assert (np.bincount(tracks.people) >= 90).sum() >= 3


def test_variable_rate_and_rotation_show_the_same_faces_at_the_same_time(clips):
    dropped, turned = (
        whosin.track(clips / name) for name in ("goldeneye-vfr-drop3.mp4", "issue-134-rotate.mp4")
    )
    assert dropped.cuts == turned.cuts == pytest.approx([90 * 1001 / 24000, 210 * 1001 / 24000])
    assert (turned.width, turned.height) == (544, 1280)
    plain, sideways = (tracks.boxes[tracks.times > 9.9] for tracks in (dropped, turned))
    unturned = np.column_stack(
        [sideways[:, 1], 544 - sideways[:, 2], sideways[:, 3], 544 - sideways[:, 0]]
    )
    assert iou(unturned, plain).max(axis=1).min() > 0.5


def test_backs_of_heads_are_no_faces(clips):
    tracks = whosin.track(clips / "one-by-one-person-detection.mp4")
    assert tracks.cuts == ()
    assert not np.isin(tracks.frames, [155, 310, 619, 1083]).any()
    # The men who show a sliver of a profile must not be taken for each other.
    assert len(set(tracks.people)) == len(set(tracks.tracks))


def test_across_cuts_a_person_named_in_a_photo_is_found_with_times(clips, library, tmp_path):
    path = clips / "short_hamilton_clip.mp4"
    assert first_frames(path, whosin.track(path)) == [21, 83, 212]
    with Video(path) as video:
        Image.fromarray(video.frame_at(5).pixels()).save(tmp_path / "still.jpg")
    library.scan(tmp_path / "still.jpg")
    library.name(1, "Singer")
    library.scan(path)
    seen = max((a for a in library.people("Singer")[0].appearances if a.end), key=lambda a: a.end)
    assert (seen.start, seen.end) == pytest.approx((3.58, 7.88), abs=0.05)


def test_blurring_one_person_also_covers_a_profile_that_could_be_theirs(clips, tmp_path):
    with Video(clips / "short_hamilton_clip.mp4") as video:
        Image.fromarray(video.frame_at(2).pixels()).save(tmp_path / "profile.png")
    assert whosin.blur(tmp_path / "profile.png", tmp_path / "out.png", only=BIDEN).spared == 0
