"""The stratified test on counts. Under the null, outcomes are shuffled within each stratum.

Up to three tests share the level equally:

- *shift*: one group has more of one outcome, over all strata;
- *pooled*: many groups and outcomes each differ a little, over all strata;
- *scatter*: groups differ within strata, in any direction.
"""

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Stratum
from tndpq.limits import TEST_CELLS
from tndpq.stats.exact import Floats, hypergeometric, sum_law
from tndpq.stats.rates import require_level, require_size
from tndpq.stats.tails import chi_square_tail, count_tail, normal_tail, settled, spread_or_stark

Integers = NDArray[np.int64]

EXACT_VARIANCE = 250
"""Up to this variance, a shift's law is worked out exactly."""
CANDIDATES = 16
"""How many of the largest shifts are tested. Leaving out the rest can only raise the p-value."""
DAMPING = 1.0
"""Added to Pearson's denominators. From 1/2 on, a rare cell's variance is within twice its mean."""


class StackedCells(NamedTuple):
    """Every group of each stratum against every outcome of that stratum, empty cells too."""

    group: Integers
    outcome: Integers
    observed: Integers
    total: Integers
    row: Integers
    column: Integers


class Deviations(NamedTuple):
    """For each cell, its count less its mean, its variance, and Pearson's denominator."""

    excess: Floats
    variance: Floats
    scale: Floats


def independence(strata: Sequence[Stratum], level: Fraction) -> float:
    """Return the stratified test's p-value. Nothing is drawn at random, so one value serves every `level`."""
    require_level(level)
    return settled(equal_distributions(strata))


