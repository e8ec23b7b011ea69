"""Rates and ratios as the charts and tables take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor, inf

from tndpq.numerals import UNDEFINED, amount, percent, times
from tndpq.observational.rates import Rate


@dataclass(frozen=True)
class Estimate:
    """A ratio, or a `RateEstimate`. `value` is None where it is undefined. Exact data have no interval."""

    value: float | None
    interval: tuple[float, float] | None = None

    def cell(self) -> tuple[str, ...]:
        return times(self.value), *([" to ".join(map(times, self.interval))] if self.interval else [])


@dataclass(frozen=True)
class RateEstimate(Estimate):
    """`k` of `n`. A mean of probabilities has no `k`."""

    k: float | None = None
    n: float = 0

    def cell(self, brief: bool = False) -> tuple[str, ...]:
        """The rate, its rows and its interval; for a narrow column, `brief`, and rounded outwards."""
        if self.value is None:
            return UNDEFINED, "no rows"
        of = "/" if brief else " of "
        rows = f"mean of {amount(self.n)}" if self.k is None else f"{amount(self.k)}{of}{amount(self.n)}"
        if not self.interval:
            return percent(self.value), rows
        low, high = self.interval
        span = f"{floor(100 * low)}–{ceil(100 * high)}%" if brief else f"{percent(low)} to {percent(high)}"
        return percent(self.value), rows, span


@dataclass(frozen=True)
class ChartRow:
    """`estimates` has one for each panel of a chart."""

    label: str
    rows: float
    estimates: Sequence[Estimate]


def rate_of(rate: Rate | None, by_chance: bool = False) -> RateEstimate:
    if rate is None:
        return RateEstimate(None)
    interval = (float(rate.low or 0), float(rate.high or 0)) if rate.sampled else None
    return RateEstimate(float(rate.value), interval, None if by_chance else rate.k, rate.n)


def ratio_of(ratio: Fraction | None, low: float | None, high: float | None, exact: bool) -> Estimate:
    if ratio is None:
        return Estimate(None)
    return Estimate(float(ratio), None if exact or low is None else (low, inf if high is None else high))
