"""Which columns a spec uses as dates, and its conditions on them."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tndpq.dates import DAY, Times, day_of, span_of
from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.prose import filled
from tndpq.table_spec import Atom, Period, dates_named, named, needs_dates
from tndpq.tables.engines.clocks import Clock
from tndpq.tables.engines.raw import RawTable
from tndpq.tables.notes import Remark
from tndpq.tables.read.cells import how_to_drop
from tndpq.tables.read.times import holds_days

HOW_TO_WRITE = "write a date as 2024-06-01, and a time as 2024-06-01T09:30"
_MOST_CUTS = 40
_LIKE_A_DATE = re.compile(r"(?i).*[0-9].*|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}")


def require_dates_only(tests: Sequence[Atom]) -> None:
    for atom in tests:
        for value in named(atom):
            if value and span_of(value.spelling) is None:
                message = f"`{atom.column}` is used as dates, but is tested for `{value}`"
                advice = f"{HOW_TO_WRITE}; or {how_to_drop(value.spelling)}"
                raise TndpqError("not-a-date", message, advice, about=("variable", atom.column))


def clock_for(tests: Sequence[Atom], missing: Sequence[Value]) -> Clock | None:
    """Return how the times may be shortened with no change to these tests, or to what is missing."""
    spans = [span for atom in tests for span in dates_named(atom)]
    spans += filter(None, (span_of(value.spelling) for value in missing))
    cuts = sorted({span.start for span in spans if span.end - span.start < DAY})
    days = {value.spelling[:6] for value in missing if value and span_of(value.spelling) is None}
    kept = sorted(day for day in days if any(map(str.isdigit, day)) or len(day) == 6)
    return Clock(tuple(cuts), tuple(kept)) if len(cuts) <= _MOST_CUTS else None


def spans_in(atom: Atom, cells: Sequence[Value], about: object) -> dict[Value, Times]:
    """Return the times that each cell stands for. A day is its midnight, as a frame would hold it."""
    spans = {}
    for cell in sorted(set(cells) - {MISSING}):
        if span := span_of(cell.spelling):
            spans[cell] = span if span.is_period else span._replace(end=span.start + 1)
        elif needs_dates(atom):
            message = f"`{atom.column}` is used as dates, but holds `{cell.spelling[:80]}`, which is no date"
            raise TndpqError("not-a-date", message, HOW_TO_WRITE, about=about)
    return spans


def settle_zones(source: RawTable, column: int, name: str, cells: Iterable[Value]) -> None:
    """Pin the zones of dates that keep their spellings, or refuse to move them to UTC."""
    if cell := min(
        (value for value in cells if (span := span_of(value.spelling)) and span.offset), default=None
    ):
        if not source.keeps_zone(column):
            message = f"`{name}` keeps its spellings, so `{cell}` cannot be read in UTC"
            raise TndpqError(
                "not-a-date",
                message,
                'write `tndpq 3`, and `zones "own"` on the data line',
                about=("variable", name),
            )
        source.pins["zones"] = "own"


def is_before(cell: Value, span: Times, cut: int, atom: Atom, about: object) -> bool:
    if span.start < cut < span.end:
        raise _too_long(atom, cell, about)
    return span.start < cut


def matches(atom: Atom, cells: Sequence[Value], about: object) -> dict[Value, set[Value]]:
    """Return, for each date that is tested for, the cells that lie in it."""
    matching: dict[Value, set[Value]] = {}
    spans = spans_in(atom, cells, about) if dates_named(atom) else {}
    for value in named(atom) if spans else ():
        if date := span_of(value.spelling):
            matching[value] = {
                cell
                for cell, span in spans.items()
                if is_before(cell, span.beside(date), date.end, atom, about)
                and not is_before(cell, span.beside(date), date.start, atom, about)
            }
    return matching


def periods(period: Period, cells: Sequence[Value], about: object) -> list[Value]:
    names = {}
    for cell, span in spans_in(period, cells, about).items():
        names[cell] = Value(period_text(period.unit, span.local.start))
        if span.is_period and names[cell].spelling != period_text(period.unit, span.end - 1):
            raise _too_long(period, cell, about)
    return [names.get(cell, MISSING) for cell in cells]


def _too_long(atom: Atom, cell: Value, about: object) -> TndpqError:
    message = f"`{atom.column}` holds `{cell}`, which lies partly inside and partly outside what is asked for"
    return TndpqError("not-a-date", message, "use whole periods, or a column of days", about=about)


def require_no_other_spelling(
    column: str, absent: Sequence[Value], cells: Sequence[str], about: object
) -> None:
    """Refuse a test for `3/6/2024`, `2024` or `June` that matches no cell in a column of dates."""
    value = next((tested for tested in absent if _LIKE_A_DATE.fullmatch(tested.spelling)), None)
    if value and cells and (holds_days(cells[:20]) or all(map(span_of, cells))):
        fault = "is a number" if value.number is not None else "matches none as it is written"
        message = f"`{column}` holds dates such as `{cells[0][:80]}`, and `{value}` {fault}"
        advice = "write a day as 2024-06-01, or a month as 2024-06. For a year, test `let y = year of …`"
        raise TndpqError("not-a-date", message, advice, about=about)


def times_left_out(atom: Atom, cells: Sequence[Value], as_text: bool, about: object) -> Iterator[Remark]:
    """Refuse a day that is tested for as text and so misses its times. Version 1 gets only a note."""
    for day in (value for value in named(atom) if type(value) is Value and holds_days([value.spelling])):
        later = (cell for cell in set(cells) if cell.startswith((day + " ", day + "t")) and ":" in cell)
        if time := min(later, default=None):
            message = filled(
                "`{day}` is tested for as text, so it does not match `{time}`", day=day, time=time
            )
            if not as_text:
                raise TndpqError("not-a-date", message, HOW_TO_WRITE, about=about)
            yield Remark(
                filled("{message}; from `tndpq 2` on, a day matches all its times", message=message),
                atom.column,
            )


def period_text(unit: str, moment: int) -> str:
    """The name of the day, week, month, quarter or year of a time. Names sort in the order of time."""
    day = day_of(moment)
    if unit == "week":
        year, week, _ = day.isocalendar()
        return f"{year:04}-W{week:02}"
    if unit == "quarter":
        return f"{day.year:04}-Q{(day.month + 2) // 3}"
    return day.isoformat()[: {"day": 10, "month": 7, "year": 4}[unit]]
