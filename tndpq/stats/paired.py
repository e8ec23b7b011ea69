"""Limits for two classifiers' difference on the same rows, in one group or between two.

With a and b for the new and old signed gaps, |a| - |b| exceeds ε just when a - b and a + b both do, or both
lie below -ε. Each has Tango's score limits in each group, with a correction for continuity, and the two
groups' limits are combined by Newcombe's method. The sum a + b gains nothing from pairing.
"""

import math
from fractions import Fraction
from functools import lru_cache

from tndpq.kernel.trusted import Swing
from tndpq.stats.rates import require_level, require_size
from tndpq.stats.tails import last_positive, normal_quantile


@lru_cache(maxsize=2**14)
def swing_margin(swing: Swing, level: Fraction) -> Fraction:
    """Return how far the true mean may lie below the one seen. It lies further with chance about level/2."""
    require_size(swing.n)
    seen = float(swing.mean)
    return Fraction(abs(seen - _lowest(swing, seen, _quantile(level))))


def joint_margin(one: Fraction, other: Fraction) -> Fraction:
    """Return the margin of a sum of two independent means: they add in squares, as in Newcombe's method."""
    return Fraction(math.hypot(one, other))


@lru_cache
def _quantile(level: Fraction) -> float:
    require_level(level)
    return normal_quantile(level / 2)


def _lowest(swing: Swing, seen: float, z: float) -> float:
    """Return Tango's score limit for paired proportions, with half a row's correction for continuity."""
    n, up, down = map(float, swing)

    def excess(mean: float) -> float:
        # The likeliest share of rows that go down, if this is the mean.
        linear = (2 * n - up + down) * mean - up - down
        share = (math.sqrt(max(0.0, linear**2 + 8 * n * down * mean * (1 - mean))) - linear) / (4 * n)
        return up - down - n * mean - 0.5 - z * math.sqrt(max(0.0, n * (2 * share + mean * (1 - mean))))

    return last_positive(excess, -1.0, seen)
