from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from whosin.identity.grouping import moments
from whosin.tracking.pace import Pace, Pacer
from whosin.types import Faces


def looked_at(lefts, cuts=(), pace=Pace(0.5, 4)):  # noqa: B008
    """`lefts` holds a face's left edge in each frame, or None."""

    def detect(frame):
        boxes = np.reshape(
            [] if frame.left is None else [frame.left, 0, frame.left + 50, 50], (-1, 4)
        )
        return Faces(
            99, 99, boxes, np.ones(len(boxes)), np.zeros((len(boxes), 5, 2)), boxes[:, 0] < 0
        )

    frames = [
        (SimpleNamespace(number=n, time=n / 24, left=left, width=99, height=99), n in cuts)
        for n, left in enumerate(lefts)
    ]
    return [look.frame.number for look in Pacer(pace, detect, 0.5).looks(frames)]


def test_a_still_face_gets_few_looks_and_a_moving_one_more():
    assert looked_at([0] * 49) == [0, 12, 24, 36, 48]
    assert looked_at(range(0, 49 * 4, 4)) == list(range(0, 49, 3))


@given(st.integers(1, 40), st.integers(13, 40), st.sets(st.integers(1, 80), max_size=4))
def test_the_frames_where_a_face_comes_and_goes_are_found_and_both_sides_of_a_cut(wait, stay, cuts):
    lefts = [None] * wait + [0] * stay + [None] * (90 - wait - stay)
    looks = looked_at(lefts, cuts)
    assert looks == sorted(set(looks))
    changes = {wait, wait + stay, *cuts}
    assert {0, 89, *changes, *(frame - 1 for frame in changes)} <= set(looks)


def test_restless_footage_stays_within_the_budget():
    looks = looked_at([n % 7 * 60 for n in range(24 * 100)])
    assert 380 < len(looks) <= 4 * 100 + 31


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 9), st.integers(1, 5)), max_size=12))
def test_two_tracks_share_a_moment_exactly_if_they_are_on_screen_together(tracks):
    assets, starts, lengths = np.reshape(tracks, (-1, 3)).T
    shared = moments(assets, np.column_stack([starts, starts + lengths]).astype(float))
    for (a, start, length), own in zip(tracks, shared, strict=True):
        together = [a == b and start < s + n and s < start + length for b, s, n in tracks]
        assert [not own.isdisjoint(other) for other in shared] == together
