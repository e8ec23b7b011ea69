"""Counts with a continuous given column: its piles, as the plain count's cells in the plain count's order.

A number becomes a `Value` only when a cell that has it is asked for.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property
from operator import itemgetter
from typing import Any, cast

import numpy as np

from tndpq import limits
from tndpq.kernel.context import Context
from tndpq.kernel.trusted import Cell, Sifted, Weight
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.tables.counts import counting
from tndpq.tables.counts.arrays import Indices, combinations_of
from tndpq.tables.counts.counting import Counted, Counts, Folded
from tndpq.tables.counts.piles.pile import PiledCounts, value_of
from tndpq.tables.counts.piles.piling import count_in_piles
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.floats import Numbers, Wholes, decimals


def count_given(
    scanner: Scanner, variables: Sequence[str], variable: str, label: str, find: Callable[[], Set[Value]]
) -> Counted | None:
    """What `counting.count` gives, or None. `find` gives the variable's values in all the rows."""
    if (counted := count_in_piles(scanner, variables, variable, label)) is None:
        return None
    cells = _GivenCells(cast(PiledCounts, counted.counts))
    counts = GivenCounts(cells, tuple(range(len(counted.variables))))
    return replace(counted, counts=counts, found={**counted.found, variable: _Found(cells, cache(find))})


def _codes(keys: Sequence[Any]) -> Indices:
    """Each one's place among the distinct ones, in order."""
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return np.fromiter(map(places.__getitem__, keys), np.intp, len(keys))


def _sums(codes: Indices, weights: Wholes, size: int) -> Wholes:
    sums = np.zeros(size, np.int64)
    np.add.at(sums, codes, weights)
    return sums


def ranks_as_values(numbers: Numbers) -> Indices:
    """Where each number's `Value` sorts. That is by its text, such as `-25e-1`, in which `e` follows 9."""
    digits, powers = decimals(numbers)
    size, zeros = np.abs(digits), np.zeros(len(numbers), np.int64)
    for step in (16, 8, 4, 2, 1):
        ends = (size % 10**step == 0) & (size > 0)
        size[ends] //= 10**step
        zeros[ends] += step
    tens = 10 ** np.arange(19)
    length = tens.searchsorted(size, "right")
    # Nines stand for the `e`, and of two that are then alike the longer comes first.
    text = ((size + 1) * tens[17 - length] - 1) * 18 + (17 - length)
    text[size == 0] = 0
    text[digits < 0] -= 2**62
    power = zeros - powers
    lowest = int(power.min(initial=0))
    exponents = _codes([*map(str, range(lowest, int(power.max(initial=0)) + 1))])
    ranks = np.empty(len(numbers), np.intp)
    ranks[np.lexsort((exponents[power - lowest].astype(np.int16), text))] = np.arange(len(numbers))
    return ranks


class _GivenCells:
    """Each cell has a `weight`, the `key` of its other variables, and the code of its `number`.

    Code 0 is `MISSING`, and the next ones are the `numbers`, which rise. In the `keys`, the place of the
    continuous `column` is left blank. `cells` as an argument are indices, in rising order.
    """

    def __init__(self, piled: PiledCounts) -> None:
        self.column, self.counted = piled.column, piled.counted
        keys, piles = zip(*sorted(piled.piles.items(), key=itemgetter(0)), strict=True)
        self.keys: list[Key] = [(*key[: self.column], MISSING, *key[self.column :]) for key in keys]
        numbers, weights = zip(*(pile.distinct() for pile in piles), strict=True)
        self.numbers, number = np.unique(np.concatenate(numbers), return_inverse=True)
        blank = np.array([pile.blank for pile in piles])
        (gappy,) = blank.nonzero()
        number, weight = np.r_[number + 1, np.zeros_like(gappy)], np.concatenate([*weights, blank[gappy]])
        key = np.r_[np.repeat(np.arange(len(piles)), [*map(len, numbers)]), gappy]
        # The cells are in the order of their keys, so a stable sort need not look at what follows the column.
        self.ranks = np.r_[0, 1 + ranks_as_values(self.numbers)]
        before = self.codes(range(self.column))
        order = (before[key] * len(self.ranks) + self.ranks[number]).argsort(kind="stable")
        self.key, self.number, self.weight = key[order], number[order], weight[order]
        self._value = cache(self._spelt)

    def codes(self, places: Sequence[int]) -> Indices:
        """For each key, a code for its values at these places."""
        return _codes([tuple(key[place] for place in places) for key in self.keys])

    def combinations(self, places: Sequence[int], cells: Indices) -> tuple[Indices, Indices]:
        """Of these cells, the first with each combination of values at these places, and each one's."""
        columns = [self.number[cells]] if self.column in places else []
        return combinations_of([*columns, self.codes(places)[self.key[cells]]], len(cells))

    def counts(self, places: Sequence[int], cells: Indices) -> Counts:
        """These cells, added up over all other places."""
        first, combination = self.combinations(places, cells)
        if len(first) > limits.CELLS:
            raise counting.too_many_cells(self.counted)
        weights, order = _sums(combination, self.weight[cells], len(first)), first.argsort()
        columns = [self._column(place, cells[first[order]]) for place in places]
        return dict(zip(zip(*columns, strict=True), weights[order].tolist(), strict=True))

    def _column(self, place: int, cells: Indices) -> Iterator[Cell]:
        if place != self.column:
            values = [key[place] for key in self.keys]
            return map(values.__getitem__, self.key[cells].tolist())
        return map(self._value, self.number[cells].tolist())

    def _spelt(self, code: int) -> Value:
        return value_of(float(self.numbers[code - 1])) if code else MISSING

    @cached_property
    def by_key(self) -> Counts:
        first, combination = combinations_of([self.key], len(self.key))
        weights = _sums(combination, self.weight, len(first))
        return {self.keys[self.key[first[at]]]: int(weights[at]) for at in first.argsort().tolist()}

    @cached_property
    def _by_number(self) -> tuple[Indices, Indices]:
        sizes = np.bincount(self.number, minlength=len(self.numbers) + 1)
        return self.number.argsort(kind="stable"), np.r_[0, sizes.cumsum()]

    def having(self, value: Cell) -> Indices:
        """The cells that have this value in the column."""
        code = 0
        if isinstance(value, Value) and value.number is not None:
            code = 1 + min(int(self.numbers.searchsorted(float(value.number))), len(self.numbers) - 1)
        if self._value(code) != value:
            return np.zeros(0, np.intp)
        if not code:  # This is asked of every given column, and is not worth a sort.
            return np.flatnonzero(self.number == 0)
        order, edges = self._by_number
        return order[edges[code] : edges[code + 1]]

    def counts_having(self, places: Sequence[int], value: Cell) -> Counts:
        """What `counts` gives for the cells that have this value. They are too few for arrays to pay."""
        whole: Counts = {}
        for cell in self.having(value).tolist():
            key, own = self.keys[self.key[cell]], self._value(int(self.number[cell]))
            whole[(*key[: self.column], own, *key[self.column + 1 :])] = int(self.weight[cell])
        return counting.summed_over(places, whole)

    def floors(self, parts: int) -> Indices:
        """For each code, the lowest in its band, of so many bands of about equal weight."""
        weights = _sums(self.number, self.weight, len(self.numbers) + 1)[1:]
        running = weights.cumsum()
        bands = (running - weights) * parts // running[-1]
        return np.append(0, 1 + bands.searchsorted(bands))


