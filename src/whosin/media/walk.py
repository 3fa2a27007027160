"""Lists the files under the paths that a user names."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from whosin.errors import UsageError
from whosin.media.kinds import is_photo
from whosin.media.limits import MAX_FOLDER_DEPTH
from whosin.media.sifting import passed_over
from whosin.paths import absolute

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_HOUSEKEEPING = frozenset(
    ["@eadir", "@recycle", "#recycle", "#snapshot", "$recycle.bin", "__macosx", "lost+found"]
    + ["system volume information", "@recently-snapshot", "@sharebin", "@tmp"]
)
# Lightroom's previews and proxies, and the thumbnails and renders in Apple's libraries.
_DERIVED = re.compile(
    r"\.lrdata$|\.photoslibrary/(resources|private|scopes|thumbnails|previews)$", re.IGNORECASE
)


def existing_paths(paths: Paths) -> list[Path]:
    """Return one or many paths in absolute form, refusing any that is not there."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    for path in given:
        if not os.fspath(path) or not os.path.exists(absolute(path)):  # noqa: PTH110
            raise UsageError(f"There is no file or folder '{os.fspath(path)}'.")
    return [absolute(path) for path in given]


def walk(
    roots: Sequence[Path], exclude: Sequence[str], on_error: Callable[[Path, OSError], None]
) -> Iterator[Path]:
    """Yield each file once, in name order. Hidden and thumbnail folders are passed over."""
    visited: set[Path] = set()

    def visit(path: Path, root: Path, depth: int) -> Iterator[Path]:
        if path in visited or _is_excluded(path, root, exclude):
            return
        visited.add(path)
        try:
            if not path.is_dir():
                yield path
                return
            if depth > MAX_FOLDER_DEPTH:
                raise OSError(0, f"folders are nested deeper than the limit of {MAX_FOLDER_DEPTH}")
            entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        except OSError as error:
            on_error(path, error)
            return
        for entry in entries:
            is_ignored = _is_housekeeping(Path(entry)) and os.path.isdir(entry)  # noqa: PTH112
            if not is_ignored and not _is_excluded(Path(entry), root, exclude):
                # A folder may be a junction, which is Windows' other kind of link.
                is_link = entry.is_symlink() or entry.is_dir()
                is_live_link = is_link and os.path.exists(entry)  # noqa: PTH110
                yield from visit(absolute(entry) if is_live_link else Path(entry), root, depth + 1)

    for root in roots:
        yield from visit(root, root, 0)


def photos_by_folder(root: Path) -> dict[str, list[Path]]:
    """Return the photos under each of `root`'s folders, by the folder's name."""
    files = {
        folder.name: list(walk([absolute(folder)], (), lambda *_: None))
        for folder in (sorted(folders_in(root)) if root.is_dir() else [])
    }
    skipped = passed_over([file for own in files.values() for file in own])
    photos = {
        name: [f for f in own if f not in skipped and is_photo(f)] for name, own in files.items()
    }
    if not any(photos.values()):
        raise UsageError(
            f"{root} must hold one folder of photos per person, named for that person."
        )
    return photos


def folders_in(folder: Path) -> list[Path]:
    """Return the folders in a folder that a scan would enter."""
    try:
        entries = [e for e in folder.iterdir() if not _is_housekeeping(e) and os.path.isdir(e)]  # noqa: PTH112
    except OSError as error:
        raise UsageError(f"{folder} cannot be listed: {error.strerror}.") from error
    return sorted(entries, key=lambda path: path.name.casefold())


def _is_housekeeping(folder: Path) -> bool:
    name = folder.name.lower()
    return name.startswith(".") or name in _HOUSEKEEPING or bool(_DERIVED.search(folder.as_posix()))


def _is_excluded(path: Path, root: Path, patterns: Sequence[str]) -> bool:
    """Match shell patterns, in any case, to the end of the path below `root` or to all of it."""
    if not patterns:
        return False
    whole = path.as_posix().lower()
    below = "/" + whole.removeprefix(root.as_posix().lower()).lstrip("/")
    for pattern in patterns:
        if absolute(pattern) == path:
            return True
        plain = Path(pattern).as_posix().lower()
        if below.endswith(f"/{plain}") or fnmatchcase(
            below, plain if plain[0] == "*" else f"*/{plain}"
        ):
            return True
    return False
