"""Rates and ratios as the charts and tables take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor, inf

from tndpq.audit.estimates import Estimate, RateEstimate
from tndpq.numerals import UNDEFINED, amount, percent, times
from tndpq.observational.measures.rates import Rate


def cell_of(found: Estimate, brief: bool = False) -> tuple[str, ...]:
    """The figure, a rate's rows, and the interval; for a narrow column, `brief`, and rounded outwards."""
    if not isinstance(found, RateEstimate):
        return times(found.value), *([" to ".join(map(times, found.interval))] if found.interval else [])
    if found.value is None:
        return UNDEFINED, "no rows"
    of = "/" if brief else " of "
    rows = f"mean of {amount(found.n)}" if found.k is None else f"{amount(found.k)}{of}{amount(found.n)}"
    if not found.interval:
        return percent(found.value), rows
    low, high = found.interval
    span = f"{floor(100 * low)}–{ceil(100 * high)}%" if brief else f"{percent(low)} to {percent(high)}"
    return percent(found.value), rows, span


@dataclass(frozen=True)
class ChartRow:
    """`estimates` has one for each panel of a chart."""

    label: str
    rows: float
    estimates: Sequence[Estimate]


def rate_of(rate: Rate | None, by_chance: bool = False) -> RateEstimate:
    if rate is None:
        return RateEstimate(None)
    interval = rate.ends if rate.sampled else None
    return RateEstimate(float(rate.value), interval, None if by_chance else rate.k, rate.n)


def ratio_of(ratio: Fraction | None, low: float | None, high: float | None, exact: bool) -> Estimate:
    if ratio is None:
        return Estimate(None)
    return Estimate(float(ratio), None if exact or low is None else (low, inf if high is None else high))
