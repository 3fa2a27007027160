"""`scan` and `watch`."""

from contextlib import suppress
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import whosin
from whosin.cli import options, output

commands = typer.Typer()

Workers = Annotated[
    int | None, Option(min=1, help="Processes to read with. [default: one per core]")
]
Cues = Annotated[
    Literal["all", "face"], Option(help="With face, nobody is suggested by their clothes.")
]


@commands.command()
def scan(
    paths: Annotated[list[str], Argument(metavar="PATH", help="Photos, videos or folders.")],
    exclude: options.Exclude = None,
    workers: Workers = None,
    cues: Cues = "all",
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Read on the Ray cluster at HOST:PORT, or auto.")
    ] = None,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    detector: options.Detector = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Read new and changed photos and videos, and group their faces into people."""
    roots = options.existing(*paths)
    with (
        whosin.Library(file, models=models, detector=detector, device=device) as library,
        output.progress("Scanning") as progress,
    ):
        report = library.scan(
            roots,
            exclude=exclude or (),
            workers=workers,
            progress=progress,
            cues=cues,
            cluster=cluster,
        )
    output.print_report(report, as_json)


@commands.command()
def watch(
    folders: Annotated[list[str], Argument(metavar="FOLDER", help="Folders of photos and videos.")],
    exclude: options.Exclude = None,
    workers: Workers = None,
    cues: Cues = "all",
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    detector: options.Detector = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Scan folders now, and again whenever they change."""
    roots, named = options.existing(*folders), set["whosin.Failure"]()
    with (
        suppress(KeyboardInterrupt),
        whosin.Library(file, models=models, detector=detector, device=device) as library,
    ):
        output.say("Watching for changes (Ctrl-C stops it)")
        progress = output.progress_lines("Scanning")
        for report in library.watch(
            roots, exclude=exclude or (), workers=workers, progress=progress, cues=cues
        ):
            output.print_counts(report, as_json)
            output.name_failures([failure for failure in report.failures if failure not in named])
            named = set(report.failures)
