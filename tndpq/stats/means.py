"""Gaps between the means of draws in [0, 1], over strata. Groups may differ in variance and shape.

A sample's variance misleads when it has missed a rare, distant value. So each margin of error here is
a normal one plus an allowance for such *unseen rows*: m of them are all missed with chance e⁻ᵐ.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from tndpq.kernel.trusted import Moments, Tally
from tndpq.kernel.values import Key
from tndpq.stats.rates import require_level, require_size
from tndpq.stats.tails import boundary, normal_tail, settled, spread_or_stark

FAR = 37.0
"""Normal tails underflow soon after this many standard deviations."""


class MeanGap(NamedTuple):
    """One stratum's first mean less its second."""

    size: float
    weight: float
    """Mantel and Haenszel's: n1·n2 / (n1 + n2)."""
    variance: float
    """Of the size. It is unbiased, but lacks the part of a group that has one row."""
    fewest: float
    """The rows of the smaller group."""
    fall: float
    """The most that an unseen row takes from weight × size."""
    rise: float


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

    def bound(self, excess: float) -> float:
        """Return at least `tail`, in closed form: the x with excess = √(2·variance·x) + pull·x gives e⁻ˣ."""
        if excess <= 0:
            return 1.0
        half = self.variance / 2
        return math.exp(-((excess / (math.sqrt(half) + math.sqrt(half + self.pull * excess))) ** 2))


def average_gap(pairs: Sequence[tuple[Tally, Tally]], level: Fraction) -> tuple[Fraction, Fraction, Fraction]:
    """Return the Mantel–Haenszel mean over strata of first minus second, and its limits, each at level/2."""
    require_level(level)
    gaps = [_gap(*_in_whole_numbers(first, second)) for first, second in pairs if first.n and second.n]
    if not gaps:
        return Fraction(0), Fraction(-1), Fraction(1)
    weight = math.fsum(gap.weight for gap in gaps)
    estimate = math.fsum(gap.weight * gap.size for gap in gaps) / weight
    z = _quantile(float(level) / 2)
    down, up = (noise.margin(z) / weight for noise in _noise(gaps, estimate))
    return Fraction(estimate), Fraction(max(-1.0, estimate - down)), Fraction(min(1.0, estimate + up))


def _in_whole_numbers(*tallies: Tally) -> tuple[Moments, Moments, int]:
    """Return two tallies' moments in multiples of 1/unit, and that unit. Fractions would be far slower."""
    sums = [(tally.n, tally.total, tally.sum_of_squares) for tally in tallies]
    unit = math.lcm(*(part.denominator for _, *parts in sums for part in parts))
    first, second = (Moments(n, int(total * unit), int(squares * unit**2)) for n, total, squares in sums)
    return first, second, unit


@lru_cache(maxsize=64)
def _quantile(tail: float) -> float:
    """Return the least z whose upper tail is within this one."""
    return boundary(lambda z: normal_tail(z) <= tail, FAR, 0.0)


def mean_test(strata: Sequence[Mapping[Key, Sequence[Moments]]], unit: int, level: Fraction) -> float:
    """Return the stratified test's p-value on probabilities: each group against the rest, for each value."""
    require_level(level)
    compared: defaultdict[tuple[Hashable, int], list[MeanGap]] = defaultdict(list)
    for stratum in strata:
        rows = {group: moments for group, moments in stratum.items() if moments[0].n}
        if len(rows) < 2:
            continue
        by_value = [dict(zip(rows, sums, strict=True)) for sums in zip(*rows.values(), strict=True)]
        pooled = [tuple(map(sum, zip(*sums.values(), strict=True))) for sums in by_value]
        if all(n * squares == total**2 for n, total, squares in pooled):  # Every row has the same chances.
            continue
        for value, (sums, (n, total, squares)) in enumerate(zip(by_value, pooled, strict=True)):
            for group, own in sums.items():
                rest = Moments(n - own.n, total - own.total, squares - own.squares)
                compared[group, value].append(_gap(own, rest, unit))
    if not compared:
        return 1.0
    mirrors = 2 if len({group for group, _ in compared}) == 2 else 1
    return settled(len(compared) / mirrors * min(map(_no_gaps, compared.values())))


def _no_gaps(gaps: Sequence[MeanGap]) -> float:
    """Return the p-value of "every gap is 0", against a common shift and against gaps that cancel."""
    shift = math.fsum(gap.weight * gap.size for gap in gaps)
    down, up = _noise(gaps, 0.0)
    tests = [2 * (down if shift > 0 else up).tail(abs(shift))]
    measured = [(gap, gap.variance) for gap in gaps if gap.fewest >= 2]
    if len(gaps) > 1 and measured:
        # size² − variance is unbiased for the true gap², whatever the shapes. It is skewed like a χ².
        excess = math.fsum(gap.weight * (gap.size**2 - v) for gap, v in measured)
        variance = math.fsum(2 * (gap.weight * v) ** 2 * gap.fewest / (gap.fewest - 1) for gap, v in measured)
        pull = max(max(gap.weight * v, abs(gap.size) * max(gap.fall, gap.rise)) for gap, v in measured)
        starkest = min(
            Noise(gap.weight**2 * v, gap.fall if gap.size > 0 else gap.rise).bound(abs(gap.weight * gap.size))
            for gap, v in measured
        )
        tests.append(spread_or_stark(Noise(variance, 2 * pull).tail(excess), 2 * len(measured) * starkest))
    return len(tests) * min(tests)


def _noise(gaps: Sequence[MeanGap], centre: float) -> tuple[Noise, Noise]:
    """Return the noise in Σ weight × size, downwards and upwards.

    Where a group has one row, the gap's squared distance from `centre` stands in for its variance.
    """
    variance = math.fsum(
        gap.weight**2 * max(gap.variance, (gap.size - centre) ** 2 if gap.fewest < 2 else 0) for gap in gaps
    )
    return Noise(variance, max(gap.fall for gap in gaps)), Noise(variance, max(gap.rise for gap in gaps))


def _gap(first: Moments, second: Moments, unit: int) -> MeanGap:
    """Return the gap of draws in multiples of 1/unit. Differences are taken before they become floats."""
    (n, total, _), (m, other, _) = first, second
    require_size(n + m)
    measured = (sums for sums in (first, second) if sums[0] >= 2)
    variance = math.fsum((k * q - t * t) / (k * k * (k - 1) * unit**2) for k, t, q in measured)
    scale = n * m * (n + m) * unit
    return MeanGap(
        size=float((total * m - other * n) / (n * m * unit)),
        weight=float(n * m / (n + m)),
        variance=variance,
        fewest=float(min(n, m)),
        fall=float(max(m * m * total, n * n * (m * unit - other)) / scale),
        rise=float(max(m * m * (n * unit - total), n * n * other) / scale),
    )
