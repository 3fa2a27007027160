"""The commands that work on a library."""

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
    paths: options.PhotoPaths,
    exclude: options.Exclude = None,
    workers: Annotated[
        int | None, Option(min=1, help="Processes to read with. [default: one per core]")
    ] = None,
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """Read new and changed photos into the library, and group their faces into people."""
    roots = options.existing(*paths)
    with whosin.Library(file, models=models) as library, output.progress("Scanning") as progress:
        report = library.scan(roots, exclude=exclude or (), workers=workers, progress=progress)
    _print_report(report, as_json)


@commands.command()
def people(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME...]", help="Names or ids; their photos are listed."),
    ] = None,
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
        failed = len(library.failures())
    if as_json:
        output.print_json(found)
    elif names:
        rows = [
            [person.id, person.name, seen.evidence, output.box_text(seen.box), seen.path]
            for person in found
            for seen in person.appearances
        ]
        output.print_table(["id", "name", "evidence", "box", "photo"], rows)
    else:
        _print_everyone(found)
    if failed:
        output.say(f"{counted(failed, 'file')} could not be read; `whosin failures` says why.")
    if sheet:
        output.say(f"Wrote {sheet}.")


@commands.command()
def name(
    person: Annotated[str, Argument(help="An id, or the present name.")],
    name: str,
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """Name a person. If someone already has that name, the two become one."""
    with whosin.Library(file, models=models, create=False) as library:
        _print_person(library.name(person, name), as_json)


@commands.command()
def merge(
    people: Annotated[list[str], Argument(metavar="PERSON...", help="Ids or names.")],
    into: Annotated[
        str | None,
        Option(metavar="PERSON", help="Who stays. [default: the named one, or the first]"),
    ] = None,
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """Say that several people are one."""
    with whosin.Library(file, models=models, create=False) as library:
        _print_person(library.merge(*people, into=into), as_json)


@commands.command()
def find(
    photo: str,
    top: Annotated[
        int | None, Option(min=1, help="Matches per face. [default: 1, or 20 with --faces]")
    ] = None,
    threshold: options.Threshold = None,
    faces: Annotated[bool, Option("--faces", help="Rank stored faces, not people.")] = False,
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
        rows = [
            [
                output.box_text(hit.box),
                hit.person or "unknown",
                hit.name,
                hit.similarity,
                hit.evidence,
            ]
            + [hit.appearance and hit.appearance.path] * faces
            for hit in hits
        ]
        output.print_table(
            ["box", "person", "name", "similarity", "evidence"] + ["photo"] * faces, rows
        )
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
            f"Read {counted(report.scanned, 'photo')}; {report.unchanged:,} unchanged, "
            f"{report.skipped:,} skipped, {report.failed:,} failed.\n"
            f"The library has {counted(report.faces, 'face')}, and "
            f"{counted(report.people, 'person', 'people')} named or seen more than once."
        )
    output.exit_for(report.failures)


def _print_everyone(everyone: list["whosin.Person"]) -> None:
    rows = [
        [person.id, person.name, len(person.appearances), person.appearances[0].path]
        for person in everyone
        if not person.is_passer_by
    ]
    output.print_table(["id", "name", "photos", "clearest"], rows)
    if once := len(everyone) - len(rows):
        print(f"{counted(once, 'face')} seen only once; --json lists every one.")
    elif not rows:
        print("Nobody has been found yet.")


def _print_person(person: "whosin.Person", as_json: bool) -> None:
    if as_json:
        output.print_json([person])
    else:
        called = f"is {person.name} and " if person.name else ""
        print(f"Person {person.id} {called}has {counted(len(person.appearances), 'photo')}.")
