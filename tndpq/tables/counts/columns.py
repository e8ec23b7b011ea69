"""Dictionary-encoded columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, TypeVar, cast

import numpy as np

from tndpq.kernel.values import MISSING, Value
from tndpq.tables.counts.arrays import Array, Mask, combinations, dense_ranks, index_type, occurring
from tndpq.tables.counts.dictionaries import Dictionary, ValueDictionary, value_of

K = TypeVar("K")
Rows = Array | slice
"""Some rows: their places, a mask or a slice."""


@dataclass(frozen=True, eq=False)
class Column:
    """Each row's entry in a dictionary, not all of which need occur."""

    dictionary: Dictionary
    entries: Array

    @staticmethod
    def of(cells: Sequence[Any], places: Array | None = None) -> "Column":
        """Return the column of these cells, or of each row's place among them. They may repeat."""
        if places is None:
            used, places = np.ones(len(cells), bool), np.arange(len(cells))
        else:
            used = occurring(places, len(cells))
        kept = list(compress(cells, used.tolist()))
        ranks = {cell: rank for rank, cell in enumerate(sorted(dict.fromkeys(kept)))}
        entries = np.zeros(len(cells), index_type(len(ranks)))
        entries[used] = [ranks[cell] for cell in kept]
        if kept and isinstance(kept[0], tuple):
            numerators = np.array(list(ranks), np.int64 if sum(kept[0]) < 2**62 else object)
            return Column.of_probabilities(numerators).take(entries[places])
        return Column(ValueDictionary(list(ranks)), entries[places])

    @staticmethod
    def of_probabilities(numerators: Array) -> "Column":
        """Return the column of an array that has each row's `Probabilities`."""
        from tndpq.tables.counts.probability_dictionaries import Numerators

        return Column(Numerators(numerators), np.arange(len(numerators), dtype=index_type(len(numerators))))

    @staticmethod
    def empty(rows: int) -> "Column":
        """Return a column in which every cell is missing."""
        return Column(ValueDictionary([MISSING]), np.zeros(rows, np.int8))

    def __len__(self) -> int:
        return len(self.entries)

    @cached_property
    def codes(self) -> Array:
        """Numbers from 0 up that compare as the rows' cells do. Some may be skipped."""
        return self.dictionary.ranks(self.entries)

    @property
    def continuous(self) -> bool:
        """Whether its cells are made only when asked for, and so are dear to go through."""
        return not isinstance(self.dictionary, ValueDictionary) or len(self.dictionary.numbers) > 0

    def cells(self, rows: Rows = slice(None)) -> list[Any]:
        return self.dictionary.cells(self.entries[rows])

    def take(self, rows: Rows) -> "Column":
        return Column(self.dictionary, self.entries[rows])

    def factorized(self) -> tuple[list[Any], Array]:
        """Return the distinct cells in order, and each row's place among them."""
        some, places = combinations([self.codes], len(self))
        return self.cells(some), places

    # The rest is for columns of values.

    @property
    def values(self) -> ValueDictionary:
        return cast(ValueDictionary, self.dictionary)

    def compact(self) -> "Column":
        """Return the same column with a dictionary of only the entries that occur."""
        used = occurring(self.entries, len(self.values))
        if used.all():
            return self
        return Column(self.values.only(used), (used.cumsum() - 1).astype(self.entries.dtype)[self.entries])

    def beside_numbers(self, numbers: Array, is_number: Mask) -> "Column":
        """Return a longer column: the rows that are marked have these numbers, and the others its cells."""
        if not len(numbers):
            return self
        from tndpq.tables.counts.continuous import FloatDictionary

        values = FloatDictionary(self.values.listed, numbers)
        entries = np.empty(len(is_number), index_type(len(values)))
        entries[~is_number] = self.entries
        entries[is_number] = np.arange(len(values.listed), len(values), dtype=entries.dtype)
        return Column(values, entries)

    def isin(self, wanted: Iterable[Value]) -> Mask:
        """Return which rows have one of these values."""
        wanted, numbers = set(wanted), self.values.numbers
        marks = np.array([value in wanted for value in self.values.listed], bool)
        if len(numbers):
            rounded = {value: float(value.number) for value in wanted if value.number is not None}
            exact = [number for value, number in rounded.items() if value_of(number) == value]
            marks = np.concatenate([marks, np.isin(numbers, exact)])
        return np.asarray(marks[self.entries]) if marks.any() else np.zeros(len(self), bool)

    @property
    def blank(self) -> Mask:
        return self.isin([MISSING])

    def floats(self) -> Array:
        """Return each row's number, rounded, or NaN if it has none."""
        return self.values.floats()[self.entries]

    def by_number(self) -> tuple[Array, Array]:
        """Return one row of each value, from the lowest number up, and each row's place in that order.

        Every row must have a number.
        """
        listed = self.values.listed
        exact = np.zeros(len(self.values), index_type(len(listed)))  # It parts those that round alike.
        exact[sorted(range(len(listed)), key=lambda entry: listed[entry].number or 0)] = range(len(listed))
        return combinations([dense_ranks(self.floats()), exact[self.entries]], len(self))

    def coarsened(self, cuts: Iterable[Value]) -> "Column":
        """Return the column in which one number stands for all that compare alike with these values."""
        if not len(numbers := self.values.numbers):
            return self
        edges = np.unique([float(cut.number) for cut in cuts if cut.number is not None])
        some, slots = combinations(
            [edges.searchsorted(numbers) + edges.searchsorted(numbers, "right")], len(numbers)
        )
        listed = self.values.listed
        places = np.concatenate([np.arange(len(listed)), slots.astype(np.intp) + len(listed)])
        return Column.of([*listed, *map(value_of, numbers[some].tolist())], places[self.entries])


def distinct_rows(columns: Mapping[K, Column]) -> tuple[dict[K, list[Any]], Array]:
    """Return the distinct rows of one or more columns, in lists, and each row's place among them."""
    rows = len(next(iter(columns.values())))
    some, places = combinations((column.codes for column in columns.values()), rows)
    return {name: column.cells(some) for name, column in columns.items()}, places
