"""The cutoff of a probability at which piles differ most."""

from collections.abc import Sequence

import numpy as np

from tndpq.kernel.trusted import Probabilities, Tally
from tndpq.tables.counts.piles.pile import PiledChances
from tndpq.tables.engines.floats import Numbers, Wholes

_STRIDES = (2048, 256, 32)
_MOST_PARTS = 8
"""A pile of more parts is quicker to sort as one than to search part by part."""


class _Ladder:
    """Part of a pile, in rising order. If `negated`, it stands in the order of the other value's chances."""

    def __init__(self, numbers: Numbers, weights: Wholes | None, negated: bool) -> None:
        self._numbers, self._negated = numbers, negated
        self._before = None if weights is None else np.r_[0, weights.cumsum()]

    def _places(self, cutoffs: Numbers) -> Wholes:
        """How many lie below each cutoff."""
        if self._negated:
            return len(self._numbers) - self._numbers.searchsorted(-cutoffs[::-1], "right")[::-1]
        return self._numbers.searchsorted(cutoffs)

    def _at(self, places: Wholes) -> Numbers:
        return -self._numbers[-1 - places] if self._negated else self._numbers[places]

    def at_least(self, cutoffs: Numbers) -> Wholes:
        """The weight from each cutoff up."""
        above = len(self._numbers) - self._places(cutoffs)
        if self._before is None:
            return above
        before = self._before
        return np.asarray(before[above] if self._negated else before[-1] - before[-1 - above])

    def between(self, lows: Numbers, highs: Numbers, stride: int) -> Numbers:
        """From each low up to its high, the first number and then one in each `stride`."""
        starts, ends = self._places(lows), self._places(highs)
        sizes = (ends - starts + stride - 1) // stride
        steps = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
        return self._at(np.repeat(starts, sizes) + stride * steps)


def _ladders(cell: PiledChances, at: int) -> list[_Ladder]:
    parts = cell.pile.parts if len(cell.pile.parts) <= _MOST_PARTS else [cell.pile.in_order()]
    return [_Ladder(*part, negated=at != cell.at) for part in parts]


def widest_of_piles(cells: Sequence[PiledChances], at: int) -> tuple[Probabilities, list[Tally]]:
    """The lowest cutoff with the widest gap in the value at this place, and each cell's rows from it up."""
    by_cell = [_ladders(cell, at) for cell in cells]
    ladders = [ladder for own in by_cell for ladder in own]

    def ends(cutoffs: Numbers) -> tuple[Numbers, Numbers]:
        highest, lowest = np.zeros(len(cutoffs)), np.ones(len(cutoffs))
        for cell, own in zip(cells, by_cell, strict=True):
            shares = sum(ladder.at_least(cutoffs) for ladder in own) / cell.rows
            highest, lowest = np.maximum(highest, shares), np.minimum(lowest, shares)
        return highest, lowest

    # Shares only fall, so a grid bounds the gap between its points, and rules out most of a finer one.
    lows, highs = np.array([-np.inf]), np.array([np.inf])
    for stride in [each for each in _STRIDES if each < max(cell.rows for cell in cells)]:
        grid = np.unique(np.concatenate([highs, *(each.between(lows, highs, stride) for each in ladders)]))
        highest, lowest = ends(grid)
        hopeful = highest[:-1] - lowest[1:] >= (highest - lowest).max() - 1e-9
        hopeful &= ~np.isin(grid[:-1], np.setdiff1d(highs, lows))  # What was ruled out stays so.
        lows, highs = grid[:-1][hopeful], grid[1:][hopeful]
    cutoffs = np.unique(np.concatenate([each.between(lows, highs, 1) for each in ladders]))
    highest, lowest = ends(cutoffs)
    cutoff = cutoffs[(highest - lowest).round(12).argmax()]
    (found,) = cells[0].chances(np.abs([cutoff]))
    above = (sum(int(ladder.at_least(np.array([cutoff]))[0]) for ladder in own) for own in by_cell)
    return found, [Tally(cell.rows, rows) for cell, rows in zip(cells, above, strict=True)]
