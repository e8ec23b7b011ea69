"""Gaps between the means of draws in [0, 1], over strata. Groups may differ in variance and shape.

A sample's variance misleads when it has missed a rare, distant value. So each margin of error here is
a normal one plus an allowance for such *unseen rows*: m of them are all missed with chance e⁻ᵐ.

The test compares each group with the rest, for each target value, and multiplies the least p-value by the
number of comparisons. A comparison has a shift test, on the average gap, and a scatter test, on the sum of
each gap's square less its estimated variance. Sums are exact, so rounding never parts equal means.

The average gap gives each stratum that holds both groups the weight n₁n₂ / (n₁ + n₂). Its standard error
comes from each group's own variance in each stratum. With z the normal quantile for α/2, each limit lies
this far from the estimate:

    z * standard error + ln(2/α) * the most that one unseen row could move the estimate
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tndpq.kernel.trusted import CellMoments, Tally, Weight
from tndpq.stats.exact import Floats
from tndpq.stats.rates import require_level, require_size
from tndpq.stats.tails import boundary, normal_tail, settled, spread_or_stark

FAR = 37.0
"""Normal tails underflow soon after this many standard deviations."""


Sums = tuple[Any, Any, Any]
"""The `Moments` of a cell in each stratum, as three arrays of exact numbers."""


class MeanGaps(NamedTuple):
    """Each stratum's first mean less its second."""

    size: Floats
    weight: Floats
    """Mantel and Haenszel's: n1·n2 / (n1 + n2)."""
    variance: Floats
    """Of the size. It is unbiased, but lacks the part of a group that has one row."""
    fewest: Floats
    """The rows of the smaller group."""
    fall: Floats
    """The most that an unseen row takes from weight × size."""
    rise: Floats


class Noise(NamedTuple):
    """How far a sum may stray in one direction: its variance, and the pull of one unseen row."""

    variance: float
    pull: float

    def margin(self, z: float) -> float:
        return z * math.sqrt(self.variance) - self.pull * math.log(normal_tail(z))

    def tail(self, excess: float) -> float:
        if excess <= self.margin(0):
            return 1.0
        return normal_tail(boundary(lambda z: self.margin(z) <= excess, 0.0, FAR))


def average_gap(pairs: Sequence[tuple[Tally, Tally]], level: Fraction) -> tuple[Fraction, Fraction, Fraction]:
    """Return the Mantel–Haenszel mean over strata of first minus second, and its limits, each at level/2."""
    require_level(level)
    if not (rows := [_in_whole_numbers(first, second) for first, second in pairs if first.n and second.n]):
        return Fraction(0), Fraction(-1), Fraction(1)
    unit, n, total, squares, m, other, other_squares = np.array(rows, object).T
    return average_of_sums((n, total, squares), (m, other, other_squares), unit, level)


def average_of_sums(
    first: Sums, second: Sums, unit: Any, level: Fraction
) -> tuple[Fraction, Fraction, Fraction]:
    """Return `average_gap` of draws in multiples of 1/unit."""
    require_level(level)
    gaps = _gaps(first, second, unit)
    weight = _sum(gaps.weight)
    estimate = _sum(gaps.weight * gaps.size) / weight
    z = _quantile(float(level) / 2)
    down, up = (noise.margin(z) / weight for noise in _noise(gaps, estimate))
    return Fraction(estimate), Fraction(max(-1.0, estimate - down)), Fraction(min(1.0, estimate + up))


def _in_whole_numbers(*tallies: Tally) -> list[Weight]:
    """Return a unit, and the tallies' moments in multiples of 1/unit. Fractions would be far slower."""
    sums = [(tally.n, tally.total, tally.sum_of_squares) for tally in tallies]
    unit = math.lcm(*(part.denominator for _, *parts in sums for part in parts))
    return [
        unit,
        *(part for n, total, squares in sums for part in (n, int(total * unit), int(squares * unit**2))),
    ]


@lru_cache(maxsize=64)
def _quantile(tail: float) -> float:
    """Return the least z whose upper tail is within this one."""
    return boundary(lambda z: normal_tail(z) <= tail, FAR, 0.0)


