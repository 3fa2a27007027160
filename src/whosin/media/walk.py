"""Lists the files under the paths that a user names."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from whosin.errors import UsageError
from whosin.media.kinds import is_photo
from whosin.paths import absolute

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_HOUSEKEEPING = frozenset(
    ["@eadir", "@recycle", "#recycle", "#snapshot", "$recycle.bin", "__macosx", "lost+found"]
    + ["system volume information"]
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

    def visit(path: Path, root: Path) -> Iterator[Path]:
        if path in visited or _is_excluded(path, root, exclude):
            return
        visited.add(path)
        try:
            if not path.is_dir():
                yield path
                return
            entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        except OSError as error:
            on_error(path, error)
            return
        for entry in entries:
            passed_over = _is_housekeeping(entry.name) and entry.is_dir()
            if not passed_over and not _is_excluded(Path(entry), root, exclude):
                is_live_link = entry.is_symlink() and os.path.exists(entry)  # noqa: PTH110
                yield from visit(absolute(entry) if is_live_link else Path(entry), root)

    for root in roots:
        yield from visit(root, root)


def photos_by_folder(root: Path) -> dict[str, list[Path]]:
    """Return the photos under each of `root`'s folders, by the folder's name."""
    photos = {
        folder.name: list(filter(is_photo, walk([folder.resolve()], (), lambda *_: None)))
        for folder in (sorted(root.iterdir()) if root.is_dir() else [])
        if folder.is_dir() and not _is_housekeeping(folder.name)
    }
    if not any(photos.values()):
        raise UsageError(
            f"{root} must hold one folder of photos per person, named for that person."
        )
    return photos


def folders_in(folder: Path) -> list[Path]:
    """Return the folders in a folder that a scan would enter."""
    try:
        entries = [e for e in os.scandir(folder) if not _is_housekeeping(e.name) and e.is_dir()]
    except OSError as error:
        raise UsageError(f"{folder} cannot be listed: {error.strerror}.") from error
    return sorted(map(Path, entries), key=lambda path: path.name.casefold())


def _is_housekeeping(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name.lower() in _HOUSEKEEPING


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
