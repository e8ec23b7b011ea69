"""A gap between two rates in direct, indirect and spurious parts. docs/statistics.md has the formulas."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from tndpq.kernel.trusted import Tally
from tndpq.stats.tails import normal_quantile


class Counterparts(NamedTuple):
    """The two groups' rows that are alike in confounders and mediators. `stratum` is the confounders'."""

    stratum: Hashable
    baseline: Tally
    group: Tally


@dataclass(frozen=True)
class Span:
    value: float
    low: float
    high: float


class Decomposition(NamedTuple):
    """`rates` are A0 to A3, each with the range that cells without the group's rows leave it.

    `overlap` is the share of the baseline's rows that have a counterpart.
    """

    total: Span
    direct: Span
    indirect: Span
    spurious: Span
    rates: tuple[Span, Span, Span, Span]
    overlap: float


class _Moments(NamedTuple):
    n: float
    mean: float
    scatter: float

    @staticmethod
    def of(tallies: Iterable[Tally]) -> "_Moments":
        sums = [(n, total, total if squares is None else squares) for n, total, squares in tallies]
        n, total, squares = map(sum, zip(*sums, strict=True))
        if not n:
            return _Moments(0, 0, 0)
        return _Moments(float(n), float(Fraction(total, n)), float(squares - Fraction(total * total, n)))

    @property
    def spread(self) -> float:
        """At least the scatter. A 0 and a 1 are added, so that a few equal rows do not look certain."""
        total, squares = self.n * self.mean + 1, self.scatter + self.n * self.mean**2 + 1
        return max(self.scatter, self.n * (squares / (self.n + 2) - (total / (self.n + 2)) ** 2))


class _Level(NamedTuple):
    """The two groups' rows in one cell, in its stratum, or in the whole table."""

    baseline: _Moments
    group: _Moments

    @staticmethod
    def of(cells: Sequence[Counterparts]) -> "_Level":
        return _Level(_Moments.of(each.baseline for each in cells), _Moments.of(each.group for each in cells))


_CELL, _STRATUM, _WHOLE = range(3)
_Nested = tuple[_Level, _Level, _Level]


def decompose(cells: Sequence[Counterparts], level: Fraction | None) -> Decomposition:
    """Each interval misses with chance about `level`. Without one the table is exact."""
    z = 0.0 if level is None else normal_quantile(level / 2)
    strata: dict[Hashable, list[Counterparts]] = {}
    for cell in cells:
        strata.setdefault(cell.stratum, []).append(cell)
    whole = _Level.of(cells)
    middle = {key: _Level.of(members) for key, members in strata.items()}
    fine = [(_Level.of([cell]), middle[cell.stratum], whole) for cell in cells]
    coarse = [(each, each, whole) for each in middle.values()]
    single = [(whole, whole, whole)]

    def part(nested: Sequence[_Nested], later: int, earlier: int | None, z: float) -> Span:
        (low, down), (high, up) = (_difference(nested, later, earlier, fill) for fill in (0, 1))
        return Span((low + high) / 2, max(-1.0, low - z * down), min(1.0, high + z * up))

    first = whole.baseline.mean
    rises = [Span(0, 0, 0), *(part(fine, depth, None, 0) for depth in (_CELL, _STRATUM, _WHOLE))]
    a0, a1, a2, a3 = (Span(first + each.value, first + each.low, first + each.high) for each in rises)
    nothing = Span(0.0, 0.0, 0.0)
    return Decomposition(
        total=part(single, _WHOLE, None, z),
        direct=part(fine, _CELL, None, z),
        indirect=part(fine, _STRATUM, _CELL, z) if len(fine) > len(coarse) else nothing,
        spurious=part(coarse, _WHOLE, _STRATUM, z) if len(coarse) > 1 else nothing,
        rates=(a0, a1, a2, a3),
        overlap=math.fsum(cell.baseline.n for cell, _, _ in fine if cell.group.n) / whole.baseline.n,
    )


def _difference(nested: Sequence[_Nested], later: int, earlier: int | None, fill: int) -> tuple[float, float]:
    """One standardised rate minus another, or minus the baseline's own, and its standard error.

    Where the group has no rows, its later rate is `fill` and its earlier one the opposite. The error adds
    up the square of each row's influence on the result.
    """
    rows = nested[0][_WHOLE].baseline.n

    def rate(at: _Level, otherwise: int) -> float:
        return at.group.mean if at.group.n else otherwise

    def pull(at: _Level) -> float:
        return at.baseline.n / rows / at.group.n

    def rise(levels: _Nested) -> float:
        before = levels[_CELL].baseline.mean if earlier is None else rate(levels[earlier], 1 - fill)
        return rate(levels[later], fill) - before

    estimate = math.fsum(levels[_CELL].baseline.n * rise(levels) for levels in nested) / rows
    of_baseline = 2.0  # Two rows at the extremes, for the same reason as in `spread`.
    of_group = 0.0
    for levels in nested:
        baseline, group = levels[_CELL]
        of_baseline += baseline.n * (rise(levels) - estimate) ** 2
        of_baseline += baseline.scatter if earlier is None else 0
        if group.n:
            signed = [(1, levels[later]), *([] if earlier is None else [(-1, levels[earlier])])]
            slope = sum(sign * pull(at) for sign, at in signed)
            offset = sum(sign * pull(at) * (group.mean - at.group.mean) for sign, at in signed)
            of_group += slope**2 * group.spread + group.n * offset**2
    return estimate, math.sqrt(of_baseline / rows**2 + of_group)
