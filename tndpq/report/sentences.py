"""Phrases that the reports of `verify` and `metrics` share, in text and in HTML."""

from collections.abc import Sequence

from tndpq.numerals import significant


def crossed(protected: Sequence[str]) -> str:
    return " × ".join(protected)


def interval_words(alpha: float) -> str:
    if alpha < 1e-9:
        return f"interval at α = {significant(alpha, 6)}"
    return f"{significant(100 * (1 - alpha), 10)}% interval"
