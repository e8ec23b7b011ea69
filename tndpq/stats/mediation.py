"""A gap between two rates in direct, indirect and spurious parts. docs/statistics.md has the formulas.

A cell with no rows could have any rate, so each part is a range. Its interval widens that range by the
normal margin of each row's influence, with two extreme rows added to each cell so that small cells do not
look certain.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tndpq.stats.exact import Floats
from tndpq.stats.tails import normal_quantile


@dataclass(frozen=True)
class Span:
    value: float
    low: float
    high: float


class Decomposition(NamedTuple):
    """The parts of a gap.

    `rates` are A0 to A3, each with the range that cells without the group's rows leave it. `overlap` is the
    share of the baseline's rows that have a counterpart.
    """

    total: Span
    direct: Span
    indirect: Span
    spurious: Span
    rates: tuple[Span, Span, Span, Span]
    overlap: float


class Sums(NamedTuple):
    """One group's rows in each cell: their weight, and the sums of their outcomes and of the squares."""

    n: Floats
    total: Floats
    squares: Floats

    def take(self, cells: NDArray[np.bool_]) -> "Sums":
        return Sums(*(column[cells] for column in self))

    def pooled(self, codes: NDArray[np.intp]) -> "Sums":
        """Return the sums over the cells that share a code."""
        return Sums(*(np.bincount(codes, column).astype(float) for column in self))


class _Level:
    """The two groups' moments in each cell, in each stratum, or in the whole table."""

    def __init__(self, baseline: Sums, group: Sums) -> None:
        self.baseline_n, self.group_n = baseline.n, group.n
        self.baseline_mean, self.group_mean = (_quotient(sums.total, sums.n) for sums in (baseline, group))
        self.baseline_scatter = baseline.squares - baseline.total * self.baseline_mean
        # A 0 and a 1 are added to the group's rows, so that a few equal ones do not look certain.
        padded = (group.squares + 1) / (group.n + 2) - ((group.total + 1) / (group.n + 2)) ** 2
        self.group_scatter = np.maximum(group.squares - group.total * self.group_mean, group.n * padded)


class _Rates(NamedTuple):
    """The group's rate at one level, as seen from each cell, and a row's weight in the standardised rate."""

    known: NDArray[np.bool_]
    mean: Floats
    weight: Floats


def _quotient(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)


def decompose(strata: NDArray[np.intp], baseline: Sums, group: Sums, level: Fraction | None) -> Decomposition:
    """Return the parts of the group's rate minus the baseline's.

    A cell holds the rows that are alike in confounders and mediators, and `strata` has a code for its
    confounders. Each interval misses with chance about `level`. Without one the table is exact.
    """
    z = 0.0 if level is None else normal_quantile(level / 2)
    cells = _Level(baseline, group)
    by_stratum = _Level(baseline.pooled(strata), group.pooled(strata))
    whole = _Level(baseline.pooled(np.zeros_like(strata)), group.pooled(np.zeros_like(strata)))
    rows = float(whole.baseline_n[0])

    def rates(at: _Level, codes: NDArray[np.intp] | slice = slice(None)) -> _Rates:
        weight = _quotient(at.baseline_n / rows, at.group_n)
        return _Rates(at.group_n[codes] > 0, at.group_mean[codes], weight[codes])

    def part(units: _Level, later: _Rates, earlier: _Rates | None, z: float) -> Span:
        (low, down), (high, up) = (_difference(units, rows, later, earlier, fill) for fill in (0, 1))
        return Span((low + high) / 2, max(-1.0, low - z * down), min(1.0, high + z * up))

    in_cell, in_stratum, overall = rates(cells), rates(by_stratum, strata), rates(whole)
    first, nothing = float(whole.baseline_mean[0]), Span(0.0, 0.0, 0.0)
    rises = [nothing, *(part(cells, later, None, 0) for later in (in_cell, in_stratum, overall))]
    a0, a1, a2, a3 = (Span(first + rise.value, first + rise.low, first + rise.high) for rise in rises)
    occupied = np.count_nonzero(by_stratum.baseline_n + by_stratum.group_n)
    return Decomposition(
        total=part(whole, overall, None, z),
        direct=part(cells, in_cell, None, z),
        indirect=part(cells, in_stratum, in_cell, z) if len(strata) > occupied else nothing,
        spurious=part(by_stratum, overall, rates(by_stratum), z) if occupied > 1 else nothing,
        rates=(a0, a1, a2, a3),
        overlap=min(1.0, float(cells.baseline_n[in_cell.known].sum()) / rows),
    )


def _difference(
    units: _Level, rows: float, later: _Rates, earlier: _Rates | None, fill: int
) -> tuple[float, float]:
    """Return one standardised rate minus another, or minus the baseline's own, and its standard error.

    Where the group has no rows, its later rate is `fill` and its earlier one the opposite. The error adds
    up the square of each row's influence on the result.
    """
    before = units.baseline_mean if earlier is None else np.where(earlier.known, earlier.mean, 1 - fill)
    rise = np.where(later.known, later.mean, fill) - before
    estimate = float(np.sum(units.baseline_n * rise)) / rows
    of_baseline = 2 + np.sum(units.baseline_n * (rise - estimate) ** 2)  # With two rows at the extremes.
    slope, offset = later.weight, later.weight * (units.group_mean - later.mean)
    if earlier is None:
        of_baseline += units.baseline_scatter.sum()
    else:
        slope, offset = slope - earlier.weight, offset - earlier.weight * (units.group_mean - earlier.mean)
    of_group = np.sum(slope**2 * units.group_scatter + units.group_n * offset**2)
    # The last bit of a float must not show as a gap where there is none.
    return estimate if abs(estimate) > 1e-13 else 0.0, math.sqrt(of_baseline / rows**2 + of_group)
