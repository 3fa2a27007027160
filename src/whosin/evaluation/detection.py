"""Detection by plain matching, and by the rules of COCO, WIDER FACE and FDDB."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from scipy.optimize import linear_sum_assignment

from whosin.box_tables import Detections, TrueBoxes
from whosin.evaluation.measures import Measures, last_of_ties, ratio, rows_by_key
from whosin.geometry import areas, corners_and_sizes, intersections, iou

FALSE = -1
_COCO_NAMES = (
    "ap",
    "ap50",
    "ap75",
    "aps",
    "apm",
    "apl",
    "ar1",
    "ar10",
    "ar100",
    "ars",
    "arm",
    "arl",
)


@dataclass(frozen=True)
class Sweep:
    """Hits and false detections as the score threshold falls."""

    scores: np.ndarray
    hits: np.ndarray
    false: np.ndarray
    faces: int

    @property
    def recall(self) -> np.ndarray:
        return self.hits / max(self.faces, 1)

    @property
    def precision(self) -> np.ndarray:
        return self.hits / np.maximum(self.hits + self.false, 1)

    def at_score(self, min_score: float) -> Measures:
        hits, false = (v[self.scores >= min_score][-1:].sum() for v in (self.hits, self.false))
        return {"precision": ratio(hits, hits + false), "recall": ratio(hits, self.faces)}

    def recall_at(self, false_detections: float) -> float | None:
        return ratio(self.hits[self.false <= false_detections].max(initial=0), self.faces)

    def average_precision(self) -> float | None:
        """The area under the precision envelope, over all steps of recall."""
        envelope = np.maximum.accumulate(self.precision[::-1])[::-1]
        return float(np.diff(self.recall, prepend=0) @ envelope) if self.faces else None


def sweep(scores: np.ndarray, hits: np.ndarray, false: np.ndarray, faces: int) -> Sweep:
    """Add up what each detection contributes, from the best score down."""
    order = np.argsort(-scores, kind="stable")
    points = last_of_ties(scores[order])
    totals = (np.cumsum(values[order])[points] for values in (hits, false))
    return Sweep(scores[order][points], next(totals), next(totals), faces)


def match(truth: TrueBoxes, found: Detections, least_iou: float = 0.5) -> np.ndarray:
    """Return each detection's face, or FALSE. By score, each takes the best face still free.

    An ignored box is taken only where no face fits, and any number of times.
    """
    taken = np.full(len(found.scores), FALSE)
    for faces, detections in _by_photo(truth, found):
        boxes, ignored = found.boxes[detections], truth.ignored[faces]
        overlaps = iou(boxes, truth.boxes[faces])
        within = intersections(boxes, truth.boxes[faces[ignored]])
        overlaps[:, ignored] = within / np.maximum(areas(boxes), 1e-12)[:, None]
        merits = np.where(overlaps >= least_iou, overlaps + 2 * ~ignored, 0)
        merits[truth.classes[faces] != found.classes[detections, None]] = 0
        for row in np.flatnonzero(merits.any(axis=1)):
            if merits[row, best := merits[row].argmax()]:
                taken[detections[row]] = faces[best]
                merits[:, best] *= ignored[best]
    return taken


def matched_sweep(scores: np.ndarray, taken: np.ndarray, counted: np.ndarray) -> Sweep:
    """Sweep the result of `match`. A detection of a face that is not `counted` is dropped."""
    return sweep(scores, np.append(counted, False)[taken], taken == FALSE, int(counted.sum()))


def coco(truth: TrueBoxes, found: Detections) -> Measures:
    """Return COCO's twelve figures. An ignored box is a crowd."""
    photos = sorted({*truth.photos.tolist(), *found.photos.tolist()})
    about = {
        "images": [{"id": photo} for photo in photos],
        "categories": [{"id": kind} for kind in np.unique(truth.classes).tolist()],
    }

    def annotations(table: TrueBoxes | Detections, **extra: np.ndarray) -> COCO:
        columns = {"image_id": table.photos, "category_id": table.classes} | extra
        columns |= {"bbox": corners_and_sizes(table.boxes), "id": np.arange(len(table.boxes)) + 1}
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return COCO(about | {"annotations": [dict(zip(columns, r, strict=True)) for r in rows]})

    if truth.ignored.all():
        return dict.fromkeys(_COCO_NAMES)
    scorer = COCOeval_faster(
        annotations(truth, area=truth.areas, iscrowd=truth.ignored.astype(int)),
        annotations(found, area=areas(found.boxes), score=found.scores),
        "bbox",
        print_function=lambda *_: None,
    )
    scorer.run()
    values = [float(value) if value >= 0 else None for value in scorer.stats]
    return dict(zip(_COCO_NAMES, values, strict=False))


