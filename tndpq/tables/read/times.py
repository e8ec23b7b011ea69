"""From the texts in a column that is used as dates to its values, each spelt in ISO 8601."""

import re
from collections.abc import Collection, Iterable, Set
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from tndpq.dates import DAY, EPOCH, SECOND, span_of
from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.prose import filled, prose, quoted
from tndpq.tables.notes import Note, Remark
from tndpq.tables.options import EPOCH_UNITS, both_forms
from tndpq.tables.read.cells import NO_NUMBER, Reading, how_to_drop, reading_of

_CLOCK = re.compile(
    r"(?:T|,?\s+|(?<=[A-Z][0-9]{4}):)([0-9]{1,2})(:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]{1,9})?)?)"
    r"\s?([AP]M)?\s?(Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?)?$"
)
_WEEKDAY = re.compile(r"^(?:MON|TUES?|WED(?:NES)?|THU(?:RS)?|FRI|SAT(?:UR)?|SUN)(?:DAY)?\b")
_NAMED = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d")
_ORDERED = {
    "dmy": ("%d %m %Y", "%d %m %y", "%d %b %y"),
    "mdy": ("%m %d %Y", "%m %d %y", "%b %d %y", "%d %b %y"),
    "ymd": ("%y %m %d", "%y %b %d"),
}
_LAST = 3_652_059 * DAY


class Dates(NamedTuple):
    reading: Reading
    order: str | None
    """The order of day and month, if the cells themselves showed it."""
    local: bool
    """Whether some time stays in a zone other than UTC."""


def read_dates(
    name: str, texts: Collection[str], missing: Set[Value], style: str | None, keep_zones: bool
) -> Dates:
    """Return each text's date or time. Without `keep_zones`, times go to UTC.

    `style` is what the option `dates` says of this column.
    """
    values = {text: Value(text) for text in texts}
    absent = {text for text, value in values.items() if value in NO_NUMBER or value == "nat"}
    cells = sorted(t for t, value in values.items() if value and value not in missing and t not in absent)
    parts = {text: part for text in cells if not (part := _split(text))[0] or Value(part[0]) not in missing}
    days = {day: text for text, (day, _, _) in reversed(parts.items())}
    shown = None if style else _order_shown(name, days)
    spellings = {text: text.strip() for text in texts}
    read, dropped = dict.fromkeys(texts, MISSING), [span_of(value.spelling) for value in missing]
    listed = {_day(value.spelling.upper(), None) for value in missing} - {None}
    local = False
    for text, (day, clock, zone) in parts.items():
        if _day(day, style or shown) in listed:
            continue
        number = values[text].number
        if number is not None and style in EPOCH_UNITS:
            iso = _since_1970(number, style)
        else:
            iso = (iso_day := _day(day, style or shown)) and iso_day + clock + zone
        span = span_of(iso or text.strip())
        if span is None:
            raise _no_date(name, values[text], day, style)
        span = span if keep_zones else span._replace(offset=None)
        local |= bool(span.offset)
        if not any(
            period and period.start <= span.beside(period).start and span.beside(period).end <= period.end
            for period in dropped
        ):
            read[text] = Value(text.strip().upper() if span.is_period else time_text(span.start, span.offset))
            spellings[text] = read[text].spelling
    if style in EPOCH_UNITS:
        _require_unit(name, [values[text] for text in parts], style)
    remarks = []
    if warning := _half_converted(name, days, style or shown):
        if shown:
            advice = f"import the column again as text; if they are right, give {both_forms('dates', shown)}"
            raise TndpqError("ambiguous-date", warning, advice, about=("variable", name))
        remarks.append(warning)
    if zoned := sum(bool(zone) for _, _, zone in parts.values()):
        others = ", and the others as if they were in UTC" if zoned < len(parts) else ""
        kept = "each time keeps the day and the hour of its own zone"
        remarks.append(kept if local else f"times with a zone are read in UTC{others}")
    if shown:
        remarks.append(f"dates are read with the {'day' if shown == 'dmy' else 'month'} first")
    if short := {iso_day: days[day] for day in days if (iso_day := _of_short_year(day, style))}:
        _require_century(name, short)
        remarks.append("years of two digits are read as 1969 to 2068")
    if absent:
        remarks.append(prose(quoted(min(absent).strip()), " is read as missing"))
    notes: list[Note] = [Remark(remark, name) for remark in remarks]
    return Dates(reading_of(name, read, spellings, notes), shown, local)


