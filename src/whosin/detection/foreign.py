"""Other makers' detectors, run as their makers run them: one pass, then greedy suppression."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from whosin.detection.candidates import Candidates
from whosin.geometry import boxes_around
from whosin.imaging.resample import padded, resize
from whosin.models.engine import Runner

# Bounds the memory of a float network.
_LONGEST_SIDE = 2560
_SAME_FACE_IOU = 0.3
_BLACK = (0, 0, 0)

Branch = Callable[[Sequence[np.ndarray], np.ndarray], Candidates]
"""Reads one stride's outputs, a row per anchor, given each anchor's cell. Places are in cells."""


def _yunet(outputs: Sequence[np.ndarray], cells: np.ndarray) -> Candidates:
    face, thing, box, points = outputs
    boxes = boxes_around(cells + box[:, :2], np.exp(box[:, 2:]))
    return Candidates(boxes, np.sqrt(face * thing)[:, 0], cells[:, None] + points.reshape(-1, 5, 2))


def _scrfd(outputs: Sequence[np.ndarray], cells: np.ndarray) -> Candidates:
    score, reach, points = outputs
    boxes = np.hstack([cells - reach[:, :2], cells + reach[:, 2:]])
    return Candidates(boxes, score[:, 0], cells[:, None] + points.reshape(-1, 5, 2))


BRANCHES: dict[str, Branch] = {"yunet": _yunet, "scrfd": _scrfd}


def detect(
    network: Runner, decoding: str, strides: Sequence[int], image: np.ndarray, min_score: float
) -> Candidates:
    """The network's outputs come kind by kind, and within a kind by stride."""
    scale = min(_LONGEST_SIDE / max(image.shape), 1)
    width, height = (max(round(side * scale), 1) for side in image.shape[1::-1])
    seen = padded(resize(image, (width, height)), max(strides), _BLACK)
    outputs = [output.reshape(-1, output.shape[-1]) for output in network.run(seen[None])]

    def branches() -> Iterator[Candidates]:
        for index, stride in enumerate(strides):
            own = outputs[index :: len(strides)]
            rows, columns = np.array(seen.shape[:2]) // stride
            # No score is above its first factor's root, so most anchors need no decoding.
            anchors = np.flatnonzero(own[0][:, 0] >= min_score**2)
            cells = np.divmod(anchors // (len(own[0]) // (rows * columns)), columns)[::-1]
            found = BRANCHES[decoding]([o[anchors] for o in own], np.column_stack(cells))
            yield found[found.scores >= min_score].moved(np.eye(2, 3) * stride / scale)

    found = Candidates.joined(list(branches()))
    return found[found.best_of_each(_SAME_FACE_IOU)]
