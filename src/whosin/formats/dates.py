"""Dates as people type them, where only one reading is possible."""

import re
from contextlib import suppress
from datetime import date, timedelta

from whosin.errors import UsageError

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")


def period_of(when: date | str | int) -> tuple[date, date]:
    """Return the first day of a year, a month or a day, and the day after its last.

    >>> [day.isoformat() for day in period_of("2019-12")]
    ['2019-12-01', '2020-01-01']
    """
    if match := _YEAR_FIRST.fullmatch(str(when)[: 10 if isinstance(when, date) else None].strip()):
        year, month, day = (int(part) for part in match.groups("1"))
        with suppress(ValueError, OverflowError):
            first = date(year, month, day)
            if match[3]:
                return first, first + timedelta(days=1)
            later = first + timedelta(days=31 if match[2] else 366)
            return first, later.replace(day=1)
    raise UsageError(f"{when!r} is no clear date; put the year first, as in 2019-03-25 or 2019.")
