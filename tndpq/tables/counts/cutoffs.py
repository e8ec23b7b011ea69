"""The cutoff of a probability at which some cells differ most."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from tndpq.kernel.trusted import Probabilities, Tally
from tndpq.tables.counts.arrays import Array, dense_ranks, run_starts
from tndpq.tables.counts.counts import Counts
from tndpq.tables.counts.dictionaries import ProbabilityDictionary

_STRIDE = 256


class _SortedCell:
    """A cell's sort keys in rising order, with their weights."""

    def __init__(self, keys: Array, weights: Array) -> None:
        self._total, self._before = int(weights.sum()), None
        if self._total == len(keys):  # Every weight is 1, so the keys can be sorted alone.
            self.keys = np.sort(keys)
        else:
            order = keys.argsort()
            self.keys, self._before = keys[order], np.append(0, weights[order].cumsum())

    def at_least(self, cutoffs: Array) -> Array:
        below = self.keys.searchsorted(cutoffs)
        return self._total - (below if self._before is None else self._before[below])

    def shares(self, cutoffs: Array) -> Array:
        return np.asarray(self.at_least(cutoffs) / self._total, np.float64)

    def between(self, lows: Array, highs: Array) -> Array:
        """Return the keys from each low up to its high."""
        starts, ends = self.keys.searchsorted(lows), self.keys.searchsorted(highs)
        sizes = ends - starts
        return np.asarray(self.keys[np.arange(sizes.sum()) + np.repeat(ends - sizes.cumsum(), sizes)])


def widest_probability_cutoff(cells: Sequence[Counts], at: int) -> tuple[Probabilities, list[Tally]]:
    """Return the lowest cutoff with the widest gap at this place, and each cell's rows from it up."""
    dictionary = cast(ProbabilityDictionary, cells[0].columns[0].dictionary)
    keys = [dictionary.sort_keys(cell.columns[0].entries, at) for cell in cells]
    if keys[0].dtype == object:  # Python integers are compared only once.
        keys = np.split(dense_ranks(np.concatenate(keys)), np.cumsum([*map(len, keys[:-1])]))
    ordered = [_SortedCell(own, cell.weights.numerators) for own, cell in zip(keys, cells, strict=True)]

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
    cutoff = cutoffs[(highest - lowest).round(12).argmax()]
    cell, own = next((cell, own) for cell, own in zip(cells, keys, strict=True) if cutoff in own)
    (probabilities,) = cell.columns[0].cells(np.flatnonzero(own == cutoff)[:1])
    return probabilities, [
        Tally(cell.weights.total(), cell.weights.weight(int(own.at_least(cutoff[None])[0])))
        for cell, own in zip(cells, ordered, strict=True)
    ]


def _distinct(keys: Array) -> Array:
    """Return what `np.unique` does, which hashes and so is slower."""
    keys.sort()
    return keys[run_starts(keys)]
