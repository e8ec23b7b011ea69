"""Tail probabilities that need only `math`."""

import math
from collections.abc import Callable
from fractions import Fraction
from statistics import NormalDist

_FEW_FLOATS = 8


def normal_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def normal_quantile(tail: float | Fraction) -> float:
    """Return the z that has this upper tail."""
    return -NormalDist().inv_cdf(float(tail))


def deviance(excess: float, mean: float) -> float:
    """Return the Poisson deviance of `mean + excess`: about excess² / mean, but true to the skew."""
    ratio = excess / mean
    if abs(ratio) < 1e-4:  # The closed form cancels here.
        return excess * ratio * (1 - ratio / 3 + ratio**2 / 6)
    if ratio <= -1:
        return 2 * mean
    return 2 * ((mean + excess) * math.log1p(ratio) - excess)


def count_tail(excess: float, variance: float) -> float:
    """Return the chance that a count of large variance passes its mean by `excess` or more.

    A sum of hypergeometric counts is a sum of independent coins, which is at its most skewed when it
    is Poisson. So this is the Poisson tail, taken a whole step early.
    """
    if excess < 1:
        return normal_tail((excess - 1) / math.sqrt(variance))
    return normal_tail(math.sqrt(deviance(excess - 1, variance)))


def chi_square_tail(x: float, degrees: float) -> float:
    """Return the saddlepoint form of the χ² tail, for any real degrees from 1.

    Up to about the mean it is 1.
    """
    standardised = (x - degrees) / math.sqrt(2 * degrees)
    if standardised < 0.01:
        return 1.0
    root = math.sqrt(deviance(degrees - x, x) / 2)
    return normal_tail(root + math.log(standardised / root) / root)


def spread_or_stark(spread: float, stark: float) -> float:
    """Join two p-values. A sum over many strata drowns one stark stratum, so that gets 1/20 of the level."""
    return min(spread / 0.95, stark / 0.05)


def settled(p_value: float) -> float:
    """Return a p-value of at most 1, less the digits that the order of sums could sway against a level."""
    return float(f"{min(1.0, p_value):.8g}")


def boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Return the float nearest to `outside` at which `holds` is still true, by bisection."""
    while (middle := (inside + outside) / 2) not in (inside, outside):
        if holds(middle):
            inside = middle
        else:
            outside = middle
    return inside


def last_positive(excess: Callable[[float], float], inside: float, outside: float) -> float:
    """Return the `boundary` of where a continuous function is positive.

    A few steps of false position (the Illinois method) come first, and leave little to bisect.
    """
    above, below, moved_inside = excess(inside), excess(outside), None
    for _ in range(12 if above > 0 > below else 0):
        guess = inside + (outside - inside) * above / (above - below)
        if guess in (inside, outside):  # One end is all but right, so the other must come close too.
            guess += math.copysign(_FEW_FLOATS * math.ulp(guess), inside + outside - 2 * guess)
        if not min(inside, outside) < guess < max(inside, outside):
            break
        if (value := excess(guess)) > 0:
            inside, above, below = guess, value, below / 2 if moved_inside else below
        else:
            outside, below, above = guess, value, above / 2 if moved_inside is False else above
        moved_inside = value > 0
    return boundary(lambda at: excess(at) > 0, inside, outside)
