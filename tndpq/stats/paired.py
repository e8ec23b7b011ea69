"""Limits for two classifiers' difference on the same rows, in one group or between two."""

import math
from fractions import Fraction
from functools import lru_cache

from tndpq.kernel.trusted import Swing
from tndpq.stats.rates import require_level, require_size
from tndpq.stats.tails import boundary, normal_quantile


def swing_floor(swings: tuple[Swing, ...], level: Fraction) -> Fraction:
    """A lower limit for the sum of independent groups' means, wrong with chance about level/2.

    Each group's distance to its own limit is squared and added, as in Newcombe's method.
    """
    require_level(level)
    z = normal_quantile(level / 2)
    margin = math.hypot(*(float(each.mean) - _lowest(each, z) for each in swings))
    return sum((each.mean for each in swings), Fraction(0)) - Fraction(margin)


@lru_cache(maxsize=2**14)
def _lowest(swing: Swing, z: float) -> float:
    """Tango's score limit for paired proportions, with half a row's correction for continuity."""
    require_size(swing.n)
    n, up, down = map(float, swing)

    def excluded(mean: float) -> bool:
        # The likeliest share of rows that go down, if this is the mean.
        linear = (2 * n - up + down) * mean - up - down
        share = (math.sqrt(max(0.0, linear**2 + 8 * n * down * mean * (1 - mean))) - linear) / (4 * n)
        return up - down - n * mean - 0.5 > z * math.sqrt(max(0.0, n * (2 * share + mean * (1 - mean))))

    return boundary(excluded, -1.0, float(swing.mean))
