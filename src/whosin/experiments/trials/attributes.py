"""Age, gender and expression. The items are the photos."""

from pathlib import Path
from typing import Any

import numpy as np

from whosin.errors import DataError
from whosin.evaluation import attributes
from whosin.evaluation.attributes import NO_ANSWER
from whosin.evaluation.measures import Measures
from whosin.experiments.systems import System, located
from whosin.experiments.trial import Curve, Glimpse, Mistake, Settings, Trial, worst
from whosin.formats.photo_names import ABSENT
from whosin.formats.table import PATH, Table, read_table
from whosin.types import Failure

_ATTRIBUTES = {
    "age": ("age",),
    "gender": ("gender", "sex"),
    "expression": ("expression", "emotion"),
}


class AttributesTrial(Trial):
    def __init__(self, truth: Path, system: System, settings: Settings) -> None:
        true, answers = read_table(truth, PATH), read_table(system.file, PATH)
        photos = true.text(PATH).tolist()
        super().__init__(photos, np.arange(len(photos)), true.labels())
        places = system.locate(photos, answers.text(PATH).tolist())
        for row in np.flatnonzero(places == ABSENT):
            system.failures.append(Failure(located(photos[row], settings), "no answer was given"))
        self._settings = settings
        self._pairs = {
            name: (_values(true, name)[:-1], _values(answers, name)[places])
            for name, column in _ATTRIBUTES.items()
            if true.has(column) and answers.has(column)
        }
        if not self._pairs:
            raise DataError(
                f"{truth} and {system.file} share none of the columns age, gender, expression."
            )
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
        errors = np.sort(attributes.age_errors(true, given)[_is_known(true)])
        shares = np.arange(1, len(errors) + 1) / len(errors)
        return [Curve("Cumulative score", "Error in years", "Share of faces", errors, shares)]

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


def _values(table: Table, name: str) -> np.ndarray:
    """Return a column with one unknown value appended, which ABSENT selects."""
    if name == "age":
        return np.append(table.numbers(_ATTRIBUTES[name], optional=True), np.nan)
    return np.append(np.char.lower(table.text(_ATTRIBUTES[name], optional=True)), NO_ANSWER)


def _is_known(values: np.ndarray) -> np.ndarray:
    return ~np.isnan(values) if values.dtype.kind == "f" else values != NO_ANSWER
