"""The commands that read from a library."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import whosin
from whosin.cli import options, output
from whosin.cli.output import counted

commands = typer.Typer()


@commands.command()
def people(
    names: Annotated[
        list[str] | None,
        Argument(metavar="NAME", help="Names or ids; their appearances are listed."),
    ] = None,
    together: Annotated[
        bool, Option("--together", help="List where all of them are seen at once.")
    ] = False,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Write a contact sheet (.jpg or .png).")
    ] = None,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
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
    partial: Annotated[bool, Option("--partial", help="The photo is a piece of a face.")] = False,
    aligned: options.Aligned = False,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    detector: options.Detector = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Say who each face in a photo is."""
    (path,) = options.existing(photo)
    with whosin.Library(
        file, models=models, detector=detector, device=device, create=False
    ) as library:
        hits = library.find(
            path, top=top, threshold=threshold, faces=faces, partial=partial, aligned=aligned
        )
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
        for hit in hits:
            if hit.reason:
                output.say(f"Cannot tell who is at {output.box_text(hit.box)}: {hit.reason}.")
    if not hits:
        output.say("No face was found in the photo.")


@commands.command()
def photos(
    names: options.People = None,
    match: options.MatchOption = options.Match.ALL,
    since: options.Since = None,
    until: options.Until = None,
    folder: options.Folder = None,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    as_json: options.AsJson = False,
) -> None:
    """List photos and videos by who is in them, the latest first."""
    with whosin.Library(file, models=models, create=False) as library:
        found = library.photos(
            *names or (), match=match.value, since=since, until=until, folder=folder
        )
    if as_json:
        output.print_json(found)
    else:
        output.print_table(["date", "file"], [[media.date[:10], media.path] for media in found])
    output.say(f"{counted(len(found), 'file')}.")


@commands.command()
def questions(
    count: Annotated[int, Option(min=1, help="How many.")] = 20,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    as_json: options.AsJson = False,
) -> None:
    """List what is most worth deciding next. The page asks these under Review."""
    with whosin.Library(file, models=models, create=False) as library:
        asked = library.questions(count)
    if as_json:
        output.print_json(asked)
    else:
        rows = [
            [
                q.person.id,
                q.proposal.name if q.proposal else "who?",
                q.similarity,
                q.appearances[:12],
            ]
            for q in asked
        ]
        output.print_table(["person", "is this", "similarity", "appearances"], rows)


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
        if not (p.is_passer_by or p.hidden)
    ]
    output.print_table(["id", "name", "seen", "screen time", "clearest"], rows)
    if hidden := sum(person.hidden for person in everyone):
        print(f"{counted(hidden, 'person', 'people')} hidden.")
    if once := len(everyone) - len(rows) - hidden:
        print(f"{counted(once, 'face')} seen only once; --json lists every one.")
    elif not everyone:
        print("Nobody has been found yet.")
