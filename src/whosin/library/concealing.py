"""Decides what `blur` covers, from the tracks of a file and what the user has said."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from whosin.identity.linking import link
from whosin.identity.picking import Lineup
from whosin.library.marks import Mark
from whosin.models.pack import Pack
from whosin.tracking import covers
from whosin.tracking.covers import Scenery
from whosin.tracking.track import Track
from whosin.trail import Trail
from whosin.types import Stretch

_NARROW = "a face is left bare on a weak likeness"


@dataclass(frozen=True)
class Wish:
    """To cover `only` some people, or all `except` them; with nobody given, everyone."""

    kind: Literal["only", "except"]
    faces: np.ndarray
    """A unit vector per person."""
    people: set[int] = field(default_factory=set)
    """Their ids in the library."""

    def covers(self, person: int | None) -> bool:
        return person is not None and (person in self.people) == (self.kind == "only")


@dataclass(frozen=True)
class Plan:
    frames: np.ndarray
    """In order, counted from 0."""
    boxes: np.ndarray
    covered: int
    spared: int
    check: list[Stretch]

    def boxes_in(self, frame: int) -> np.ndarray:
        return self.boxes[slice(*self.frames.searchsorted([frame, frame + 1]))]


def plan(
    pack: Pack, tracks: Sequence[Track], scenery: Scenery, wish: Wish, marks: Sequence[Mark]
) -> Plan:
    sure_score = pack.detector.sure_score
    people, trails = link(pack, tracks), [track.trail for track in tracks]
    lineup = Lineup(pack, tracks, people, wish.faces)
    hide = lineup.possibly() if wish.kind == "only" else ~lineup.surely()
    cleared = [mark.trail for mark in marks if mark.by_user and not wish.covers(mark.person)]
    ordered = [
        mark.trail
        for mark in marks
        if wish.covers(mark.person) and (mark.by_user or wish.kind == "only")
    ]
    by_person = covers.bridged(_among(trails, hide), people[hide].tolist(), scenery)
    hidden, bare = [trail for own in by_person for trail in own], _among(trails, ~hide)
    parts = [_frames_to_cover(pack, trail, scenery, cleared, bare) for trail in hidden]
    for trail in ordered:
        frames = trail.frames(scenery.times)
        parts.append((frames, covers.enlarged(trail.at(scenery.times[frames]).boxes)))
    frames = np.concatenate([np.empty(0, int), *(frames for frames, _ in parts)])
    boxes = np.concatenate([np.empty((0, 4)), *(boxes for _, boxes in parts)])

    check = [
        doubt for own in by_person for doubt in covers.doubts(own, hidden, scenery, sure_score)
    ]
    if wish.kind == "except":
        check += [Stretch(t.start, t.end, _NARROW) for t in _among(trails, lineup.narrowly())]
    covered = sum(_is_covered(t, h, cleared, ordered) for t, h in zip(trails, hide, strict=True))
    order = np.argsort(frames, kind="stable")
    return Plan(frames[order], boxes[order], covered, len(trails) - covered, check)


def _frames_to_cover(
    pack: Pack, trail: Trail, scenery: Scenery, cleared: list[Trail], bare: list[Trail]
) -> tuple[np.ndarray, np.ndarray]:
    """The user's word lifts any cover. A face that may stay bare lifts only a guess."""
    is_faint = trail.scores.max() < pack.detector.min_score
    frames, boxes, unseen = covers.followed(trail, scenery, is_faint)
    times = scenery.times[frames]
    lifted = _on_any(cleared, times, boxes) | (_on_any(bare, times, boxes) & (unseen > 0))
    return frames[~lifted], covers.enlarged(boxes, unseen)[~lifted]


def _on_any(trails: list[Trail], times: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    near = [t.meets(times, boxes) for t in trails if t.start <= times[-1] and times[0] < t.end]
    return np.any([np.zeros(len(times), bool), *near], axis=0)


def _is_covered(trail: Trail, hidden: bool, cleared: list[Trail], ordered: list[Trail]) -> bool:
    if hidden:
        return bool(_on_any(cleared, trail.times, trail.boxes).mean() < 0.5)
    return bool(_on_any(ordered, trail.times, trail.boxes).mean() >= 0.5)


def _among(trails: list[Trail], chosen: np.ndarray) -> list[Trail]:
    return [trails[row] for row in np.flatnonzero(chosen)]
