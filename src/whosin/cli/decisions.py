"""The commands by which the user says who is who."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import whosin
from whosin.cli import options, output
from whosin.cli.output import counted

commands = typer.Typer()

Appearances = Annotated[list[int], Argument(metavar="APPEARANCE...", help="From `people NAME`.")]
Time = Annotated[str | None, Option(metavar="TIME", help="Seconds, or a time such as 1:02.5.")]


@commands.command()
def name(
    person: Annotated[str, Argument(help="An id, or the present name.")],
    name: str,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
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
    models: options.LibraryModels = None,
    as_json: options.AsJson = False,
) -> None:
    """Say that several people are one."""
    with whosin.Library(file, models=models, create=False) as library:
        _print_person(library.merge(*people, into=into), as_json)


@commands.command()
def assign(
    appearances: Appearances,
    to: Annotated[str, Option(metavar="PERSON", help="An id or a name, which may be new.")],
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    as_json: options.AsJson = False,
) -> None:
    """Say who faces or tracks are."""
    with whosin.Library(file, models=models, create=False) as library:
        _print_person(library.assign(*appearances, to=to), as_json)


@commands.command()
def split(
    appearances: Appearances,
    at: Annotated[str | None, Option(metavar="TIME", help="Cut one track in two here.")] = None,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    as_json: options.AsJson = False,
) -> None:
    """Part faces from their person, as a new one; or cut a track in two."""
    with whosin.Library(file, models=models, create=False) as library:
        parts = library.split(*appearances, at=at)
    if as_json:
        output.print_json(parts)
    else:
        output.print_table(output.APPEARANCE_COLUMNS, map(output.appearance_cells, parts))


@commands.command()
def reject(
    appearances: Appearances,
    person: Annotated[
        str | None, Option(help="Who they are not. [default: who they are with now]")
    ] = None,
    not_a_face: Annotated[bool, Option("--not-a-face", help="They are no faces at all.")] = False,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
) -> None:
    """Say for good that faces are not a person."""
    with whosin.Library(file, models=models, create=False) as library:
        library.reject(*appearances, person=person, not_a_face=not_a_face)
    output.say(f"Rejected {counted(len(appearances), 'appearance')}.")


@commands.command()
def hide(
    people: Annotated[list[str], Argument(metavar="PERSON...", help="Ids or names.")],
    show: Annotated[bool, Option("--show", help="Bring them back.")] = False,
    file: options.LibraryFile = None,
) -> None:
    """Keep people out of the lists."""
    with whosin.Library(file, create=False) as library:
        library.hide(*people, show=show)


@commands.command()
def born(
    person: Annotated[str, Argument(help="An id or a name.")],
    date: Annotated[str | None, Argument(help="Such as 2019-03-25; none clears it.")] = None,
    file: options.LibraryFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Keep a person out of photos taken before their birth."""
    with whosin.Library(file, create=False) as library:
        _print_person(library.born(person, date), as_json)


@commands.command()
def undo(file: options.LibraryFile = None) -> None:
    """Take the last decision back."""
    with whosin.Library(file, create=False) as library:
        output.say(f"Undid the last {library.undo()}.")


@commands.command()
def forget(
    what: Annotated[str, Argument(metavar="PERSON|PATH", help="A path has a slash, or exists.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
) -> None:
    """Delete a person, or all that is in a file or a folder, from the library for good."""
    with whosin.Library(file, models=models, create=False) as library:
        is_name = what.casefold() in map(str.casefold, library.names().values())
        is_path = not is_name and bool(re.search(r"[/\\]", what) or Path(what).exists())
        if is_path and what.isdecimal():
            raise whosin.UsageError(
                f"{what} may be an id or a folder; write ./{what} for the folder."
            )
        subject = f"all faces in {what}" if is_path else library.person(what).label
        if not yes:
            typer.confirm(f"Forget {subject}? It cannot be undone.", abort=True, err=True)
        count = library.forget(path=what) if is_path else library.forget(what)
    output.say(f"Forgot {counted(count, 'appearance')}.")


@commands.command()
def tag(
    path: Annotated[str, Argument(help="A scanned photo or video.")],
    person: Annotated[str, Argument(help="An id or a name, which may be new.")],
    box: Annotated[
        str | None, Option(metavar="X1,Y1,X2,Y2", help="In pixels of the upright picture.")
    ] = None,
    start: Time = None,
    end: Time = None,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    as_json: options.AsJson = False,
) -> None:
    """Add someone whom the scan missed: to a photo, or in a box; in a video, over a stretch."""
    corners = None if box is None else list(map(float, re.findall(r"-?\d+(?:\.\d+)?", box)))
    with whosin.Library(file, models=models, create=False) as library:
        _print_person(library.tag(path, person, corners, start=start, end=end), as_json)


def _print_person(person: "whosin.Person", as_json: bool) -> None:
    if as_json:
        output.print_json([person])
    else:
        called = f"is {person.name} and " if person.name else ""
        print(f"Person {person.id} {called}has {counted(len(person.appearances), 'appearance')}.")
