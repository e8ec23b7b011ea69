"""Where to cut a box so that the bound on a sum falls most."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tndpq.kernel.model.cells import Box, Summands
from tndpq.kernel.model.twins import TwinSpace

_TRIED = 5
"""Cuts whose halves are bounded in full, of those that promise most."""
_VAST = 10**100


def rough(number: Fraction | int, divisor: int = 1) -> float:
    """Return the quotient as a float. It only guides a search, so a vast one is clipped."""
    numerator, denominator = number.numerator, number.denominator * divisor
    return max(-_VAST * denominator, min(numerator, _VAST * denominator)) / denominator


class Halving(NamedTuple):
    """`falls` are how far the bound drops in the half with the `first` pieces, and in the rest."""

    place: int
    first: int
    rest: int
    falls: tuple[float, float]

    def progress(self, needed: float) -> float:
        """Return the share of the needed fall that both halves make."""
        one, other = (min(fall / needed, 1) + 1e-6 for fall in self.falls)
        return one * other


class Brancher:
    """Bounds one of the kernel's sums in a box, and chooses where to cut the box."""

    def __init__(self, twins: TwinSpace, summands: Summands) -> None:
        self.summands, self._twins, self._domains = summands, twins, twins.domains
        self._values = np.array([rough(value, twins.unit) for value in summands.values])
        self._starts = np.array(summands.starts, dtype=np.intp)
        self._firsts, self._bytes = summands.set_of(summands.starts), len(summands.values) // 8 + 1

    def _listed(self, cells: int) -> NDArray[np.intp]:
        packed = np.frombuffer(cells.to_bytes(self._bytes, "little"), np.uint8)
        return np.unpackbits(packed, bitorder="little").view(bool).nonzero()[0]

    def _best(self, cells: int) -> NDArray[np.intp]:
        # Taking one from a summand's bits clears the lowest, which is its greatest cell.
        return self._listed(cells & ~(cells - self._firsts))

    def most(self, box: Box) -> int | None:
        """Return the kernel's bound on the sum in this box, or None if it has none."""
        summands = self.summands
        total = sum(map(summands.values.__getitem__, self._best(summands.within(box)).tolist()))
        return total if total <= summands.finite else None

    def roughly(self, box: Box) -> float:
        most = self.most(box)
        return math.inf if most is None else rough(most, self._twins.unit)

    def peak(self, box: Box) -> Box:
        """Return the part of the box where as many best cells meet as will, taken in turn."""
        peak = dict(box)
        for cell in self._best(self.summands.within(box)).tolist():
            own = self.summands.boxes[cell].items()
            both = {place: pieces & peak.get(place, pieces) for place, pieces in own}
            if all(both.values()):
                peak |= both
        return peak

    def halving(self, box: Box, needed: float) -> Halving | None:
        """Return the best cut, or None if the best cells share a point, so that the bound is reached."""
        cells = self.summands.within(box)
        listed = self._listed(cells)
        at = listed.searchsorted(self._starts)
        contested = at[np.diff(at, append=len(listed)) > 1]
        best = listed[contested]
        regrets = self._values[best] - self._values[listed[contested + 1]] + 1e-9
        wishes: dict[int, dict[int, float]] = {}
        for cell, regret in zip(best.tolist(), regrets.tolist(), strict=True):
            for place, pieces in self.summands.boxes[cell].items():
                if (own := wishes.get(place)) is None:
                    wishes[place] = {pieces: regret}
                else:
                    own[pieces] = own.get(pieces, 0.0) + regret
        promising = [cut for place, own in wishes.items() if (cut := self._promising(box, place, own))]
        promising.sort(reverse=True)
        whole = float(self._values[listed[at]].sum())
        tried = []
        for _, place, first, rest in promising[:_TRIED]:
            halves = (cells & self.summands.meeting(place, half) for half in (first, rest))
            one, other = (max(0.0, whole - float(self._values[self._best(half)].sum())) for half in halves)
            tried.append(Halving(place, first, rest, (one, other)))
        return max(tried, key=lambda halving: halving.progress(needed), default=None)

    def _promising(
        self, box: Box, place: int, wishes: dict[int, float]
    ) -> tuple[float, int, int, int] | None:
        """Return the cut of this input that costs the best cells most on both sides, if they disagree."""
        whole = common = box.get(place) or self._domains[place]
        narrowing: dict[int, float] = {}
        for pieces, regret in wishes.items():
            if (pieces := pieces & whole) != whole:
                narrowing[pieces] = narrowing.get(pieces, 0.0) + regret
                common &= pieces
        if common:
            return None
        best = (-1.0, place, 0, 0)
        for first in {side & whole for pieces in narrowing for side in self._sides(place, pieces)} - {whole}:
            rest, one, other = whole ^ first, 1e-12, 1e-12
            for pieces, regret in narrowing.items():
                if not pieces & first:
                    one += regret
                elif not pieces & rest:
                    other += regret
            best = max(best, (one * other, place, first, rest))
        return best

    def _sides(self, place: int, pieces: int) -> Iterator[int]:
        """Yield a cell's own pieces, and for a number the same carried on to either end."""
        yield pieces
        axis = self._twins.space.axes[place % self._twins.count]
        if axis.numeric and (numbers := pieces & ~axis.missing):
            yield pieces | ((numbers - 1) & ~numbers)
            yield pieces | (axis.missing - (1 << numbers.bit_length()))

    def any_halving(self, box: Box) -> Halving | None:
        """Return a cut along some cell's edge, or None if each summand has one cell in the box."""
        for cell in self._listed(self.summands.within(box)).tolist():
            for place, pieces in self.summands.boxes[cell].items():
                if rest := (whole := box.get(place) or self._domains[place]) & ~pieces:
                    return Halving(place, whole ^ rest, rest, (0.0, 0.0))
        return None
