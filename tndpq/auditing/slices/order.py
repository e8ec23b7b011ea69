"""Whether slices follow one another, so that a trend can be drawn. Nothing ambiguous is ordered."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

from tndpq.kernel.values import Value
from tndpq.text import value_order

Place = tuple[Decimal | int | str, ...]
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_DATE = re.compile(r"([0-9]{4})[-/]([0-9]{1,2})(?:[-/]([0-9]{1,2})(?:[t ]([0-9].*))?)?")
_MONTH = re.compile(r"(?:([0-9]{4})[ /-])?([a-z]{3,9})\.?(?:,?[ /-]([0-9]{4}))?")
_PERIOD = re.compile(r"(?:([0-9]{4})[ -]?)?([qwh])([0-9]{1,2})(?:[ -]([0-9]{4}))?")


def _text(value: Value) -> str:
    return value.spelling.casefold()


def _number(value: Value) -> Place | None:
    """Return the place of a number, a bin, or a code such as 07."""
    if (place := value_order(value))[0] == 0:
        return place
    return (0, Decimal(value.spelling), "") if re.fullmatch("[0-9]+", value.spelling) else None


def _date(value: Value) -> Place | None:
    match = _DATE.fullmatch(_text(value))
    return (int(match[1]), int(match[2]), int(match[3] or 0), match[4] or "") if match else None


def _month(value: Value) -> Place | None:
    if not (match := _MONTH.fullmatch(_text(value))):
        return None
    months = [at for at, name in enumerate(_MONTHS) if match[2] in (name, name[:3], name[:4])]
    return (int(match[1] or match[3] or 0), months[0]) if months else None


def _period(value: Value) -> Place | None:
    """Return the place of a quarter, a week or a half."""
    match = _PERIOD.fullmatch(_text(value))
    return (int(match[1] or match[4] or 0), match[2], int(match[3])) if match else None


def in_sequence(values: Sequence[Value]) -> list[Value] | None:
    """Return the known values from first to last, if all are numbers, ISO dates, months or quarters."""
    known = [value for value in values if value]
    readers: tuple[Callable[[Value], Place | None], ...] = (_number, _date, _month, _period)
    for read in readers:
        places = {value: place for value in known if (place := read(value))}
        if known and len(places) == len(known):
            return sorted(known, key=places.__getitem__)
    return None
