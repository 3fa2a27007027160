"""Who is on screen when, for players and editors: WebVTT, SRT and EDL."""

import html
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from whosin.formats.timecode import Timecode, clock
from whosin.types import Reel


class Cue(NamedTuple):
    start: float
    end: float
    name: str


def company(cues: Iterable[Cue]) -> Iterator[tuple[float, float, tuple[str, ...]]]:
    """Yield the start, end and names of each stretch in which the same people are on screen."""
    changes: dict[float, Counter[str]] = defaultdict(Counter)
    for start, end, name in cues:
        changes[start][name] += 1
        changes[end][name] -= 1
    present: Counter[str] = Counter()
    since, names = 0.0, tuple(present)
    for time in sorted(changes):
        present.update(changes[time])
        present = +present
        if (now := tuple(sorted(present))) != names:
            if names:
                yield since, time, names
            since, names = time, now


def webvtt(cues: Sequence[Cue], _reel: Reel, _clip: str) -> str:
    blocks = (
        f"{clock(start)} --> {clock(end)}\n{html.escape(', '.join(names), quote=False)}\n"
        for start, end, names in company(cues)
    )
    return "\n".join(["WEBVTT\n", *blocks])


def srt(cues: Sequence[Cue], _reel: Reel, _clip: str) -> str:
    blocks = []
    for number, (start, end, names) in enumerate(company(cues), 1):
        # SRT has no escapes; an invisible joiner keeps players from seeing markup or a time.
        text = re.sub(r"([<{\\]|-(?=>))", "\\1\N{WORD JOINER}", ", ".join(names))
        times = f"{clock(start)} --> {clock(end)}".replace(".", ",")
        blocks.append(f"{number}\n{times}\n{text}\n")
    return "\n".join(blocks)


def edl(cues: Sequence[Cue], reel: Reel, clip: str) -> str:
    """CMX 3600: an event per appearance, with a marker in Avid's form and in Resolve's."""
    timecode, clip = Timecode.starting_at(reel.timecode, reel.rate), " ".join(clip.split())
    # Timecode belongs to the first frame; without any, editors count from the container's start.
    zero = reel.start if reel.timecode else 0
    by_name = itertools.groupby(sorted(cues, key=lambda cue: cue.name), lambda cue: cue.name)
    spans = sorted((start, end, name) for name, own in by_name for start, end, _ in company(own))
    lines = [f"TITLE: {clip}", f"FCM: {'' if timecode.drops else 'NON-'}DROP FRAME", ""]
    for number, (start, end, name) in enumerate(spans, 1):
        first, after = (round((time - zero) * reel.rate) for time in (start, end))
        after, name = max(after, first + 1), name.replace("|", "\N{BROKEN BAR}")
        source = f"{timecode.label(first)} {timecode.label(after)}"
        lines += [
            f"{number:03}  AX       V     C        {source} {source}",
            f" |C:ResolveColorBlue |M:{name} |D:{after - first}",
            f"* FROM CLIP NAME: {clip}",
            f"* LOC: {timecode.label(first)} BLUE    {name}",
            "",
        ]
    return "\n".join(lines)


WRITERS = {".vtt": webvtt, ".srt": srt, ".edl": edl}
