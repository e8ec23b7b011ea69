"""Piles of scores as counts over a few of them, which keep all that a scale of steps is read from."""

from fractions import Fraction
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tndpq.kernel.trusted import Cell, Weight
from tndpq.kernel.values import MISSING
from tndpq.tables.counts.counting import Counts, Folded
from tndpq.tables.counts.piles.pile import Pile, PiledCounts, starts_of, value_of
from tndpq.tables.counts.piles.sums import exact_sums


class Thinned(NamedTuple):
    """`totals` are the exact sums of the cells' true numbers, in the order of the cells."""

    counts: Counts
    totals: list[Weight]


def thinned(counts: Folded, column: int, parts: int, fewest: int) -> Thinned | None:
    """Each number at this place is lowered to the nearest of those kept. None if too few are piled there.

    Kept are the quantiles of so many `parts`, the numbers on both sides of the median, each cell's lowest
    and highest, and enough others to make more than `fewest`.
    """
    if not isinstance(counts, PiledCounts) or counts.column != column:
        return None
    numbers, weights = Pile.joined([*counts.piles.values()]).distinct()
    if len(numbers) <= fewest:
        return None
    running = weights.cumsum()
    rows = int(running[-1])
    lower = int(running.searchsorted((rows + 1) // 2))
    quantiles = running.searchsorted([rows * part // parts for part in range(parts)], "right")
    ends = [own[[0, -1]] for pile in counts.piles.values() for own, _ in pile.parts]
    kept = np.unique(np.concatenate([numbers[: fewest + 1], numbers[quantiles], numbers[lower:][:2], *ends]))
    values = [*map(value_of, kept.tolist())]

    cells: list[tuple[tuple[Cell, ...], Weight, Weight]] = []
    for key, pile in counts.piles.items():
        before, after = key[:column], key[column:]
        if pile.blank:
            cells.append(((*before, MISSING, *after), pile.blank, 0))
        if not pile.rows:
            continue
        numbers, weights = pile.distinct()
        floors = kept.searchsorted(numbers, "right") - 1
        totals, _, places = exact_sums(numbers, weights, starts := starts_of(floors))
        sizes = np.add.reduceat(weights, starts).tolist()
        for floor, size, total in zip(floors[starts].tolist(), sizes, totals, strict=True):
            cells.append(((*before, values[floor], *after), size, Fraction(total, 10**places)))
    cells.sort(key=itemgetter(0))
    return Thinned({cell: size for cell, size, _ in cells}, [total for _, _, total in cells])
