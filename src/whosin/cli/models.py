"""`models`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from whosin.cli import options, output

commands = typer.Typer(help="List and check model packs, show their terms, or set one up.")


@commands.callback(invoke_without_command=True)
def _models(
    context: typer.Context, models: options.Models = "builtin", as_json: options.AsJson = False
) -> None:
    if context.invoked_subcommand is None:
        check(models, as_json)
        output.say("Other packs: opencv (downloaded when first used), or a folder; see `adopt`.")


@commands.command()
def check(
    pack: Annotated[str, Argument(metavar="NAME|FOLDER")] = "builtin",
    as_json: options.AsJson = False,
) -> None:
    """Check a pack's files, and show each network with its terms."""
    from whosin.api.packs import describe

    cards = describe(pack)
    if as_json:
        output.print_json(cards)
    else:
        rows = [[c.network, c.file.name, c.megabytes, c.licence, c.training_data] for c in cards]
        output.print_table(["network", "file", "MB", "terms", "trained on"], rows)


@commands.command()
def adopt(
    manifest: Annotated[str, Argument(help="insightface, edgeface or opencv.")],
    folder: Annotated[Path, Argument(help="Holds that maker's ONNX files.")],
) -> None:
    """Make a pack of another maker's files, by writing a ready pack.toml beside them."""
    from whosin.api import packs

    output.say(f"Use it with --models {packs.adopt(manifest, folder)}")
