"""Rates and ratios, as a page takes them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A ratio, or a `RateEstimate`. `value` is None where it is undefined. Exact data have no interval."""

    value: float | None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class RateEstimate(Estimate):
    """`k` of `n`. A mean of probabilities has no `k`."""

    k: float | None = None
    n: float = 0
