"""From the texts and numbers that an engine fetched to a column of values."""

from collections.abc import Callable, Collection, Iterable, Mapping, Set
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.table_spec import Atom, Let, TableSpec, Where, atoms, dates_named, needs_dates
from tndpq.tables.counts.columns import Column, distinct_rows
from tndpq.tables.counts.names import Names
from tndpq.tables.counts.ordering import Ordering, by_number
from tndpq.tables.engines.raw import AS_NUMBER, Key, RawColumn, RawTable
from tndpq.tables.notes import Note
from tndpq.tables.options import date_style
from tndpq.tables.read import cells
from tndpq.tables.read.bad_cells import require_readable

if TYPE_CHECKING:
    from tndpq.tables.engines.clocks import Clock

_STAND_IN = "7e-77"
"""For the numbers that the engine has read, while the other cells of their column are."""

_Noting = Callable[[Iterable[Note]], None]


class ColumnReader:
    def __init__(self, source: RawTable, names: Names, spec: TableSpec, marks: cells.DecimalMarks) -> None:
        self._source, self._names, self._spec, self._marks = source, names, spec, marks
        self._escaped = "escape" in spec.options
        self._ordering = Ordering(source, spec, marks)

    def date_tests(self, name: str) -> list[Atom]:
        """Return all the tests of a column, if any of them names a date or takes a period."""
        statements = (
            () if self._spec.dates_as_text else chain[Let | Where](self._spec.lets, self._spec.wheres)
        )
        tests = [atom for statement in statements for atom in atoms(statement) if atom.column == name]
        return tests if any(needs_dates(atom) or dates_named(atom) for atom in tests) else []

    def clock(self, name: str) -> "Clock | None":
        """Return how the times of a column may be shortened, if only conditions and periods read it."""
        tests, (place, *copies) = self.date_tests(name), self._names.columns(name)
        if (
            not tests
            or name in self._spec.distinct
            or self._escaped
            or copies
            or self._ordering.applies(name, place)
        ):
            return None
        from tndpq.tables.counts import dated

        return dated.clock_for(tests, self._spec.missing)

    def column(
        self,
        name: str,
        fetched: Mapping[Key, RawColumn],
        note: _Noting,
        elsewhere: Mapping[int, Set[str]],
        missing: Set[Value] | None = None,
    ) -> tuple[Column, Column | None]:
        """Return each row's value, and its spelling if any were merged.

        How a column is read also depends on the texts that it has `elsewhere`, in rows that were not fetched.
        """
        missing = set(self._spec.missing) if missing is None else missing
        copies, spellings = list[Column](), None
        keys = {key.column: key for key in fetched}
        as_written = self._escaped and all(name != line.column for line in self._spec.probabilities)
        for place in self._names.columns(name):
            if (raw := fetched[keys[place]].compact()).numbers is not None:
                from tndpq.tables.counts.continuous import spelt_out

                raw = spelt_out(keys[place], raw, missing, as_written)
            texts, codes, numbers = raw
            is_number = codes == AS_NUMBER
            others = [*elsewhere.get(place, ()), *([] if numbers is None else [_STAND_IN])]
            reading = self._reading(name, place, dict.fromkeys([*texts, *others]), missing)
            note(reading.notes)
            column = Column.of(
                [reading.values[text] for text in texts], codes if numbers is None else codes[~is_number]
            )
            if numbers is not None:
                column = column.beside_numbers(numbers if is_number.all() else numbers[is_number], is_number)
            copies.append(column)
            if reading.spellings and spellings is None:
                spellings = Column.of([*(reading.spellings[text] for text in texts), ""], codes)
        for other in copies[1:]:
            pairs = zip(*distinct_rows({0: copies[0], 1: other})[0].values(), strict=True)
            if pair := next((pair for pair in pairs if pair[0] != pair[1]), None):
                raise TndpqError(
                    "repeated-column",
                    f"there are {len(copies)} columns named `{name}`, and they disagree: "
                    f"a row has `{pair[0]}` and `{pair[1]}`",
                    "rename or remove one of them",
                    about=("variable", name),
                )
        return copies[0], spellings

    def _reading(self, name: str, place: int, texts: Collection[str], missing: Set[Value]) -> cells.Reading:
        source, spec = self._source, self._spec
        require_readable(name, texts)
        if cell := source.uncalculated.get(place):
            raise TndpqError(
                "data",
                f"the formulas in `{name}`, such as the one in {cell}, were never calculated: "
                f"{source.name} holds no results for them",
                "open it in a spreadsheet program, recalculate it and save it, or write values instead",
                about=("variable", name),
            )
        if labels := source.labels.get(place):
            from tndpq.tables.read.labels import require_labels

            require_labels(name, labels, spec)
        tests, numbered = self.date_tests(name), place in source.numbered
        if tests:
            from tndpq.tables.counts import dated
            from tndpq.tables.read import times
        mark_of = partial(self._marks.of, place, name)
        if self._escaped or name in spec.distinct:
            from tndpq.tables.read.verbatim import read_distinct, read_escaped

            if self._escaped:
                reading = read_escaped(name, texts, missing, name in spec.distinct, numbered)
            else:
                reading = read_distinct(name, texts, spec.missing, mark_of)
            if tests:
                dated.settle_zones(source, place, name, reading.values.values())
            return reading
        if tests and (any(map(needs_dates, tests)) or not times.holds_no_dates(texts)):
            dated.require_dates_only([test for test in tests if not (numbered and by_number(test))])
            style = date_style(spec.options, place)
            reading, order, local = times.read_dates(name, texts, missing, style, source.keeps_zone(place))
            if local:
                source.pins["zones"] = "own"
            if order:
                source.date_orders[place] = order
        else:
            reading = cells.read_column(name, texts, missing, mark_of)
        if self._ordering.applies(name, place):
            reading = self._ordering.numbered(name, place, reading, missing)
        return reading
