"""Tests and intervals on counts: the kernel's `Statistics`. docs/statistics.md has the methods.

NumPy and SciPy are loaded by the functions that need them.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from tndpq.kernel.adjustment import Adjustment, PosedSample
from tndpq.kernel.trusted import Extreme, Moments, Shares, Stratum
from tndpq.kernel.values import Key
from tndpq.stats.means import average_gap, equal_means
from tndpq.stats.paired import swing_floor
from tndpq.stats.rates import binomial, fisher, interval, require_level

__all__ = [
    "adjusted",
    "average_gap",
    "binomial",
    "extreme_gap",
    "fisher",
    "holm",
    "independence",
    "interval",
    "mean_gap",
    "mean_test",
    "ranks",
    "swing_floor",
]


def independence(strata: Sequence[Stratum], level: Fraction) -> float:
    """The stratified test's p-value. Nothing is drawn at random, so one value serves every `level`."""
    from tndpq.stats.counts import equal_distributions

    require_level(level)
    return _rounded(equal_distributions(strata))


def mean_test(strata: Sequence[Mapping[Key, Sequence[Moments]]], unit: int, level: Fraction) -> float:
    require_level(level)
    return _rounded(equal_means(strata, unit))


def _rounded(p: float) -> float:
    """The last digits depend on the order of sums, and must not settle a tie with the level."""
    return float(f"{p:.8g}")


def adjusted(compared: PosedSample, level: Fraction, by_value: bool) -> Adjustment:
    from tndpq.stats.adjusting.gaps import adjusted_gaps

    return adjusted_gaps(compared, level, by_value)


def ranks(strata: Sequence[Stratum]) -> float:
    from tndpq.stats.rank_test import equal_ranks

    return _rounded(equal_ranks(strata))


def extreme_gap(cells: Sequence[Shares], factor: Fraction, level: Fraction, surely: bool) -> Extreme:
    from tndpq.stats import margins

    return margins.extreme_gap(cells, factor, level, surely)


def mean_gap(
    pairs: Sequence[tuple[Shares, Shares]], alone: Fraction, level: Fraction, surely: bool
) -> tuple[Fraction, int]:
    from tndpq.stats import margins

    return margins.mean_gap(pairs, alone, level, surely)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given: those within α are all rejected at level α together."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted
