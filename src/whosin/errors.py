"""Failures that a user can act on. Each message is one line that names the cause."""

import errno
import os


class WhosinError(Exception):
    """Base of every expected failure."""


class UsageError(WhosinError, ValueError):
    """An argument is wrong: a missing path, an unknown person, an option out of range."""


class MediaError(WhosinError):
    """An input is broken, empty, unreadable or past a limit.

    `may_pass` is true if the fault is not in the file, so that another try may succeed.
    """

    def __init__(
        self, reason: str, path: str | os.PathLike[str] | None = None, *, may_pass: bool = False
    ) -> None:
        super().__init__(reason)
        self.reason, self.path, self.may_pass = reason, path, may_pass

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}" if self.path else self.reason


class ImageError(MediaError):
    """An image cannot be read."""


class VideoError(MediaError):
    """A video cannot be read."""


class ModelError(WhosinError):
    """A model pack is missing, altered or wrongly described."""


class LibraryError(WhosinError):
    """A library cannot be opened or written."""


class DataError(WhosinError):
    """A data set or a label file is incomplete or malformed."""


def system_fault(error: BaseException) -> str | None:
    """Say what the machine, and not the file, did wrong, if that is what `error` means."""
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it"
    # A damaged offset asks for a place that no file can have.
    if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL, errno.EOVERFLOW):
        return f"cannot be read ({error.strerror})"
    return None
