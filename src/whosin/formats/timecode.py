"""Times as people write them, and as editors count them."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from whosin.errors import UsageError

_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+)")
_TIMECODE = re.compile(r"(\d+):(\d+):(\d+)([:;.,])(\d+)")


def clock(seconds: float) -> str:
    """Write seconds as a subtitle file does.

    >>> clock(3725.0416)
    '01:02:05.042'
    """
    whole, thousandths = divmod(round(max(seconds, 0) * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{thousandths:03}"


def seconds_of(time: float | str) -> float:
    """Read seconds, or minutes and seconds, or hours too.

    >>> seconds_of("1:02,5")
    62.5
    """
    if not isinstance(time, str):
        return float(time)
    if not (match := _CLOCK.fullmatch(time.strip())):
        raise UsageError(f"{time!r} is no time; give seconds, such as 62.5, or 1:02.5.")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return (hours * 60 + minutes) * 60 + seconds


@dataclass(frozen=True)
class Timecode:
    """SMPTE timecode. Drop-frame skips the first labels of each minute but every tenth."""

    rate: Fraction
    drops: bool = False
    first: int = 0
    """The count of the first frame."""

    @classmethod
    def starting_at(cls, label: str | None, rate: Fraction) -> Self:
        if not (match := _TIMECODE.fullmatch(label or "")):
            return cls(rate)
        hours, minutes, seconds, frames = map(int, match.group(1, 2, 3, 5))
        counter, minutes = cls(rate, match[4] != ":"), hours * 60 + minutes
        labels = (minutes * 60 + seconds) * counter._labels_a_second + frames
        return cls(rate, counter.drops, labels - counter._dropped * (minutes - minutes // 10))

    def label(self, frame: int) -> str:
        """Return the timecode of the frame that is so many after the first.

        >>> Timecode.starting_at("01:00:00;00", Fraction(30000, 1001)).label(1800)
        '01:01:00;02'
        """
        count, dropped, second = self.first + frame, self._dropped, self._labels_a_second
        tens, rest = divmod(count, second * 600 - 9 * dropped)
        count += dropped * (9 * tens + max(rest - dropped, 0) // (second * 60 - dropped))
        seconds, frames = divmod(count, second)
        return f"{clock(seconds % 86400)[:8]}{';' if self.drops else ':'}{frames:02}"

    @property
    def _labels_a_second(self) -> int:
        return max(round(self.rate), 1)

    @property
    def _dropped(self) -> int:
        return self._labels_a_second // 30 * 2 * self.drops
