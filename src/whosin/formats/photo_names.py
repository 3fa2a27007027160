"""Matches the names that two files give to the same photos."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from whosin.errors import DataError

ABSENT = -1
_SUFFIX = re.compile(r"\.(jpe?g|png|hei[cf]|avif|webp|tiff?|gif|bmp)$", re.IGNORECASE)


def positions(wanted: Iterable[str], listed: Sequence[str]) -> np.ndarray:
    """Return where each wanted photo is listed, or ABSENT.

    Names match when one ends with the other, folder by folder. Either may leave out the suffix.
    """
    by_tail, by_whole = defaultdict(list), defaultdict(list)
    for index, name in enumerate(listed):
        parts = _parts(name)
        by_whole[parts].append(index)
        for start in range(len(parts)):
            by_tail[parts[start:]].append(index)

    def position(name: str) -> int:
        parts = _parts(name)
        shorter = (by_whole.get(parts[start:]) for start in range(len(parts)))
        found = by_whole.get(parts) or by_tail.get(parts) or next(filter(None, shorter), [ABSENT])
        if len(found) > 1:
            found = [i for i in found if _suffix(listed[i]) == _suffix(name)] or found
        if len(found) > 1:
            first, second = (listed[index] for index in found[:2])
            raise DataError(f"The photo {name} could be {first} or {second}; give longer paths.")
        return found[0]

    known: dict[str, int] = {}
    return np.array(
        [known[n] if n in known else known.setdefault(n, position(n)) for n in wanted], int
    )


def _parts(name: str) -> tuple[str, ...]:
    parts = re.split(r"[/\\]", _SUFFIX.sub("", unicodedata.normalize("NFC", name)))
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _suffix(name: str) -> str:
    return name.rpartition(".")[2]
