"""Counts by stratum and group. Given a continuous column, few strata are ever made into objects."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from tndpq.kernel.context import Names
from tndpq.kernel.trusted import CellMoments, Stratum, Weight
from tndpq.kernel.values import Key, Value
from tndpq.tables.counts.arrays import Array, Mask, combinations, dense_ranks, index_type, run_starts
from tndpq.tables.counts.counts import Counts
from tndpq.tables.counts.dictionaries import ProbabilityDictionary


class ArrayStrata(Mapping[Key, Mapping[Key, Weight]]):
    """The kernel's `StratifiedCounts`.

    Strata, their cells and each cell's outcomes are numbered in rising order, so that each holds a run.
    """

    def __init__(self, counts: Counts, given: Names, groups: Names, about: Names) -> None:
        self._counts, self._roles, self._rows = counts, (given, groups, about), counts.over(about)
        self._continuous = any(column.continuous for column in self._rows.columns)
        cells, self._cell_of_part = self._parts().over((*given, *groups)).grouped()
        self._strata, self._stratum_of = cells.over(given).grouped()
        self._groups, self._group_of = cells.over(groups).grouped()
        self._cell_rows = cells.weights
        self._edges = run_edges(self._stratum_of)
        self._widths = np.diff(self._edges)
        self._numbers: dict[Key, int] = {}
        self._sizes: dict[Key, dict[Key, Weight]] = {}
        self._places: dict[Key, dict[Key, int]] = {}
        self._outcome_dicts: dict[int, dict[Any, Weight]] = {}

    def _parts(self) -> Counts:
        """Return the counts that cells are made from."""
        return self._counts

    @cached_property
    def _cell_of(self) -> Array:
        """Each row's cell."""
        return self._cell_of_part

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

    def only(self, keys: Sequence[Key]) -> Self:
        return self.at(np.array(list(map(self._number, keys)), np.intp))

    def at(self, strata: Array) -> Self:
        """Return the strata that have these numbers."""
        kept = np.zeros(len(self), bool)
        kept[strata] = True
        if kept.all():
            return self
        return type(self)(self._counts.take(kept[self._stratum_of][self._cell_of]), *self._roles)

    @cached_property
    def _compared_part(self) -> Self:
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

    def _part(self, key: Key) -> Self:
        """Return where to look into a stratum. If few are compared, those are held apart."""
        return self if len(self[key]) < 2 else self._compared_part

    @cached_property
    def _outcomes(self) -> tuple[Counts, Array]:
        """Each cell's distinct outcomes, and where each cell's begin."""
        rows = self._rows
        some, outcome = combinations([self._cell_of, *(column.codes for column in rows.columns)], rows.size)
        columns = (column.take(some) for column in rows.columns)
        return Counts(rows.variables, columns, rows.weights.by(outcome, len(some))), run_edges(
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

    def widening(self) -> Self:
        if self._rows.size != len(self._cell_rows) or len(self._rows.columns) != 1 or not len(self):
            return self
        column, kept = self._rows.columns[0].take(self._cell_of.argsort()), np.zeros(len(self), bool)
        if isinstance(probabilities := column.dictionary, ProbabilityDictionary):
            readings = [probabilities.part(column.entries, at) for at in range(probabilities.width)]
        else:  # Any two values are as far apart as can be, so the first stratum with two is among these.
            readings = [column.codes]
        for numbers in readings:
            gaps = np.maximum.reduceat(numbers, self._edges[:-1]) - np.minimum.reduceat(
                numbers, self._edges[:-1]
            )
            kept |= gaps > np.maximum.accumulate(np.append(0, gaps[:-1]))
        return self.at(np.flatnonzero(kept))


def run_edges(runs: Array) -> Array:
    """Return where each run of equal numbers begins, and where the last ends."""
    return np.append(np.flatnonzero(run_starts(runs)), len(runs)).astype(index_type(len(runs) + 1))


def _by_outcome(counts: Counts, rows: slice) -> dict[Any, Weight]:
    """Return distinct rows by their cells, which are bare if there is one variable."""
    cells = counts.cells(rows)
    outcomes = [cell[0] for cell in cells] if len(counts.columns) == 1 else cells
    return dict(zip(outcomes, counts.weights.tolist(rows), strict=True))
