"""The cutoff of a probability at which some cells differ most."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, cast

import numpy as np

from tndpq.kernel.trusted import Probabilities, Tally
from tndpq.tables.counts.arrays import Array, batches, dense_ranks, index_type, run_starts
from tndpq.tables.counts.counts import Counts
from tndpq.tables.counts.dictionaries import ProbabilityDictionary

_STRIDE = 256


class _SortedCell:
    """A cell's sort keys in rising order, with their weights unless each is 1."""

    def __init__(self, keys: Array, weights: Array | None) -> None:
        if weights is None:
            keys.sort()
            self.keys, self.total, self._before = keys, len(keys), None
        else:
            order = keys.argsort()
            self.keys, self.total = keys[order], int(weights.sum())
            self._before = np.append(0, weights[order].cumsum())

    def at_least(self, cutoffs: Array) -> Array:
        below = self.keys.searchsorted(cutoffs)
        return self.total - (below if self._before is None else self._before[below])

    def shares(self, cutoffs: Array) -> Array:
        return np.asarray(self.at_least(cutoffs) / self.total, np.float64)

    def between(self, lows: Array, highs: Array) -> Array:
        """Return the keys from each low up to its high."""
        starts, ends = self.keys.searchsorted(lows), self.keys.searchsorted(highs)
        sizes = ends - starts
        return np.asarray(self.keys[np.arange(sizes.sum()) + np.repeat(ends - sizes.cumsum(), sizes)])


class RowsByPart:
    """The sort keys of one probability. In each batch of rows, those of a part lie side by side."""

    def __init__(self, rows: Counts, part_of: Array, parts: int, at: int) -> None:
        column, numerators = rows.columns[0], rows.weights.numerators
        dictionary = cast(ProbabilityDictionary, column.dictionary)
        self._rows, self._order = rows, np.empty(rows.size, index_type(rows.size))
        keys, edges = [], []
        for batch in batches(rows.size, parts):
            order = part_of[batch].argsort(kind="stable") + batch.start
            self._order[batch] = order
            keys.append(dictionary.sort_keys(column.entries[order], at))
            edges.append(part_of[order].searchsorted(np.arange(parts + 1)) + batch.start)
        self._keys, self._edges = np.concatenate(keys), np.array(edges)
        if self._keys.dtype == object:  # Python integers are compared only once.
            self._keys = dense_ranks(self._keys)
        self._weights = None if numerators.max() == 1 else numerators[self._order]

    def widest_cutoff(self, cells: Sequence[Array]) -> tuple[Probabilities, list[Tally]]:
        """Return the lowest cutoff at which cells of these parts differ most, and their rows from it up."""
        runs = [
            list(map(slice, self._edges[:, parts].flat, self._edges[:, parts + 1].flat)) for parts in cells
        ]
        ordered = list(map(self._sorted, runs))
        cutoff, weight = _widest(ordered), self._rows.weights.weight
        run = next(run for run in chain(*runs) if cutoff in self._keys[run])
        (probabilities,) = self._rows.columns[0].cells(self._order[run][self._keys[run] == cutoff][:1])
        tallies = [Tally(weight(cell.total), weight(int(cell.at_least(cutoff[None])[0]))) for cell in ordered]
        return probabilities, tallies

    def _sorted(self, runs: Sequence[slice]) -> _SortedCell:
        keys = np.concatenate([self._keys[run] for run in runs])
        if self._weights is None:
            return _SortedCell(keys, None)
        return _SortedCell(keys, np.concatenate([self._weights[run] for run in runs]))


def _widest(ordered: Sequence[_SortedCell]) -> Any:
    """Return the lowest sort key from which the cells' shares differ most."""

    def ends(cutoffs: Array) -> tuple[Array, Array]:
        highest, lowest = np.zeros(len(cutoffs)), np.ones(len(cutoffs))
        for shares in (cell.shares(cutoffs) for cell in ordered):
            highest, lowest = np.maximum(highest, shares), np.minimum(lowest, shares)
        return highest, lowest

    # Shares only fall, so a grid bounds the gap between its points, and rules out most cutoffs there.
    grid = _distinct(
        np.concatenate([part for cell in ordered for part in (cell.keys[::_STRIDE], cell.keys[-1:])])
    )
    highest, lowest = ends(grid)
    hopeful = highest[:-1] - lowest[1:] >= (highest - lowest).max() - 1e-9
    tried = (cell.between(grid[:-1][hopeful], grid[1:][hopeful]) for cell in ordered)
    cutoffs = _distinct(np.concatenate([*tried, grid[-1:]]))
    highest, lowest = ends(cutoffs)
    return cutoffs[(highest - lowest).round(12).argmax()]


def _distinct(keys: Array) -> Array:
    """Return what `np.unique` does, which hashes and so is slower."""
    keys.sort()
    return keys[run_starts(keys)]
