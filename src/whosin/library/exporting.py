"""Who is where and when: as meetings, as a table, and as a video's timeline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection

from whosin.errors import UsageError
from whosin.formats import timelines
from whosin.formats.spreadsheet import write_csv
from whosin.formats.timelines import Cue
from whosin.library.correcting import scanned_asset
from whosin.store import assets, locations
from whosin.types import Meeting, Person, Reel

SUFFIXES = (".csv", *timelines.WRITERS)
_COLUMNS = "person name appearance path start end evidence x1 y1 x2 y2".split()


def meetings(people: Sequence[Person]) -> list[Meeting]:
    cues, in_photos = defaultdict(list), defaultdict(set)
    for person in people:
        for seen in person.appearances:
            if seen.start is None or seen.end is None:
                in_photos[seen.path].add(person.id)
            else:
                cues[seen.path].append(Cue(seen.start, seen.end, str(person.id)))
    found = [
        Meeting(path, None, None) for path, ids in in_photos.items() if len(ids) == len(people)
    ]
    for path, own in cues.items():
        stretches = timelines.company(own)
        found += [
            Meeting(path, start, end) for start, end, ids in stretches if len(ids) == len(people)
        ]
    return sorted(found, key=lambda meeting: meeting.path)


def export(sql: Connection, people: Sequence[Person], file: Path, video: Path | None) -> int:
    """Write the form that `file`'s suffix names, and return the number of appearances."""
    writer = timelines.WRITERS.get(file.suffix.lower())
    if not (writer or video):
        return _write_table(people, file)
    paths, reel = _the_video(sql, video)
    people = [
        replace(p, appearances=tuple(a for a in p.appearances if a.path in paths)) for p in people
    ]
    if not writer:
        return _write_table(people, file)
    cues = [Cue(a.start or 0, a.end or 0, p.label) for p in people for a in p.appearances]
    file.write_text(writer(cues, reel, (video or paths[0]).name), "utf-8", "backslashreplace")
    return len(cues)


def _write_table(people: Sequence[Person], file: Path) -> int:
    rows = [
        [person.id, person.name, seen.id, str(seen.path)]
        + [time and round(time, 3) for time in (seen.start, seen.end)]
        + [seen.evidence, *map(round, seen.box)]
        for person in people
        for seen in sorted(person.appearances, key=lambda seen: (seen.path, seen.start or 0))
    ]
    write_csv(file, _COLUMNS, rows)
    return len(rows)


def _the_video(sql: Connection, video: Path | None) -> tuple[list[Path], Reel]:
    reels, paths = assets.reels(sql), locations.paths_by_asset(sql)
    candidates = reels.keys() & paths.keys()
    if video is not None:
        candidates &= {scanned_asset(sql, video)}
        if not candidates:
            raise UsageError(f"{video} is not one of the library's videos.")
    if len(candidates) != 1:
        raise UsageError(
            f"Subtitles and markers are for one video, and the library has {len(candidates)}; "
            "say which video."
        )
    (asset,) = candidates
    return paths[asset], reels[asset]
