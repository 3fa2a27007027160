"""`check` and `backup`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

import whosin
from whosin.cli import options, output

commands = typer.Typer()


@commands.command()
def check(
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    as_json: options.AsJson = False,
) -> None:
    """Verify the library, and rebuild what can be rebuilt."""
    with whosin.Library(file, models=models, create=False) as library:
        report = library.check()
    if as_json:
        output.print_json([report])
    else:
        for repair in report.repaired:
            print(f"Repaired {repair}.")
        print("The library is whole." if report.ok else "The library is damaged; restore a backup.")
    for damage in report.damage:
        output.say(f"whosin: {damage}")
    if not report.ok:
        sys.exit(output.SOME_FAILED)


@commands.command()
def backup(
    target: Annotated[Path, Argument(metavar="FILE", help="The copy, which opens as a library.")],
    overwrite: options.Overwrite = False,
    file: options.LibraryFile = None,
) -> None:
    """Copy the library, even while it is in use."""
    with whosin.Library(file, create=False) as library:
        output.say(f"Wrote {library.backup(target, overwrite=overwrite)}.")
