"""Applies a verb to many files, on every core."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from whosin.api.photos import draw
from whosin.errors import ImageError, UsageError
from whosin.media.kinds import is_photo
from whosin.media.walk import Paths, existing_paths, walk
from whosin.paths import absolute
from whosin.pipeline.records import CRASHED, unreadable
from whosin.pipeline.workers import in_parallel
from whosin.render import canvas
from whosin.types import Faces, Failure, Progress

Result = TypeVar("Result")


def list_photos(paths: Paths, exclude: Sequence[str] = ()) -> tuple[list[Path], list[Failure]]:
    """Return the named files and the photos in the named folders, and the unreadable folders."""
    roots, failures = existing_paths(paths), []
    found = walk(
        roots, exclude, lambda path, error: failures.append(Failure(path, unreadable(error)))
    )
    named = set(roots)
    return [path for path in found if path in named or is_photo(path)], failures


def for_each(
    verb: Callable[[Path], Result], photos: Sequence[Path], progress: Progress | None = None
) -> Iterator[Result | Failure]:
    """Yield `verb(photo)` for each photo in order, or a `Failure` where it cannot be read."""
    results = in_parallel(partial(_attempt, verb), photos, lambda path: Failure(path, CRASHED))
    with closing(results):
        for done, result in enumerate(results, 1):
            yield result
            if progress:
                progress(done, len(photos))


def drawing(
    verb: Callable[[Path], Faces], photos: Sequence[Path], folder: Path
) -> Callable[[Path], Faces]:
    """Wrap a verb so that it also writes each photo, with its faces marked, under `folder`."""
    shared = Path(os.path.commonpath([photo.parent for photo in photos] or [folder]))
    folder = absolute(folder)
    if clashes := {_drawn_file(photo, shared, folder) for photo in photos}.intersection(photos):
        raise UsageError(
            f"Drawing would overwrite the input {min(clashes)}; choose another folder."
        )
    return partial(_draw, verb, shared, folder)


def _draw(verb: Callable[[Path], Faces], shared: Path, folder: Path, photo: Path) -> Faces:
    faces = verb(photo)
    canvas.save(draw(photo, faces), _drawn_file(photo, shared, folder))
    return faces


def _drawn_file(photo: Path, shared: Path, folder: Path) -> Path:
    return folder / f"{photo.relative_to(shared)}.faces.jpg"


def _attempt(verb: Callable[[Path], Result], path: Path) -> Result | Failure:
    try:
        return verb(path)
    except ImageError as error:
        return Failure(path, error.reason)
