"""A rate against a number or another rate: the binomial test, Fisher's, and limits for a ratio."""

import math
from collections.abc import Sequence
from fractions import Fraction

from tndpq.kernel.trusted import Tally
from tndpq.stats.exact import hypergeometric
from tndpq.stats.rates import EXACT_VARIANCE, at_least, at_most, whole_counts
from tndpq.stats.tails import count_tail


def binomial(tally: Tally, chance: Fraction) -> float:
    """Return twice the smaller binomial tail, the p-value that goes with Clopper–Pearson."""
    k, n = whole_counts(tally)
    if 2 * chance > 1:
        k, chance = n - k, 1 - chance
    if float(chance) == 0:
        return float(k == 0)
    return min(1.0, 2 * at_least(k, n, float(chance)), 2 * at_most(k, n, float(chance)))


def fisher(first: Tally, second: Tally, one_sided: bool) -> float:
    """Return Fisher's exact p-value. One-sided, the alternative is that the first rate is higher."""
    groups = [whole_counts(first), whole_counts(second)]
    (k, n), (other_k, other_n) = groups if one_sided else sorted(groups)
    total, column = n + other_n, k + other_k
    if not (n and other_n and 0 < column < total):
        return 1.0
    variance = n * other_n * column * (total - column) / (total**2 * (total - 1))
    if variance > EXACT_VARIANCE:
        excess = (k * total - n * column) / total
        return count_tail(excess, variance) if one_sided else min(1.0, 2 * count_tail(abs(excess), variance))
    law = hypergeometric(total, n, column)
    return law.at_least(k) if one_sided else law.as_rare_as(k)


def ratio_interval(first: Sequence[float], second: Sequence[float]) -> tuple[float, float | None]:
    """Return limits for first / second, from each one's rate, low and high (Donner and Zou's MOVER).

    The second rate must not be 0.
    """

    def lowest(one: Sequence[float], other: Sequence[float]) -> float:
        (p, low, _), (q, _, high) = one, other
        lead = low * (2 * p - low)
        # The root is of (pq)² − lead·high·(2q − high), in a form that rounding cannot make negative.
        root = math.sqrt((q * (p - low)) ** 2 + lead * (high - q) ** 2)
        return lead and lead / (p * q + root)

    inverse = lowest(second, first)
    return lowest(first, second), 1 / inverse if inverse else None
