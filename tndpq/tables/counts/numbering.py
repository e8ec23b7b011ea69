"""Gives amounts, dates and labels the numbers that put them in order, and leaves their spellings.

Amounts in one currency are their numbers; value labels their codes; ordered categories their places, from 1;
intervals their lower ends; dates their days since 1970; and durations and times of day their seconds. `NA`
and the like are then missing, except among labels and categories.
"""

from collections.abc import Collection, Mapping, Sequence, Set
from decimal import Decimal
from functools import partial

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.prose import prose, quoted
from tndpq.table_spec import Atom, TableSpec
from tndpq.tables.engines.raw import RawTable
from tndpq.tables.notes import Remark
from tndpq.tables.options import date_style
from tndpq.tables.read import magnitudes, times
from tndpq.tables.read.cells import NO_NUMBER, DecimalMarks, Numbered, Reading, read_column


class Numbering:
    """The `tests` are those that put a column in order beside a number."""

    def __init__(self, source: RawTable, spec: TableSpec, marks: DecimalMarks, tests: Sequence[Atom]) -> None:
        self._source, self._spec, self._marks, self._tests = source, spec, marks, tests
        self._compared = {atom.column for atom in tests}

    def numbered(self, name: str, column: int, reading: Reading, missing: Set[Value]) -> Reading:
        """Return the reading with numbers for its values, or as it is if they have no order."""
        values, settled = set(filter(None, reading.values.values())), column in self._source.numbered
        absent = (
            set[Value]()
            if self._source.codes(column)
            else {v for v in values if v in NO_NUMBER or v == "nat"}
        )
        try:
            order = self._numbers(name, column, values - absent, settled)
        except TndpqError:
            if settled or name in self._compared or name in self._spec.scores:
                raise
            return reading  # Of a target, the audit says so if it would otherwise pass.
        if order is None:
            return reading
        how, numbers = order
        self._source.numbered.add(column)
        self._source.pins["order"] = " ".join(str(item + 1) for item in sorted(self._source.numbered))
        remarks = [f"the values are put in order {how}"]
        if absent:
            mark_of = partial(self._marks.of, column, name)
            reading = read_column(name, reading.values, {*missing, *absent}, mark_of)
            remarks.append(prose(quoted(min(absent)), " is read as missing"))
        given = {value: Numbered.of(value.spelling, number) for value, number in numbers.items()}
        read = {text: given.get(value, value) for text, value in reading.values.items()}
        return Reading(read, [*reading.notes, *(Remark(item, name) for item in remarks)], reading.spellings)

    def _numbers(
        self, name: str, column: int, values: Collection[Value], settled: bool
    ) -> tuple[str, Mapping[Value, Decimal]] | None:
        """Return words for the order, and the numbers."""
        codes = self._source.codes(column)
        if not values or (codes is None and not all(any(map(str.isdigit, value)) for value in values)):
            return None
        if codes is not None and column in self._source.labels:
            from tndpq.tables.read.labels import stands_for_code

            tests = [atom for atom in self._tests if atom.column == name]
            if False in (stands_for_code(value, codes.get(value), tests) for value in values):
                return None
            own = {value: codes.get(value, value.number) for value in values}
            known = {value: number for value, number in own.items() if number is not None}
            return ("by the codes of their labels", known) if len(known) == len(own) else None
        if codes is None and (numbers := magnitudes.amounts(values, partial(self._marks.of, column, name))):
            return "as amounts", numbers
        # The numbers from here on are our own. A condition that names a number cannot have meant them.
        if not settled and name in self._compared:
            return None
        if codes is not None:
            fits = all(value in codes for value in values)
            return ("as their categories are, from 1", {v: codes[v] for v in values}) if fits else None
        if numbers := magnitudes.seconds(values):
            return "as seconds", numbers
        if numbers := magnitudes.lower_ends(values):
            return "by their lower ends", numbers
        return (
            ("as days since 1970", self._days(name, column, values))
            if magnitudes.may_be_dates(values)
            else None
        )

    def _days(self, name: str, column: int, values: Collection[Value]) -> dict[Value, Decimal]:
        style = date_style(self._spec.options, column)
        dates = times.read_dates(name, [value.spelling for value in values], set(), style, keep_zones=True)
        if dates.order:
            self._source.date_orders[column] = dates.order
        return magnitudes.days({value: dates.reading.values[value.spelling] for value in values})
