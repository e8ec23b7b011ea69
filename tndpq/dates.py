"""Dates as the proof language writes them: ISO 8601 times, days, weeks, months and quarters."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from tndpq.kernel.values import Value

UNITS = ("day", "week", "month", "quarter", "year")
SECOND = 10**9
DAY = 86_400 * SECOND
EPOCH = 719_162 * DAY
"""The start of 1970."""
_TIME = re.compile(
    r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})(?:[T ]([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]{1,9}))?)?"
    r" ?(Z|UTC|GMT|([+-])([01][0-9]|2[0-3])(?::?([0-5][0-9]))?)?)?"
)
_PERIOD = re.compile(r"([0-9]{4})(?:-([0-9]{2})|-W([0-9]{2})|-?Q([1-4]))")


class BareDate(Value):
    """A date that was written without quotes, which format version 1 does not allow."""

    __slots__ = ()


class Times(NamedTuple):
    """Nanoseconds since the year 1 began, in UTC if a zone was given. `end` is the first that is outside."""

    start: int
    end: int
    offset: int | None = None
    """How far the zone that was given is ahead of UTC."""

    @property
    def local(self) -> "Times":
        """As the clock and the calendar of its own zone have it."""
        return Times(self.start + self.offset, self.end + self.offset) if self.offset else self

    def beside(self, other: "Times") -> "Times":
        """Return it for comparison with another: as an instant if that has a zone, else by its clock."""
        return self.local if other.offset is None else self

    @property
    def is_period(self) -> bool:
        return self.end - self.start > DAY


@lru_cache(maxsize=65_536)
def span_of(text: str) -> Times | None:
    """Return all the times that this text names, if it is a date."""
    try:
        if match := _TIME.fullmatch(text.upper()):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
            fraction, zone, sign, hours, minutes = match.groups("")[6:]
            offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
            offset = -offset if sign == "-" else offset
            moment = datetime(year, month, day, hour, minute, second) - offset
            start = (moment - datetime.min) // timedelta(seconds=1) * SECOND + int(fraction.ljust(9, "0"))
            ahead = offset // timedelta(seconds=1) * SECOND if zone else None
            return Times(start, start + (1 if match[4] else DAY), ahead)
        if match := _PERIOD.fullmatch(text.upper()):
            year = int(match[1])
            if match[3]:
                start = _midnight(date.fromisocalendar(year, int(match[3]), 1))
                return Times(start, start + 7 * DAY)
            month, months = (int(match[2]), 1) if match[2] else (3 * int(match[4]) - 2, 3)
            years, after = divmod(month - 1 + months, 12)
            return Times(_midnight(date(year, month, 1)), _midnight(date(year + years, after + 1, 1)))
    except (ValueError, OverflowError):
        pass
    return None


def _midnight(day: date) -> int:
    return (day.toordinal() - 1) * DAY


def day_of(moment: int) -> date:
    return date.fromordinal(moment // DAY + 1)
