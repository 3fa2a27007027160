"""Who is in my photos? Find, recognise and group people on your own machine."""

import importlib
from typing import TYPE_CHECKING, Any

from whosin.errors import DataError, ImageError, LibraryError, ModelError, UsageError, WhosinError

if TYPE_CHECKING:
    from whosin.api.json_form import to_json
    from whosin.api.library import Library
    from whosin.api.photos import detect, draw, embed, verify
    from whosin.types import Appearance, Face, Faces, Failure, Hit, Match, Person, ScanReport

__all__ = [
    "Appearance",
    "DataError",
    "Face",
    "Faces",
    "Failure",
    "Hit",
    "ImageError",
    "Library",
    "LibraryError",
    "Match",
    "ModelError",
    "Person",
    "ScanReport",
    "UsageError",
    "WhosinError",
    "detect",
    "draw",
    "embed",
    "to_json",
    "verify",
]

# Loaded on first use, so that importing whosin, and `whosin --help`, cost next to nothing.
_HOMES = ("types", "api.json_form", "api.photos", "api.library")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if found := getattr(importlib.import_module(f"whosin.{home}"), name, None):
                return globals().setdefault(name, found)
    raise AttributeError(f"module 'whosin' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
