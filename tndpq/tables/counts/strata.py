"""Counts by stratum and group. Given a continuous column, few strata are ever made into objects."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np

from tndpq.kernel.context import Context, Names
from tndpq.kernel.trusted import CellMoments, CellWeights, Moments, Stratum, Weight
from tndpq.kernel.values import Key, Value
from tndpq.tables.counts.arrays import Array, Mask, combinations, dense_ranks, index_type, run_starts
from tndpq.tables.counts.counts import Counts
from tndpq.tables.counts.dictionaries import ProbabilityDictionary

_AT_ONCE = 2**15
"""So many probabilities, and their products, stay in a processor's cache."""


def stratified(
    cells: CellWeights, given: Names, groups: Names, among: Context, about: Names
) -> "ArrayStrata":
    """Arrange the cells that `among` admits, of a count of all these variables in this order."""
    counts = Counts.of((*given, *groups, *among.variables, *about), cells)
    for name, values in among:
        counts = counts.take(counts.column(name).isin(values.members) != values.negated)
    return ArrayStrata(counts, given, groups, about)


class ArrayStrata(Mapping[Key, Mapping[Key, Weight]]):
    """The kernel's `StratifiedCounts`.

    Strata, their cells and each cell's outcomes are numbered in rising order, so that each holds a run.
    """

    def __init__(self, counts: Counts, given: Names, groups: Names, about: Names) -> None:
        self._counts, self._roles, self._rows = counts, (given, groups, about), counts.over(about)
        self._continuous = any(column.continuous for column in self._rows.columns)
        # Distinct probabilities leave the rows ungrouped. They are grouped and summed once, for all questions.
        discrete = not any(counts.column(name).continuous for name in (*given, *groups))
        self._shared = (
            self._continuous and discrete and 16 * counts.widest.discrete_cells[0].size < counts.size
        )
        parts = counts.widest.discrete_cells[0] if self._shared else counts
        cells, self._cell_of_part = parts.over((*given, *groups)).grouped()
        self._strata, self._stratum_of = cells.over(given).grouped()
        self._groups, self._group_of = cells.over(groups).grouped()
        self._cell_rows = cells.weights
        self._edges = _edges(self._stratum_of)
        self._widths = np.diff(self._edges)
        self._numbers: dict[Key, int] = {}
        self._sizes: dict[Key, dict[Key, Weight]] = {}
        self._places: dict[Key, dict[Key, int]] = {}
        self._outcome_dicts: dict[int, dict[Any, Weight]] = {}
        self._moments: dict[tuple[bool, ...], Array] = {}

    @cached_property
    def _cell_of(self) -> Array:
        """Each row's cell."""
        return (
            self._cell_of_part[self._counts.widest.discrete_cells[1]] if self._shared else self._cell_of_part
        )

    def __len__(self) -> int:
        return self._strata.size

    def __iter__(self) -> Iterator[Key]:
        self._numbers = self._strata.places
        return iter(self._numbers)

    def __getitem__(self, key: Key) -> Mapping[Key, Weight]:
        if (sizes := self._sizes.get(key)) is None:
            stratum = self._number(key)
            cells = slice(*self._edges[stratum : stratum + 2].tolist())
            groups = map(self._group_keys.__getitem__, self._group_of[cells].tolist())
            sizes = self._sizes[key] = dict(zip(groups, self._cell_rows.tolist(cells), strict=True))
        return sizes

    def _number(self, key: Key) -> int:
        if (stratum := self._numbers.get(key)) is None:
            if (stratum := self._strata.find(key)) is None:
                raise KeyError(key)
            self._numbers[key] = stratum
        return stratum

    def keys_at(self, strata: Array) -> list[Key]:
        keys = self._strata.cells(strata)
        self._numbers.update(zip(keys, strata.tolist(), strict=True))
        return keys

    def _cell(self, key: Key, group: Key) -> int:
        if (places := self._places.get(key)) is None:
            first = int(self._edges[self._number(key)])
            places = self._places[key] = {own: cell for cell, own in enumerate(self[key], first)}
        return places[group]

    @cached_property
    def _group_keys(self) -> list[Key]:
        return self._groups.cells()

    @cached_property
    def compared(self) -> list[Key]:
        return self.keys_at(np.flatnonzero(self._widths > 1))

    @cached_property
    def compared_rows(self) -> Weight:
        return self._strata.weights.total(self._widths > 1)

    @cached_property
    def pairs(self) -> int:
        widths = self._widths.astype(np.int64)
        return int((widths * (widths - 1) // 2).sum())

    @cached_property
    def group_rows(self) -> Mapping[Key, Weight]:
        return dict(zip(self._group_keys, self._groups.weights.tolist(), strict=True))

    def lacking(self, groups: int) -> Key | None:
        return next(iter(self.keys_at(np.flatnonzero(self._widths < groups)[:1])), None)

    def only(self, keys: Sequence[Key]) -> "ArrayStrata":
        return self.at(np.array(list(map(self._number, keys)), np.intp))

    def at(self, strata: Array) -> "ArrayStrata":
        """Return the strata that have these numbers."""
        kept = np.zeros(len(self), bool)
        kept[strata] = True
        if kept.all():
            return self
        return ArrayStrata(self._counts.take(kept[self._stratum_of][self._cell_of]), *self._roles)

    @cached_property
    def _compared_part(self) -> "ArrayStrata":
        compared = np.flatnonzero(self._widths > 1)
        return self.at(compared) if 8 * len(compared) < len(self) else self

    @cached_property
    def compared_cells(self) -> CellMoments:
        """The cells of the `compared` strata, with their sizes and as yet no event."""
        (cells,) = np.nonzero((self._widths > 1)[self._stratum_of])
        sizes = np.array(self._cell_rows.tolist(cells), object)
        return CellMoments(self._stratum_of[cells], self._group_of[cells], sizes, None, None, 1)

    def compared_hits(self, value: Value) -> CellMoments:
        """Return those cells with their rows that have this outcome, which is no probability."""
        rows = self._rows.columns[0].isin([value])
        hits = self._rows.weights.take(rows).by(self._cell_of[rows], len(self._cell_rows))
        totals = np.array(hits.tolist((self._widths > 1)[self._stratum_of]), object)
        return self.compared_cells._replace(total=totals, squares=totals)

    def _part(self, key: Key) -> "ArrayStrata":
        """Return where to look into a stratum. If few are compared, those are held apart."""
        return self if self._compared_part is self or len(self[key]) < 2 else self._compared_part

    @cached_property
    def _outcomes(self) -> tuple[Counts, Array]:
        """Each cell's distinct outcomes, and where each cell's begin."""
        rows = self._rows
        some, outcome = combinations([self._cell_of, *(column.codes for column in rows.columns)], rows.size)
        columns = (column.take(some) for column in rows.columns)
        return Counts(rows.variables, columns, rows.weights.by(outcome, len(some))), _edges(
            self._cell_of[some]
        )

    def outcomes(self, key: Key, group: Key) -> Mapping[Any, Weight]:
        if (part := self._part(key)) is not self:
            return part.outcomes(key, group)
        if (known := self._outcome_dicts.get(cell := self._cell(key, group))) is None:
            outcomes, edges = self._outcomes
            known = self._outcome_dicts[cell] = _by_outcome(outcomes, slice(*edges[cell : cell + 2].tolist()))
        return known

    @cached_property
    def pooled(self) -> Mapping[Any, Weight]:
        return _by_outcome(self._rows.added(), slice(None))

    @cached_property
    def whole(self) -> bool:
        if (denominator := self._rows.weights.denominator) == 1:
            return True
        return not (self._outcomes[0].weights.numerators.astype(object) % denominator).any()

    @cached_property
    def _alike(self) -> Mask:
        outcomes, edges = self._outcomes
        lengths, first = np.diff(edges), self._edges[self._stratum_of]
        cell = np.repeat(np.arange(len(lengths)), lengths)
        # Each outcome is held against the one at the same place in its stratum's first cell.
        twin = np.arange(len(cell)) - (edges[:-1] - edges[first])[cell]
        differs = lengths != lengths[first]
        for array in (outcomes.weights.numerators, *(column.codes for column in outcomes.columns)):
            differs[cell[array != array[twin]]] = True
        return np.asarray(np.bincount(self._stratum_of[differs], minlength=len(self)) == 0)

    def alike(self, key: Key) -> bool:
        # Unequal sizes settle it without putting the outcomes in order.
        return len(set(self[key].values())) == 1 and bool((part := self._part(key))._alike[part._number(key)])

    @cached_property
    def _records(self) -> tuple[Array, list[int]]:
        """Each cell's outcomes as rows of numbers, with the group and the weight, and where strata begin."""
        outcomes, edges = self._outcomes
        weights = outcomes.weights.numerators
        parts = [
            np.repeat(self._group_of, np.diff(edges)),
            dense_ranks(weights) if weights.dtype == object else weights,
        ]
        return np.column_stack([*parts, *(own.codes for own in outcomes.columns)]), edges[
            self._edges
        ].tolist()

    def pattern(self, key: Key) -> Hashable:
        if self._continuous:  # Such strata are seldom the same.
            return key
        if (part := self._part(key)) is not self:
            return (part.pattern(key),)
        (records, edges), stratum = self._records, self._number(key)
        return records[edges[stratum] : edges[stratum + 1]].tobytes()

    def compared_outcomes(self) -> list[Stratum]:
        if not self.pairs:
            return []
        (records, edges), distinct = (part := self._compared_part)._records, dict[bytes, int]()
        alike = [
            distinct.setdefault(records[edges[stratum] : edges[stratum + 1]].tobytes(), stratum)
            for stratum in np.flatnonzero(part._widths > 1).tolist()
        ]
        keys = part.keys_at(np.array(list(distinct.values()), np.intp))
        tables = {
            stratum: {group: part.outcomes(key, group) for group in part[key]}
            for stratum, key in zip(distinct.values(), keys, strict=True)
        }
        return [cast(Stratum, tables[stratum]) for stratum in alike]

    def widening(self) -> "ArrayStrata":
        if self._rows.size != len(self._cell_rows) or len(self._rows.columns) != 1 or not len(self):
            return self
        column, kept = self._rows.columns[0].take(self._cell_of.argsort()), np.zeros(len(self), bool)
        if isinstance(chances := column.dictionary, ProbabilityDictionary):
            readings = [chances.part(column.entries, at) for at in range(chances.width)]
        else:  # Any two values are as far apart as can be, so the first stratum with two is among these.
            readings = [column.codes]
        for numbers in readings:
            gaps = np.maximum.reduceat(numbers, self._edges[:-1]) - np.minimum.reduceat(
                numbers, self._edges[:-1]
            )
            kept |= gaps > np.maximum.accumulate(np.append(0, gaps[:-1]))
        return self.at(np.flatnonzero(kept))

    # The rest is for a scope that is about the probability variable alone.

    @cached_property
    def _probabilities(self) -> ProbabilityDictionary:
        return cast(ProbabilityDictionary, self._rows.columns[0].dictionary)

    @cached_property
    def unit(self) -> int:
        return self._probabilities.unit if self._rows else 1

    def moments(self, key: Key, group: Key, inside: tuple[bool, ...]) -> Moments:
        part = self._part(key)
        return Moments(*part._summed(inside)[:, part._cell(key, group)].tolist())

    def compared_moments(self, inside: tuple[bool, ...]) -> CellMoments:
        if not self.pairs:
            return self.compared_cells._replace(total=np.zeros(0, object), squares=np.zeros(0, object))
        part = self._compared_part
        _, totals, squares = part._summed(inside)[:, (part._widths > 1)[part._stratum_of]]
        return self.compared_cells._replace(total=totals, squares=squares, unit=self.unit)

    def _summed(self, inside: tuple[bool, ...]) -> Array:
        """Return the `Moments` of every cell, as three rows of exact numbers."""
        if inside in self._moments:
            return self._moments[inside]
        rows, count, unit = self._rows, len(self._cell_rows), self.unit
        if inside[self._probabilities.remainder]:
            n, total, squares = self._summed(tuple(not own for own in inside))
            sums = np.array([n * unit - total, n * unit**2 - 2 * unit * total + squares])
        else:
            n = np.array(self._cell_rows.tolist(), object)
            if self._shared:
                widest, (parts, part_of) = self._counts.widest, self._counts.widest.discrete_cells
                if inside not in widest.moments:
                    widest.moments[inside] = self._sums_by(part_of, parts.size, inside)
                sums = np.zeros((2, count), object)
                np.add.at(sums.T, self._cell_of_part, widest.moments[inside].T)
            else:
                sums = self._sums_by(self._cell_of, count, inside)
            if rows.weights.denominator > 1:
                sums = np.frompyfunc(rows.weights.weight, 1, 1)(sums)
        return self._moments.setdefault(inside, np.vstack([n, sums]))

    def _sums_by(self, cell_of: Array, count: int, inside: tuple[bool, ...]) -> Array:
        """Return each cell's sum of the numerators `inside`, and of their squares, by weight numerators."""
        rows, sums = self._rows, np.zeros((2, count), object)
        for start in range(0, rows.size, step := max(_AT_ONCE, 64 * count)):
            part = slice(start, start + step)
            entries, weights = rows.columns[0].entries[part], rows.weights.numerators[part]
            sums += np.array(
                self._probabilities.moments(entries, weights, cell_of[part], count, inside), object
            )
        return sums

    @cached_property
    def _by_cell(self) -> tuple[Array, Array]:
        order = self._cell_of.argsort(kind="stable").astype(index_type(self._rows.size))
        return order, _edges(self._cell_of[order])

    def cell_rows(self, key: Key, group: Key) -> Counts:
        """Return the rows of one cell, over the variables that the scope is about."""
        (order, edges), cell = self._by_cell, self._cell(key, group)
        return self._rows.take(order[edges[cell] : edges[cell + 1]])


def _edges(runs: Array) -> Array:
    """Return where each run of equal numbers begins, and where the last ends."""
    return np.append(np.flatnonzero(run_starts(runs)), len(runs)).astype(index_type(len(runs) + 1))


def _by_outcome(counts: Counts, rows: slice) -> dict[Any, Weight]:
    """Return distinct rows by their cells, which are bare if there is one variable."""
    cells = counts.cells(rows)
    outcomes = [cell[0] for cell in cells] if len(counts.columns) == 1 else cells
    return dict(zip(outcomes, counts.weights.tolist(rows), strict=True))
