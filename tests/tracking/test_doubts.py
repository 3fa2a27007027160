import numpy as np

from whosin.tracking import covers
from whosin.trail import Trail

SCENERY = covers.Scenery((1000, 1000), np.arange(0, 20, 0.1), np.array([0.0, 15.0]))


def trail(start, end, edge_score, box=(400, 400, 500, 500)):
    times = np.arange(start, end, 0.1)
    scores = np.interp(
        times, [start, start + 0.5, end - 0.6, end - 0.1], [edge_score, 1, 1, edge_score]
    )
    return Trail(np.column_stack([times, np.tile(box, (len(times), 1)), scores]), end)


def listed(*own):
    return [(round(s.start, 1), round(s.end, 1)) for s in covers.doubts(own, own, SCENERY, 0.9)]


def test_a_face_that_fades_for_good_is_not_listed():
    assert listed(trail(3, 6, 0.3)) == []


def test_a_face_that_comes_and_goes_at_once_is_listed():
    assert listed(trail(3, 6, 0.95)) == [(2.0, 2.5), (6.5, 7.0)]


def test_a_face_that_fades_is_listed_if_its_person_is_back_in_that_shot():
    assert listed(trail(3, 6, 0.3), trail(10, 12, 0.3)) == [(6.5, 7.0), (9.0, 9.5)]
    assert listed(trail(3, 6, 0.3), trail(17, 19, 0.3)) == []


def test_a_face_that_leaves_by_the_edge_is_not_listed():
    assert listed(trail(3, 6, 0.95, box=(0, 400, 100, 500))) == []
