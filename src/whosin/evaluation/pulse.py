"""Heart rates against a reference."""

import numpy as np

from whosin.evaluation.measures import Measures, mean


def rates(truth: np.ndarray, estimates: np.ndarray) -> Measures:
    """Score beats a minute. NaN is no answer: a miss in `answered` and `within_5`.

    >>> rates(np.array([60, 80, 70]), np.array([61, 87, np.nan]))["mae"]
    4.0
    """
    errors, is_answered = abs(estimates - truth), ~np.isnan(estimates)
    squared = mean(errors[is_answered] ** 2)
    pairs = np.array([truth, estimates])[:, is_answered]
    varies = pairs.size > 0 and np.ptp(pairs, axis=1).all()
    return {
        "answered": mean(is_answered),
        "within_5": mean(errors <= 5),
        "mae": mean(errors[is_answered]),
        "rmse": None if squared is None else squared**0.5,
        "pearson": float(np.corrcoef(pairs)[0, 1]) if varies else None,
    }
