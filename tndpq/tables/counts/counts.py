"""Weighted counts, by column."""

from bisect import bisect_left
from collections.abc import Hashable, ItemsView, Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import repeat
from math import lcm
from typing import Any, cast

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Cell, Weight
from tndpq.kernel.values import Value
from tndpq.tables.counts.arrays import Array, combinations, integers, sums
from tndpq.tables.counts.columns import Column, Rows
from tndpq.text import name_listing

_DENOMINATOR_BITS = 20_000
_CELLS_A_SEARCH = 200
"""To search for one cell takes about as long as to make so many."""


def simplified(weight: Weight) -> Weight:
    """Return a whole weight as an `int`."""
    return weight.numerator if weight.denominator == 1 else weight


def too_many_cells(names: Sequence[str]) -> TndpqError:
    return TndpqError(
        "limit",
        f"the values of {name_listing(names)} make more than the limit of {limits.CELLS:,} combinations",
        "use fewer columns, leave out a continuous one, or round probabilities",
    )


@dataclass(frozen=True, eq=False)
class Weights:
    """Each row's weight, as a whole numerator over one denominator. No sum of the numerators overflows."""

    numerators: Array
    denominator: int = 1

    @staticmethod
    def of(weights: Sequence[Weight], places: Array | None = None) -> "Weights":
        """Return these weights, or each row's by its place among them."""
        denominator = 1
        for own in {weight.denominator for weight in weights}:
            if (denominator := lcm(denominator, own)).bit_length() > _DENOMINATOR_BITS:
                raise TndpqError("limit", "the weights have too many denominators", "round them")
        numerators = integers([weight.numerator * (denominator // weight.denominator) for weight in weights])
        return Weights(numerators if places is None else integers(numerators[places]), denominator)

    def __len__(self) -> int:
        return len(self.numerators)

    def take(self, rows: Rows) -> "Weights":
        """Return those of some rows, none of which may repeat."""
        return Weights(self.numerators[rows], self.denominator)

    def by(self, group: Array, groups: int) -> "Weights":
        """Return each group's sum."""
        return Weights(integers(sums(group, groups, self.numerators)), self.denominator)

    def weight(self, numerator: int) -> Weight:
        return numerator if self.denominator == 1 else simplified(Fraction(numerator, self.denominator))

    def total(self, rows: Rows = slice(None)) -> Weight:
        if isinstance(rows, np.ndarray) and rows.dtype == bool:  # That spares a copy.
            return self.weight(int(self.numerators.sum(where=rows, initial=0)))
        return self.weight(int(self.numerators[rows].sum()))

    def tolist(self, rows: Rows = slice(None)) -> list[Weight]:
        numerators: list[Any] = self.numerators[rows].tolist()
        return numerators if self.denominator == 1 else list(map(self.weight, numerators))

    def floats(self) -> Array:
        exact = self.numerators if self.denominator < 2**53 else self.numerators.astype(object)
        return (exact / self.denominator).astype(np.float64, copy=False)


class Counts(Mapping[tuple[Cell, ...], Weight]):
    """Rows of positive weight, with a column for each variable. Rows that are alike add up to one cell.

    As a mapping it has its cells in rising order, and makes them all only when they are gone through.
    """

    def __init__(self, variables: Iterable[str], columns: Iterable[Column], weights: Weights) -> None:
        self.variables, self.columns, self.weights = tuple(variables), tuple(columns), weights
        self._added: Counts | None = None
        self._is_added = False
        self._searches = 0
        self._widest: Counts | None = None
        self.derived: dict[Hashable, Any] = {}
        """What was worked out from its rows for one question, and may serve the next."""

    @staticmethod
    def of(variables: Sequence[str], cells: Mapping[tuple[Cell, ...], Weight]) -> "Counts":
        """Return any mapping's cells of positive weight."""
        if isinstance(cells, Counts):
            return cells
        if not cells:
            return Counts.none(variables)
        kept = {cell: weight for cell, weight in cells.items() if weight}
        columns = (Column.of([cell[at] for cell in kept]) for at in range(len(variables)))
        return Counts(variables, columns, Weights.of(list(kept.values())))

    @staticmethod
    def none(variables: Sequence[str]) -> "Counts":
        return Counts(variables, [Column.empty(0)] * len(variables), Weights(np.zeros(0, np.int64)))

    @property
    def size(self) -> int:
        """How many rows it holds."""
        return len(self.weights)

    @property
    def widest(self) -> "Counts":
        """The counts that it is a marginal of, or else itself. They have the same rows."""
        return self if self._widest is None else self._widest

    def column(self, variable: str) -> Column:
        return self.columns[self.variables.index(variable)]

    def over(self, variables: Sequence[str]) -> "Counts":
        """Return the marginal of these variables. It has the same rows."""
        marginal = Counts(variables, map(self.column, variables), self.weights)
        marginal._widest = self.widest
        return marginal

    @cached_property
    def discrete_cells(self) -> tuple["Counts", Array]:
        """It `grouped` by the variables that are not continuous."""
        return self.over([name for name in self.variables if not self.column(name).continuous]).grouped()

    def take(self, rows: Rows) -> "Counts":
        return Counts(self.variables, (column.take(rows) for column in self.columns), self.weights.take(rows))

    def grouped(self) -> tuple["Counts", Array]:
        """Return the counts with one row for each cell, in rising order, and each own row's place there."""
        some, places = combinations((column.codes for column in self.columns), self.size)
        columns = (column.take(some) for column in self.columns)
        added = Counts(self.variables, columns, self.weights.by(places, len(some)))
        added._is_added = True
        return added, places

    def added(self) -> "Counts":
        """Return the counts with one row for each cell, in rising order."""
        if self._is_added:
            return self
        if self._added is None:
            self._added = self.grouped()[0]
        return self._added

    def cells(self, rows: Rows = slice(None)) -> list[Any]:
        """Return the cell of each of these rows."""
        if (size := len(self.weights.numerators[rows])) > limits.CELLS:
            raise too_many_cells(self.variables)
        by_column = [column.cells(rows) for column in self.columns]
        return list(zip(*by_column, strict=True) if by_column else repeat((), size))

    @cached_property
    def places(self) -> dict[Any, int]:
        """Every cell, with its row in `added`."""
        return {cell: row for row, cell in enumerate(self.added().cells())}

    def find(self, cell: Any) -> int | None:
        """Return a cell's row in `added`. A few cells are searched for, and for many all are made."""
        added = self.added()
        self._searches += 1
        if "places" in vars(self) or added.size <= min(self._searches * _CELLS_A_SEARCH, limits.CELLS):
            return self.places.get(cell)
        row = bisect_left(range(added.size), cell, key=lambda at: added.cells(slice(at, at + 1))[0])
        return row if added.cells(slice(row, row + 1)) == [cell] else None

    def heaviest(self, most: int) -> list[Any]:
        """Return the heaviest cells. Of equals, the lower is first."""
        return self.added().cells((-self.added().weights.numerators).argsort(kind="stable")[:most])

    @cached_property
    def _dict(self) -> dict[tuple[Cell, ...], Weight]:
        return dict(zip(self.added().cells(), self.added().weights.tolist(), strict=True))

    def __getitem__(self, cell: tuple[Cell, ...]) -> Weight:
        if "_dict" in vars(self):
            return self._dict[cell]
        if (row := self.find(cell)) is None:
            raise KeyError(cell)
        return self.added().weights.total(slice(row, row + 1))

    def __iter__(self) -> Iterator[tuple[Cell, ...]]:
        return iter(self._dict)

    def __len__(self) -> int:
        return self.added().size

    def __bool__(self) -> bool:
        return self.size > 0

    def __repr__(self) -> str:
        return repr(self._dict)

    def items(self) -> ItemsView[tuple[Cell, ...], Weight]:
        return self._dict.items()

    def values(self) -> ValuesView[Weight]:
        return dict(enumerate(self.added().weights.tolist())).values()


class ValueSet(Set[Value]):
    """The values of a column's rows."""

    def __init__(self, variable: str, column: Column) -> None:
        column = column.compact()
        entries = np.arange(len(column.values))
        self._counts = Counts([variable], [Column(column.values, entries)], Weights(np.ones_like(entries)))

    def __contains__(self, value: object) -> bool:
        return isinstance(value, str) and (value,) in self._counts

    def __iter__(self) -> Iterator[Value]:
        return (cast(Value, value) for (value,) in self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    @classmethod
    def _from_iterable(cls, values: Iterable[Any]) -> frozenset[Any]:
        return frozenset(values)
