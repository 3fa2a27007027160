"""Says when folders are worth scanning again."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import watchfiles
from watchfiles._rust_notify import WatchfilesRustInternalError

from whosin.errors import UsageError
from whosin.media.kinds import kind_of

# A scan waits until copying has paused for this long.
_QUIET_MILLISECONDS = 1000
# Network shares, linked folders and drives that come back report no changes.
_SECONDS_BETWEEN_ROUNDS = 600


def occasions(roots: Sequence[Path], library: Path, stop: threading.Event | None) -> Iterator[bool]:
    """Yield True once the folders are watched, and after changes; now and then, False."""
    is_pending, due = True, time.monotonic()
    for is_busy in _activity(roots, library, stop):
        is_pending |= is_busy
        if (is_pending and not is_busy) or time.monotonic() >= due:
            yield is_pending
            is_pending, due = False, time.monotonic() + _SECONDS_BETWEEN_ROUNDS


def _activity(roots: Sequence[Path], library: Path, stop: threading.Event | None) -> Iterator[bool]:
    """Yield, about once a second, whether a photo, a video or a folder has changed meanwhile."""
    while True:
        # It gives up at a name that is not text, which a scan can read.
        with suppress(WatchfilesRustInternalError):
            try:
                for changes in watchfiles.watch(
                    *roots,
                    watch_filter=None,
                    step=_QUIET_MILLISECONDS,
                    rust_timeout=1,
                    yield_on_timeout=True,
                    stop_event=stop,
                    ignore_permission_denied=True,
                ):
                    yield any(_matters(name, library) for _, name in changes)
            except (OSError, UnicodeError) as error:
                raise UsageError(
                    f"The folders cannot be watched: {error}. WATCHFILES_FORCE_POLLING=1 may help."
                ) from error
            return
        yield True


def _matters(name: str, library: Path) -> bool:
    if os.path.lexists(name):
        return os.path.isdir(name) or bool(kind_of(Path(name)))  # noqa: PTH112
    # A library among its photos must not set off scans by dropping its own side files.
    return not name.startswith((f"{library}-", f"{library}."))
