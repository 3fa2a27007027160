"""Appearances as tables, arrays and timelines. A suggestion is never written as a name."""

import json
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np

from whosin.errors import UsageError
from whosin.formats import timelines
from whosin.formats.spreadsheet import write_csv
from whosin.formats.timelines import Cue
from whosin.library.browsing import within
from whosin.library.correcting import scanned_asset
from whosin.models.pack import Pack
from whosin.store import assets, faces, locations
from whosin.types import Appearance, Person

SUFFIXES = (".csv", ".json", ".npz", *timelines.WRITERS)
_COLUMNS = "person name suggestion appearance path start end evidence x1 y1 x2 y2".split()


def export(
    sql: Connection, pack: Pack, people: Sequence[Person], file: Path, video: Path | int | None
) -> int:
    """Write the form that `file`'s suffix names, and return the number of appearances."""
    suffix = file.suffix.lower()
    if video or suffix in timelines.WRITERS:
        asset = _the_video(sql, video)
        people = within(people, {asset})
    if suffix in timelines.WRITERS:
        cues = [
            Cue(a.start or 0, a.end or 0, _caption(p, a)) for p in people for a in p.appearances
        ]
        clip = (
            video if isinstance(video, Path) else locations.paths_by_asset(sql, [asset])[asset][0]
        )
        text = timelines.WRITERS[suffix](cues, assets.reels(sql, [asset])[asset], clip.name)
        file.write_text(text, "utf-8", "backslashreplace")
        return len(cues)
    rows = [
        _row(person, seen)
        for person in people
        for seen in sorted(person.appearances, key=lambda seen: (seen.path, seen.start or 0))
    ]
    if suffix == ".npz":
        return _write_arrays(sql, pack, rows, file)
    if suffix == ".json":
        file.write_text(
            json.dumps([dict(zip(_COLUMNS, row, strict=True)) for row in rows], indent=1)
        )
    else:
        write_csv(file, _COLUMNS, rows)
    return len(rows)


def _caption(person: Person, seen: Appearance) -> str:
    return f"{person.name}?" if person.name and not seen.confirmed else person.label


def _row(person: Person, seen: Appearance) -> list[Any]:
    names = [person.name, None] if seen.confirmed else [None, person.name]
    times = [time and round(time, 3) for time in (seen.start, seen.end)]
    return [
        person.id,
        *names,
        seen.id,
        str(seen.path),
        *times,
        seen.evidence,
        *map(round, seen.box),
    ]


def _write_arrays(sql: Connection, pack: Pack, rows: list[list[Any]], file: Path) -> int:
    """Leave out tags, which have no embedding."""
    stored = faces.load(sql, pack.embedder.sha256, pack.embedder.dimensions)
    embedding_of = dict(zip(stored.sightings.tolist(), stored.embeddings, strict=True))
    kept = [dict(zip(_COLUMNS, row, strict=True)) for row in rows]
    kept = [row for row in kept if row["appearance"] in embedding_of]
    embeddings = [embedding_of[row["appearance"]] for row in kept]
    with file.open("wb") as stream:
        np.savez(
            stream,
            embeddings=np.reshape(embeddings, (-1, pack.embedder.dimensions)),
            boxes=np.reshape([[row[corner] for corner in _COLUMNS[-4:]] for row in kept], (-1, 4)),
            paths=np.array([row["path"] for row in kept], str),
            names=np.array([row["name"] or "" for row in kept], str),
            people=np.array([row["person"] for row in kept], int),
            appearances=np.array([row["appearance"] for row in kept], int),
            model=pack.embedder.sha256,
        )
    return len(kept)


def _the_video(sql: Connection, video: Path | int | None) -> int:
    candidates = set(locations.paths_by_asset(sql, assets.reels(sql)))
    if video is not None:
        candidates &= {scanned_asset(sql, video)}
        if not candidates:
            raise UsageError(f"{video} is not one of the library's videos.")
    if len(candidates) != 1:
        raise UsageError(
            f"Subtitles and markers are for one video, and the library has {len(candidates)}; "
            "say which video."
        )
    return candidates.pop()
