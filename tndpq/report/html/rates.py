"""Rates and ratios as the charts and tables take them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, inf
from typing import Any

from tndpq.numerals import UNDEFINED, amount, percent, times
from tndpq.report.html.content import PageCell


@dataclass(frozen=True)
class Estimate:
    """A ratio, or a `RateEstimate`. `value` is None where it is undefined. Exact data have no interval."""

    value: float | None
    interval: tuple[float, float] | None = None

    def cell(self) -> PageCell:
        return times(self.value), *([" to ".join(map(times, self.interval))] if self.interval else [])


@dataclass(frozen=True)
class RateEstimate(Estimate):
    """`k` of `n`. A mean of probabilities has no `k`."""

    k: float | None = None
    n: float = 0

    def cell(self, brief: bool = False) -> PageCell:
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


def rate_of(found: Mapping[str, Any] | None, exact: bool, by_chance: bool = False) -> RateEstimate:
    """From a rate as `metrics --json` has it."""
    if not found:
        return RateEstimate(None)
    interval = None if exact or found["low"] is None else (found["low"], found["high"])
    return RateEstimate(found["value"], interval, None if by_chance else found["k"], found["n"])


def ratio_of(found: Mapping[str, Any] | None, exact: bool) -> Estimate:
    """From a comparison as `metrics --json` has it."""
    if not found or found["ratio"] is None:
        return Estimate(None)
    if exact or found["low"] is None:
        return Estimate(found["ratio"])
    return Estimate(found["ratio"], (found["low"], inf if found["high"] is None else found["high"]))
