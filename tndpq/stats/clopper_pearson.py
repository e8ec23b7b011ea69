"""Clopper–Pearson limits by Newton's method on the binomial tail, summed term by term.

SciPy's inverse beta function goes astray at large counts, and importing it takes as long as counting
ten million rows.
"""

import math

import numpy as np

from tndpq.stats.tails import deviance, normal_quantile


def limits(k: int, n: int, tail: float) -> tuple[float, float]:
    """Return the rates at which k or more of n, and k or fewer, have the chance `tail`, at most 1/2."""
    low = _rate(_lower_odds(k, n, tail)) if k else 0.0
    return low, _rate(-_lower_odds(n - k, n, tail)) if k < n else 1.0


def _rate(log_odds: float) -> float:
    return math.exp(min(log_odds, 0)) / (1 + math.exp(-abs(log_odds)))


def _lower_odds(k: int, n: int, tail: float) -> float:
    """Return the lower limit's log odds. The log tail is concave in it, so Newton's steps rise to it."""
    log_tail = math.log(tail)
    if k == n:
        return log_tail / n - math.log(-math.expm1(log_tail / n))
    spread = math.sqrt(k * (n - k) / n)
    beyond = np.arange(min(n - k, int(10 * spread) + 50), dtype=float)
    ratios = (float(n - k) - beyond) / (float(k + 1) + beyond)
    constant = _stirling(n) - _stirling(k) - _stirling(n - k) - math.log(2 * math.pi * spread**2) / 2
    odds = math.log(k / (n - k)) - min(normal_quantile(tail) / spread, 2)
    for _ in range(100):
        p, q = _rate(odds), _rate(-odds)
        excess = k - n * p if p < q else n * q - (n - k)
        log_first = constant - (deviance(excess, n * p) + deviance(-excess, n * q)) / 2
        terms = 1 + float((ratios * (p / q)).cumprod().sum())  # The tail, over its first term.
        step = (log_tail - log_first - math.log(terms)) * terms / (k * q)
        odds += step
        if abs(step) * (1 + spread) < 1e-6:  # What is left is about this squared.
            return odds
    raise ArithmeticError(f"no limit found for {k} of {n}")


def _stirling(n: int) -> float:
    """Return what Stirling's formula leaves out of log n!."""
    if n < 30:
        return math.lgamma(n + 1) - (n + 0.5) * math.log(n) + n - math.log(2 * math.pi) / 2
    return (1 / 12 - (1 / 360 - (1 / 1260 - 1 / (1680 * n * n)) / (n * n)) / (n * n)) / n
