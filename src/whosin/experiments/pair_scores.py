"""A system's score for each listed pair, from its embeddings or from a table of scores."""

from pathlib import Path

import numpy as np

from whosin.datasets.pairs import FIRST, SECOND, Pairs
from whosin.errors import DataError, UsageError
from whosin.evaluation import verification
from whosin.experiments.systems import System
from whosin.experiments.trial import Settings
from whosin.formats.table import SCORE, column_name, read_table, split_rows
from whosin.formats.text import is_json, read_text


def scores_of(pairs: Pairs, system: System, settings: Settings) -> np.ndarray:
    if system.pack is None and holds_scores(system.file):
        return _listed_scores(pairs, system)
    if not pairs.photos:
        raise UsageError("The truth names no photos, so it can only be scored by its own scores.")
    embeddings = system.embeddings(pairs.photos, settings)
    if pairs.templates is not None:
        embeddings = verification.pool_templates(embeddings, *pairs.templates)[1]
    return verification.pair_scores(embeddings, pairs.first, pairs.second)


def holds_scores(file: Path) -> bool:
    """Tell a table of scores from a file of embeddings."""
    if file.suffix == ".npz":
        return False
    start = read_text(file)[:5000]
    if is_json(start):
        return '"faces"' not in start and '"embedding"' not in start
    rows = split_rows(file, start)[:30]
    has_header = any(column_name(cell) in SCORE for _, cells in rows for cell in cells)
    return has_header or all(len(cells) == 1 for _, cells in rows[-2:])


def _listed_scores(pairs: Pairs, system: System) -> np.ndarray:
    """Read scores by the photos' names, or else in the truth's order."""
    table = read_table(system.file, SCORE, order=SCORE[:1])
    scores = table.numbers(SCORE, optional=True)
    if not (table.has(FIRST, SECOND) and pairs.photos):
        if len(scores) != len(pairs.same):
            raise DataError(
                f"{system.file} has {len(scores):,} scores for {len(pairs.same):,} pairs."
            )
        return scores
    ends = [
        system.locate(table.text(end).tolist(), pairs.photos).tolist() for end in (FIRST, SECOND)
    ]
    known = {frozenset(pair): score for *pair, score in zip(*ends, scores, strict=True)}
    wanted = zip(pairs.first.tolist(), pairs.second.tolist(), strict=True)
    return np.array([known.get(frozenset(pair), np.nan) for pair in wanted])