def holds_days(texts: Iterable[str]) -> bool:
    """Return whether any of these is a day or a time, in some order."""
    days = {_split(text)[0] for text in texts}
    return any(_day(day, "dmy") or _day(day, "mdy") for day in days if re.search("[0-9]{4}", day))


def holds_no_dates(texts: Collection[str]) -> bool:
    """Return whether `2011-12` is mere text here: among its like, such as seasons, or among words."""
    alike = any(re.fullmatch("[0-9]{4}-[0-9]{2}", text.strip()) for text in texts)
    return not holds_days(texts) and (alike or not any(re.search("[0-9]", text) for text in texts))


def _split(text: str) -> tuple[str, str, str]:
    """Return a cell's day as it is written, and its time and zone as ISO 8601 writes them."""
    text = text.strip().upper()
    if len(text) > 80:
        return "", "", ""
    if not (match := _CLOCK.search(text)):
        return text, "", ""
    hour, half = int(match[1]), match[3]
    if half:
        if not 1 <= hour <= 12:
            return "", "", ""
        hour = hour % 12 + 12 * (half == "PM")
    return text[: match.start()], f" {hour:02}{match[2]}", match[4] or ""


@lru_cache(maxsize=65_536)
def _day(text: str, order: str | None) -> str | None:
    if order == "ymd" and re.fullmatch("[0-9]{8}", text):
        text = f"{text[:4]} {text[4:6]} {text[6:]}"
    text = re.sub(r"(?<=[0-9])(?:ST|ND|RD|TH)\b", "", _WEEKDAY.sub("", text)).replace("SEPT ", "SEP ")
    words = " ".join(re.findall(r"[0-9]+|[A-Z]+|[^\s,./-]", text))
    if words.count(" ") != 2:
        return None
    for layout in (*_NAMED, *_ORDERED.get(order or "", ())):
        try:
            return datetime.strptime(words, layout).date().isoformat()
        except ValueError:
            continue
    return None


def _order_shown(name: str, days: dict[str, str]) -> str | None:
    """Return the one order in which all the days can be read, if any needs one. `days` gives cells."""
    ways = {
        cell: (_day(day, "dmy"), _day(day, "mdy"))
        for day, cell in days.items()
        if re.search("[0-9]{4}", day) and not _day(day, None)
    }
    day_first = min((cell for cell, (dmy, mdy) in ways.items() if dmy and not mdy), default=None)
    month_first = min((cell for cell, (dmy, mdy) in ways.items() if mdy and not dmy), default=None)
    if day_first and month_first:
        message = f"in `{name}`, `{day_first}` has the day first, but `{month_first}` the month"
        raise TndpqError("not-a-date", message, "write them all in one way", about=("variable", name))
    if day_first or month_first:
        return "dmy" if day_first else "mdy"
    for cell, (dmy, mdy) in sorted(ways.items()):
        if dmy != mdy:
            raise TndpqError(
                "ambiguous-date",
                f"`{cell.strip()}` in `{name}` can be read two ways: as {dmy} or as {mdy}",
                f"name the order: {both_forms('dates', 'dmy')}; or {both_forms('dates', 'mdy')}",
            )
    return "dmy" if any(dmy for dmy, _ in ways.values()) else None


