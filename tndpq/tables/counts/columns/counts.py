"""Counts held by column, as codes in arrays. A model's answers make too many cells for one object each."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, repeat
from math import prod
from operator import mul
from typing import Any

import numpy as np

from tndpq.kernel.trusted import Cell, Grid, Weight
from tndpq.kernel.values import Key
from tndpq.tables.counts.arrays import Indices, combinations_of
from tndpq.tables.counts.counting import Counts, Folded, plainly

_FEW = 10_000
"""So many cells are simply made, as are those of a single variable."""
_Stratum = dict[Key, dict[Cell, Weight]]


@dataclass(frozen=True, eq=False)
class Coded:
    """A column: each row's place among its `distinct` cells, which rise and all occur.

    Those are a list, or for `Probabilities` an array with one in each row.
    """

    distinct: Any
    codes: Indices

    @staticmethod
    def of(cells: Sequence[Any], codes: Indices) -> "Coded":
        """From each row's place among some cells, which may repeat or not occur."""
        used = np.bincount(codes).nonzero()[0]
        found = [cells[code] for code in used.tolist()]
        places = {cell: place for place, cell in enumerate(sorted(dict.fromkeys(found)))}
        recoded = np.zeros(len(cells), np.min_scalar_type(len(places)))
        recoded[used] = [places[cell] for cell in found]
        return Coded(list(places), recoded[codes])

    @staticmethod
    def listed(cells: Sequence[Any]) -> "Coded":
        """From each row's cell."""
        return Coded.of(cells, np.arange(len(cells)))

    @staticmethod
    def of_chances(numerators: Any) -> "Coded":
        """From an array that has each row's `Probabilities`."""
        ranks = (np.unique(each, return_inverse=True)[1] for each in numerators.T[:-1])  # The last follows.
        firsts, codes = combinations_of(ranks, len(numerators))
        return Coded(numerators[firsts], codes.astype(np.min_scalar_type(len(firsts))))

    def taken(self, rows: Any) -> "Coded":
        """These rows, among which each distinct cell must still occur."""
        return Coded(self.distinct, self.codes[rows])

    @property
    def has_probabilities(self) -> bool:
        return isinstance(self.distinct, np.ndarray)

    def each(self) -> Iterable[Any]:
        """The distinct cells."""
        if self.has_probabilities:
            return zip(*(memoryview(numerators) for numerators in self.distinct.T), strict=True)
        return list(self.distinct)

    def cells(self, rows: Any = slice(None)) -> list[Any]:
        if self.has_probabilities:
            return list(map(tuple, self.distinct[self.codes[rows]].tolist()))
        return list(map(self.distinct.__getitem__, self.codes[rows].tolist()))


def _keys(columns: Sequence[Coded], rows: Indices) -> Iterable[Any]:
    return zip(*(each.cells(rows) for each in columns), strict=True) if columns else repeat((), len(rows))


@dataclass(frozen=True, eq=False)
class ColumnCounts(Folded):
    """Rows of positive weight. Those that are alike add up to one cell."""

    columns: Sequence[Coded]
    weights: Coded

    @property
    def size(self) -> int:
        return len(self.weights.codes)

    def combinations(self, columns: Sequence[Coded]) -> tuple[Indices, Indices]:
        """The first row of each combination of these columns, in rising order, and each row's."""
        return combinations_of((each.codes for each in columns), self.size)

    def in_order(self) -> "ColumnCounts":
        """Engines give rows in any order, and no result may depend on that."""
        rows = self.combinations(self.columns)[1].argsort()
        return ColumnCounts([each.taken(rows) for each in self.columns], self.weights.taken(rows))

    def added(self) -> "ColumnCounts":
        """With one row for each cell, in the order in which they first occur."""
        firsts, combination = self.combinations(self.columns)
        if len(firsts) == self.size:
            return self
        # Rows of one cell and one weight are counted together, so that few are added one by one.
        alike, kind = combinations_of([combination, self.weights.codes], self.size)
        amounts = map(mul, self.weights.cells(alike), np.bincount(kind).tolist())
        totals: list[Weight] = [0] * len(firsts)
        for cell, amount in zip(combination[alike].tolist(), amounts, strict=True):
            totals[cell] += amount
        order = firsts.argsort()
        weights = Coded.of(list(map(plainly, totals)), order)
        return ColumnCounts([each.taken(firsts[order]) for each in self.columns], weights)

    def marginal(self, places: Sequence[int]) -> "Counts | ColumnCounts":
        kept = ColumnCounts([self.columns[place] for place in places], self.weights)
        few = len(places) == 1 or prod(len(each.distinct) for each in kept.columns) <= _FEW
        return kept._unfolded if few else kept

    def grid(self, given: int) -> Grid | None:
        strata, stratum = self.combinations(self.columns[:given])
        groups, group = self.combinations(self.columns[given:-1])
        if len(strata) * len(groups) != self.size:
            return None
        rows = np.full((len(strata), len(groups)), -1, np.int32)
        rows[stratum, group] = np.arange(self.size)
        return _ColumnGrid(self, given, rows) if rows.min() >= 0 else None

    @cached_property
    def _unfolded(self) -> Counts:
        added = self.added()
        return dict(zip(_keys(added.columns, np.arange(added.size)), added.weights.cells(), strict=True))


class _ColumnGrid(Grid):
    """`rows` has the row of each stratum and group, both in rising order. Only iterating unfolds it."""

    def __init__(self, counts: ColumnCounts, given: int, rows: Any) -> None:
        *keys, self._outcomes = counts.columns
        self._given, self._groups, self._weights = keys[:given], keys[given:], counts.weights
        self._rising, self._rows = rows, rows[rows.min(axis=1).argsort()]
        self._unfolded: dict[Key, _Stratum] | None = None
        self.groups = set(_keys(self._groups, rows[0]))

    def readings(self, place: int) -> list[Sequence[int]]:
        distinct, codes = self._outcomes.distinct, self._outcomes.codes
        numbers = distinct[:, place][codes] if self._outcomes.has_probabilities else codes
        return [memoryview(numbers[rows]) for rows in self._rows.T]

    def at(self, places: Sequence[int]) -> dict[Key, _Stratum]:
        return self._strata(self._rows[list(places)])

    def _strata(self, rows: Any) -> dict[Key, _Stratum]:
        flat, width = np.sort(rows, axis=1).ravel(), rows.shape[1]
        weighed = zip(self._outcomes.cells(flat), self._weights.cells(flat), strict=True)
        cells = zip(_keys(self._groups, flat), ({cell: weight} for cell, weight in weighed), strict=True)
        return {key: dict(islice(cells, width)) for key in _keys(self._given, rows[:, 0])}

    def __getitem__(self, key: Key) -> _Stratum:
        if self._unfolded is not None:
            return self._unfolded[key]
        firsts = self._rising[:, 0]
        place = bisect_left(firsts, key, key=lambda row: next(iter(_keys(self._given, row[None]))))
        return self._strata(self._rising[place : place + 1])[key]

    def __iter__(self) -> Iterator[Key]:
        self._unfolded = self._unfolded or self._strata(self._rows)
        return iter(self._unfolded)

    def __len__(self) -> int:
        return len(self._rows)
