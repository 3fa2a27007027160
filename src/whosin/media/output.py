"""New files, which appear whole or not at all, and never in the place of an input."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from whosin.errors import UsageError
from whosin.paths import File, absolute

DRAFT_PREFIX = ".whosin-"


@contextmanager
def new_file(
    file: File,
    suffixes: Collection[str] | None,
    inputs: Iterable[Path],
    *,
    overwrite: bool,
    private: bool = False,
) -> Iterator[Path]:
    """Yield a draft to write, which becomes `file` if the block ends well."""
    target = absolute(file)
    if suffixes and target.suffix.lower() not in suffixes:
        raise UsageError(f"{target} must end in one of {' '.join(suffixes)}.")
    draft = target.parent / f"{DRAFT_PREFIX}{os.urandom(6).hex()}{target.suffix}"
    try:
        if target.exists() and any(map(target.samefile, filter(os.path.exists, inputs))):
            raise UsageError(
                f"{target} is an input, which is never overwritten; choose another file."
            )
        if target.exists() and not overwrite:
            raise UsageError(f"{target} exists; choose another file, or ask to overwrite it.")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(0o600 if private else 0o666, exist_ok=False)
            with draft.open("r+b") as held:
                yield draft
                # Or else a power cut could leave an empty file in the place of the old one.
                os.fsync(held.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{target} cannot be written: {error.strerror or error}.") from error