def _half_converted(name: str, days: dict[str, str], order: str | None) -> str | None:
    """Return a warning if a spreadsheet seems to have swapped day and month wherever it could."""
    typed = [day for day in days if re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", day)]
    left = [day for day in days if _day(day, order) and not _day(day, None)]
    swapped = [day for day in typed if day[5:7] != day[8:]]
    if order not in ("dmy", "mdy") or not left or not swapped or any(day[8:] > "12" for day in typed):
        return None
    if any(_day(day, "dmy") and _day(day, "mdy") for day in left):
        return None
    return filled(
        "a spreadsheet may have swapped days and months in `{name}`: every day up to the 12th is "
        "written like `{early}`, and every later one like `{late}`",
        name=name,
        early=min(swapped),
        late=min(left),
    )


def _of_short_year(day: str, style: str | None) -> str | None:
    return _day(day, style) if style in _ORDERED and not re.search("[0-9]{4}", day) else None


def _require_century(name: str, cells: dict[str, str]) -> None:
    """Refuse short years on both sides of 1969, where the oldest people would be the youngest."""
    if (first := min(cells)) < "2000" and (last := max(cells)) >= "2050":
        message = f"in `{name}`, `{cells[first]}` would be in {first[:4]}, but `{cells[last]}` in {last[:4]}"
        raise TndpqError("ambiguous-date", message, "write years with four digits", about=("variable", name))


def _require_unit(name: str, cells: Iterable[Value], unit: str) -> None:
    """Refuse a unit so small that every count lands beside the start of 1970."""
    counts = [abs(cell.number) for cell in cells if cell.number]
    if counts and max(counts) < 365 * 86_400 * EPOCH_UNITS[unit]:
        message = f"under `dates {unit}`, all the numbers in `{name}` would be within a year of 1970-01-01"
        advice = "name a longer unit, or `ymd` for 20240601. Save any other count as a date"
        raise TndpqError("not-a-date", message, advice, about=("variable", name))


def _since_1970(number: Decimal, unit: str) -> str | None:
    if not -30 < number.adjusted() < 30:
        return None
    moment = EPOCH + int(number * (SECOND // EPOCH_UNITS[unit]))
    return time_text(moment) if 0 <= moment < _LAST else None


def _no_date(name: str, cell: Value, day: str, style: str | None) -> TndpqError:
    code, held = "not-a-date", f"`{name}` is used as dates, but holds `{cell.spelling[:80]}`"
    if cell.number is not None and style not in EPOCH_UNITS:
        message = f"{held}, which is a number"
        advice = (
            f"pandas's to_json writes dates as milliseconds since 1970: give {both_forms('dates', 'ms')}. "
            "`s` reads seconds, and `ymd` 20240601. Save any other count, such as Stata's or SAS's, as a date"
        )
        if 10_000 <= cell.number < 100_000:  # As seconds or less, these would all pass for early 1970.
            advice = "a spreadsheet counts days this way: format the column as dates there, and save it again"
    elif not style and not _day(day, None) and not re.search("[0-9]{4}", day) and _in_some_order(day):
        code, message = "ambiguous-date", f"{held}, in which the year cannot be told from the day"
        advice = f"name the order, `dmy`, `mdy` or `ymd`: {both_forms('dates', 'dmy')}"
    else:
        message = f"{held}, which is no date" + (f" under `dates {style}`" if style else "")
        advice = f"correct that cell, or {how_to_drop(cell.spelling)}"
    return TndpqError(code, message, advice, about=("variable", name))


def _in_some_order(day: str) -> bool:
    return any(_day(day, order) for order in _ORDERED)


def time_text(moment: int, offset: int | None = None) -> str:
    """Return the one spelling of a time, in the zone at this offset. With none, midnight is its day."""
    if offset:
        text, (hours, minutes) = time_text(moment + offset), divmod(abs(offset) // (60 * SECOND), 60)
        return (
            f"{text}{'' if ':' in text else ' 00:00:00'}{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}"
        )
    seconds, fraction = divmod(moment, SECOND)
    text = str(datetime.min + timedelta(seconds=seconds))
    return f"{text}.{fraction:09}".rstrip("0") if fraction else text.removesuffix(" 00:00:00")
