"""The one JSON form of every result."""

import json
import math
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from whosin.traits import AnalyzedFace
from whosin.types import Bodies, Face, Faces, Tracks

_ARRAY_DECIMALS = 7


def to_json(value: object) -> str:
    """Return a result as one line of JSON."""
    return json.dumps(plain(value), allow_nan=False)


def plain(value: object) -> Any:
    """Return a result as dictionaries, lists, strings, numbers and None."""
    match value:
        case Faces():
            about = {"width": value.width, "height": value.height, "model": value.model}
            return plain(_present(about) | {"faces": list(value)})
        case Bodies():
            return plain({"width": value.width, "height": value.height, "people": list(value)})
        case Face() if not isinstance(value, AnalyzedFace):
            return plain(_present(vars(value)))
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case np.ndarray():
            return value.astype(float).round(_ARRAY_DECIMALS).tolist()
        case np.generic():
            return plain(value.item())
        case list() | tuple() | Tracks():
            return [plain(item) for item in value]
        case float():
            # JSON has no infinity.
            return value if math.isfinite(value) else None
        case Path():
            return str(value)
        case _ if is_dataclass(value):
            return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value


def _present(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
