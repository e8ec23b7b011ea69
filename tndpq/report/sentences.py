"""Phrases that reports share, in text and in HTML."""

from collections.abc import Sequence

from tndpq.numerals import signed_points, significant
from tndpq.stats.mediation import Span


def crossed(protected: Sequence[str]) -> str:
    return " × ".join(protected)


def span_text(span: Span) -> str:
    """In points. An exact figure has none."""
    return f"{signed_points(span.low)} to {signed_points(span.high)}" if span.low < span.high else ""


def interval_words(alpha: float) -> str:
    if alpha < 1e-9:
        return f"interval at α = {significant(alpha, 6)}"
    return f"{significant(100 * (1 - alpha), 10)}% interval"


BRIO_DISTANCES = {
    "total_variation": "largest difference in a share",
    "jensen_shannon": "Jensen–Shannon",
    "kl": "KL, from the reference",
}
