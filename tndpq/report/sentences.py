"""Phrases that reports share, in text and in HTML."""

from tndpq.auditing.estimates import RateEstimate
from tndpq.numerals import amount, proportions_apart, signed_points, significant
from tndpq.stats.mediation import Span


def ratio_text(ratio: float | None, undefined: str = "–") -> str:
    """With digits enough to tell it from 0.8 and from 1."""
    return undefined if ratio is None else proportions_apart(ratio, 0.8, 1)[0]


def rows_text(rate: RateEstimate, of: str = " of ") -> str:
    return f"mean of {amount(rate.n)}" if rate.k is None else f"{amount(rate.k)}{of}{amount(rate.n)}"


def span_text(span: Span) -> str:
    """In points. An exact figure has none."""
    return f"{signed_points(span.low)} to {signed_points(span.high)}" if span.low < span.high else ""


def interval_words(alpha: float) -> str:
    if alpha < 1e-9:
        return f"interval at α = {significant(alpha, 6)}"
    return f"{significant(100 * (1 - alpha), 10)}% interval"
