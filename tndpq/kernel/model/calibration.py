"""The two kinds of calibration, and the widest gap in probability that each makes of a gap in scores."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import isqrt

from tndpq.kernel.model.link import Bounds, logistic, logistic_gap
from tndpq.kernel.model.plain import End, MalformedModel

_WIDEST_GAP = 50
"""A wider gap between scores is taken to be of any size."""


@dataclass(frozen=True)
class Sigmoid:
    """The logistic function of `slope` times the link's output, plus `intercept`."""

    slope: Fraction
    intercept: Fraction

    def __post_init__(self) -> None:
        if self.slope <= 0:
            raise MalformedModel("the slope of its calibration is not positive")

    def at(self, low: Fraction, high: Fraction) -> Bounds:
        return logistic(self._line(low))[0], logistic(self._line(high))[1]

    def _line(self, output: Fraction) -> Fraction:
        return self.slope * output + self.intercept

    def widest(self, by_odds: bool, gap: End, top: End, bottom: End) -> Fraction:
        """Return `link.widest`. The link is logistic if `by_odds`, and else the identity."""
        if by_odds:
            gap, (top, bottom) = logistic_gap(gap, top, bottom), _probabilities(top, bottom)
        top, bottom = (None if end is None else self._line(end) for end in (top, bottom))
        return logistic_gap(None if gap is None else self.slope * gap, top, bottom)


@dataclass(frozen=True)
class Isotonic:
    """Takes each of the `knots` to its one of the `values`. It is straight between them, and level beyond."""

    knots: tuple[Fraction, ...]
    values: tuple[Fraction, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.knots) == len(self.values) or any(a >= b for a, b in pairwise(self.knots)):
            raise MalformedModel("its calibration has no points, or their first numbers do not rise")
        if any(a > b for a, b in pairwise((Fraction(0), *self.values, Fraction(1)))):
            raise MalformedModel("the probabilities of its calibration fall, or are not from 0 to 1")

    def at(self, low: Fraction, high: Fraction) -> Bounds:
        return self._value(low), self._value(high)

    def _value(self, output: Fraction) -> Fraction:
        place = bisect_right(self.knots, output)
        if place in (0, len(self.knots)):
            return self.values[max(place - 1, 0)]
        (start, end), (low, high) = self.knots[place - 1 : place + 1], self.values[place - 1 : place + 1]
        return low if low == high else low + (high - low) * (output - start) / (end - start)

    def _between(self, low: Fraction, high: Fraction) -> tuple[Fraction, ...]:
        return self.knots[bisect_right(self.knots, low) : bisect_left(self.knots, high)]

    def widest(self, by_odds: bool, gap: End, top: End, bottom: End) -> Fraction:
        """Return `link.widest`. The link is logistic if `by_odds`, and else the identity."""
        if by_odds:
            top, bottom = _probabilities(top, bottom)
        top, bottom = self.knots[-1] if top is None else top, self.knots[0] if bottom is None else bottom
        whole = max(self._value(top) - self._value(bottom), Fraction(0))
        if not whole or gap is None or (by_odds and gap > _WIDEST_GAP):
            return whole
        shift = _Shift.of_odds(gap) if by_odds else _Shift(gap, Fraction(0))
        # A second twin above `last` gains nothing, since the first is then held at the top.
        if (last := shift.undone(top)) <= bottom:
            return whole
        ahead = map(shift.undone, self._between(shift(bottom), top))
        corners = sorted({bottom, last, *self._between(bottom, last), *ahead})
        ends = [(output, self._value(output), self._value(shift(output))) for output in corners]
        return max(_widest_between(start, end, shift) for start, end in pairwise(ends))


@dataclass(frozen=True)
class _Shift:
    """From the link's output for the second twin to the most that the first's can be.

    It adds `added`, or multiplies the odds by 1 + `growth`. Either way it rises, and is concave.
    """

    added: Fraction
    growth: Fraction

    @staticmethod
    def of_odds(gap: Fraction) -> "_Shift":
        chance = logistic(gap)[1]
        return _Shift(Fraction(0), chance / (1 - chance) - 1)

    def __call__(self, output: Fraction) -> Fraction:
        return output * (1 + self.growth) / (1 + self.growth * output) + self.added

    def undone(self, output: Fraction) -> Fraction:
        return output / (1 + self.growth * (1 - output)) - self.added


_Corner = tuple[Fraction, Fraction, Fraction]
"""The link's output for the second twin, that twin's probability, and the most that the first's can be."""


def _widest_between(start: _Corner, end: _Corner, shift: _Shift) -> Fraction:
    """Return a bound on the gap between two corners. Neither twin passes a knot there, so it is concave."""
    (left, low, high), (right, end_low, end_high) = start, end
    if not shift.growth or low == end_low or high == end_high:
        return max(high - low, end_high - end_low)
    rise, fall = (end_high - high) / (shift(right) - shift(left)), (end_low - low) / (right - left)
    # A concave function lies below each of its tangents. That near its peak gives the best bound.
    root = Fraction(isqrt(int(rise * (1 + shift.growth) / fall * 4**80)), 2**80)
    peak = min(max((root - 1) / shift.growth, left), right)
    slope = rise * (1 + shift.growth) / (1 + shift.growth * peak) ** 2 - fall
    at_peak = high + rise * (shift(peak) - shift(left)) - low - fall * (peak - left)
    return at_peak + max(slope * (left - peak), slope * (right - peak))


def _probabilities(top: End, bottom: End) -> Bounds:
    """Return bounds on scores as bounds on their logistic."""
    return (
        Fraction(1) if top is None else logistic(top)[1],
        Fraction(0) if bottom is None else logistic(bottom)[0],
    )
