"""The commands by which the user says who is who."""

import re
from typing import Annotated

import typer
from typer import Argument, Option

import whosin
from whosin.cli import options, output
from whosin.cli.output import counted

commands = typer.Typer()

Time = Annotated[str | None, Option(metavar="TIME", help="Seconds, or a time such as 1:02.5.")]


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
def assign(
    appearances: Annotated[
        list[int], Argument(metavar="APPEARANCE...", help="Ids from `people NAME`.")
    ],
    to: Annotated[str, Option(metavar="PERSON", help="An id or a name, which may be new.")],
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """Say who a face or a track is."""
    with whosin.Library(file, models=models, create=False) as library:
        _print_person(library.assign(*appearances, to=to), as_json)


@commands.command()
def split(
    appearance: Annotated[int, Argument(help="An id from `people NAME`.")],
    at: Annotated[str, Option(metavar="TIME", help="Where the second part starts.")],
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """Cut a track in two, so that one part can be assigned to someone else."""
    with whosin.Library(file, models=models, create=False) as library:
        parts = library.split(appearance, at)
    if as_json:
        output.print_json(parts)
    else:
        output.print_table(output.APPEARANCE_COLUMNS, map(output.appearance_cells, parts))


@commands.command()
def tag(
    path: Annotated[str, Argument(help="A scanned photo or video.")],
    person: Annotated[str, Argument(help="An id or a name, which may be new.")],
    box: Annotated[str, Option(metavar="X1,Y1,X2,Y2", help="In pixels of the upright picture.")],
    start: Time = None,
    end: Time = None,
    file: options.LibraryFile = None,
    models: options.Models = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """Add a box for someone whom the scan missed; in a video, over a stretch."""
    corners = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", box)]
    with whosin.Library(file, models=models, create=False) as library:
        _print_person(library.tag(path, person, corners, start=start, end=end), as_json)


def _print_person(person: "whosin.Person", as_json: bool) -> None:
    if as_json:
        output.print_json([person])
    else:
        called = f"is {person.name} and " if person.name else ""
        print(f"Person {person.id} {called}has {counted(len(person.appearances), 'appearance')}.")
