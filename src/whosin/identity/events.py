"""Sorts photos into events, within which people are taken to keep their clothes on."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from datetime import datetime, timedelta

LONGEST_PAUSE = timedelta(hours=3)
# No camera's burst is longer, so more photos with one time were given it, as scans are.
_MOST_IN_A_SECOND = 10


def events(shots: Iterable[tuple[int, Hashable, datetime]]) -> list[set[int]]:
    """Take each photo with its folder and its capture time, and return every photo once.

    A photo that lies in several folders belongs to the largest of its events.
    """
    folders: dict[Hashable, dict[int, datetime]] = defaultdict(dict)
    for photo, folder, time in shots:
        folders[folder][photo] = time
    runs = [run for times in folders.values() for run in _runs(times)]
    result, taken = [], set[int]()
    for run in sorted(runs, key=len, reverse=True):
        if own := run - taken:
            result.append(own)
            taken |= own
    return result


def _runs(times: dict[int, datetime]) -> Iterator[set[int]]:
    counts = Counter(times.values())
    runs: list[list[int]] = []
    for photo in sorted(times, key=times.__getitem__):
        if counts[times[photo]] > _MOST_IN_A_SECOND:
            yield {photo}
        elif runs and times[photo] - times[runs[-1][-1]] <= LONGEST_PAUSE:
            runs[-1].append(photo)
        else:
            runs.append([photo])
    for run in runs:
        if times[run[0]] < times[run[-1]]:
            yield set(run)
        else:
            yield from ({photo} for photo in run)
