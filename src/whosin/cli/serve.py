"""`serve`."""

import os
import secrets
from typing import Annotated

import typer
from typer import Option

from whosin.cli import options, output

commands = typer.Typer()


@commands.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8470,
    host: Annotated[str, Option(help="Another address lets other machines in.")] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    detector: options.Detector = None,
) -> None:
    """Open the library as a web page, with the same verbs under /api."""
    from whosin.web import server

    token = os.environ.get("WHOSIN_TOKEN") or secrets.token_urlsafe(24)
    is_own = token == os.environ.get("WHOSIN_TOKEN")

    def announce(address: str) -> None:
        link = address if is_own else f"{address}#token={token}"
        output.say(f"whosin is at {link} (Ctrl-C stops it)")

    server.serve(file, models, host, port, token, announce, open_browser=browser, detector=detector)
