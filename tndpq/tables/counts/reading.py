"""From the texts and numbers that an engine fetched to a column of values, or of weights."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.table_spec import Atom, Let, TableSpec, Where, atoms, dates_named, needs_dates
from tndpq.tables.counts.arrays import integers, product
from tndpq.tables.counts.columns import Column, distinct_rows
from tndpq.tables.counts.counts import Weights, simplified
from tndpq.tables.counts.dictionaries import ValueDictionary, value_of
from tndpq.tables.counts.names import Names
from tndpq.tables.counts.ordering import Ordering, by_number
from tndpq.tables.engines.raw import AS_NUMBER, Key, RawColumn, RawTable
from tndpq.tables.notes import Note
from tndpq.tables.options import date_style
from tndpq.tables.read import cells
from tndpq.tables.read.labels import require_labels

if TYPE_CHECKING:
    from tndpq.tables.engines.clocks import Clock

_STAND_IN = "7e-77"
"""For the numbers that the engine has read, while the other cells of their column are."""
_NUMBERS_A_TEXT = 20
"""With fewer numbers for each distinct text, to keep them apart saves nothing."""
_LEAST_PLAIN = 1e-4
"""An engine writes a smaller number with an exponent."""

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

    def takes_numbers(self, key: Key, column: RawColumn) -> bool:
        """Return whether the cells that came as numbers mean just that, whatever the column's others."""
        if column.numbers is None:
            return True
        missing = set(self._spec.missing)
        texts = [text for text in column.texts if not missing or Value(text) not in missing]
        return cells.all_numbers(texts) and not self._marks.in_doubt(key.mark, column.texts)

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
            texts, codes, numbers = _spelt_out(keys[place], fetched[keys[place]], missing, as_written)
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
        if cell := source.uncalculated.get(place):
            raise TndpqError(
                "data",
                f"the formulas in `{name}`, such as the one in {cell}, were never calculated: "
                f"{source.name} holds no results for them",
                "open it in a spreadsheet program, recalculate it and save it, or write values instead",
                about=("variable", name),
            )
        if labels := source.labels.get(place):
            require_labels(name, labels, spec)
        tests, numbered = self.date_tests(name), place in source.numbered
        if tests:
            from tndpq.tables.counts import dated
            from tndpq.tables.read import times
        mark_of = partial(self._marks.of, place, name)
        if self._escaped:
            reading = cells.read_escaped(name, texts, missing, name in spec.distinct, numbered)
        elif name in spec.distinct:
            reading = cells.read_distinct(name, texts, spec.missing, mark_of)
        elif tests and (any(map(needs_dates, tests)) or not times.holds_no_dates(texts)):
            dated.require_dates_only([test for test in tests if not (numbered and by_number(test))])
            style = date_style(spec.options, place)
            reading, order, local = times.read_dates(name, texts, missing, style, source.keeps_zone(place))
            if local:
                source.pins["zones"] = "own"
            if order:
                source.date_orders[place] = order
        else:
            reading = cells.read_column(name, texts, missing, mark_of)
        if self._escaped or name in spec.distinct:
            if tests:
                dated.settle_zones(source, place, name, reading.values.values())
        elif self._ordering.applies(name, place):
            reading = self._ordering.numbered(name, place, reading, missing)
        return reading

    def weights(self, name: str, fetched: Mapping[Key, RawColumn], note: _Noting) -> Weights:
        """Return the weights that a column's rows have."""
        column = self.column(name, fetched, note, {}, missing=set())[0]
        listed, numbers = column.values.listed, column.values.numbers
        if not self._escaped and (text := cells.first_text(listed)):
            self._weight(name, text)
        weights = Weights.of([self._weight(name, value) for value in listed])
        faulty = numbers < 0 if self._spec.exact else (numbers < 0) | (numbers % 1 != 0)
        if faulty.any():
            self._weight(name, value_of(float(numbers[faulty].min())))
        decimals = ValueDictionary([], numbers)
        unit = 10 ** (places := decimals.places())
        parts = (weights.numerators, unit), (decimals.in_units(places), weights.denominator)
        numerators = np.concatenate([product(part, integers([scale])) for part, scale in parts])
        return Weights(integers(numerators[column.entries]), weights.denominator * unit)

    def _weight(self, name: str, value: Value) -> Weight:
        about = ("weight", name)
        if self._escaped and re.fullmatch("[0-9]{1,2000}/[1-9][0-9]{0,2000}", value):
            weight = Fraction(value.spelling)
        elif value.number is None or value.number < 0:
            held = f"holds `{value.spelling[:80]}`" if value else "has an empty cell"
            advice = "a weight counts rows: it is a number, at least 0"
            raise TndpqError("weight", f"the weight column `{name}` {held}", advice, about=about)
        else:
            digits = max(value.number.adjusted(), -int(value.number.as_tuple().exponent))
            cells.require_digits(digits, name, about)
            weight = Fraction(value.number)
        if weight.denominator > 1 and not self._spec.exact:
            raise TndpqError(
                "weight",
                f"the weight column `{name}` holds {value}, but a sample's weights are whole numbers",
                "survey weights are not supported; if the table is the classifier itself, "
                "add --exact, or `exact` on the data line",
                about=about,
            )
        return simplified(weight)


def _spelt_out(key: Key, column: RawColumn, missing: Set[Value], as_written: bool) -> RawColumn:
    """Return the column with text in place of each number that reading may merge with something else.

    Those are the numbers that stand for an empty cell, and those that some text may stand for too.
    Values that stay `as_written` also need the text of each number that would be spelt otherwise.
    """
    texts, codes, numbers = column = column.compact()
    if numbers is None or key.numbers != "exact":
        return column
    marked = codes == AS_NUMBER
    if _NUMBERS_A_TEXT * len(texts) < marked.sum() and not (as_written and key.padded):
        taken = [*missing, *(Value(way) for text in texts for way in (text, *cells.readings(text).values()))]
        needed = np.isin(numbers, [float(value.number) for value in taken if value.number is not None])
        marked &= needed | (np.abs(numbers) < _LEAST_PLAIN) if as_written else needed
    if not marked.any():
        return column
    distinct, places = np.unique(numbers[marked], return_inverse=True)
    codes = codes.astype(np.int32)
    codes[marked] = len(texts) + places
    return RawColumn([*texts, *map(key.spelling, distinct.tolist())], codes, numbers).compact()
