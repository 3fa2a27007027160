"""The commands that fill a library and read from it."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import whosin
from whosin.cli import options, output
from whosin.cli.output import counted

commands = typer.Typer()


@commands.command()
def scan(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Photos, videos or folders.")],
    exclude: options.Exclude = None,
    workers: Annotated[
        int | None, Option(min=1, help="Processes to read with. [default: one per core]")
    ] = None,
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """Read new and changed photos and videos, and group their faces into people."""
    roots = options.existing(*paths)
    with whosin.Library(file, models=models) as library, output.progress("Scanning") as progress:
        report = library.scan(roots, exclude=exclude or (), workers=workers, progress=progress)
    _print_report(report, as_json)


@commands.command()
def people(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME...]", help="Names or ids; their appearances are listed."),
    ] = None,
    together: Annotated[
        bool, Option("--together", help="List where all of them are seen at once.")
    ] = False,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Write a contact sheet (.jpg or .png).")
    ] = None,
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """List the people in the library, the most seen first."""
    with whosin.Library(file, models=models, create=False) as library:
        found = library.people(*names or (), sheet=sheet)
        meetings = library.together(*names or ()) if together else []
        failed = len(library.failures())
    if as_json:
        output.print_json(meetings if together else found)
    elif together:
        _print_meetings(meetings)
    elif names:
        _print_appearances(found)
    else:
        _print_everyone(found)
    if failed:
        output.say(f"{counted(failed, 'file')} could not be read; `whosin failures` says why.")
    if sheet:
        output.say(f"Wrote {sheet}.")


@commands.command()
def find(
    photo: str,
    top: Annotated[
        int | None, Option(min=1, help="Matches per face. [default: 1, or 20 with --faces]")
    ] = None,
    threshold: options.Threshold = None,
    faces: Annotated[
        bool, Option("--faces", help="Rank appearances, with their files and times.")
    ] = False,
    aligned: options.Aligned = False,
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """Say who each face in a photo is."""
    (path,) = options.existing(photo)
    with whosin.Library(file, models=models, create=False) as library:
        hits = library.find(path, top=top, threshold=threshold, faces=faces, aligned=aligned)
    if as_json:
        output.print_json(hits)
    else:
        columns = ["face", "person", "name", "similarity"]
        columns += output.APPEARANCE_COLUMNS if faces else ["evidence"]
        rows = [
            [output.box_text(hit.box), hit.person or "unknown", hit.name, hit.similarity]
            + (output.appearance_cells(hit.appearance) if faces else [hit.evidence])
            for hit in hits
        ]
        output.print_table(columns, rows)
    if not hits:
        output.say("No face was found in the photo.")


@commands.command("import")
def import_folder(
    folder: Annotated[str, Argument(help="Holds a folder of photos per person, named for them.")],
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """Enrol known people from a folder each."""
    (root,) = options.existing(folder)
    with whosin.Library(file, models=models) as library, output.progress("Importing") as progress:
        report = library.import_folder(root, progress=progress)
    _print_report(report, as_json)


@commands.command()
def export(
    target: Annotated[Path, Argument(metavar="FILE", help="Ends in .csv, .vtt, .srt or .edl.")],
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME...]", help="Names or ids. [default: everyone]")
    ] = None,
    video: Annotated[
        str | None, Option(metavar="PATH", help="Which one. [default: the library's only video]")
    ] = None,
    overwrite: options.Overwrite = False,
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
) -> None:
    """Write appearances as a table, or a video's as subtitles or an editor's markers."""
    with whosin.Library(file, models=models, create=False) as library:
        count = library.export(target, *names or (), video=video, overwrite=overwrite)
    output.say(f"Wrote {counted(count, 'appearance')} to {target}.")


@commands.command()
def failures(file: options.LibraryFile = None, as_json: options.AsJson = False) -> None:
    """List the files that a scan could not read, and why."""
    with whosin.Library(file, create=False) as library:
        failed = library.failures()
    if as_json:
        output.print_json(failed)
    else:
        output.print_table(["file", "reason"], [[f.path, f.reason] for f in failed])
    if not failed:
        output.say("No file has failed.")


def _print_report(report: "whosin.ScanReport", as_json: bool) -> None:
    if as_json:
        output.print_json([report])
    else:
        print(
            f"Read {counted(report.scanned, 'file')}; {report.unchanged:,} unchanged, "
            f"{report.skipped:,} skipped, {report.failed:,} failed.\n"
            f"The library has {counted(report.faces, 'face')}, and "
            f"{counted(report.people, 'person', 'people')} besides passers-by."
        )
    output.exit_for(report.failures)


def _print_meetings(meetings: list["whosin.Meeting"]) -> None:
    rows = [[*map(output.time_text, (m.start, m.end)), m.path] for m in meetings]
    output.print_table(["start", "end", "file"], rows)
    if not meetings:
        print("They are never seen together.")


def _print_appearances(people: list["whosin.Person"]) -> None:
    rows = [
        [person.id, person.name, *output.appearance_cells(seen)]
        for person in people
        for seen in sorted(person.appearances, key=lambda seen: (seen.path, seen.start or 0))
    ]
    output.print_table(["person", "name", *output.APPEARANCE_COLUMNS], rows)


def _print_everyone(everyone: list["whosin.Person"]) -> None:
    rows = [
        [
            p.id,
            p.name,
            len(p.appearances),
            output.time_text(p.screen_time or None),
            p.appearances[0].path,
        ]
        for p in everyone
        if not p.is_passer_by
    ]
    output.print_table(["id", "name", "seen", "screen time", "clearest"], rows)
    if once := len(everyone) - len(rows):
        print(f"{counted(once, 'face')} seen only once; --json lists every one.")
    elif not rows:
        print("Nobody has been found yet.")