def wider_match(truth: TrueBoxes, found: Detections) -> np.ndarray:
    """Return each detection's face by WIDER's rule: the best overlap, with no second choice."""
    best = np.full(len(found.scores), FALSE)
    inclusive = np.array([0, 0, 1, 1])
    for faces, detections in _by_photo(truth, found):
        overlaps = iou(found.boxes[detections] + inclusive, truth.boxes[faces] + inclusive)
        best[detections] = np.where(
            overlaps.max(axis=1) >= 0.5, faces[overlaps.argmax(axis=1)], FALSE
        )
    return best


def wider_sweep(scores: np.ndarray, best: np.ndarray, listed: np.ndarray) -> Sweep:
    """Sweep the result of `wider_match` in 1,000 steps, for the faces that one level lists."""
    spread = np.ptp(scores) if len(scores) else 0
    steps = np.floor((scores - scores.min()) / spread * 1000) if spread else np.zeros(len(scores))
    order = np.argsort(-scores, kind="stable")
    first = np.zeros(len(scores), bool)
    first[order[np.unique(best[order], return_index=True)[1]]] = True
    of_listed = np.append(listed, False)[best]
    false = (best == FALSE) | (of_listed & ~first)
    return sweep(np.minimum(steps, 999), of_listed & first, false, int(listed.sum()))


def fddb_gains(
    truth: TrueBoxes, ellipses: np.ndarray, found: Detections, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return what each detection adds to FDDB's discrete and continuous totals.

    `ellipses` are major radius, minor radius, angle, x and y. `sizes` are each photo's width and
    height, infinite where they are not known.
    """
    gains = np.zeros((len(found.scores), 2))
    for faces, detections in _by_photo(truth, found):
        size = sizes[truth.photos[faces[0]]]
        boxes = found.boxes[detections]
        overlaps = np.column_stack([_mask_iou(ellipse, boxes, size) for ellipse in ellipses[faces]])
        before = np.zeros(2)
        for row in np.flatnonzero(overlaps.any(axis=1)):
            paired = overlaps[linear_sum_assignment(overlaps[: row + 1], maximize=True)]
            totals = np.array([(paired > 0.5).sum(), paired.sum()])
            gains[detections[row]], before = totals - before, totals
    return gains[:, 0], gains[:, 1]


def _mask_iou(ellipse: np.ndarray, boxes: np.ndarray, size: np.ndarray) -> np.ndarray:
    major, minor, angle, x, y = ellipse.tolist()
    extent = np.minimum(size, np.array([x, y]) + max(major, minor) + 2).clip(1).astype(int)
    mask = np.zeros(extent[::-1], np.uint8)
    cv2.ellipse(
        mask,
        (round(x), round(y)),
        (int(major), int(minor)),
        np.degrees(np.pi - angle),
        0,
        360,
        1,
        -1,
    )
    summed = cv2.integral(mask)
    pixels = (boxes.round() + (0, 0, 1, 1)).clip(0, np.tile(size, 2))
    left, top, right, bottom = np.minimum(pixels, np.tile(extent, 2)).astype(int).T
    shared = summed[bottom, right] - summed[top, right] - summed[bottom, left] + summed[top, left]
    return shared / np.maximum(areas(pixels) + summed[-1, -1] - shared, 1)


def _by_photo(truth: TrueBoxes, found: Detections) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows of the faces, and of the detections best first, of photos that have both."""
    faces = dict(rows_by_key(truth.photos))
    for photo, rows in rows_by_key(found.photos):
        if photo in faces:
            yield faces[photo], rows[np.argsort(-found.scores[rows], kind="stable")]
