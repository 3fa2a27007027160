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
from whosin.media.sifting import passed_over
from whosin.media.walk import Paths, existing_paths, walk
from whosin.models.engine import Device
from whosin.paths import absolute
from whosin.pipeline.records import CRASHED, unreadable
from whosin.pipeline.workers import in_parallel, workers_for
from whosin.render import canvas
from whosin.types import Faces, Failure, Progress

Result = TypeVar("Result")


def list_photos(paths: Paths, exclude: Sequence[str] = ()) -> tuple[list[Path], list[Failure]]:
    """Return the named files and the photos in the named folders, and the unreadable folders."""
    roots, failures = existing_paths(paths), []
    found = list(
        walk(roots, exclude, lambda path, error: failures.append(Failure(path, unreadable(error))))
    )
    named, skipped = set(roots), passed_over(found, roots)
    return [p for p in found if p in named or (p not in skipped and is_photo(p))], failures


def for_each(
    verb: Callable[[Path], Result],
    photos: Sequence[Path],
    progress: Progress | None = None,
    device: Device = "cpu",
) -> Iterator[Result | Failure]:
    """Yield `verb(photo)` for each photo in order, or a `Failure` where it cannot be read."""
    attempt, workers = partial(_attempt, verb), workers_for(len(photos), on_gpu=device == "gpu")
    if len(photos) == 1:
        # If it crashes the decoder, no other is lost, so it is not worth a worker.
        yield attempt(photos[0])
        return
    results = in_parallel(attempt, photos, lambda path: Failure(path, CRASHED), workers)
    with closing(results):
        for done, result in enumerate(results, 1):
            yield result
            if progress:
                progress(done, len(photos))


def drawing(
    verb: Callable[[Path], Faces], photos: Sequence[Path], folder: Path
) -> Callable[[Path], Faces]:
    """Wrap a verb so that it also writes each photo, with its faces marked, under `folder`."""
    if len({photo.anchor for photo in photos}) > 1:
        raise UsageError("Draw the photos of one drive at a time.")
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
