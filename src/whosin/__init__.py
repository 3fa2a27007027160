"""Who is in my photos and videos? Find, recognise and group people on your own machine."""

import importlib
from typing import TYPE_CHECKING, Any

from whosin.errors import (
    DataError,
    ImageError,
    LibraryError,
    MediaError,
    ModelError,
    UsageError,
    VideoError,
    WhosinError,
)

if TYPE_CHECKING:
    from whosin.api.analyzing import analyze
    from whosin.api.blurring import blur
    from whosin.api.bodies import detect_people
    from whosin.api.json_form import to_json
    from whosin.api.library import Library
    from whosin.api.photos import detect, draw, embed, verify
    from whosin.api.videos import Tracker, track
    from whosin.api.vitals import pulse
    from whosin.library.checking import CheckReport
    from whosin.traits import AnalyzedFace, AnalyzedFaces
    from whosin.types import (
        Appearance,
        BlurReport,
        Bodies,
        Body,
        Card,
        ExportReport,
        Face,
        Faces,
        Failure,
        Hit,
        Match,
        Media,
        Meeting,
        Person,
        Question,
        ScanReport,
        Scene,
        Stretch,
        TrackedFace,
        Tracks,
    )
    from whosin.vitals import Pulse

__all__ = [
    "AnalyzedFace",
    "AnalyzedFaces",
    "Appearance",
    "BlurReport",
    "Bodies",
    "Body",
    "Card",
    "CheckReport",
    "DataError",
    "ExportReport",
    "Face",
    "Faces",
    "Failure",
    "Hit",
    "ImageError",
    "Library",
    "LibraryError",
    "Match",
    "Media",
    "MediaError",
    "Meeting",
    "ModelError",
    "Person",
    "Pulse",
    "Question",
    "ScanReport",
    "Scene",
    "Stretch",
    "TrackedFace",
    "Tracker",
    "Tracks",
    "UsageError",
    "VideoError",
    "WhosinError",
    "analyze",
    "blur",
    "detect",
    "detect_people",
    "draw",
    "embed",
    "pulse",
    "to_json",
    "track",
    "verify",
]

# Loaded on first use, so that importing whosin, and `whosin --help`, cost next to nothing.
_HOMES = (
    "types",
    "traits",
    "vitals",
    "api.json_form",
    "api.photos",
    "api.analyzing",
    "api.bodies",
    "api.library",
    "library.checking",
    "api.videos",
    "api.blurring",
    "api.vitals",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if found := getattr(importlib.import_module(f"whosin.{home}"), name, None):
                return globals().setdefault(name, found)
    raise AttributeError(f"module 'whosin' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