def mean_test(values: Sequence[CellMoments], level: Fraction) -> float:
    """Return the stratified test's p-value on probabilities: each group against the rest, for each value."""
    require_level(level)
    if not len(groups := values[0].group):
        return 1.0
    fresh = np.append(True, np.diff(values[0].stratum) != 0)
    starts, stratum = np.flatnonzero(fresh), fresh.cumsum() - 1
    sums = [(cells.n, cells.total, cells.squares) for cells in values]
    pooled = [[np.add.reduceat(column, starts) for column in own] for own in sums]
    # A stratum in which every row has the same probabilities compares nothing.
    varies = np.any([n * squares != total * total for n, total, squares in pooled], axis=0)[stratum]
    compared = np.unique(groups[varies])
    p_values = []
    for group in compared[:1] if len(compared) == 2 else compared:  # The second of two mirrors the first.
        (cells,) = np.nonzero(varies & (groups == group))
        for own, whole in zip(sums, pooled, strict=True):
            n, total, squares = (column[cells] for column in own)
            m, other, other_squares = (column[stratum[cells]] for column in whole)
            rest = m - n, other - total, other_squares - squares
            p_values.append(_no_gaps(_gaps((n, total, squares), rest, values[0].unit)))
    return settled(len(p_values) * min(p_values)) if p_values else 1.0


def _no_gaps(gaps: MeanGaps) -> float:
    """Return the p-value of "every gap is 0", against a common shift and against gaps that cancel."""
    shift = _sum(gaps.weight * gaps.size)
    down, up = _noise(gaps, 0.0)
    tests = [2 * (down if shift > 0 else up).tail(abs(shift))]
    if len(gaps.size) > 1 and (measured := gaps.fewest >= 2).any():
        size, weight, variance, fewest, fall, rise = (column[measured] for column in gaps)
        # size² − variance is unbiased for the true gap², whatever the shapes. It is skewed like a χ².
        excess = _sum(weight * (size**2 - variance))
        spread = _sum(2 * (weight * variance) ** 2 * fewest / (fewest - 1))
        pull = float(np.maximum(weight * variance, abs(size) * np.maximum(fall, rise)).max())
        starkest = _least_bound(abs(weight * size), weight**2 * variance, np.where(size > 0, fall, rise))
        tests.append(spread_or_stark(Noise(spread, 2 * pull).tail(excess), 2 * len(size) * starkest))
    return len(tests) * min(tests)


def _least_bound(excess: Floats, variance: Floats, pull: Floats) -> float:
    """Return the least of some bounds on `Noise.tail`: e⁻ˣ, where excess = √(2·variance·x) + pull·x."""
    below = np.sqrt(variance / 2) + np.sqrt(variance / 2 + pull * excess)
    return math.exp(-(np.divide(excess, below, out=np.zeros(len(excess)), where=below > 0).max() ** 2))


def _noise(gaps: MeanGaps, centre: float) -> tuple[Noise, Noise]:
    """Return the noise in Σ weight × size, downwards and upwards.

    Where a group has one row, the gap's squared distance from `centre` stands in for its variance.
    """
    variances = np.maximum(gaps.variance, (gaps.size - centre) ** 2 * (gaps.fewest < 2))
    variance = _sum(gaps.weight**2 * variances)
    return Noise(variance, float(gaps.fall.max())), Noise(variance, float(gaps.rise.max()))


def _gaps(first: Sums, second: Sums, unit: Any) -> MeanGaps:
    """Return the gaps of draws in multiples of 1/unit. Differences are taken before they become floats."""
    (n, total, _), (m, other, _) = first, second
    require_size((both := n + m).max())
    scale, rows, other_rows = n * m * unit, n.astype(float), m.astype(float)
    mine, theirs = total * m, other * n

    def share(numerator: Any) -> Floats:
        return np.asarray(numerator / scale, float)

    own_part, other_part = rows / (rows + other_rows), other_rows / (rows + other_rows)
    return MeanGaps(
        size=share(mine - theirs),
        weight=np.asarray(n * m / both, float),
        variance=_variances(first, unit) + _variances(second, unit),
        fewest=np.minimum(rows, other_rows),
        fall=np.maximum(other_part * share(mine), own_part * share(scale - theirs)),
        rise=np.maximum(other_part * share(scale - mine), own_part * share(theirs)),
    )


def _variances(sums: Sums, unit: Any) -> Floats:
    """Return the variance of each cell's mean, or 0 if it has under two rows."""
    variances, measured = np.zeros(len(sums[0])), sums[0] >= 2
    n, total, squares = (column[measured] for column in sums)
    units = unit[measured] if isinstance(unit, np.ndarray) else unit
    variances[measured] = (n * squares - total * total) / (n * n * (n - 1) * units**2)
    return variances


def _sum(terms: Floats) -> float:
    """Return a sum that does not depend on the order of the strata."""
    return math.fsum(terms.tolist())
