from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosin.geometry import unit
from whosin.identity.events import events
from whosin.identity.piper import Piper, among, filled

TEMPERATURES, NOON = dict.fromkeys(["body", "head", "face"], 0.1), datetime(2020, 5, 1, 12)
ABSENT = [np.nan] * 3


def test_the_filling_test_vector():
    whole, part = np.array([[0.5, 0.3, 0.2]] * 2), np.array([[0.25, 0.75, 0], [0, 0, 0]])
    present, absent = filled(part, np.array([True, True, False]), whole)
    assert present == pytest.approx([0.30, 0.66, 0.04])
    assert absent == pytest.approx([0.5, 0.3, 0.2])


@given(st.integers(0, 10**6), st.integers(1, 12), st.floats(0, 1))
def test_every_filled_distribution_sums_to_one(seed, count, rarity):
    rng = np.random.default_rng(seed)
    parts = {name: unit(rng.standard_normal((count + 5, 8))) for name in TEMPERATURES}
    for name in ("head", "face"):
        parts[name][rng.random(count + 5) < rarity] = np.nan
    rows = np.arange(count + 5)
    piper = Piper(among(parts, rows[:count]), rng.integers(5, size=count), TEMPERATURES)
    votes = np.array([own for _, own in piper.votes(among(parts, rows[count:]))])
    assert votes.shape == (3, 5, len(piper.people))
    assert votes.min() >= -1e-6
    assert votes.sum(axis=2) == pytest.approx(1, abs=1e-5)


def test_filling_keeps_a_part_from_voting_for_the_only_person_it_knows():
    a, b, _ = np.eye(3)
    piper = Piper(
        {"body": np.array([a, b]), "face": np.array([a, ABSENT])}, np.array([7, 9]), TEMPERATURES
    )
    probes, weights = {"body": np.array([b]), "face": np.array([b])}, {"body": 0.4, "face": 0.6}
    assert piper.part("face", probes).tolist() == [[1, 0]]
    assert piper.people[piper.scores(probes, weights, fill=False).argmax()] == 7
    assert piper.people[piper.scores(probes, weights).argmax()] == 9


def test_a_face_decides_between_two_who_dress_alike_from_one_example_each():
    a, b, c = np.eye(3)
    piper = Piper({"body": np.array([c, c]), "face": np.array([a, b])}, np.arange(2), TEMPERATURES)
    probes = {"body": np.array([c, c, c]), "face": np.array([b, a, ABSENT])}
    scores = piper.scores(probes, {"body": 0.5, "face": 0.5})
    assert scores.round(2).tolist() == [[0.25, 0.75], [0.75, 0.25], [0.5, 0.5]]


def shots(minutes, folder="party", first=0):
    return [(n, folder, NOON + timedelta(minutes=m)) for n, m in enumerate(minutes, first)]


def test_an_event_ends_at_a_long_pause_and_with_its_folder():
    found = events(shots([0, 100, 200, 500, 510]) + shots([5], "elsewhere", first=5))
    assert found == [{0, 1, 2}, {3, 4}, {5}]


@pytest.mark.parametrize("minutes", [[0] * 3, [0] * 40, [0] * 40 + [1]], ids=len)
def test_scans_with_one_time_are_no_event(minutes):
    assert len(events(shots(minutes))) == len(minutes)


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from("ab"))))
def test_every_photo_is_in_one_event_however_it_is_copied(files):
    found = events((photo, folder, NOON + timedelta(hours=photo)) for photo, folder in files)
    assert sorted(photo for event in found for photo in event) == sorted(dict(files))
