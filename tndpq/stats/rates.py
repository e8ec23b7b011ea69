"""Limits for one rate, and the binomial's tails."""

import math
from fractions import Fraction
from functools import lru_cache

from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Tally
from tndpq.limits import LEAST_LEVEL, SAMPLE_ROWS
from tndpq.stats.tails import boundary, deviance, normal_tail

NO_ROWS = Tally(0, 0)
EXACT_VARIANCE = 10**8
"""Counts that vary more than this are so nearly normal that a bound on the tail replaces its sum."""


def require_size(rows: int | Fraction) -> None:
    if rows > SAMPLE_ROWS:
        message = f"the weights add up to more than {SAMPLE_ROWS:.0e} rows, too many to test as a sample"
        advice = "weights are counts of rows; if the table is the whole classifier, declare it `exact`"
        raise TndpqError("limit", message, advice)


def require_level(level: Fraction) -> None:
    if level < LEAST_LEVEL:
        message = f"a level below {LEAST_LEVEL:.0e} is finer than the tests resolve"
        raise TndpqError("limit", message, "use a larger `alpha`")


def complement(tally: Tally) -> Tally:
    """Return the tally of one minus each draw."""
    n, total, squares = tally
    return Tally(n, n - total, None if squares is None else n - 2 * total + squares)


@lru_cache(maxsize=2**14)
def interval(tally: Tally, level: Fraction) -> tuple[Fraction, Fraction]:
    """Return limits for the mean, each wrong with chance at most level/2: Clopper–Pearson for counts."""
    n, total, squares = tally
    require_size(n)
    require_level(level)
    if n == 0:
        return Fraction(0), Fraction(1)
    if 2 * total > n:  # Floats are finest near 0, so count from the nearer end.
        low, high = interval(complement(tally), level)
        return 1 - high, 1 - low
    if squares is None:
        limits = _clopper_pearson(*whole_counts(tally), float(level / 2))
    else:
        limits = _bounded_mean(tally, float(squares - total * tally.mean), float(level / 2))
    return Fraction(limits[0]), Fraction(limits[1])


def whole_counts(tally: Tally) -> tuple[int, int]:
    require_size(tally.n)
    if tally.squares is not None or tally.n % 1 or tally.total % 1:
        advice = "use whole weights, and a column of outcomes rather than of probabilities"
        raise TndpqError("data", "an exact test needs whole counts of runs", advice)
    return int(tally.total), int(tally.n)


def _clopper_pearson(k: int, n: int, tail: float) -> tuple[float, float]:
    if k <= EXACT_VARIANCE:
        from tndpq.stats.clopper_pearson import limits

        return limits(k, n, tail)
    low = boundary(lambda p: at_least(k, n, p) <= tail, 0.0, k / n)
    return low, boundary(lambda p: at_most(k, n, p) <= tail, 1.0, k / n)


def at_least(k: int, n: int, p: float) -> float:
    if k == 0:
        return 1.0
    if k > EXACT_VARIANCE and k < n:
        return normal_tail(_signed_root((k - 1) / n, n, p))
    from scipy.special import betainc

    return float(betainc(float(k), float(n - k + 1), p))


def at_most(k: int, n: int, p: float) -> float:
    if k == n:
        return 1.0
    if k > EXACT_VARIANCE:
        return normal_tail(-_signed_root((k + 1) / n, n, p))
    from scipy.special import betaincc

    return float(betaincc(float(k + 1), float(n - k), p))


def _signed_root(mean: float, n: float, p: float) -> float:
    """Return ±√(2n·KL(mean, p)). One step early, its normal tail bounds the binomial's (Zubkov and Serov)."""
    if p in (0, 1):
        return math.copysign(math.inf, mean - p)
    return math.copysign(math.sqrt(n * (deviance(mean - p, p) + deviance(p - mean, 1 - p))), mean - p)


def _bounded_mean(tally: Tally, scatter: float, tail: float) -> tuple[float, float]:
    """Return the tighter of Hoeffding's KL and Maurer and Pontil's Bernstein limits, each at tail/2."""
    n, mean = float(tally.n), float(tally.mean)

    def excluded(p: float) -> bool:
        return abs(_signed_root(mean, n, p)) >= math.sqrt(2 * math.log(2 / tail))

    low, high = boundary(excluded, 0.0, mean), boundary(excluded, 1.0, mean)
    if n < 2:
        return low, high
    log = math.log(4 / tail)
    margin = math.sqrt(2 * scatter / (n - 1) * log / n) + 7 * log / (3 * (n - 1))
    return max(low, mean - margin), min(high, mean + margin)
