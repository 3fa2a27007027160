import numpy as np
from PIL import Image

import whosin
from tests import clips
from tests.parties import faceless
from tests.support import COLLINS, overlap


def walking(*stages):
    """Each stage is a picture, shown for two seconds as it drifts to the right."""
    pictures = [picture.resize((270, 270)) for picture in stages for _ in range(20)]
    for number, picture in enumerate(pictures):
        frame = Image.new("RGB", clips.SIZE, "#b8b4ac")
        frame.paste(picture, (20 + 2 * number, 0))
        yield np.asarray(frame)


def test_a_track_keeps_its_person_while_they_turn_round(tmp_path):
    front, back = Image.open(COLLINS), faceless(COLLINS)
    tracks = whosin.track(clips.write(tmp_path / "a.mp4", walking(front, back, front), rate=10))
    assert tracks.frames.tolist() == list(range(1, 61))
    assert set(tracks.tracks) == set(tracks.people) == {1}
    assert tracks[30].score < 0.6 < tracks[59].score
    assert overlap(tracks[30].box, tracks.boxes[0] + (60, 0, 60, 0)) > 0.4


def test_a_track_does_not_pass_to_other_clothes(tmp_path):
    back = faceless(COLLINS)
    other = Image.merge("RGB", back.split()[::-1])
    frames = walking(Image.open(COLLINS), back, other, Image.open(COLLINS))
    tracks = whosin.track(clips.write(tmp_path / "a.mp4", frames, rate=10))
    assert tracks.frames.tolist() == [*range(1, 21), *range(61, 81)]
    assert (set(tracks.tracks), set(tracks.people)) == ({1, 2}, {1})
