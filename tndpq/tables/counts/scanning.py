"""One pass over a source: have it group the columns behind some names, then give the cells meaning."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import chain, compress
from typing import Any, TypeVar

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.table_spec import Let, TableSpec, Where, atoms, columns_read, named, needs_dates
from tndpq.tables.counts import conditions, dated
from tndpq.tables.counts.names import Names
from tndpq.tables.counts.ordering import Ordering, by_number
from tndpq.tables.engines.clocks import Clock
from tndpq.tables.engines.raw import Box, Grouped, Key, Query, RawTable, TooManyCells
from tndpq.tables.notes import Note
from tndpq.tables.options import date_style
from tndpq.tables.read import cells, times
from tndpq.tables.read.labels import require_labels

T = TypeVar("T")

_MOST_CUTS = 200


class Unusual(Exception):
    """A shortcut might not give just what the plain count gives."""


@dataclass(frozen=True)
class Scan:
    """Cells of positive weight, by column. `occurs` says which of the source's cells these are.

    `spellings` has only the columns in which reading merged some.
    """

    values: dict[str, list[Value]]
    spellings: dict[str, list[str]]
    weights: list[Weight]
    kept: list[bool]
    texts: dict[Key, list[str]]
    occurs: list[bool]
    empty: int
    weightless: int
    numbers: Sequence[Any] = ()
    """If a column was listed, the array behind each cell's stand-in, or None."""
    repeated: Weight = 0
    """The rows that `unit` did not draw. They are in no cell's weight."""
    if_kept: Callable[[], list[Weight]] | None = None
    """Under `unit`, the cells' weights if the rows that `where` cannot settle took part in the draw."""


