"""The boosted detector's file: plain arrays, and no network."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from whosin.errors import ModelError
from whosin.models.specs import DetectorSpec, Pixels

FILE = "boosted.npz"
WINDOW = 24
_REGRESSOR, _CALIBRATION = (969, 14), (5,)

STUMP = np.dtype(
    [
        # A Haar feature: its corner in the window, one cell's size, and its cells across and down.
        ("feature", np.uint8, 6),
        # The vote is added where the feature reaches the threshold, and else taken off.
        ("threshold", np.float32),
        ("vote", np.float32),
        # A window whose score is then at most this is no face.
        ("floor", np.float32),
    ]
)


@dataclass(frozen=True)
class BoostedModel:
    stumps: np.ndarray
    """The weak classifiers, in order."""
    regressors: np.ndarray
    """One a stage: from a face's edges to its box and its landmarks."""
    calibration: np.ndarray
    """From a face's evidence to its log-odds."""

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            with file.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
                model = cls(**arrays)
        except (OSError, EOFError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise ModelError(f"{file} is no boosted detector; copy or train it again.") from error
        if not model._is_whole():
            raise ModelError(f"{file} is no boosted detector of this version; train it again.")
        return model

    def _is_whole(self) -> bool:
        shapes = (
            self.stumps.dtype,
            self.stumps.ndim,
            self.regressors.shape[1:],
            self.calibration.shape,
        )
        if shapes != (STUMP, 1, _REGRESSOR, _CALIBRATION) or not len(self.stumps):
            return False
        # The compiled scan does not check where it reads.
        return bool(lie_in_window(self.stumps["feature"]).all())

    def save(self, file: Path) -> None:
        np.savez_compressed(file, **vars(self))


def lie_in_window(features: np.ndarray) -> np.ndarray:
    corner, cell, cells = np.split(features.astype(int), 3, axis=1)
    is_shape = (cells <= 3).all(axis=1) & np.isin(cells.prod(axis=1), (2, 3, 4))
    return is_shape & ((corner >= 0) & (cell > 0) & (corner + cell * cells <= WINDOW)).all(axis=1)


def boosted_spec(file: Path, sha256: str) -> DetectorSpec:
    """Its scores are probabilities, as a network's are, so stored ones of both can be compared."""
    return DetectorSpec(
        file=str(file),
        sha256=sha256,
        licence="Research use; no right to commercial use is claimed",
        training_data="The scenes that the network detector learns from",
        outputs=(),
        pixels=Pixels(),
        decoding="boosted",
        strides=(),
        min_score=0.6,
        sure_score=0.92,
    )
