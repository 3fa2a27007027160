"""Tells photos and videos from other files: by content, or by name if that is too damaged."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import Literal

from whosin.media import raw
from whosin.media.output import DRAFT_PREFIX

Kind = Literal["photo", "video"]

_HEADER_BYTES = 400
_SIGNATURES: dict[Kind, bytes] = {
    "photo": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|RIFF.{4}WEBP"
    rb"|.{4}ftyp(avi[fs]|hei[cmsx]|hev[cx]|mif1|msf1)",
    "video": rb".{4}ftyp(iso|mp4|qt  |M4V|3g|avc1|MSNV|XAVC)|\x1aE\xdf\xa3|RIFF.{4}AVI "
    rb"|(?=.*\0)G.{187}G.{187}G",
}
_SUFFIXES: dict[Kind, list[str]] = {
    "photo": ".jpg .jpeg .jpe .jfif .png .heic .heif .hif .avif .webp .tif .tiff .gif .bmp "
    ".jxl".split()
    + raw.SUFFIXES,
    "video": ".mp4 .m4v .mov .mkv .webm .avi .mts .m2ts .mpg .mpeg .vob .wmv .flv .3gp .mxf "
    ".dv .ogv".split(),
}
# Sound, and the small copies that cameras keep beside a video.
_LOOK_ALIKES = frozenset(".m4a .m4b .mka .lrv .lrf .thm".split())
# Python names only the first of Windows' three: offline, recall on open, recall on data access.
_WINDOWS_IN_THE_CLOUD, _MACOS_DATALESS = 0x1000 | 0x40000 | 0x400000, 0x40000000


def kind_of(path: Path) -> Kind | None:
    suffix = path.suffix.lower()
    if path.name.startswith(("._", DRAFT_PREFIX)) or suffix in _LOOK_ALIKES:
        return None
    by_name = next((kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes), None)
    header = b""
    with suppress(OSError):
        if not stat.S_ISREG(path.stat().st_mode) or (not by_name and _is_an_open_database(path)):
            return None
        if not is_in_the_cloud(path):
            with path.open("rb") as file:
                header = file.read(_HEADER_BYTES)
    by_content = (kind for kind, start in _SIGNATURES.items() if re.match(start, header, re.DOTALL))
    return next(by_content, by_name)


def is_photo(path: Path) -> bool:
    return kind_of(path) == "photo"


def is_in_the_cloud(path: Path) -> bool:
    """Say whether the file is a placeholder, which opening would download."""
    with suppress(OSError):
        status = path.stat()
        return bool(
            getattr(status, "st_file_attributes", 0) & _WINDOWS_IN_THE_CLOUD
            or getattr(status, "st_flags", 0) & _MACOS_DATALESS
        )
    return False


def _is_an_open_database(path: Path) -> bool:
    """A library may lie among the photos. Closing one of its files would drop SQLite's locks."""
    return os.path.exists(f"{str(path).removesuffix('-shm').removesuffix('-wal')}-wal")  # noqa: PTH110
