"""Picks out the photos and videos in a folder that are better left unread."""

import logging
import os
from collections.abc import Collection, Sequence
from importlib.util import find_spec
from pathlib import Path

from whosin.media import jpeg_xl, raw
from whosin.media.kinds import is_in_the_cloud, kind_of

_STILLS = ".jpg", ".jpeg", ".heic", ".heif", ".hif"
_EXTRAS = [("rawpy", raw.SUFFIXES, raw.NEEDS), ("imagecodecs", [".jxl"], jpeg_xl.NEEDS)]
_LIVE_PHOTO_TAG = b"com.apple.quicktime.content.identifier"
_TAG_REACH = 1 << 16

_log = logging.getLogger("whosin")


def passed_over(paths: Sequence[Path], named: Collection[Path] = ()) -> set[Path]:
    """Return the files to skip, and warn of those whose people will be missed for it.

    They are second forms of a photo, cloud placeholders, and formats whose extra is not installed.
    A file that was `named` outright is never skipped.
    """
    stills = {_shot(path) for path in paths if path.suffix.lower() in _STILLS}
    others = set(paths).difference(named)
    skipped = {path for path in others if _shot(path) in stills and _is_a_second_form(path)}
    missed = {
        "they are only in the cloud": {p for p in others if is_in_the_cloud(p) and kind_of(p)}
    }
    for module, suffixes, needs in _EXTRAS:
        if not find_spec(module):
            missed[needs] = {path for path in others if path.suffix.lower() in suffixes}
    for reason, files in missed.items():
        if files := files - skipped:
            _log.warning("whosin: skipping %d of the files, as %s", len(files), reason)
            skipped |= files
    return skipped


def _shot(path: Path) -> str:
    return str(path).removesuffix(path.suffix).casefold()


def _is_a_second_form(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in raw.SUFFIXES or (suffix in (".mov", ".mp4") and _is_a_live_photo(path))


def _is_a_live_photo(clip: Path) -> bool:
    """Go by Apple's tag, as a film may have a poster of the same name."""
    if is_in_the_cloud(clip) or kind_of(clip) != "video":
        return False
    try:
        with clip.open("rb") as file:
            start = file.read(_TAG_REACH)
            file.seek(-len(start), os.SEEK_END)
            return _LIVE_PHOTO_TAG in start + file.read()
    except OSError:
        return False
