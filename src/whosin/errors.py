"""Failures that a user can act on. Each message is one line that names the cause."""

import os


class WhosinError(Exception):
    """Base of every expected failure."""


class UsageError(WhosinError, ValueError):
    """An argument is wrong: a missing path, an unknown person, an option out of range."""


class MediaError(WhosinError):
    """An input is broken, empty, unreadable or past a limit."""

    def __init__(self, reason: str, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(reason)
        self.reason, self.path = reason, path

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
