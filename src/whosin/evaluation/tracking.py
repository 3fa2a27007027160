"""CLEAR (Bernardin and Stiefelhagen 2008), IDF1 (Ristani 2016) and HOTA (Luiten 2021).

All work on one sparse list of overlapping boxes. Most overlaps have no rival, so only the frames
where boxes compete are visited one by one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array, csgraph

from whosin.box_tables import TrackBoxes
from whosin.columns import Columns
from whosin.evaluation.measures import Measures, codes, mean, ratio, rows_by_key
from whosin.geometry import paired_iou

HOTA_LEVELS = np.arange(1, 20) * 0.05
_EPSILON = 1e-12
_PAIRS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class _Overlaps(Columns):
    """Pairs of a true and a found box in one frame, in the order of the true boxes."""

    true: np.ndarray
    found: np.ndarray
    iou: np.ndarray


@dataclass(frozen=True)
class Outcome:
    measures: Measures
    hota_by_level: np.ndarray
    switched: np.ndarray
    """The rows of the truth at which a person took another id."""
    missed: np.ndarray


def joined(videos: Sequence[tuple[TrackBoxes, TrackBoxes]]) -> tuple[TrackBoxes, TrackBoxes]:
    """Lay (truth, result) pairs end to end with ids of their own, which pools their counts."""
    sides: tuple[list[TrackBoxes], list[TrackBoxes]] = ([], [])
    start = 0
    for pair in videos:
        frames = np.concatenate([boxes.frames for boxes in pair])
        shift = start - frames.min(initial=0)
        for side, boxes in zip(sides, pair, strict=True):
            ids = codes(boxes.ids) + sum(len(earlier.ids) for earlier in side)
            side.append(TrackBoxes(boxes.frames + shift, ids, boxes.boxes, boxes.ignored))
        start = frames.max(initial=0) + shift + 1
    return TrackBoxes.joined(sides[0]), TrackBoxes.joined(sides[1])


def score(truth: TrackBoxes, found: TrackBoxes, least_iou: float = 0.5) -> Outcome:
    """Score a tracker. Ignored true boxes are dropped, with the found boxes that match them."""
    rows = np.argsort(truth.frames, kind="stable")
    truth, found = truth[rows], found[np.argsort(found.frames, kind="stable")]
    if truth.ignored.any():
        close = _overlaps(truth, found, least_iou)
        paired = close[_best_matching(close.true, close.found, close.iou)]
        found = found[
            np.delete(np.arange(len(found.ids)), paired.found[truth.ignored[paired.true]])
        ]
        rows, truth = rows[~truth.ignored], truth[~truth.ignored]
    person, track = codes(truth.ids), codes(found.ids)
    overlaps = _overlaps(truth, found, 2 * _EPSILON)
    close = overlaps[overlaps.iou >= least_iou - _EPSILON]
    matches = close[_clear_matching(close, truth.frames, person, track)]
    switched = matches.true[_switches(person[matches.true], track[matches.found])]
    total, matched = len(person), len(matches.iou)
    misses, false = total - matched, len(track) - matched
    mismatches = matched - _best_mapping(person[matches.true], track[matches.found])
    identified = _best_mapping(person[close.true], track[close.found])
    detection, association = _hota(overlaps, truth.frames, person, track)
    hota = np.sqrt(detection * association)
    measures: Measures = {
        "mota": ratio(total - misses - false - len(switched), total),
        "idf1": ratio(2 * identified, total + len(track)),
        "hota": mean(hota) if total else None,
        "deta": mean(detection) if total else None,
        "assa": mean(association) if total else None,
        "motp_iou": mean(matches.iou),
        "motp_distance": mean(1 - matches.iou),
        "idp": ratio(identified, len(track)),
        "idr": ratio(identified, total),
        "precision": ratio(matched, len(track)),
        "recall": ratio(matched, total),
        "fixed_mapping_accuracy": ratio(total - misses - false - mismatches, total),
        "switches": len(switched),
        "mismatches": mismatches,
        "misses": misses,
        "false_positives": false,
        **_coverage(person, matches.true),
        "boxes": total,
    }
    return Outcome(measures, hota, rows[switched], np.delete(rows, matches.true))


def _overlaps(truth: TrackBoxes, found: TrackBoxes, least_iou: float) -> _Overlaps:
    first, last = (np.searchsorted(found.frames, truth.frames, side) for side in ("left", "right"))
    counts, parts = last - first, []
    true_x, found_x = truth.boxes.T[::2].copy(), found.boxes.T[::2].copy()
    for rows in np.array_split(np.arange(len(counts)), counts.sum() // _PAIRS_AT_ONCE + 1):
        true = np.repeat(rows, counts[rows])
        other = np.repeat(last[rows] - np.cumsum(counts[rows]), counts[rows]) + np.arange(len(true))
        near = (true_x[0, true] < found_x[1, other]) & (found_x[0, other] < true_x[1, true])
        true, other = true[near], other[near]
        values = paired_iou(truth.boxes[true], found.boxes[other])
        parts.append(_Overlaps(true, other, values)[values >= least_iou - _EPSILON])
    return _Overlaps.joined(parts)


def _is_unrivalled(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)


def _assign(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the edges of a one-to-one matching of the greatest weight."""
    row, column = np.sort(rows).searchsorted(rows), np.sort(columns).searchsorted(columns)
    if len(rows) > 64:
        row, column = codes(row), codes(column)
    table = np.zeros((row.max() + 1, column.max() + 1))
    table[row, column] = weights
    partner = np.full(len(table), -1)
    chosen_rows, chosen_columns = linear_sum_assignment(table, maximize=True)
    partner[chosen_rows] = chosen_columns
    return np.flatnonzero(partner[row] == column)


