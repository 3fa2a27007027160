"""What `analyze` returns: how old a face looks, its apparent gender, and its expression."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whosin.types import Face, Faces

GENDERS = ("female", "male")
EXPRESSIONS = ("surprise", "fear", "disgust", "happy", "sad", "angry", "neutral")


@dataclass(frozen=True, eq=False)
class AnalyzedFace(Face):
    """A trait is None where the face is too small, covered or turned, as `reason` says."""

    age: float | None = None
    age_interval: tuple[float, float] | None = None
    """Holds the true age four times in five."""
    gender: str | None = None
    gender_probabilities: dict[str, float] | None = None
    expression: str | None = None
    expression_probabilities: dict[str, float] | None = None
    reason: str | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class AnalyzedFaces(Faces):
    """A sequence of `AnalyzedFace`. In the arrays, NaN stands for no answer."""

    ages: np.ndarray
    age_intervals: np.ndarray = field(repr=False)
    gender_probabilities: np.ndarray = field(repr=False)
    """(N, 2), in the order of `GENDERS`."""
    expression_probabilities: np.ndarray = field(repr=False)
    """(N, 7), in the order of `EXPRESSIONS`."""
    reasons: np.ndarray = field(repr=False)

    def __getitem__(self, index: int | slice | np.ndarray | list[int]) -> Any:
        taken = super().__getitem__(index)
        if not isinstance(taken, Face):
            return taken
        has_age = not np.isnan(self.ages[index])
        gender, genders = _named(GENDERS, self.gender_probabilities[index])
        expression, expressions = _named(EXPRESSIONS, self.expression_probabilities[index])
        return AnalyzedFace(
            **vars(taken),
            age=float(self.ages[index]) if has_age else None,
            age_interval=tuple(self.age_intervals[index].tolist()) if has_age else None,
            gender=gender,
            gender_probabilities=genders,
            expression=expression,
            expression_probabilities=expressions,
            reason=str(self.reasons[index]) or None,
        )


def _named(
    names: tuple[str, ...], probabilities: np.ndarray
) -> tuple[str | None, dict[str, float] | None]:
    if np.isnan(probabilities).any():
        return None, None
    return names[probabilities.argmax()], dict(zip(names, probabilities.tolist(), strict=True))
