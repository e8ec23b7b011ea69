"""Chance and estimates for groups that are known only by probability."""

import math
from collections.abc import Sequence
from fractions import Fraction

from tndpq.kernel.table.membership import Estimates
from tndpq.stats.means import Noise
from tndpq.stats.rates import require_level
from tndpq.stats.tails import normal_quantile

_LEAST_VARIANCE = 1e-5
"""Probabilities that vary less leave a fit to rounding."""


def member_margin(variance: float, bands: int, level: Fraction) -> Fraction:
    """Return Bernstein's bound on a sum of independent coins, for all subsets of the bands at once."""
    require_level(level)
    exponent = bands * math.log(2) - math.log(level)
    return Fraction(exponent / 3 + math.sqrt(exponent**2 / 9 + 2 * variance * exponent))


def member_estimates(
    hits: Sequence[float], misses: Sequence[float], level: Fraction | None
) -> Estimates | None:
    """Return a group's weighted and linear rate, from the sums of p⁰ … p⁴ of the hits and the misses.

    Each is a sum of (a + b·p) over the hits. Its variance is the sandwich estimate, and its margin also
    allows for unseen rows.
    """
    rows, members, squares = (one + other for one, other in zip(hits[:3], misses[:3], strict=True))
    if not members > 1e-9 * rows:
        return None

    def limits(estimate: float, a: float, b: float, intercept: float, slope: float) -> tuple[float, float]:
        if level is None:
            return estimate, estimate
        variance = 0.0
        for powers, residual in ((hits, 1 - intercept), (misses, -intercept)):
            term = a * residual, b * residual - a * slope, -b * slope  # (a + b·p)(residual − slope·p)
            variance += sum(x * y * powers[i + j] for i, x in enumerate(term) for j, y in enumerate(term))
        margin = Noise(max(variance, 0.0), max(abs(a), abs(a + b))).margin(normal_quantile(float(level) / 2))
        return estimate - margin, estimate + margin

    weighted, mean = hits[1] / members, members / rows
    ends, spread = [*limits(weighted, 0, 1 / members, weighted, 0)], squares / rows - mean**2
    linear: float | None = None
    if spread > _LEAST_VARIANCE:
        slope = (hits[1] - mean * hits[0]) / (rows * spread)
        intercept, b = hits[0] / rows - slope * mean, (1 - mean) / (rows * spread)
        ends += limits(linear := intercept + slope, 1 / rows - b * mean, b, intercept, slope)
    elif mean > 1 - 1e-12:  # Every row is a member.
        linear = weighted
    else:
        ends += [0, 1]
    # A fit that lies wholly outside 0 to 1 still leaves the range up to the weighted rate.
    return Estimates(weighted, linear, max(0.0, min(ends)), min(1.0, max(ends)))
