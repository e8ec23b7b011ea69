"""The logistic function, which is irrational at every rational but 0, between rational bounds."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

from tndpq.kernel.model.plain import PlainModel

PRECISION = 40
_DOWN, _UP = (Context(PRECISION, rounding, traps=[]) for rounding in (ROUND_FLOOR, ROUND_CEILING))
_FAR = 1_000
"""Beyond this score, the bound on the far side is 0 or 1."""

Bounds = tuple[Fraction, Fraction]


def logistic(score: Fraction) -> Bounds:
    """Return bounds on 1 / (1 + exp(-score)), to about 35 digits of the nearer of it and 1 minus it."""
    if score == 0:
        return Fraction(1, 2), Fraction(1, 2)
    if score > 0:
        low, high = logistic(-score)
        return 1 - high, 1 - low
    if score < -_FAR:
        return Fraction(0), logistic(Fraction(-_FAR))[1]
    # `exp` rounds to the nearest whatever the context says, so each result is moved one place outwards.
    least = _DOWN.next_minus(_DOWN.exp(_DOWN.divide(score.numerator, score.denominator)))
    most = _UP.next_plus(_UP.exp(_UP.divide(score.numerator, score.denominator)))
    return Fraction(_DOWN.divide(least, _UP.add(least, 1))), Fraction(_UP.divide(most, _DOWN.add(most, 1)))


def output(model: PlainModel, score: Fraction) -> Bounds:
    """Return bounds on what the model gives at this score. Under the identity they are equal."""
    return logistic(score) if model.link == "logistic" else (score, score)
