"""How well groups of faces agree with the people that they really are."""

import numpy as np

from whosin.evaluation.measures import Measures, codes, harmonic_mean, mean, ratio


def overlaps(people: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count, for each face: the faces that share both labels, its person's, and its group's."""
    person, group = codes(people), codes(groups)
    both = codes(person * len(group) + group)
    return np.bincount(both)[both], np.bincount(person)[person], np.bincount(group)[group]


def score(people: np.ndarray, groups: np.ndarray, chosen: np.ndarray | None = None) -> Measures:
    """Return pairwise and BCubed precision, recall and F. Give a lone face a group of its own.

    `chosen` scores some faces only, still against all the others.

    >>> score(np.array([1, 1, 1, 2]), np.array([7, 7, 8, 8]))["pairwise_precision"]
    0.5
    """
    rows = slice(None) if chosen is None else chosen
    shared, of_person, of_group = (count[rows] for count in overlaps(people, groups))
    right_pairs = (shared - 1).sum()
    kinds = {
        "pairwise": (
            ratio(right_pairs, (of_group - 1).sum()),
            ratio(right_pairs, (of_person - 1).sum()),
        ),
        "bcubed": (mean(shared / of_group), mean(shared / of_person)),
    }
    result: Measures = {}
    for kind, (precision, recall) in kinds.items():
        result[f"{kind}_precision"], result[f"{kind}_recall"] = precision, recall
        result[f"{kind}_f"] = harmonic_mean(precision, recall)
    return result
