"""The cutoff of a probability at which piles differ most."""

from collections.abc import Sequence

import numpy as np

from tndpq.kernel.trusted import Chances, Tally
from tndpq.tables.counts.arrays import Numbers
from tndpq.tables.counts.piles.pile import PiledChances

_STRIDE = 64


class _Ladder:
    """A cell's probabilities of one value in rising order. Those of the other value are the negatives."""

    def __init__(self, cell: PiledChances, at: int) -> None:
        numbers, weights = cell.pile.in_order()
        if at != cell.at:
            numbers, weights = -numbers[::-1], None if weights is None else weights[::-1]
        self.numbers, self.rows = numbers, cell.rows
        self._below = None if weights is None else np.r_[0, weights.cumsum()]

    def at_least(self, cutoffs: Numbers) -> Numbers:
        places = self.numbers.searchsorted(cutoffs)
        return (self.rows - (places if self._below is None else self._below[places])).astype(np.float64)

    def between(self, lows: Numbers, highs: Numbers) -> Numbers:
        starts, ends = self.numbers.searchsorted(lows), self.numbers.searchsorted(highs)
        sizes = ends - starts
        shifts = np.repeat(starts - (sizes.cumsum() - sizes), sizes)
        return np.asarray(self.numbers[np.arange(sizes.sum()) + shifts])


def widest_of_piles(cells: Sequence[PiledChances], at: int) -> tuple[Chances, list[Tally]] | None:
    """The lowest cutoff with the widest gap in the value at this place, and each cell's rows from it up.

    None if floats cannot tell its numerator from that of the next number.
    """
    ladders = [_Ladder(cell, at) for cell in cells]

    def ends(cutoffs: Numbers) -> tuple[Numbers, Numbers]:
        highest, lowest = np.zeros(len(cutoffs)), np.ones(len(cutoffs))
        for ladder in ladders:
            shares = ladder.at_least(cutoffs) / ladder.rows
            highest, lowest = np.maximum(highest, shares), np.minimum(lowest, shares)
        return highest, lowest

    def chances(number: float) -> Chances:
        return cells[0].chances(abs(float(number)))

    # Shares only fall, so a coarse grid bounds the gap between its points, and rules most of them out.
    grid = np.unique(np.concatenate([*(ladder.numbers[::_STRIDE] for ladder in ladders), [np.inf]]))
    highest, lowest = ends(grid)
    (hopeful,) = (highest[:-1] - lowest[1:] >= (highest - lowest).max() - 1e-9).nonzero()
    cutoffs = np.unique(np.concatenate([each.between(grid[hopeful], grid[hopeful + 1]) for each in ladders]))
    highest, lowest = ends(cutoffs)
    cutoff = cutoffs[(highest - lowest).round(12).argmax()]
    found = chances(cutoff)
    for ladder in ladders:
        start, end = ladder.numbers.searchsorted(cutoff), ladder.numbers.searchsorted(cutoff, "right")
        for beside in (*ladder.numbers[max(start - 1, 0) : start], *ladder.numbers[end : end + 1]):
            if float(chances(beside)[at]) == float(found[at]):
                return None
    return found, [Tally(each.rows, int(each.at_least(np.array([cutoff]))[0])) for each in ladders]
