"""Age, gender and expression. The items are the photos."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from whosin.api.analyzing import analyze
from whosin.datasets.attributes import age_bands, read_attributes
from whosin.errors import DataError
from whosin.evaluation import attributes
from whosin.evaluation.attributes import NO_ANSWER
from whosin.evaluation.measures import Measures, mean
from whosin.experiments.curves import Curve, error_curve
from whosin.experiments.systems import System, located
from whosin.experiments.trial import Glimpse, Mistake, Settings, Trial, worst
from whosin.formats.photo_names import ABSENT
from whosin.formats.table import PATH, Table, read_table
from whosin.traits import AnalyzedFace
from whosin.types import Failure

_ATTRIBUTES = {
    "age": ("age",),
    "gender": ("gender", "sex"),
    "expression": ("expression", "emotion"),
}
_INTERVAL = ("age_low",), ("age_high",)


class AttributesTrial(Trial):
    def __init__(self, truth: Path, system: System, settings: Settings) -> None:
        true = read_attributes(truth)
        photos = true.text(PATH).tolist()
        answers = (
            _analyzed(system, photos, settings) if system.pack else read_table(system.file, PATH)
        )
        super().__init__(photos, np.arange(len(photos)), true.labels())
        places = system.locate(photos, answers.text(PATH).tolist())
        for row in np.flatnonzero(places == ABSENT) if system.pack is None else []:
            system.failures.append(Failure(located(photos[row], settings), "no answer was given"))
        self._settings = settings
        shared = [name for name, col in _ATTRIBUTES.items() if true.has(col) and answers.has(col)]
        if not shared:
            raise DataError(
                f"{truth} and {system.name} share none of the columns age, gender, expression."
            )
        bands = age_bands(true.text(("age",), optional=True)) if "age" in shared else None
        # By measure: a range of years and an age that should lie in it, row by row.
        self._ranges: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        if bands is not None:
            shared.remove("age")
            self._ranges["age_in_band"] = bands, _values(answers, "age")[places].round()
        self._pairs = {n: (_values(true, n)[:-1], _values(answers, n)[places]) for n in shared}
        if "age" in shared and answers.has(*_INTERVAL):
            ends = [np.append(answers.numbers(end, optional=True), np.nan) for end in _INTERVAL]
            self._ranges["age_in_interval"] = np.column_stack(ends)[places], self._pairs["age"][0]
        for name, (labels, given) in self._pairs.items():
            if name != "age" and (foreign := set(given.tolist()) - {*labels.tolist(), NO_ANSWER}):
                self.warnings.append(f"the truth has no {name} called {', '.join(sorted(foreign))}")

    def measure(self, chosen: np.ndarray) -> Measures:
        measures: Measures = {}
        for name, (true, given) in self._pairs.items():
            rows = chosen & _is_known(true)
            scores = (attributes.age if name == "age" else attributes.classes)(
                true[rows], given[rows]
            )
            scores["unanswered"] = int((~_is_known(given[rows])).sum())
            measures |= {f"{name}_{measure}": value for measure, value in scores.items()}
        for name, (ranges, ages) in self._ranges.items():
            rows = chosen & _is_known(ranges[:, 0] if name == "age_in_band" else ages)
            measures[name] = mean(((ranges[:, 0] <= ages) & (ages <= ranges[:, 1]))[rows])
        return measures | {"faces": int(chosen.sum())}

    def details(self) -> dict[str, Any]:
        tables = {
            name: attributes.confusion(true[_is_known(true)], given[_is_known(true)])
            for name, (true, given) in self._pairs.items()
            if name != "age"
        }
        return {"confusion": tables} if tables else {}

    def curves(self) -> list[Curve]:
        if "age" not in self._pairs:
            return []
        true, given = self._pairs["age"]
        errors = attributes.age_errors(true, given)[_is_known(true)]
        return [error_curve("Cumulative score", "Error in years", "Share of faces", errors)]

    def mistakes(self) -> list[Mistake]:
        mistakes = []
        for name, (true, given) in self._pairs.items():
            badness = attributes.age_errors(true, given) if name == "age" else 1.0 * (true != given)
            for row in worst(badness, _is_known(true) & (badness > 0)):
                answer = given[row] if _is_known(given)[row] else "no answer"
                glimpse = Glimpse(located(self.photos[row], self._settings))
                mistakes.append(
                    Mistake(
                        f"Wrong {name}", f"{answer} for {true[row]}: {self.photos[row]}", [glimpse]
                    )
                )
        return mistakes


def _analyzed(system: System, photos: list[str], settings: Settings) -> Table:
    """Return the pack's answers for each photo's main face, as a result file would hold them."""
    assert system.pack
    verb = partial(analyze, aligned=settings.aligned, models=system.pack.folder)
    rows = []
    for row, faces in system.run(verb, photos, settings):
        if faces.main_index is None:
            system.failures.append(Failure(located(photos[row], settings), "no face was found"))
        elif isinstance(face := faces[faces.main_index], AnalyzedFace):
            low, high = face.age_interval or (None, None)
            rows.append([photos[row], face.age, face.gender, face.expression, low, high])
    names = [PATH[0], *_ATTRIBUTES, *(end[0] for end in _INTERVAL)]
    cells: dict[str, Sequence[str]] = {
        name: ["" if row[column] is None else str(row[column]) for row in rows]
        for column, name in enumerate(names)
    }
    return Table(system.pack.folder, range(len(rows)), cells)


def _values(table: Table, name: str) -> np.ndarray:
    """Return a column with one unknown value appended, which ABSENT selects."""
    if name == "age":
        return np.append(table.numbers(_ATTRIBUTES[name], optional=True), np.nan)
    return np.append(np.char.lower(table.text(_ATTRIBUTES[name], optional=True)), NO_ANSWER)


def _is_known(values: np.ndarray) -> np.ndarray:
    return ~np.isnan(values) if values.dtype.kind == "f" else values != NO_ANSWER
