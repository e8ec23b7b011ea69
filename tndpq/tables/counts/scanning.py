"""One pass over a source: have it fetch the columns behind some names, then give the cells meaning."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.table_spec import Let, TableSpec, Where, atoms, columns_read, named
from tndpq.tables.counts.arrays import Array, Mask, integers, product
from tndpq.tables.counts.columns import Column
from tndpq.tables.counts.counts import Weights
from tndpq.tables.counts.names import Names
from tndpq.tables.counts.reading import ColumnReader
from tndpq.tables.engines.raw import (
    Box,
    Key,
    Query,
    RawColumn,
    RawTable,
    TooManyCells,
    TooManyRows,
    too_many_rows,
    too_many_to_hold,
)
from tndpq.tables.notes import Note
from tndpq.tables.read import cells

if TYPE_CHECKING:
    from tndpq.tables.counts.unsettled import UnsettledRows

_MOST_CUTS = 200
CONTINUOUS = {20_000: 4_000, 200_000: 15_000}
"""A column is continuous if it has so many values in so many first rows. That changes no result."""

_Fetched = dict[Key, RawColumn]


@dataclass(frozen=True)
class Scan:
    """The rows of positive weight, by column. One may stand for several that the engine has grouped.

    `occurs` says which of the rows fetched these are, and `kept` which of these pass `where`.
    `spellings` has only the columns in which reading merged some.
    """

    values: dict[str, Column]
    spellings: dict[str, Column]
    weights: Weights
    kept: Mask
    raw: _Fetched
    occurs: Mask
    empty: int
    weightless: int
    repeated: Weight = 0
    """The rows that `unit` did not draw. They are in no weight."""
    if_kept: Callable[[], Weights] | None = None
    """Under `unit`, the weights if the rows that `where` cannot settle took part in the draw."""


class Scanner:
    """Reads a source under a spec. The values of the names `wanted` are exact; others may be stand-ins."""

    def __init__(self, source: RawTable, names: Names, spec: TableSpec, marks: cells.DecimalMarks) -> None:
        self.source, self.names, self.spec, self.marks = source, names, spec, marks
        self.notes: dict[Note, None] = {}
        self.filters = [name for where in spec.wheres for name in columns_read(where.condition)]
        self.tested: dict[str, dict[str, list[Value]]] = {}
        """For each `let` that has been worked out on all rows, the different cells of what it reads."""
        self._reader = ColumnReader(source, names, spec, marks)
        self._continuous: dict[int, bool] = {}
        self._empty_rows: int | None = None

    def scan(self, wanted: Sequence[str], filtered: bool = True, rounded: Sequence[str] = ()) -> Scan:
        """Have the engine group the rows, unless few are alike. The `rounded` names' numbers may be so."""
        if rounded:
            return self.by_row(wanted, filtered, rounded)
        weight = [] if self.spec.weight is None else [self.spec.weight]
        counted = weight and "escape" in self.spec.options  # A table of counts has been grouped already.
        exact = [*wanted, *(() if self.source.adds_fractions else weight)]
        if (counted and not self.source.is_short) or any(map(self.is_continuous, exact)):
            try:
                return self._by_row(wanted, filtered, (), in_place=False)
            except TooManyRows:
                pass
        return self.grouped(wanted, filtered)

    def grouped(self, wanted: Sequence[str], filtered: bool = True, within: tuple[Box, ...] = ()) -> Scan:
        """Scan with a row for each combination of texts. Those outside `within` may be left out."""
        keys = self._keys(wanted, filtered)
        weights = [] if self.spec.weight is None else self.names.columns(self.spec.weight)
        summed = None
        if len(weights) == 1 and weights[0] not in keys:
            summed = Key(weights[0], mark=self.marks.plain(weights[0]))
        else:
            keys.update({place: Key(place) for place in weights})
        while True:
            query = Query(tuple(keys.values()), summed, self.spec.exact, within)
            texts, amounts = self.source.group(query)
            fetched = dict(zip(query.asked, map(RawColumn.of, texts), strict=True))
            # A second decimal mark puts in doubt the numbers that the engine took for plain.
            parsed = (key for key in fetched if key.cuts or key is summed)
            if not (mixed := [key for key in parsed if self.marks.in_doubt(key.mark, fetched[key].texts)]):
                return self._interpret(fetched, integers(amounts), wanted, filtered, partial=bool(within))
            keys.update({key.column: Key(key.column) for key in mixed})
            summed = None if summed in mixed else summed

    def by_row(
        self,
        wanted: Sequence[str],
        filtered: bool = True,
        rounded: Sequence[str] = (),
        as_text: Sequence[str] = (),
    ) -> Scan:
        """Scan with a row for each of the source's, in its order. Those `as_text` never come as numbers."""
        try:
            return self._by_row(wanted, filtered, rounded, in_place=True, as_text=as_text)
        except TooManyRows:
            raise (too_many_rows if as_text else too_many_to_hold)(self.source) from None

    def _by_row(
        self,
        wanted: Sequence[str],
        filtered: bool,
        rounded: Sequence[str],
        in_place: bool,
        as_text: Sequence[str] = (),
    ) -> Scan:
        from tndpq.tables.counts.by_row import fetch_rows

        exact = {
            place: name not in as_text and self.is_continuous(name)
            for name in (*wanted, *filter(None, [self.spec.weight]))
            for place in self.names.columns(name)
        }
        keys = self._keys(wanted, filtered, rounded)
        fetched = fetch_rows(self.source, keys, exact, self.marks, set(self.spec.missing), bool(as_text))
        amounts = np.broadcast_to(np.int64(1), len(next(iter(fetched.values())).codes))
        return self._interpret(fetched, amounts, [*wanted, *rounded], filtered, in_place=in_place)

    def is_continuous(self, name: str) -> bool:
        """Return whether the column's first rows hold so many numbers that grouping would save little."""
        if name in self.names.lets or name in self.spec.ranges or not self._may_be_numbers(name):
            return False
        (place,) = self.names.columns(name)
        if place not in self._continuous:
            sample = self.source.sample[place] if place < len(self.source.sample) else ()
            likely = self.marks.plain(place) == "." and 5 * len(set(sample)) >= len(sample)
            self._continuous[place] = likely and all(
                self.source.first_variety(place, rows) >= values for rows, values in CONTINUOUS.items()
            )
        return self._continuous[place]

    def _may_be_numbers(self, name: str) -> bool:
        """Return whether an engine may read the column's plain numbers by itself."""
        place, *copies = self.names.columns(name)
        as_text = name in self.spec.distinct or place in self.source.numbered
        return not (copies or as_text or self._reader.date_tests(name))

    def _keys(self, wanted: Sequence[str], filtered: bool, rounded: Sequence[str] = ()) -> dict[int, Key]:
        """Return how to fetch each column. One that only conditions read needs few of its digits."""
        columns, lets = self.names.needed([*wanted, *rounded, *(self.filters if filtered else ())])
        statements = chain[Let | Where](lets, self.spec.wheres if filtered else ())
        tests = [atom for statement in statements for atom in atoms(statement)]
        keys = {}
        for name in columns:
            place, *_ = copies = self.names.columns(name)
            keys.update({place: Key(place) for place in copies})
            if name in wanted:
                continue
            values = {value for atom in tests if atom.column == name for value in named(atom)}
            if not self._may_be_numbers(name):
                keys[place] = Key(place, clock=None if name in rounded else self._reader.clock(name))
            elif name in rounded or any(not value or value.number is not None for value in values):
                keys[place] = Key(place, self._cuts(values), self.marks.plain(place))
        return keys

    def _cuts(self, values: Iterable[Value]) -> tuple[Decimal, ...]:
        tested = [*values, *self.spec.missing]
        if any(value.number is None and cells.readings(value.spelling) for value in tested):
            return ()  # An engine might take the text `1,5` for a number.
        cuts = sorted({value.number for value in tested if value.number is not None})
        if len(cuts) > _MOST_CUTS or any(cut.adjusted() > 200 for cut in cuts):
            return ()
        return tuple(cuts) or (Decimal(0),)

    def rounded_key(self, column: int) -> Key:
        """Return a key under which all of a column's plain numbers come as floats."""
        return Key(column, mark=self.marks.plain(column), numbers="rounded" if self._cuts(()) else None)

    def _interpret(
        self,
        fetched: _Fetched,
        amounts: Array,
        wanted: Sequence[str],
        filtered: bool,
        partial: bool = False,
        in_place: bool = False,
    ) -> Scan:
        """Give meaning to rows that each stand for an amount. `partial` ones are not all of the table's."""
        amounts, empty = self._without_empty_rows(fetched, amounts, in_place)
        occurs = amounts > 0
        weights = Weights(amounts if occurs.all() else amounts[occurs])
        if self.spec.weight is not None:
            from tndpq.tables.counts.weights import read_weights

            own = self.names.columns(self.spec.weight)
            raw = {key: column.take(occurs) for key, column in fetched.items() if key.column in own}
            column, _ = self._reader.column(self.spec.weight, raw, self.note, {}, missing=set())
            units = read_weights(self.spec.weight, column, self.spec)
            numerators = product(units.numerators, weights.numerators)
            occurs[occurs] = numerators > 0
            weights = Weights(numerators[numerators > 0], units.denominator)
        if not occurs.all():
            fetched = {key: column.take(occurs) for key, column in fetched.items()}
        columns, lets = self.names.needed([*wanted, *(self.filters if filtered else ())])
        values, spellings = dict[str, Column](), dict[str, Column]()
        for name in columns:
            elsewhere = self._elsewhere(name) if partial else {}
            values[name], spelt = self._reader.column(name, fetched, self.note, elsewhere)
            spellings |= {} if spelt is None else {name: spelt}
        statements: list[Let | Where] = [*lets, *(self.spec.wheres if filtered else ())]
        kept = self._apply(statements, values, partial) if statements else np.ones(len(weights), bool)
        return Scan(values, spellings, weights, kept, fetched, occurs, empty, int(amounts[~occurs].sum()))

    def _apply(self, statements: Sequence[Let | Where], values: dict[str, Column], partial: bool) -> Mask:
        """Add each `let` to the values, and return which rows pass each `where`."""
        from tndpq.tables.counts import conditions

        kept, as_text, read = np.ones(len(next(iter(values.values()))), bool), self.spec.dates_as_text, []
        for statement in statements:
            distinct, places = conditions.distinct_inputs(statement, values)
            read.append((statement, distinct))
            if isinstance(statement, Let):
                values[statement.name] = Column.of(conditions.derive(statement, distinct, as_text), places)
            else:
                truths = conditions.truth(statement.condition, distinct, statement, as_text)
                kept &= (np.array(truths) == conditions.TRUE)[places]
        declared = {name: set(listed) for name, listed in self.spec.ranges.items()}
        for statement, distinct in read if len(kept) and not partial else ():
            if isinstance(statement, Let):
                self.tested.setdefault(statement.name, {name: [*{*own}] for name, own in distinct.items()})
            self.note(conditions.absent_values(statement, distinct, declared, as_text))
        return kept

    def unsettled(self, scan: Scan) -> "UnsettledRows | None":
        """Return the rows that `where` settles only through an empty cell or a merged spelling, if any."""
        if not self.spec.wheres:
            return None
        from tndpq.tables.counts.unsettled import unsettled_rows

        columns, lets = self.names.needed(self.filters)
        read = {name: scan.values[name] for name in (*columns, *(let.name for let in lets))}
        return unsettled_rows(self.spec, lets, read, scan.spellings)

    def note(self, notes: Iterable[Note]) -> None:
        self.notes.update(dict.fromkeys(notes))

    def _without_empty_rows(self, fetched: _Fetched, amounts: Array, in_place: bool) -> tuple[Array, int]:
        """Return the amounts less the empty rows, and how many those are.

        Only a row that is blank in every column fetched can be empty, so only then are the others read.
        Such rows are all alike, so which of them go matters only if the rest must stay `in_place`.
        """
        blank = np.ones(len(amounts), bool)
        for column in fetched.values():
            blank &= column.blank()
            if not blank.any():
                return amounts, 0
        if self._empty_rows is None:
            self._empty_rows = self.source.empty_rows()
        if in_place and 0 < self._empty_rows < blank.sum():
            for place in range(len(self.source.header)):
                with suppress(TndpqError):  # A column that is not in use need not be readable.
                    blank &= self.source.arrays([self.rounded_key(place)], limits.ARRAY_ROWS)[0].blank()
        amounts = amounts.copy()
        amounts[blank] = np.clip(amounts[blank].cumsum() - self._empty_rows, 0, amounts[blank])
        return amounts, self._empty_rows

    def _elsewhere(self, name: str) -> dict[int, set[str]]:
        """Return enough of a whole column's texts to tell whether it holds numbers, or its dates' order."""
        texts = {}
        for place in self.names.columns(name):
            if dates := self._reader.date_tests(name):
                key = Key(place, clock=self._reader.clock(name))
            else:
                key = Key(place, self._cuts(()), self.marks.plain(place))
            try:
                texts[place] = set(self.source.group(Query((key,))).texts[0])
            except TooManyCells:
                if dates:
                    raise
                texts[place] = {"some text"}
        return texts