def equal_distributions(strata: Sequence[Stratum]) -> float:
    """Return the p-value of the three tests together."""
    cells, informative = _cells(strata)
    if not informative:
        return 1.0
    groups, outcomes = int(cells.group.max()) + 1, int(cells.outcome.max()) + 1
    names, pair = np.unique(cells.group * outcomes + cells.outcome, return_inverse=True)
    within = _deviations(cells)
    pooled = Deviations(*(np.bincount(pair, part).astype(np.float64) for part in within))

    # Of two groups or two outcomes, the second mirrors the first.
    mirrored = ((groups == 2) & (names // outcomes == 1)) | ((outcomes == 2) & (names % outcomes == 1))
    (shifts,) = (~mirrored).nonzero()
    tests = [len(shifts) * _least_shift(cells, pair, pooled, shifts)]
    if len(shifts) > 1:
        tests.append(_pearson(pooled))
    varied = cells.total > 2  # Two rows scatter alike however they are shuffled.
    if informative > 1 and varied.any():
        within = Deviations(*(part[varied] for part in within))
        starkest = float(_deviances(np.abs(within.excess), within.variance).max())
        tail = math.exp(-starkest / 2)
        if tail > 1e-100:
            tail = min(tail, _starkest_tail(StackedCells(*(part[varied] for part in cells)), within))
        tests.append(spread_or_stark(_pearson(within), 2 * len(within.excess) * tail))
    return min(1.0, len(tests) * min(tests))


def _starkest_tail(cells: StackedCells, within: Deviations) -> float:
    """Return the least one-sided tail of the cells furthest from their means."""
    sizes = within.excess**2 / within.variance
    (starkest,) = ((sizes >= max(sizes.max() * (1 - 1e-9), 9)) & (within.variance < 10**7)).nonzero()
    least = 1.0
    for count, total, row, column in set(zip(*(part[starkest].tolist() for part in cells[2:]), strict=True)):
        if count * total < row * column:
            count, column = row - count, total - column
        least = min(least, hypergeometric(total, row, column).at_least(count))
    return least


def _require_cells(cells: int) -> None:
    if cells > TEST_CELLS:
        message = f"the stratified test would compare more than {TEST_CELLS:,} cells of group by outcome"
        advice = "compare fewer groups, or audit the decision: let flag = score >= 5"
        raise TndpqError("limit", message, advice)


def _cells(strata: Sequence[Stratum]) -> tuple[StackedCells, int]:
    """Return the cells of the strata that hold two groups and two outcomes, and how many strata those are."""
    groups: dict[Hashable, int] = {}
    outcomes: dict[Hashable, int] = {}
    group: list[int] = []
    outcome: list[int] = []
    count: list[int] = []
    heights: list[int] = []
    widths: list[int] = []

    def flattened(stratum: Stratum) -> tuple[list[int], list[int], list[int], int]:
        rows = {name: row for name, row in stratum.items() if any(row.values())}
        seen = {value: None for row in rows.values() for value, weight in row.items() if weight}
        if len(rows) < 2 or len(seen) < 2:
            return [], [], [], 0
        _require_cells(len(count) + len(rows) * len(seen))
        return (
            [groups.setdefault(name, len(groups)) for name in rows],
            [outcomes.setdefault(value, len(outcomes)) for value in seen] * len(rows),
            [int(row.get(value, 0)) for row in rows.values() for value in seen],
            len(seen),
        )

    known: dict[int, tuple[list[int], list[int], list[int], int]] = {}  # Small strata repeat.
    for stratum in strata:
        if id(stratum) not in known:
            known[id(stratum)] = flattened(stratum)
        rows, seen, cells, columns = known[id(stratum)]
        if not columns:
            continue
        _require_cells(len(count) + len(cells))
        group += rows
        outcome += seen
        count += cells
        heights.append(len(rows))
        widths.append(columns)
    require_size(sum(count))

    counts, height, width = (np.array(part, dtype=np.int64) for part in (count, heights, widths))
    stratum_of = np.repeat(np.arange(len(height)), height * width)
    row_of = np.repeat(np.arange(len(group)), np.repeat(width, height))
    place = np.arange(len(count)) - (np.cumsum(height * width) - height * width)[stratum_of]
    column_of = (np.cumsum(width) - width)[stratum_of] + place % width[stratum_of]

    def margin(index: Integers) -> Integers:
        sums = np.zeros(len(count), dtype=np.int64)
        np.add.at(sums, index, counts)
        return sums[index]

    labels = np.array(group, dtype=np.int64)[row_of], np.array(outcome, dtype=np.int64)
    return StackedCells(*labels, counts, margin(stratum_of), margin(row_of), margin(column_of)), len(heights)


def _deviations(cells: StackedCells) -> Deviations:
    """Return each cell's deviation, from integer differences, so that a small group keeps its precision."""
    _, _, count, total, row, column = cells
    n = total.astype(np.float64)
    excess = count / n * (total - row - column + count) - (row - count) / n * (column - count)
    scale = row / (n - 1) * column
    return Deviations(excess, scale * ((total - row) / n) * ((total - column) / n), scale)


def _least_shift(
    cells: StackedCells, pair: NDArray[np.intp], pooled: Deviations, shifts: NDArray[np.intp]
) -> float:
    """Return the least two-sided p-value of any group and outcome, by an exact Cochran–Mantel–Haenszel."""
    excess, variance = np.abs(pooled.excess[shifts]), pooled.variance[shifts]
    evidence = _deviances(excess, variance)
    least = min(1.0, 2 * math.exp(-evidence.max() / 2))  # Bennett's inequality.
    if least < 1e-100:
        return least
    # Shifts that tie for the last place are all left out, since only their names could part them.
    cut = np.sort(evidence)[-CANDIDATES - 1] * (1 + 1e-9) if len(shifts) > CANDIDATES else -1.0
    for index in (evidence > cut).nonzero()[0]:
        size, spread = float(excess[index]), float(variance[index])
        if spread > EXACT_VARIANCE * (1 + 1e-9):
            least = min(least, 2 * count_tail(size, spread))
        elif len(shifts) * normal_tail(size / math.sqrt(spread)) < 0.49:  # Else it is plainly no evidence.
            own = pair == shifts[index]
            margins = (part[own].tolist() for part in (cells.total, cells.row, cells.column))
            law = sum_law(zip(*margins, strict=True))
            least = min(least, law.as_rare_as(int(cells.observed[own].sum())))
    return least


def _pearson(cells: Deviations) -> float:
    """Return the p-value of Pearson's statistic, changed so that a χ² is safe however sparse the cells.

    Damping bounds its variance, capping each term at the deviance bounds its far tail, and one more degree of
    freedom than its exact mean allows for its steps.
    """
    excess, variance, scale = cells
    terms = excess**2 / (scale + DAMPING)
    over = excess > 0
    terms[over] = np.minimum(terms[over], _deviances(excess[over], scale[over]))
    return chi_square_tail(float(terms.sum()), float((variance / (scale + DAMPING)).sum()) + 1)


def _deviances(excess: Floats, mean: Floats) -> Floats:
    """Return `tails.deviance` for arrays, where no excess is negative."""
    ratio = excess / mean
    closed = 2 * ((mean + excess) * np.log1p(ratio) - excess)
    return np.where(ratio < 1e-4, excess * ratio * (1 - ratio / 3 + ratio**2 / 6), closed)
