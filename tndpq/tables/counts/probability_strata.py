"""Strata whose outcomes are probabilities, which are summed exactly."""

from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np

from tndpq.kernel.trusted import CellMoments, Moments, Probabilities, Tally
from tndpq.kernel.values import Key
from tndpq.tables.counts.arrays import Array, batches
from tndpq.tables.counts.counts import Counts
from tndpq.tables.counts.dictionaries import ProbabilityDictionary
from tndpq.tables.counts.strata import ArrayStrata


class ProbabilityStrata(ArrayStrata):
    """The `StratifiedCounts` of a scope that is about the probability variable alone."""

    @cached_property
    def _shared(self) -> bool:
        """Whether its cells are unions of a few that all questions share, so that rows are summed once."""
        given, groups, _ = self._roles
        if any(self._counts.column(name).continuous for name in (*given, *groups)):
            return False
        return self._continuous and 16 * self._counts.widest.discrete_cells[0].size < self._counts.size

    def _parts(self) -> Counts:
        return self._counts.widest.discrete_cells[0] if self._shared else self._counts

    @cached_property
    def _cell_of(self) -> Array:
        cell_of = self._cell_of_part
        return cell_of[self._counts.widest.discrete_cells[1]] if self._shared else cell_of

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

    @cached_property
    def _moments(self) -> dict[tuple[bool, ...], Array]:
        return {}

    def _summed(self, inside: tuple[bool, ...]) -> Array:
        """Return the `Moments` of every cell, as three rows of exact numbers."""
        if inside in self._moments:
            return self._moments[inside]
        weights, count, unit = self._rows.weights, len(self._cell_rows), self.unit
        if inside[self._probabilities.remainder]:
            n, total, squares = self._summed(tuple(not own for own in inside))
            return self._moments.setdefault(
                inside, np.array([n, n * unit - total, n * unit**2 - 2 * unit * total + squares])
            )
        if self._shared:
            widest, (parts, part_of) = self._counts.widest, self._counts.widest.discrete_cells
            if inside not in widest.derived:
                widest.derived[inside] = self._sums_by(part_of, parts.size, inside)
            sums = np.zeros((2, count), object)
            np.add.at(sums.T, self._cell_of_part, widest.derived[inside].T)
        else:
            sums = self._sums_by(self._cell_of, count, inside)
        if weights.denominator > 1:
            sums = np.array([list(map(weights.weight, own)) for own in sums.tolist()], object)
        return self._moments.setdefault(inside, np.vstack([np.array(self._cell_rows.tolist(), object), sums]))

    def _sums_by(self, cell_of: Array, count: int, inside: tuple[bool, ...]) -> Array:
        """Return each cell's sum of the numerators `inside`, and of their squares, by weight numerators."""
        rows, sums = self._rows, np.zeros((2, count), object)
        for part in batches(rows.size, count):
            entries, weights = rows.columns[0].entries[part], rows.weights.numerators[part]
            moments = self._probabilities.moments(entries, weights, cell_of[part], count, inside)
            sums += np.array(moments, object)
        return sums

    def widest_cutoff(self, key: Key, groups: Sequence[Key], at: int) -> tuple[Probabilities, list[Tally]]:
        """Return the lowest cutoff of a probability at which these groups differ most, and their tallies."""
        from tndpq.tables.counts.cutoffs import RowsByPart

        cells, widest = [self._cell(key, group) for group in groups], self._counts.widest
        if self._shared:
            known, part_of, count = widest.derived, widest.discrete_cells[1], len(self._cell_of_part)
            parts = [np.flatnonzero(self._cell_of_part == cell) for cell in cells]
        else:
            known, part_of, count = self._rows.derived, self._cell_of, len(self._cell_rows)
            parts = [np.array([cell]) for cell in cells]
        if at not in known:
            known[at] = RowsByPart(self._rows, part_of, count, at)
        return cast(RowsByPart, known[at]).widest_cutoff(parts)
