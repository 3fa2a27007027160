"""Fits what follows the classifier: the regressors for box and landmarks, and the score's odds."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from whosin.detection.boosted import outline
from whosin.detection.boosted.detector import BoostedDetector
from whosin.detection.candidates import Candidates
from whosin.geometry import invert, iou, move_points
from whosin.models.boosted import BoostedModel
from whosin.training.boosted import samples
from whosin.training.boosted.samples import Crop
from whosin.training.boosted.waldboost import Material

_STAGES, _RIDGE = 3, 0.02
_SAME_FACE_IOU = 0.4


def fit_regressors(crops: list[Crop], rng: np.random.Generator) -> np.ndarray:
    """Each stage learns from where the stages before leave a window that is a little off."""
    starts = (move_points(outline.IN_WINDOW, invert(samples.near_miss(rng, 0))) for _ in crops)
    faces = [
        Candidates(crop.face.boxes, crop.face.scores, start[None])
        for crop, start in zip(crops, starts, strict=True)
    ]
    regressors = []
    for _ in range(_STAGES):
        looks = [outline.look(crop.pixels, face) for crop, face in zip(crops, faces, strict=True)]
        targets = [
            outline.as_outputs(crop.face.moved(transform))
            for crop, (transform, _) in zip(crops, looks, strict=True)
        ]
        fit = Ridge(_RIDGE).fit(np.array([inputs[:-1] for _, inputs in looks]), targets)
        regressors.append(np.vstack([fit.coef_.T, fit.intercept_]).astype(np.float32))
        faces = [
            outline.read_off(face, *look, regressors[-1])
            for face, look in zip(faces, looks, strict=True)
        ]
    return np.array(regressors)


def calibrated(model: BoostedModel, held_out: Material) -> BoostedModel:
    """Return the model with scores that are the probability of a face in the held-out scenes."""
    detector, terms, is_face = BoostedDetector(model), [], []
    for scene in held_out.scenes:
        found, evidence = detector.sightings(samples.read_gray(held_out.root, scene))
        overlaps = iou(found.boxes, scene.boxes) > _SAME_FACE_IOU
        counted = ~overlaps[:, scene.doubtful].any(axis=1)
        terms.append(evidence[counted])
        is_face.append(overlaps[counted].any(axis=1))
    # One sighting without evidence that is wrong, and one with the most that is right, keep the
    # fit defined where a few scenes hold no mistake.
    seen = np.concatenate(terms)
    extremes = np.eye(seen.shape[1])[-1], seen.max(axis=0, initial=1)
    fit = LogisticRegression(C=100, fit_intercept=False, max_iter=1000)
    fit.fit(np.vstack([seen, *extremes]), np.concatenate([*is_face, [False, True]]))
    return replace(model, calibration=fit.coef_[0])
