"""The numbers of one cell, and counts whose cells each have such a pile."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.kernel.trusted import Cell, Probabilities, SummedProbabilities, Weight
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.tables.counts.arrays import Indices
from tndpq.tables.counts.counting import Counts, Folded, summed_over, too_many_cells
from tndpq.tables.engines.floats import Numbers, Wholes, in_units
from tndpq.tables.read.cells import tidy


def value_of(number: float) -> Value:
    return tidy(Value(repr(number)))


def starts_of(*columns: Numbers | Indices) -> Indices:
    """Where a run of rows that are alike in these columns begins."""
    fresh = np.zeros(len(columns[0]), bool)
    fresh[:1] = True
    for column in columns:
        fresh[1:] |= column[1:] != column[:-1]
    return fresh.nonzero()[0]


@dataclass(frozen=True, eq=False)
class Pile:
    """Numbers in parts, each in rising order and with its whole weights unless they are all 1.

    Only its sums are worked out at once. `blank` rows have no number, and are not among the `rows`.
    """

    parts: tuple[tuple[Numbers, Wholes | None], ...]
    rows: int
    total: int
    squares: int
    blank: int = 0

    @staticmethod
    def joined(piles: Sequence["Pile"]) -> "Pile":
        if len(piles) == 1:
            return piles[0]
        sums = zip(*((each.rows, each.total, each.squares, each.blank) for each in piles), strict=True)
        return Pile(tuple(part for each in piles for part in each.parts), *map(sum, sums))

    def in_order(self) -> tuple[Numbers, Wholes | None]:
        if len(self.parts) == 1:
            return self.parts[0]
        numbers = np.concatenate([numbers for numbers, _ in self.parts] or [np.zeros(0)])
        if not (weights := [weights for _, weights in self.parts if weights is not None]):
            numbers.sort()
            return numbers, None
        order = numbers.argsort()
        return numbers[order], np.concatenate(weights)[order]

    def distinct(self) -> tuple[Numbers, Wholes]:
        """Each number once, with its weight."""
        numbers, weights = self.in_order()
        starts = starts_of(numbers)
        each = np.diff(starts, append=len(numbers)) if weights is None else np.add.reduceat(weights, starts)
        return numbers[starts], each


class PiledChances(SummedProbabilities):
    """A pile of the probabilities of the value at place `at`, of two."""

    def __init__(self, pile: Pile, places: int, at: int) -> None:
        self.pile, self.places, self.at = pile, places, at
        self.rows, self.unit = pile.rows, 10**places

    def sums(self, inside: Sequence[bool]) -> tuple[int, int]:
        # The event's chance is start + slope × the number.
        start, slope = self.unit * inside[1 - self.at], inside[self.at] - inside[1 - self.at]
        total, squares = slope * self.pile.total, slope**2 * self.pile.squares
        return self.rows * start + total, self.rows * start**2 + 2 * start * total + squares

    def joined(self, others: Sequence[Any]) -> "PiledChances":
        return PiledChances(Pile.joined([self.pile, *(each.pile for each in others)]), self.places, self.at)

    def chances(self, numbers: Numbers) -> list[Probabilities]:
        parts = in_units(numbers, self.places)
        rests = [self.unit - part for part in parts]
        return list(zip(*((rests, parts) if self.at else (parts, rests)), strict=True))

    @cached_property
    def _unfolded(self) -> dict[Probabilities, Weight]:
        numbers, weights = self.pile.distinct()
        return dict(sorted(zip(self.chances(numbers), weights.tolist(), strict=True)))

    def __getitem__(self, chances: Probabilities) -> Weight:
        return self._unfolded[chances]

    def __iter__(self) -> Iterator[Probabilities]:
        return iter(self._unfolded)

    def __len__(self) -> int:
        return len(self._unfolded)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PiledChances):
            return super().__eq__(other)
        if (self.rows, self.pile.total) != (other.rows, other.pile.total):
            return False
        return all(map(np.array_equal, self.pile.distinct(), other.pile.distinct()))


@dataclass(frozen=True, eq=False)
class PiledCounts(Folded):
    """The variable at place `column` is in the piles, and the others are their keys.

    With `at`, it is the chance variable, and the piles hold the probabilities of its value at that place.
    """

    piles: dict[Key, Pile]
    column: int
    places: int
    at: int | None
    counted: Sequence[str]
    """The names to blame if there are too many cells to unfold."""

    @property
    def size(self) -> int:
        return len(self.piles)

    def marginal(self, places: Sequence[int]) -> "Counts | PiledCounts":
        if places.count(self.column) > 1:
            return summed_over(places, self)
        if self.column not in places:
            return summed_over(places, self.by_pile())
        cells = (tuple(cell[place] for place in places) for cell in self.by_pile())
        return self.from_piles(cells, places.index(self.column))

    def summed(self) -> dict[Key, SummedProbabilities] | None:
        if self.at is None:
            return None
        return {key: PiledChances(pile, self.places, self.at) for key, pile in self.piles.items()}

    def by_pile(self) -> dict[tuple[Any, ...], Weight]:
        """As plain counts, in which a whole pile stands where its numbers would."""
        piles, at = self.piles.items(), self.column
        return {(*key[:at], pile, *key[at:]): pile.rows + pile.blank for key, pile in piles}

    def from_piles(self, cells: Iterable[tuple[Any, ...]], column: int) -> "PiledCounts":
        """The way back, from cells whose other variables may have changed."""
        alike: dict[Key, list[Pile]] = {}
        for cell in cells:
            alike.setdefault((*cell[:column], *cell[column + 1 :]), []).append(cell[column])
        return replace(self, piles={key: Pile.joined(each) for key, each in alike.items()}, column=column)

    @cached_property
    def _unfolded(self) -> Counts:
        cells: list[tuple[tuple[Cell, ...], Weight]] = []
        distinct = [pile.distinct() for pile in self.piles.values()]
        if sum(len(numbers) for numbers, _ in distinct) > limits.CELLS:
            raise too_many_cells(self.counted)
        for (key, pile), (numbers, weights) in zip(self.piles.items(), distinct, strict=True):
            own: list[tuple[Cell, int]] = [(MISSING, pile.blank)] if pile.blank else []
            if self.at is None:
                own += zip(map(value_of, numbers.tolist()), weights.tolist(), strict=True)
            else:
                chances = PiledChances(pile, self.places, self.at).chances(numbers)
                own += zip(chances, weights.tolist(), strict=True)
            cells += (((*key[: self.column], cell, *key[self.column :]), weight) for cell, weight in own)
        return dict(sorted(cells, key=itemgetter(0)))