@dataclass(frozen=True, eq=False)
class GivenCounts(Folded):
    """The `cells`, added up over all but these `places`, among which is the continuous column's."""

    cells: _GivenCells
    places: tuple[int, ...]
    continuous = True

    @property
    def size(self) -> int:
        return len(self.cells.keys)

    def marginal(self, places: Sequence[int]) -> "Counts | GivenCounts":
        kept = tuple(self.places[place] for place in places)
        if self.cells.column in kept:
            return replace(self, places=kept)
        return counting.summed_over(kept, self.cells.by_key)

    def sifted(self, given: int, groups: int, among: Context) -> Sifted | None:
        cells, at = self.cells, self.places.index(self.cells.column)
        if at >= given or self.places.count(cells.column) > 1:
            return None
        admitted = [
            among.admits([key[place] for place in self.places[given + groups :]]) for key in cells.keys
        ]
        (rows,) = np.array(admitted)[cells.key].nonzero()
        first, stratum = cells.combinations(self.places[:given], rows)
        group = cells.codes(self.places[given : given + groups])[cells.key[rows]]
        listed = np.zeros(len(first), bool)
        listed[stratum[group != group[first][stratum]]] = True
        if not listed.all():  # A refusal names the first stratum that lacks a group.
            listed[stratum[first[~listed].min()]] = True

        def cells_of(key: Key) -> Counts:
            found = cells.counts_having(self.places, key[at])
            return {cell: weight for cell, weight in found.items() if cell[:given] == key}

        return Sifted(len(first), cells.counts(self.places, rows[listed[stratum]]), cells_of)

    def banded(self, parts: int) -> Counts:
        cells = copy(self.cells)  # It is asked for nothing that it has kept.
        cells.number = cells.floors(parts)[cells.number]
        return cells.counts(self.places, np.arange(len(cells.key)))

    def heaviest(self, most: int) -> Counts:
        cells, at = self.cells, self.places.index(self.cells.column)
        first, combination = cells.combinations(self.places, np.arange(len(cells.key)))
        before, after = (cells.codes(part)[cells.key[first]] for part in (self.places[:at], self.places[at:]))
        weights = _sums(combination, cells.weight, len(first))
        chosen = np.lexsort((after, cells.ranks[cells.number[first]], before, -weights))[:most]
        return cells.counts(self.places, np.flatnonzero(np.isin(combination, chosen)))

    def __getitem__(self, cell: tuple[Cell, ...]) -> Weight:
        if "_unfolded" in vars(self):
            return self._unfolded[cell]
        return self.cells.counts_having(self.places, cell[self.places.index(self.cells.column)])[cell]

    def __len__(self) -> int:
        return self._length

    @cached_property
    def _length(self) -> int:
        return len(self.cells.combinations(self.places, np.arange(len(self.cells.key)))[0])

    @cached_property
    def _unfolded(self) -> Counts:
        return self.cells.counts(self.places, np.arange(len(self.cells.key)))


@dataclass(frozen=True, eq=False)
class _Found(Set[Value]):
    """The column's values. The table is read again only for one that no row used has, or for all."""

    cells: _GivenCells
    find: Callable[[], Set[Value]]

    def __contains__(self, value: object) -> bool:
        return (isinstance(value, Value) and len(self.cells.having(value)) > 0) or value in self.find()

    def __iter__(self) -> Iterator[Value]:
        return iter(self.find())

    def __len__(self) -> int:
        return len(self.find())

    @classmethod
    def _from_iterable(cls, values: Any) -> frozenset[Any]:
        return frozenset(values)
