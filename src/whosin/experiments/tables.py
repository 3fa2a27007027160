"""Evaluations as rows of text, for the terminal and the report alike."""

from collections.abc import Sequence
from typing import NamedTuple

from whosin.experiments.evaluate import Evaluation, Scores


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def tables(evaluations: Sequence[Evaluation]) -> list[TextTable]:
    """Return the systems side by side, then each system's slices and confusion matrices."""
    names = dict.fromkeys(name for one in evaluations for name in one.overall.measures)
    rows = [[name, *(_cell(one.overall, name) for one in evaluations)] for name in names]
    result = [TextTable("", ["measure", *(one.system.name for one in evaluations)], rows)]
    for one in evaluations:
        for column in dict.fromkeys(scores.by for scores in one.slices):
            header = [str(column), *one.overall.measures]
            slices = [scores for scores in one.slices if scores.by == column]
            rows = [[str(s.value), *(_cell(s, name) for name in header[1:])] for s in slices]
            result.append(TextTable(f"{one.system.name}, by {column}", header, rows))
        for attribute, matrix in one.trial.details().get("confusion", {}).items():
            answers = [answer or "no answer" for answer in next(iter(matrix.values()), {})]
            rows = [[true, *map(str, counts.values())] for true, counts in matrix.items()]
            result.append(
                TextTable(
                    f"{one.system.name}, {attribute} answered",
                    [f"true {attribute}", *answers],
                    rows,
                )
            )
    return result


def warnings(evaluation: Evaluation) -> list[str]:
    return evaluation.overall.warnings + [
        f"{scores.by} = {scores.value}: {warning}"
        for scores in evaluation.slices
        for warning in scores.warnings
    ]


def _cell(scores: Scores, name: str) -> str:
    value = scores.measures.get(name)
    if value is None:
        return "undefined" if name in scores.measures else ""
    if isinstance(value, int):
        return f"{value:,}"
    interval = scores.intervals.get(name)
    return _figure(value) + (
        f" [{_figure(interval[0])}, {_figure(interval[1])}]" if interval else ""
    )


def _figure(value: float) -> str:
    return f"{value:.1e}" if 0 < abs(value) < 0.001 else f"{value:.4f}"
