"""Keeps what is slow to make from a network's file. Losing any of it costs only time."""

import hashlib
import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

_MOST_BYTES = 500_000_000
_SEAL_BYTES = 32


def cache_folder() -> Path:
    return platformdirs.user_cache_path("whosin", appauthor=False)


def cached(key: object, make: Callable[[], bytes]) -> bytes:
    """Return what `make` gave for this key, in this process or another."""
    file = _file_for(key)
    with suppress(OSError):
        stored = file.read_bytes()
        # An engine may crash on damaged bytes, so it must never be shown any.
        if stored[:_SEAL_BYTES] == _seal(file.name, content := stored[_SEAL_BYTES:]):
            with suppress(OSError):
                os.utime(file)
            return content
    content = make()
    with suppress(OSError):
        _store(file, _seal(file.name, content) + content)
    return content


def is_cached(key: object) -> bool:
    return os.access(_file_for(key), os.R_OK)


def _file_for(key: object) -> Path:
    return cache_folder() / "compiled" / hashlib.sha256(repr(key).encode()).hexdigest()


def _seal(name: str, content: bytes) -> bytes:
    digest = hashlib.sha256(name.encode())
    digest.update(content)
    return digest.digest()


def _store(file: Path, content: bytes) -> None:
    """Let the file appear whole, and make room by dropping the longest unused."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(uuid.uuid4().hex)
    try:
        draft.write_bytes(content)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    room = _MOST_BYTES
    for entry in sorted(os.scandir(file.parent), key=lambda entry: -entry.stat().st_mtime):
        if (room := room - entry.stat().st_size) < 0:
            Path(entry).unlink()
