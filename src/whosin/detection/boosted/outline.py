"""From a window to the face's box and landmarks, by cascaded linear regression.

Each stage looks at the edges of a patch that the stage before has set straight, as in the
supervised descent method (Xiong and De la Torre 2013).
"""

import cv2
import numpy as np

from whosin.detection.candidates import Candidates
from whosin.geometry import fit_similarity, invert, unit
from whosin.imaging.align import TEMPLATE
from whosin.imaging.resample import warp
from whosin.models.boosted import WINDOW

IN_WINDOW = (TEMPLATE - (56, 64)) * WINDOW / 100 + WINDOW / 2
"""Where a window has the landmarks of a face that looks straight ahead."""

_PATCH, _CELLS, _DIRECTIONS = 44, 11, 8
_IN_PATCH = (IN_WINDOW - WINDOW / 2) * 1.5 + _PATCH / 2
_ANGLES = np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS
_COMPASS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)


def outlined(gray: np.ndarray, found: Candidates, regressors: np.ndarray) -> Candidates:
    """Return the faces with better boxes and landmarks."""
    faces = [found[row : row + 1] for row in range(len(found))]
    for regressor in regressors:
        faces = [read_off(face, *look(gray, face), regressor) for face in faces]
    return Candidates.joined(faces) if faces else found


def look(gray: np.ndarray, face: Candidates) -> tuple[np.ndarray, np.ndarray]:
    """Return the transform to one face's patch, and a regressor's inputs."""
    transform = fit_similarity(face.landmarks[0], _IN_PATCH)
    patch = warp(gray, transform, (_PATCH, _PATCH))
    slopes = np.dstack(cv2.spatialGradient(patch)).astype(np.float32)
    edges = np.maximum(slopes @ _COMPASS, 0)
    pooled = cv2.resize(edges, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    return transform, np.append(unit(np.sqrt(pooled).ravel()), np.float32(1))


def read_off(
    face: Candidates, transform: np.ndarray, inputs: np.ndarray, regressor: np.ndarray
) -> Candidates:
    outputs = (inputs @ regressor)[None].astype(float)
    in_patch = Candidates(outputs[:, :4], face.scores, outputs[:, 4:].reshape(1, 5, 2))
    return in_patch.moved(invert(transform))


def as_outputs(face: Candidates) -> np.ndarray:
    """Return what a regressor should give for one face in a patch."""
    return np.append(face.boxes, face.landmarks)
