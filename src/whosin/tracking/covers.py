"""Where to cover faces in each frame, also where they were not seen, and what to check."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from whosin.geometry import boxes_around, centres, longer_sides
from whosin.trail import Trail
from whosin.types import Stretch

# A cover is this many times the face's size, and grows for each second that the face is unseen.
_SIZE, _GROWTH_A_SECOND = 1.45, 1.2
_RUN_ON, _RUN_ON_IF_FAINT = 0.5, 0.15
_HEADING_SECONDS = 0.25
_LONGEST_BRIDGE = 2.0
_NOTABLE_HOLE = 0.7
_RECOGNISABLE_SIDE = 48


@dataclass(frozen=True)
class Scenery:
    size: tuple[int, int]
    times: np.ndarray
    """Of every frame."""
    cuts: np.ndarray
    """The times at which nothing carries over from the frame before."""

    def shot_of(self, times: np.ndarray | float) -> np.ndarray:
        return self.cuts.searchsorted(times, "right")


def bridged(trails: Sequence[Trail], people: Sequence[int], scenery: Scenery) -> list[list[Trail]]:
    """Return each person's trails, joined over short gaps in a shot. They come by their start."""
    joined: dict[int, list[Trail]] = defaultdict(list)
    for trail, person in zip(trails, people, strict=True):
        own = joined[person]
        is_near = own and 0 <= trail.start - own[-1].end <= _LONGEST_BRIDGE
        if is_near and scenery.shot_of(own[-1].start) == scenery.shot_of(trail.start):
            trail = own.pop().joined(trail)
        own.append(trail)
    return list(joined.values())


def followed(trail: Trail, scenery: Scenery, is_faint: bool) -> tuple[np.ndarray, ...]:
    """Return frames, the face's likeliest box in each, and the seconds to when it is seen."""
    frames = trail.frames(scenery.times, _RUN_ON_IF_FAINT if is_faint else _RUN_ON)
    frames = frames[scenery.shot_of(scenery.times[frames]) == scenery.shot_of(trail.start)]
    times = scenery.times[frames]
    boxes = trail.at(times).boxes
    for edge, inward in ((trail.times[0], 1), (trail.times[-1], -1)):
        outer, inner = centres(trail.at(edge + inward * np.array([0, _HEADING_SECONDS])).boxes)
        # Half of the way that it was heading: the grown cover then holds both ends of the guess.
        beyond = np.maximum(inward * (edge - times), 0)[:, None] / _HEADING_SECONDS / 2
        boxes += np.tile((outer - inner) * beyond, 2)
    nearest = np.interp(times, trail.times, np.arange(len(trail.times))).round().astype(int)
    return frames, boxes, abs(times - trail.times[nearest])


def enlarged(boxes: np.ndarray, unseen: np.ndarray | float = 0) -> np.ndarray:
    factors = np.asarray(_SIZE + _GROWTH_A_SECOND * unseen)[..., None]
    sides = (boxes[:, 2:] - boxes[:, :2] + longer_sides(boxes)[:, None]) / 2
    return boxes_around(centres(boxes), sides * factors)


def doubts(
    own: Sequence[Trail], others: Sequence[Trail], scenery: Scenery, sure_score: float
) -> Iterator[Stretch]:
    """Yield the stretches in which the face of the person with the trails `own` may show."""
    for trail in own:
        if trail.scores.max() >= sure_score:
            yield from _doubts_about(trail, own, others, scenery, sure_score)


def _doubts_about(
    trail: Trail, own: Sequence[Trail], others: Sequence[Trail], scenery: Scenery, sure_score: float
) -> Iterator[Stretch]:
    rest = [other for other in others if other is not trail]
    # A face that fades and stays away has turned or been hidden. One that goes all at once, or
    # whose person is seen again in the shot, may have been missed.
    for start, end in trail.holes(_NOTABLE_HOLE).tolist():
        during = np.linspace(start, end, 5)[1:-1]
        guesses = zip(trail.at(during).boxes, during.tolist(), strict=True)
        if any(_is_in_the_open(box, time, rest, scenery) for box, time in guesses):
            yield Stretch(start, end, "a face is lost for a while, and its cover is a guess")
    times, shot = scenery.times, scenery.shot_of(trail.start)
    in_the_same_shot = [other for other in own if scenery.shot_of(other.start) == shot]
    for row, edge, step in ((0, trail.start, -_RUN_ON), (-1, trail.end, _RUN_ON)):
        box, bare = trail.boxes[row], edge + step
        in_shot = scenery.shot_of(bare) == shot and times[0] < bare < times[-1]
        is_abrupt = trail.scores[row] >= sure_score
        stays = any((other.start - trail.start) * step > 0 for other in in_the_same_shot)
        if in_shot and (is_abrupt or stays) and _is_in_the_open(box, bare, others, scenery):
            start, end = sorted([bare, float(np.clip(bare + step, times[0], times[-1]))])
            verb = "appears" if step < 0 else "vanishes"
            yield Stretch(start, end, f"a face {verb} in the open, and may be turned away")


def _is_in_the_open(
    box: np.ndarray, time: float, others: Sequence[Trail], scenery: Scenery
) -> bool:
    """Whether a large face is neither at the picture's edge nor behind another's cover."""
    wide = enlarged(box[None])[0]
    is_inside = (wide[:2] >= 0).all() and (wide[2:] <= scenery.size).all()
    is_large = longer_sides(box) >= _RECOGNISABLE_SIDE
    covers = [enlarged(t.at(np.array([time])).boxes)[0] for t in others if t.start <= time < t.end]
    is_behind = any(((c[:2] < centres(box)) & (centres(box) < c[2:])).all() for c in covers)
    return bool(is_inside and is_large) and not is_behind


def merged(stretches: Sequence[Stretch]) -> tuple[Stretch, ...]:
    result: list[Stretch] = []
    for stretch in sorted(stretches, key=lambda stretch: stretch.start):
        if result and stretch.start <= result[-1].end:
            last = result.pop()
            reasons = dict.fromkeys([*last.reason.split("; "), stretch.reason])
            stretch = Stretch(last.start, max(last.end, stretch.end), "; ".join(reasons))
        result.append(stretch)
    return tuple(result)
