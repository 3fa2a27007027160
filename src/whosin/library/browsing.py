"""Photos and videos by who is in them, by date and by folder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from sqlite3 import Connection
from typing import Literal

from whosin.errors import UsageError
from whosin.formats import timelines
from whosin.formats.dates import period_of
from whosin.formats.timelines import Cue
from whosin.paths import absolute
from whosin.store import assets, locations, people, trails
from whosin.types import Media, Meeting, Person, Scene

Match = Literal["all", "any", "only"]


@dataclass(frozen=True)
class Filter:
    match: Match = "all"
    """Whether a file must show all of the people, any of them, or all of them and nobody else."""
    since: date | str | None = None
    until: date | str | None = None
    folder: str | Path | None = None


def media(sql: Connection, who: Sequence[int], wanted: Filter) -> list[Media]:
    """Return the latest first."""
    chosen = _showing(sql, set(who), wanted.match) if who else None
    first = period_of(wanted.since)[0].isoformat() if wanted.since else ""
    after = period_of(wanted.until)[1].isoformat() if wanted.until else "~"
    folder = wanted.folder and absolute(wanted.folder)
    paths, found = locations.paths_by_asset(sql, chosen), []
    for asset, when, is_video in assets.dated(sql, chosen):
        within = [
            path for path in paths.get(asset, []) if not folder or path.is_relative_to(folder)
        ]
        if within and first <= when < after:
            found.append(Media(asset, within[0], when, bool(is_video)))
    return found


def _showing(sql: Connection, who: set[int], match: Match) -> set[int]:
    if match not in ("all", "any", "only"):
        raise UsageError(f"match is all, any or only, not {match!r}.")
    candidates = {holding.asset for holding in people.holdings(sql, "person", who)}
    present = defaultdict(set)
    for holding in people.holdings(sql, "asset", candidates):
        present[holding.asset].add(holding.person)
    if match == "only":
        return {asset for asset in candidates if present[asset] == who}
    return {asset for asset in candidates if match == "any" or present[asset] >= who}


def one(sql: Connection, asset: int) -> Media:
    ((_, when, is_video),) = assets.dated(sql, [asset])
    return Media(asset, locations.paths_by_asset(sql, [asset])[asset][0], when, bool(is_video))


def scene(sql: Connection, asset: int) -> Scene:
    seen, reel = people.appearances(sql, "asset", [asset]), assets.reel_of(sql, asset)
    moving = {sighting: trail.rows for sighting, trail in trails.in_video(sql, asset).items()}
    present = tuple(people.described(sql, seen))
    return Scene(
        one(sql, asset), *assets.size_of(sql, asset), reel.end if reel else None, present, moving
    )


def within(everyone: Sequence[Person], ids: set[int]) -> list[Person]:
    """Keep the appearances in these photos and videos."""
    kept = (tuple(a for a in person.appearances if a.media in ids) for person in everyone)
    return [replace(p, appearances=own) for p, own in zip(everyone, kept, strict=True) if own]


def meetings(everyone: Sequence[Person]) -> list[Meeting]:
    cues, in_photos = defaultdict(list), defaultdict(set)
    for person in everyone:
        for seen in person.appearances:
            if seen.start is None or seen.end is None:
                in_photos[seen.path].add(person.id)
            else:
                cues[seen.path].append(Cue(seen.start, seen.end, str(person.id)))
    found = [
        Meeting(path, None, None) for path, ids in in_photos.items() if len(ids) == len(everyone)
    ]
    for path, own in cues.items():
        stretches = timelines.company(own)
        found += [
            Meeting(path, start, end) for start, end, ids in stretches if len(ids) == len(everyone)
        ]
    return sorted(found, key=lambda meeting: meeting.path)
