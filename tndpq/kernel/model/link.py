"""From a score to the output. The logistic is irrational at every rational but 0, and so has bounds."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

from tndpq.kernel.model.plain import End, PlainModel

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
    """Return bounds on what the model gives at this score. They are equal if it is rational."""
    linked = logistic(score) if model.link == "logistic" else (score, score)
    return model.calibration.at(*linked) if model.calibration else linked


def widest(model: PlainModel, gap: End, top: End = None, bottom: End = None) -> End:
    """Return the most that one output can exceed another, given bounds on their scores.

    The first score is at most `top`, and at most `gap` above the second, which is at least `bottom`.
    """
    if gap is not None and gap <= 0:
        return Fraction(0)
    if model.calibration:
        return model.calibration.widest(model.link == "logistic", gap, top, bottom)
    return logistic_gap(gap, top, bottom) if model.link == "logistic" else gap


def logistic_gap(gap: End, top: End, bottom: End) -> Fraction:
    """Return `widest` for the logistic: tanh(gap/4), or less where the scores cannot straddle its middle."""
    if gap is not None:
        # With the scores d apart, the gap grows as the first nears d/2 and the second -d/2.
        if top is not None and top < gap / 2:
            bottom = top - gap if bottom is None else max(bottom, top - gap)
        elif bottom is not None and bottom > -gap / 2:
            top = bottom + gap if top is None else min(top, bottom + gap)
        else:
            top, bottom = gap / 2, -gap / 2
    high, low = 1 if top is None else logistic(top)[1], 0 if bottom is None else logistic(bottom)[0]
    return Fraction(max(high - low, 0))
