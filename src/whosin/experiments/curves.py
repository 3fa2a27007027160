"""The curves that several kinds of evaluation draw."""

from typing import NamedTuple

import numpy as np

from whosin.evaluation.measures import mean
from whosin.evaluation.verification import Roc


class Curve(NamedTuple):
    title: str
    x_label: str
    y_label: str
    x: np.ndarray
    y: np.ndarray
    log_x: bool = False


def roc_curve(roc: Roc) -> Curve:
    return Curve("ROC", "False-positive rate", "True-positive rate", roc.fpr, roc.tpr, log_x=True)


def cmc_curve(ranks: np.ndarray, last: int) -> Curve:
    """The share of `ranks` within each rank up to the `last`."""
    places = np.unique(np.geomspace(1, max(last, 2), 100).astype(int))
    shares = np.array([mean(ranks <= place) for place in places], float)
    return Curve("CMC", "Rank", "Share found", places, shares, log_x=True)


def error_curve(title: str, x_label: str, y_label: str, errors: np.ndarray) -> Curve:
    """The share of the items whose error is within each value."""
    shares = np.arange(1, len(errors) + 1) / len(errors)
    return Curve(title, x_label, y_label, np.sort(errors), shares)