def _best_matching(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, parts: np.ndarray | None = None
) -> np.ndarray:
    """Mark a matching of the greatest weight. No two `parts` of the edges share a row or column."""
    chosen = _is_unrivalled(rows, columns)
    contested = np.flatnonzero(~chosen)
    if parts is None:
        offset = rows.max(initial=0) + 1
        size = offset + columns.max(initial=0) + 1
        graph = coo_array((weights, (rows, columns + offset)), shape=(size, size))
        parts = csgraph.connected_components(graph, directed=False)[1][rows]
    for _, members in rows_by_key(parts[contested]):
        edges = contested[members]
        chosen[edges[_assign(rows[edges], columns[edges], weights[edges])]] = True
    return chosen


def _clear_matching(
    close: _Overlaps, frames: np.ndarray, person: np.ndarray, track: np.ndarray
) -> np.ndarray:
    """Keep each person's last pairing while it qualifies, however old, and assign the rest."""
    chosen = _is_unrivalled(close.true, close.found)
    people, tracks = person[close.true], track[close.found]
    last_track, applied = np.full(len(person), -1), 0
    contested = np.flatnonzero(~chosen)
    is_taken = np.zeros(len(person), bool), np.zeros(len(track), bool)
    for _, members in rows_by_key(frames[close.true[contested]]):
        edges = contested[members]
        earlier = applied + np.flatnonzero(chosen[applied : edges[0]])
        last_track[people[earlier]], applied = tracks[earlier], edges[0]
        for edge in edges[last_track[people[edges]] == tracks[edges]].tolist():
            if not is_taken[1][close.found[edge]]:
                chosen[edge] = is_taken[0][close.true[edge]] = is_taken[1][close.found[edge]] = True
        free = edges[~is_taken[0][close.true[edges]] & ~is_taken[1][close.found[edges]]]
        if len(free):
            # As many pairs as possible, and then the closest.
            weights = close.iou[free] + len(free)
            chosen[free[_assign(close.true[free], close.found[free], weights)]] = True
    return chosen


def _switches(people: np.ndarray, tracks: np.ndarray) -> np.ndarray:
    order = np.argsort(people, kind="stable")
    return np.sort(order[1:][(np.diff(people[order]) == 0) & (np.diff(tracks[order]) != 0)])


def _id_pairs(people: np.ndarray, tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct pairs' people and tracks, and each row's pair."""
    width = tracks.max(initial=0) + 1
    pairs, pair = np.unique(people * width + tracks, return_inverse=True)
    return pairs // width, pairs % width, pair


def _best_mapping(people: np.ndarray, tracks: np.ndarray) -> int:
    """Count the rows that the best one-to-one mapping of tracks to people gets right."""
    rows, columns, pair = _id_pairs(people, tracks)
    counts = np.bincount(pair)
    return int(counts[_best_matching(rows, columns, counts)].sum())


def _hota(
    overlaps: _Overlaps, frames: np.ndarray, person: np.ndarray, track: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return DetA and AssA at each level."""
    true, found, values = overlaps.true, overlaps.found, overlaps.iou
    people, tracks, pair = _id_pairs(person[true], track[found])
    lengths = np.bincount(person)[people] + np.bincount(track)[tracks]
    shares = values / (np.bincount(true, values)[true] + np.bincount(found, values)[found] - values)
    together = np.bincount(pair, shares)
    alignment = together / (lengths - together)
    chosen = _best_matching(true, found, alignment[pair] * values, frames[true])
    pair, values = pair[chosen], values[chosen]
    detection, association = np.zeros((2, len(HOTA_LEVELS)))
    for index, level in enumerate(HOTA_LEVELS):
        counts = np.bincount(pair[values >= level - _EPSILON], minlength=len(lengths))
        if hits := counts.sum():
            detection[index] = hits / (len(person) + len(track) - hits)
            association[index] = (counts**2 / (lengths - counts)).sum() / hits
    return detection, association


def _coverage(person: np.ndarray, matched_rows: np.ndarray) -> Measures:
    is_matched = np.zeros(len(person), bool)
    is_matched[matched_rows] = True
    shares = np.bincount(person, is_matched) / np.bincount(person)
    order = np.argsort(person, kind="stable")
    continues = is_matched[order][:-1] & (np.diff(person[order]) == 0)
    stretches = is_matched.sum() - (is_matched[order][1:] & continues).sum()
    return {
        "fragmentations": int(stretches - (shares > 0).sum()),
        "mostly_tracked": int((shares >= 0.8).sum()),
        "partly_tracked": int(((shares >= 0.2) & (shares < 0.8)).sum()),
        "mostly_lost": int((shares < 0.2).sum()),
    }
