"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

AsJson = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Models = Annotated[str, Option(metavar="NAME|FOLDER", help="The model pack.")]
LibraryModels = Annotated[
    str | None,
    Option(metavar="NAME|FOLDER", help="The model pack. [default: the library's, or builtin]"),
]
Detector = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="boosted, for the detector that needs no network. [default: the pack's]",
    ),
]
DeviceName = Literal["cpu", "gpu"]
Device = Annotated[DeviceName, Option(help="What runs the networks.")]
LibraryFile = Annotated[
    Path | None,
    Option(
        "--library",
        metavar="FILE",
        readable=False,
        help="The library. [default: WHOSIN_LIBRARY, or the platform's data folder]",
    ),
]
PhotoPaths = Annotated[list[str], Argument(metavar="PATH", help="Photos, or folders of them.")]
Exclude = Annotated[
    list[str] | None,
    Option(metavar="PATTERN", help="A name, path or shell pattern to leave out. Repeatable."),
]
MinScore = Annotated[
    float | None, Option(min=0, max=1, help="Report faces from this score. [default: the pack's]")
]
Threshold = Annotated[
    float | None, Option(help="The least similarity of a match. [default: the pack's]")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
Aligned = Annotated[
    bool, Option("--aligned", help="Take each image as one face that is already aligned.")
]


class Match(StrEnum):
    ALL = "all"
    ANY = "any"
    ONLY = "only"


People = Annotated[
    list[str] | None, Argument(metavar="NAME", help="Names or ids. [default: everyone]")
]
MatchOption = Annotated[
    Match, Option("--match", help="Files with all of them, any of them, or only them.")
]
Since = Annotated[str | None, Option(metavar="DATE", help="From this year, month or day on.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Up to the end of this one.")]
Folder = Annotated[Path | None, Option(metavar="DIR", help="Files in this folder alone.")]


def existing(*paths: str | Path) -> list[Path]:
    """Refuse a missing path before anything is opened or made."""
    from whosin.media.walk import existing_paths

    return existing_paths(paths)
