"""Paths as users give them."""

import os
from pathlib import Path

from whosin.errors import UsageError

File = str | os.PathLike[str]


def absolute(file: File) -> Path:
    """Expand `~` and follow links."""
    try:
        # Path's own methods raise for a name such as "~draft.jpg", and for a loop of links.
        return Path(os.path.realpath(os.path.expanduser(file)))  # noqa: PTH111
    except ValueError as error:
        raise UsageError(f"{os.fspath(file)!a} cannot be a path.") from error
