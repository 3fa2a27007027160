"""Age, and classes such as gender and expression."""

from collections import Counter

import numpy as np

from whosin.evaluation.measures import Measures, mean

UNANSWERED_AGE = 30.0
NO_ANSWER = ""


def age_errors(truth: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Return absolute errors in years. A NaN estimate counts as a guess of UNANSWERED_AGE."""
    return abs(np.where(np.isnan(estimates), UNANSWERED_AGE, estimates) - truth)


def age(truth: np.ndarray, estimates: np.ndarray) -> Measures:
    """Return the mean absolute error, and the share of faces answered within five years.

    >>> age(np.array([20, 40]), np.array([25.0, 47.0]))
    {'mae': 6.0, 'cs@5': 0.5}
    """
    errors = age_errors(truth, estimates)
    return {"mae": mean(errors), "cs@5": mean((errors <= 5) & ~np.isnan(estimates))}


def classes(truth: np.ndarray, answers: np.ndarray) -> Measures:
    """Return accuracy, over faces and as a mean over classes. NO_ANSWER is a wrong answer."""
    right = truth == answers
    by_class = np.array([right[truth == label].mean() for label in np.unique(truth)])
    return {"accuracy": mean(right), "class_accuracy": mean(by_class)}


def confusion(truth: np.ndarray, answers: np.ndarray) -> dict[str, dict[str, int]]:
    """Return counts by true class, then by answer."""
    counts = Counter(zip(truth.tolist(), answers.tolist(), strict=True))
    columns = sorted({*truth.tolist(), *answers.tolist()}, key=lambda c: (c == NO_ANSWER, c))
    return {row: {c: counts[row, c] for c in columns} for row in sorted(set(truth.tolist()))}
