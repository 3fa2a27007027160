import motmetrics
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosin.box_tables import TrackBoxes
from whosin.evaluation import tracking
from whosin.geometry import iou

MOTMETRICS_NAMES = {
    "mota": "mota",
    "idf1": "idf1",
    "idp": "idp",
    "motp_distance": "motp",
    "switches": "num_switches",
    "misses": "num_misses",
    "false_positives": "num_false_positives",
    "fragmentations": "num_fragmentations",
    "mostly_tracked": "mostly_tracked",
    "mostly_lost": "mostly_lost",
}


def exact_boxes(*people):
    """Each string is a person, with the id that the tracker gave in each frame."""
    rows = [(f, p, track) for p, ids in enumerate(people) for f, track in enumerate(ids)]
    frames, persons, tracks = map(np.array, zip(*rows, strict=True))
    boxes = persons[:, None] * 20 + np.array([0, 0, 10, 10])
    return TrackBoxes(frames, persons, boxes), TrackBoxes(frames, tracks, boxes)


def jostling(seed, frames=25, people=6):
    """People who overlap, and a tracker that drops, swaps and invents them."""
    rng = np.random.default_rng(seed)
    frame, person = np.divmod(np.arange(frames * people), people)
    corners = (
        rng.uniform(0, 14, (people, 2)) + rng.normal(0, 1, (frames, people, 2)).cumsum(0)
    ).reshape(-1, 2)
    boxes = np.hstack([corners, corners + 20])
    swaps = np.array([rng.permutation(people + 3)[:people] for _ in range(frames)])
    tracks = swaps[(rng.random(frames) < 0.2).cumsum() % frames].ravel()
    truth = TrackBoxes(frame, person, boxes)[rng.random(len(frame)) < 0.8]
    found = TrackBoxes(frame, tracks, boxes + rng.normal(0, 2, boxes.shape))[
        rng.random(len(frame)) < 0.8
    ]
    return truth, found


def by_frame(truth, found):
    for frame in np.union1d(truth.frames, found.frames):
        true, given = truth[truth.frames == frame], found[found.frames == frame]
        yield true.ids, given.ids, iou(true.boxes, given.boxes)


def test_one_change_of_id():
    measures = tracking.score(*exact_boxes("AAAAAABBBB")).measures
    names = ("mota", "fixed_mapping_accuracy", "idf1", "hota")
    assert [measures[name] for name in names] == pytest.approx([0.9, 0.6, 0.6, 0.7211], abs=1e-4)


def test_fourteen_mismatches_in_24_boxes():
    # The three people disagree with their own id in 3, 6 and 5 boxes.
    measures = tracking.score(*exact_boxes("AAAAABBB", "BBDDEEAA", "CCCFFGGH")).measures
    assert (measures["boxes"], measures["mismatches"], measures["switches"]) == (24, 14, 7)
    assert measures["fixed_mapping_accuracy"] == pytest.approx(10 / 24)


@given(st.integers(0, 10**6))
def test_it_agrees_with_motmetrics(seed):
    truth, found = jostling(seed)
    events = motmetrics.MOTAccumulator(auto_id=True)
    for people, tracks, overlaps in by_frame(truth, found):
        events.update(people, tracks, np.where(overlaps >= 0.5, 1 - overlaps, np.nan))
    theirs = motmetrics.metrics.create().compute(events, metrics=MOTMETRICS_NAMES.values()).iloc[0]
    ours = tracking.score(truth, found).measures
    assert {name: ours[name] for name in MOTMETRICS_NAMES} == pytest.approx(
        {name: theirs[their_name] for name, their_name in MOTMETRICS_NAMES.items()}
    )


def test_hota_agrees_with_trackeval_alone_and_pooled():
    hota = pytest.importorskip("trackeval", reason="see CONTRIBUTING.md").metrics.HOTA()
    videos, theirs = [jostling(seed) for seed in range(30)], {}
    for seed, (truth, found) in enumerate(videos):
        people, tracks, overlaps = zip(*by_frame(truth, found), strict=True)
        sequence = {"gt_ids": people, "tracker_ids": tracks, "similarity_scores": overlaps}
        sequence |= {"num_gt_dets": len(truth.ids), "num_tracker_dets": len(found.ids)}
        theirs[seed] = hota.eval_sequence(sequence | {"num_gt_ids": 6, "num_tracker_ids": 9})
        assert tracking.score(truth, found).hota_by_level == pytest.approx(theirs[seed]["HOTA"])
    pooled = tracking.score(*tracking.joined(videos)).hota_by_level
    assert pooled == pytest.approx(hota.combine_sequences(theirs)["HOTA"])


def test_an_ignored_box_is_neither_missed_nor_false():
    truth, found = exact_boxes("AAAA", "BBBB")
    truth.ignored[4:] = True
    measures = tracking.score(truth, found[:6]).measures
    assert (measures["mota"], measures["hota"], measures["boxes"]) == (1, 1, 4)


def test_nothing_to_track_is_undefined_and_nothing_found_is_zero():
    truth, found = exact_boxes("AAAA")
    assert [tracking.score(truth[:0], found).measures[name] for name in ("mota", "hota")] == [
        None
    ] * 2
    measures = tracking.score(truth, found[:0]).measures
    assert [measures[name] for name in ("mota", "hota", "motp_iou")] == [0, 0, None]
