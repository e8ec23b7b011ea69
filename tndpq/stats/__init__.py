"""Tests and intervals on counts: the kernel's `Statistics`. docs/statistics.md has the methods.

NumPy and SciPy are loaded by the functions that need them.
"""

from collections.abc import Sequence
from fractions import Fraction

from tndpq.kernel.adjustment import Adjustment, PosedSample
from tndpq.kernel.trusted import Stratum
from tndpq.stats.means import average_gap, equal_means
from tndpq.stats.paired import swing_floor
from tndpq.stats.rates import binomial, fisher, interval, require_level

__all__ = ["adjusted", "average_gap", "binomial", "fisher", "holm", "independence", "interval", "swing_floor"]


def independence(strata: Sequence[Stratum], chances: bool, level: Fraction) -> float:
    """The stratified test's p-value. Nothing is drawn at random, so one value serves every `level`."""
    require_level(level)
    if chances:
        p = equal_means(strata)
    else:
        from tndpq.stats.counts import equal_distributions

        p = equal_distributions(strata)
    # The last digits depend on the order of sums, and must not settle a tie with the level.
    return float(f"{p:.8g}")


def adjusted(compared: PosedSample, level: Fraction, by_value: bool) -> Adjustment:
    from tndpq.stats.adjusting.gaps import adjusted_gaps

    return adjusted_gaps(compared, level, by_value)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given: those within α are all rejected at level α together."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted
