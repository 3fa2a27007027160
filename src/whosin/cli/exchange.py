"""`import` and `export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import whosin
from whosin.cli import options, output

commands = typer.Typer()


class Source(StrEnum):
    REGIONS = "regions"
    FOLDERS = "folders"


@commands.command("import")
def import_names(
    path: Annotated[str, Argument(help="Tagged photos, or a folder of photos per person.")],
    source: Annotated[
        Source | None, Option(help="Where the names are. [default: regions, if there are any]")
    ] = None,
    exclude: options.Exclude = None,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    as_json: options.AsJson = False,
) -> None:
    """Take names from other tools' face regions (XMP), or from a folder per person."""
    (root,) = options.existing(path)
    with whosin.Library(file, models=models) as library, output.progress("Importing") as progress:
        report = library.import_names(
            root, source=source.value if source else None, exclude=exclude or (), progress=progress
        )
    output.print_report(report, as_json)


@commands.command()
def export(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[FILE] [NAME...]",
            help="FILE ends in .csv, .json, .npz, .vtt, .srt or .edl. Leave it out with "
            "--copy, --xmp or --beside.",
        ),
    ] = None,
    copy: Annotated[Path | None, Option(metavar="DIR", help="Copy the files here.")] = None,
    xmp: Annotated[Path | None, Option(metavar="DIR", help="Write XMP sidecars here.")] = None,
    beside: Annotated[bool, Option("--beside", help="Write them beside the photos.")] = False,
    video: Annotated[
        str | None, Option(metavar="PATH", help="Which one. [default: the library's only video]")
    ] = None,
    match: Annotated[
        options.Match | None, Option(help="As in `photos`. [default: any for FILE, else all]")
    ] = None,
    since: options.Since = None,
    until: options.Until = None,
    folder: options.Folder = None,
    overwrite: options.Overwrite = False,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    as_json: options.AsJson = False,
) -> None:
    """Write appearances as a table, subtitles or markers; names as sidecars; or copies of files."""
    names, to_folder = list(words or ()), bool(copy or xmp or beside)
    if not (to_folder or names) or (xmp and beside):
        raise whosin.UsageError("Say what to write: FILE, --copy DIR, or --xmp DIR or --beside.")
    target = None if to_folder else names.pop(0)
    match = match or (options.Match.ALL if to_folder else options.Match.ANY)
    with whosin.Library(file, models=models, create=False) as library:
        photos = library.photos(*names, match=match.value, since=since, until=until, folder=folder)
        reports = {}
        if target is not None:
            reports["appearance"] = library.export(
                target, *names, video=video, photos=photos, overwrite=overwrite
            )
        if copy:
            reports["file"] = library.export_copies(copy, photos)
        if xmp or beside:
            reports["sidecar"] = library.export_sidecars(xmp, photos)
    for thing, report in reports.items():
        output.say(f"Wrote {output.counted(report.written, thing)}.")
    if as_json:
        output.print_json(reports.values())
    output.exit_for([failure for report in reports.values() for failure in report.failures])
