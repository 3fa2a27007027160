"""Tells photos and videos from other files: by content, or by name if that is too damaged."""

import re
from pathlib import Path
from typing import Literal

Kind = Literal["photo", "video"]

_HEADER_BYTES = 400
_SIGNATURES: dict[Kind, bytes] = {
    "photo": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|RIFF.{4}WEBP"
    rb"|.{4}ftyp(avi[fs]|hei[cmsx]|hev[cx]|mif1|msf1)",
    "video": rb".{4}ftyp(iso|mp4|qt  |M4V|3g|avc1|MSNV|XAVC)|\x1aE\xdf\xa3|RIFF.{4}AVI "
    rb"|(?=.*\0)G.{187}G.{187}G",
}
_SUFFIXES: dict[Kind, list[str]] = {
    "photo": ".jpg .jpeg .jpe .jfif .png .heic .heif .hif .avif .webp .tif .tiff .gif .bmp".split(),
    "video": ".mp4 .m4v .mov .mkv .webm .avi .mts .m2ts .mpg .mpeg .vob .wmv .flv .3gp .mxf "
    ".dv .ogv".split(),
}
# RAW files are TIFF inside, but a TIFF reader sees only their thumbnail. The rest are sound,
# and the small copies that cameras keep beside a video.
_LOOK_ALIKES = frozenset(
    ".3fr .arw .cr2 .dng .erf .iiq .kdc .nef .nrw .pef .sr2 .srw .m4a .m4b .mka .lrv .thm".split()
)


def kind_of(path: Path) -> Kind | None:
    suffix = path.suffix.lower()
    if path.name.startswith("._") or suffix in _LOOK_ALIKES:
        return None
    if path.exists() and not path.is_file():
        return None
    try:
        with path.open("rb") as file:
            header = file.read(_HEADER_BYTES)
    except OSError:
        header = b""
    by_content = (kind for kind, start in _SIGNATURES.items() if re.match(start, header, re.DOTALL))
    by_name = (kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes)
    return next(by_content, None) or next(by_name, None)


def is_photo(path: Path) -> bool:
    return kind_of(path) == "photo"
