"""A whole training run of the boosted detector."""

import logging
from pathlib import Path

import cv2
import numpy as np

from whosin.errors import DataError
from whosin.models.boosted import FILE, BoostedModel
from whosin.training.boosted import finishing, plots, samples
from whosin.training.boosted.waldboost import Material, WaldBoost
from whosin.training.detector.scenes import Scene, face_scenes
from whosin.training.plan import Plan

log = logging.getLogger(__name__)

_HELD_OUT_EVERY = 10


def train_boosted(plan: Plan, rounds: int) -> Path:
    """Return the folder of a pack with the new boosted detector."""
    cv2.setNumThreads(1)
    model = train_on(plan.data, face_scenes(plan), rounds, plan.run / "boosted")
    model.save(plan.pack_folder() / FILE)
    return plan.pack_folder()


def train_on(root: Path, scenes: list[Scene], rounds: int, plot_folder: Path) -> BoostedModel:
    rng = np.random.default_rng(0)
    training, held_out = (Material.of(root, part) for part in split(scenes))
    log.info("Boosting on %d faces in %d scenes", len(training.crops) // 2, len(training.scenes))
    booster = WaldBoost(training, held_out, rng)
    booster.train(rounds)
    if not booster.history:
        raise DataError("No feature tells the training data's faces from its background.")
    plot_folder.mkdir(parents=True, exist_ok=True)
    mean_face = samples.face_windows(held_out.crops, rng).mean(axis=0)
    plots.plot_errors(booster.history, plot_folder / "errors.png")
    plots.plot_features(booster.stumps, mean_face, plot_folder / "features.png")
    regressors = finishing.fit_regressors(training.crops, rng)
    model = BoostedModel(booster.closed(), regressors, np.empty(0))
    return finishing.calibrated(model, held_out)


def split(scenes: list[Scene]) -> tuple[list[Scene], list[Scene]]:
    """Return the scenes that choose the stumps, and those that set the floors and the odds."""
    training = [scene for index, scene in enumerate(scenes) if index % _HELD_OUT_EVERY]
    return training, scenes[::_HELD_OUT_EVERY]
