"""The `whosin` command: it parses, calls the public verbs, and prints."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from whosin.cli import (
    decisions,
    evaluate,
    exchange,
    keeping,
    library,
    models,
    output,
    photos,
    scanning,
    serve,
    train,
    videos,
    vitals,
)
from whosin.errors import MediaError, WhosinError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(scanning.commands)
app.add_typer(library.commands)
app.add_typer(serve.commands)
app.add_typer(decisions.commands)
app.add_typer(exchange.commands)
app.add_typer(keeping.commands)
app.add_typer(photos.commands)
app.add_typer(videos.commands)
app.add_typer(vitals.commands)
app.add_typer(evaluate.commands, name="eval")
app.add_typer(models.commands, name="models")
app.add_typer(train.commands)


@app.callback(invoke_without_command=True)
def _about(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Who is in my photos and videos? Find, recognise and group people on your own machine.

    Start with `whosin scan FOLDER`, then `whosin people`; or with `whosin serve`, for a page.
    """
    if version:
        from importlib.metadata import version as installed

        print(installed("whosin"))
        raise typer.Exit


def main() -> None:
    # A path need not be text, and a terminal need not know every script.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Python would otherwise spend a fifth of a short run on collecting garbage as it exits.
    atexit.register(gc.freeze)
    try:
        app(prog_name="whosin")
    except (WhosinError, OSError) as error:
        output.say(f"whosin: {error}")
        sys.exit(output.SOME_FAILED if isinstance(error, MediaError) else output.WRONG_USE)
