"""How an engine may shorten the times in a column of dates, so that cells follow days and not rows.

It works on the text, so an engine needs no calendar, and the day stays as it was written.
"""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from tndpq.dates import DAY, SECOND, day_of

_DAY = "[0-9A-Za-z ,./-]{5,40}[0-9]"
_GAP = "(?:T|,? )"
_HOUR = "(?:[01]?[0-9]|2[0-3])"
_SECONDS = "(?::[0-5][0-9](?:[.,][0-9]{1,9})?)"
_QUARTERS = {"00": "0[0-9]|1[0-4]", "15": "1[5-9]|2[0-9]", "30": "3[0-9]|4[0-4]", "45": "4[5-9]|5[0-9]"}
_CLOCK = f"{_HOUR}:[0-5][0-9]{_SECONDS}?"
_HALF = " ?[AaPp][Mm]"
_OFFSET = " ?[+-](?:0[0-9]|1[0-4])"
_UTC = " ?(?:Z|UTC|GMT|[+]00(?::?00)?)"

Rule = tuple[str, str]
"""A pattern, in the syntax that all engines share, and its replacement, where `\\1` is its first group."""

_FAR: tuple[Rule, ...] = (
    (f"^({_DAY}){_GAP}(?:{_CLOCK}|(?:0?[1-9]|1[0-2]):[0-5][0-9]{_SECONDS}?{_HALF})$", r"\1"),
    (f"^({_DAY}){_GAP}{_CLOCK}({_UTC})$", r"\1T00:00\2"),
    # Under an offset, midnight in UTC falls on a whole hour or on a quarter.
    (f"^({_DAY}{_GAP}{_HOUR}):[0-5][0-9]{_SECONDS}?({_OFFSET}(?::?00)?)$", r"\1:00\2"),
    *(
        (f"^({_DAY}{_GAP}{_HOUR}):(?:{minutes}){_SECONDS}?({_OFFSET}:?(?:30|45))$", rf"\1:{first}\2")
        for first, minutes in _QUARTERS.items()
    ),
)


@dataclass(frozen=True)
class Clock:
    """A time may be replaced by an earlier one of the same day, if none of the `cuts` lies between.

    That is the same day both in its own zone and in UTC.
    A cell that starts with one of the texts `kept` stays as it is.
    """

    cuts: tuple[int, ...] = ()
    kept: tuple[str, ...] = ()

    far = _FAR
    """The rules for a cell that is not `near`. Each works on what the one before has left."""

    @cached_property
    def days(self) -> list[date]:
        """Those on which, in some zone, a cut falls."""
        near = {cut + shift for cut in self.cuts for shift in (-DAY, 0, DAY)}
        return sorted({day_of(time) for time in near if 0 <= time < date.max.toordinal() * DAY})

    @cached_property
    def near(self) -> str | None:
        """The pattern of the cells that may lie on one of those days, however a day is written."""
        ways = [f"0?{day.month}[^0-9]+0?{day.day}|0?{day.day}[^0-9]+0?{day.month}" for day in self.days]
        ways += [f"[A-Za-z]{{3}}[^0-9]*0?{day.day}|0?{day.day}[ ,./-]*[A-Za-z]{{2,}}" for day in self.days]
        either = "|".join(dict.fromkeys(ways))
        return f"^(?:[^:]*[^0-9:])?(?:{either})[^:0-9]|^ *[0-9]{{8}}" if either else None

    @cached_property
    def close(self) -> tuple[Rule, ...]:
        """The rule for a cell that is `near`: its seconds go, unless in some zone a cut is in its minute."""
        taken = {cut // (60 * SECOND) % 15 for cut in self.cuts}
        free = "|".join(f"{minute:02}" for minute in range(60) if minute % 15 not in taken)
        after = f"(?:{_HALF}|{_UTC}|{_OFFSET}(?::?(?:00|30|45))?)?"
        return ((f"^({_DAY}{_GAP}{_HOUR}:(?:{free})){_SECONDS}({after})$", r"\1\2"),) if free else ()

    def shortened(self, text: str) -> str:
        if ":" not in text or text.startswith(self.kept):
            return text
        for pattern, replacement in self.close if self.near and re.search(self.near, text) else self.far:
            if match := re.match(pattern, text):
                return match.expand(replacement)
        return text