class Scanner:
    def __init__(self, source: RawTable, names: Names, spec: TableSpec, marks: cells.DecimalMarks) -> None:
        self.source, self.names, self.spec, self.marks = source, names, spec, marks
        self.notes: dict[Note, None] = {}
        self.filters = [name for where in spec.wheres for name in columns_read(where.condition)]
        self.tested: dict[str, dict[str, list[Value]]] = {}
        """For each `let` that has been worked out on all rows, the different cells of what it reads."""
        self._empty_rows: int | None = None
        self._escaped = "escape" in spec.options
        self._ordering = Ordering(source, spec, marks)

    def scan(self, wanted: Sequence[str], filtered: bool = True, within: tuple[Box, ...] = ()) -> Scan:
        """The values of `wanted` are exact. Other columns may hold stand-ins."""
        wheres = self.spec.wheres if filtered else ()
        columns, lets = self.names.needed([*wanted, *(self.filters if filtered else ())])
        keys = self.keys(columns, wanted, [*lets, *wheres])
        weights = [] if self.spec.weight is None else self.names.columns(self.spec.weight)
        summed = None
        if len(weights) == 1 and weights[0] not in keys:
            summed = Key(weights[0], mark=self.marks.plain(weights[0]))
        else:
            keys.update({place: Key(place) for place in weights})
        while True:
            query = Query(tuple(keys.values()), summed, self.spec.exact, within)
            grouped = self.source.group(query)
            if not (mixed := self._in_doubt(query, grouped)):
                return self.interpret(query.asked, grouped, columns, lets, wheres, partial=bool(within))
            keys.update({key.column: Key(key.column) for key in mixed})
            summed = None if summed in mixed else summed

    def scan_listing(self, wanted: Sequence[str], name: str) -> Scan:
        """A shortcut, in which the numbers of this one column share stand-ins, and are listed behind them."""
        columns, lets = self.names.needed([*wanted, name, *self.filters])
        statements: list[Let | Where] = [*lets, *self.spec.wheres]
        tested = [each for statement in statements for each in atoms(statement) if each.column == name]
        # With a cut at 0, a zero keeps its sign and a probability's stand-in is one too.
        cuts = self._cuts([Value("0"), *(value for atom in tested for value in named(atom))])
        if not cuts or dated.dated_atoms(self.spec, name):
            raise Unusual
        (place,) = self.names.columns(name)
        keys = self.keys(columns, wanted, statements)
        keys[place] = Key(place, cuts, listed=True, padded=self._padded(place))
        if self.spec.weight is not None:
            keys |= {place: Key(place) for place in self.names.columns(self.spec.weight)}
        grouped = self.source.group(query := Query(tuple(keys.values())))
        if self._in_doubt(query, grouped):
            raise Unusual
        scan = self.interpret(query.asked, grouped, columns, lets, self.spec.wheres)
        if place in self.source.numbered:
            raise Unusual
        return scan

    def _padded(self, column: int) -> int:
        """To how many places a column's first numbers are filled with zeros."""
        texts = self.source.sample[column] if self.source.sample else ()
        parts = {text.partition(".")[2] for text in texts} - {""}
        if len(set(map(len, parts))) == 1 and any(part.endswith("0") for part in parts):
            return min(len(parts.pop()), limits.CELL_DIGITS)
        return 1 if "0" in parts else 0

    def _in_doubt(self, query: Query, grouped: Grouped) -> list[Key]:
        """A second decimal mark puts in doubt the numbers that the engine took for plain."""
        return [
            key
            for key, texts in zip(query.asked, grouped.texts, strict=True)
            if (key.cuts or key is query.weight) and self.marks.in_doubt(key.mark, texts)
        ]

    def keys(
        self, columns: list[str], wanted: Sequence[str], statements: list[Let | Where]
    ) -> dict[int, Key]:
        compared: dict[str, set[Value]] = {name: set() for name in columns if name not in wanted}
        for statement in statements:
            for atom in atoms(statement):
                compared.get(atom.column, set()).update(named(atom))
        keys = {}
        for name in columns:
            copies = self.names.columns(name)
            keys.update({place: Key(place) for place in copies})
            values = compared.get(name)
            if copies[0] in self.source.numbered:
                continue
            if dated.dated_atoms(self.spec, name):
                keys[copies[0]] = Key(copies[0], clock=None if name in wanted else self.clock(name))
                continue
            if values is None or len(copies) > 1 or all(value and value.number is None for value in values):
                continue
            if name not in self.spec.distinct and (cuts := self._cuts(values)):
                keys[copies[0]] = Key(copies[0], cuts, self.marks.plain(copies[0]))
        return keys

    def clock(self, name: str) -> Clock | None:
        """How the times of a column may be shortened, if only conditions and periods read it."""
        tests = dated.dated_atoms(self.spec, name)
        if not tests or name in self.spec.distinct or self._escaped or len(self.names.columns(name)) > 1:
            return None
        if self._ordering.applies(name, self.names.columns(name)[0]):
            return None
        return dated.clock_for(tests, self.spec.missing)

    def _cuts(self, values: Iterable[Value]) -> tuple[Decimal, ...]:
        tested = [*values, *self.spec.missing]
        if any(value.number is None and cells.readings(value.spelling) for value in tested):
            return ()  # An engine might take the text `1,5` for a number.
        cuts = sorted({value.number for value in tested if value.number is not None})
        if len(cuts) > _MOST_CUTS or any(cut.adjusted() > 200 for cut in cuts):
            return ()
        return tuple(cuts) or (Decimal(0),)

    def interpret(
        self,
        keys: Sequence[Key],
        grouped: Grouped,
        columns: Sequence[str],
        lets: Sequence[Let],
        wheres: Sequence[Where],
        partial: bool = False,
        empty: int | None = None,
    ) -> Scan:
        """`partial` cells are of some rows only, so how a column is read takes a look at the others.

        A caller that has taken out the empty rows says how many were `empty`.
        """
        amounts, empty = self._without_empty_rows(grouped) if empty is None else (grouped.amounts, empty)
        texts = {key.column: column for key, column in zip(keys, grouped.texts, strict=True)}
        weights = self.weights_of(texts, amounts)
        occurs = [weight > 0 for weight in weights]
        weightless = sum(amounts) - sum(compress(amounts, occurs))
        if not all(occurs):
            texts = {place: list(compress(column, occurs)) for place, column in texts.items()}
            weights = list(compress(weights, occurs))
        missing = set(self.spec.missing)
        read = {name: self._column(name, texts, missing, partial) for name in columns}
        values = {name: column for name, (column, _) in read.items()}
        spellings = {name: spelt for name, (_, spelt) in read.items() if spelt}
        as_text = self.spec.dates_as_text
        for let in lets:
            values[let.name] = conditions.derive(let, values, as_text)
        truths = [conditions.truth(where.condition, values, where, as_text) for where in wheres]
        kept = [min(each) == conditions.TRUE for each in zip(*truths, strict=True)] or [True] * len(weights)
        if weights and not partial:
            for let in (let for let in lets if let.name not in self.tested):
                self.tested[let.name] = {name: [*set(values[name])] for name in columns_read(let.definition)}
            declared = {name: set(values) for name, values in self.spec.ranges.items()}
            for statement in chain[Let | Where](lets, wheres):
                self.note(conditions.absent_values(statement, values, declared, as_text))
        by_key = {key: texts[key.column] for key in keys}
        numbers = list(compress(grouped.numbers, occurs))
        return Scan(values, spellings, weights, kept, by_key, occurs, empty, weightless, numbers)

    def number_key(self, column: int) -> Key:
        """A key under which an engine may read the column's plain numbers by itself."""
        return Key(column, self._cuts(()), self.marks.plain(column))

    def values_of(self, name: str, texts: dict[int, list[str]]) -> list[Value]:
        """What the texts of a whole column mean."""
        return self._column(name, texts, set(self.spec.missing), partial=False)[0]

    def attempt(self, shortcut: Callable[[], T | None]) -> T | None:
        """If it gives None or fails, it leaves no note. The plain count can then name the cell at fault."""
        notes, found = dict(self.notes), None
        with suppress(Unusual, TooManyCells, TndpqError):
            found = shortcut()
        if found is None:
            self.notes = notes
        return found

    def note(self, notes: Iterable[Note]) -> None:
        self.notes.update(dict.fromkeys(notes))

    def _without_empty_rows(self, grouped: Grouped) -> tuple[list[int], int]:
        """Only a cell that is blank in every key can hold empty rows, so only then are all columns read."""
        blank: Sequence[int] = range(len(grouped.amounts))
        for column in grouped.texts:
            blank = [cell for cell in blank if not column[cell].strip(cells.BLANK)]
            if not blank:
                break
        if not blank:
            return grouped.amounts, 0
        if self._empty_rows is None:
            self._empty_rows = self.source.empty_rows()
        amounts, left = list(grouped.amounts), self._empty_rows
        for cell in blank:
            taken = min(left, amounts[cell])
            amounts[cell], left = amounts[cell] - taken, left - taken
        return amounts, self._empty_rows

    def _column(
        self, name: str, texts: dict[int, list[str]], missing: Set[Value], partial: bool
    ) -> tuple[list[Value], list[str]]:
        """Each cell's value, and its spelling if any were merged."""
        copies, spellings = [], list[str]()
        for place in self.names.columns(name):
            if cell := self.source.uncalculated.get(place):
                raise TndpqError(
                    "data",
                    f"the formulas in `{name}`, such as the one in {cell}, were never calculated: "
                    f"{self.source.name} holds no results for them",
                    "open it in a spreadsheet program, recalculate it and save it, or write values instead",
                    about=("variable", name),
                )
            if labels := self.source.labels.get(place):
                require_labels(name, labels, self.spec)
            tests = dated.dated_atoms(self.spec, name)
            distinct = dict.fromkeys(chain(texts[place], self._elsewhere(place, name) if partial else ()))
            mark_of = functools.partial(self.marks.of, place, name)
            numbered = place in self.source.numbered
            if self._escaped:
                reading = cells.read_escaped(name, distinct, missing, name in self.spec.distinct, numbered)
            elif name in self.spec.distinct:
                reading = cells.read_distinct(name, distinct, self.spec.missing, mark_of)
            elif tests and (any(map(needs_dates, tests)) or not times.holds_no_dates(distinct)):
                dated.require_dates_only([each for each in tests if not (numbered and by_number(each))])
                style = date_style(self.spec.options, place)
                reading, order, local = times.read_dates(
                    name, distinct, missing, style, self.source.keeps_zone(place)
                )
                if local:
                    self.source.pins["zones"] = "own"
                if order:
                    self.source.date_orders[place] = order
            else:
                reading = cells.read_column(name, distinct, missing, mark_of)
            if self._escaped or name in self.spec.distinct:
                dated.settle_zones(self.source, place, name, reading.values.values() if tests else ())
            elif self._ordering.applies(name, place):
                reading = self._ordering.numbered(name, place, reading, missing)
            self.note(reading.notes)
            copies.append(list(map(reading.values.__getitem__, texts[place])))
            if reading.spellings and not spellings:
                spellings = list(map(reading.spellings.__getitem__, texts[place]))
        for other in copies[1:]:
            if other != copies[0]:
                one, two = min(pair for pair in zip(copies[0], other, strict=True) if pair[0] != pair[1])
                raise TndpqError(
                    "repeated-column",
                    f"there are {len(copies)} columns named `{name}`, and they disagree: "
                    f"a row has `{one}` and `{two}`",
                    "rename or remove one of them",
                    about=("variable", name),
                )
        return copies[0], spellings

    def _elsewhere(self, column: int, name: str) -> set[str]:
        """Enough of a whole column's texts to tell whether it is one of numbers, or its dates' order."""
        if dated.dated_atoms(self.spec, name):
            return set(self.source.group(Query((Key(column, clock=self.clock(name)),))).texts[0])
        try:
            return set(self.source.group(Query((self.number_key(column),))).texts[0])
        except TooManyCells:
            return {"some text"}

    def weights_of(self, texts: dict[int, list[str]], amounts: list[int]) -> list[Weight]:
        """What each cell weighs, from the texts of the weight column and how many rows it has."""
        name = self.spec.weight
        if name is None:
            return list(amounts)
        occurs = [amount > 0 for amount in amounts]
        present = {place: list(compress(texts[place], occurs)) for place in self.names.columns(name)}
        values, _ = self._column(name, present, set(), partial=False)
        distinct = set(values)
        order = filter(None, [None if self._escaped else cells.first_text(distinct)])
        units = {value: self._unit(name, value) for value in (*order, *sorted(distinct))}
        each = map(units.__getitem__, values)
        return [amount * next(each) if amount else 0 for amount in amounts]

    def _unit(self, name: str, value: Value) -> Weight:
        about = ("weight", name)
        if self._escaped and re.fullmatch("[0-9]{1,2000}/[1-9][0-9]{0,2000}", value):
            unit = Fraction(value.spelling)
        elif value.number is None or value.number < 0:
            held = f"holds `{value.spelling[:80]}`" if value else "has an empty cell"
            advice = "a weight counts rows: it is a number, at least 0"
            raise TndpqError("weight", f"the weight column `{name}` {held}", advice, about=about)
        else:
            digits = max(value.number.adjusted(), -int(value.number.as_tuple().exponent))
            cells.require_digits(digits, name, about)
            unit = Fraction(value.number)
        if unit.denominator == 1:
            return unit.numerator
        if not self.spec.exact:
            raise TndpqError(
                "weight",
                f"the weight column `{name}` holds {value}, but a sample's weights are whole numbers",
                "survey weights are not supported; if the table is the classifier itself, "
                "add --exact, or `exact` on the data line",
                about=about,
            )
        return unit
