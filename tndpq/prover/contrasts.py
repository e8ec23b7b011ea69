"""Which cells differ most. This only chooses what to show or to propose."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from math import inf
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, cast

from tndpq.kernel.evidence import Gap, widest_pair
from tndpq.kernel.source import Source
from tndpq.kernel.table.cutoffs import Cumulative
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.trusted import CellMoments, StratifiedCounts, Tally, Weight
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.text import value_order

if TYPE_CHECKING:
    from tndpq.tables.counts.strata import ArrayStrata

FEWEST_ROWS = 5
"""In a sample, a smaller cell is never named, and is a witness only where nothing else decides."""

ENOUGH_ROWS = 10
"""In a sample, a smaller cell is named only if the kernel accepts it as a witness."""

_SHORTLIST, _MOST_VALUES = 2_000, 30
_POSITIVE = {Value(text) for text in ("1", "true", "yes")}

Limits = Callable[[Tally], tuple[float, float]]


def _is_positive(value: Value) -> bool:
    return Value(value.spelling) in _POSITIVE


@dataclass(frozen=True)
class Contrast:
    """Two groups' shares of one target value in one stratum. `score` is the gap's lower limit."""

    stratum: Key
    value: Value
    higher: Key
    lower: Key
    tallies: tuple[Tally, Tally]
    score: float

    @staticmethod
    def of(gap: Gap) -> "Contrast":
        return Contrast(gap.stratum, gap.value, gap.higher, gap.lower, gap.tallies, float(gap.size))

    def at(self, stratum: Key) -> "Contrast":
        """Return the same in another stratum, which has the same counts."""
        return Contrast(stratum, self.value, self.higher, self.lower, self.tallies, self.score)

    @property
    def gap(self) -> Fraction:
        return self.tallies[0].mean - self.tallies[1].mean

    @property
    def rows(self) -> Weight:
        return min(tally.n for tally in self.tallies)

    @property
    def known(self) -> bool:
        return MISSING not in (*self.stratum, *self.higher, *self.lower, self.value)


def telling_values(source: Source, target: str) -> Sequence[Value]:
    """Return the values worth comparing: of two, one mirrors the other."""
    values = source.values(target)
    if len(values) != 2:
        return values
    return [max(values, key=lambda value: (value != MISSING, _is_positive(value), value_order(value)))]


def kernel_limits(strata: Strata, level: Fraction) -> Limits:
    return cast(Limits, partial(strata.limits, level=level))


def rough_limits(level: Fraction, narrowed: float = 1) -> Limits:
    """Return Wilson's limits, or for a mean normal ones: far quicker than the kernel's."""
    z = -narrowed * NormalDist().inv_cdf(float(level) / 2)

    def limits(tally: Tally) -> tuple[float, float]:
        return _rough(*tally, z)

    return limits


def _rough(n: Any, total: Any, squares: Any, z: float) -> tuple[Any, Any]:
    """Return the limits of one cell, or of each in arrays of floats."""
    n, mean = 1.0 * n, 1.0 * (total / n)
    if squares is not None:
        variance = 1.0 * squares / n - mean * mean
        reach = z * (abs(variance) / n) ** 0.5 + z * z / (4 * n)
        return mean - reach, mean + reach
    centre, reach = mean + z * z / (2 * n), z * (mean * (1 - mean) / n + (z / n) ** 2 / 4) ** 0.5
    return (centre - reach) / (1 + z * z / n), (centre + reach) / (1 + z * z / n)


def cell_moments(strata: Strata, value: Value) -> CellMoments:
    """Return one value's moments in every cell of the compared strata, as arrays."""
    import numpy as np

    counts = cast("ArrayStrata", strata.counts)
    if strata.by_probability:
        return strata.counts.compared_moments(tuple(own == value for own in strata.values(())))
    if not isinstance(strata, Cumulative):
        return counts.compared_hits(value)
    tallies = (strata.tally(key, group, value) for key in strata.compared for group in strata.groups(key))
    totals = np.array([tally.total for tally in tallies], object)
    return counts.compared_cells._replace(total=totals, squares=totals)


def promising(
    strata: Strata,
    values: Sequence[Value],
    level: Fraction,
    fewest: int = 0,
    narrowed: float = 1,
    beyond: float = inf,
) -> Strata:
    """Return the strata of a sample, or of very many those whose `rough_limits` lie furthest apart.

    Only cells of `fewest` rows count. No stratum whose limits lie `beyond` so far apart is left out.
    """
    if strata.pairs <= _SHORTLIST or len(strata) <= _SHORTLIST or len(values) > _MOST_VALUES:
        return strata
    if isinstance(strata, Cumulative):  # A part of its rows would have other cutoffs.
        return strata
    import numpy as np

    z = -narrowed * NormalDist().inv_cdf(float(level) / 2)
    counts, scores = cast("ArrayStrata", strata.counts), np.full(len(strata), -np.inf)
    for value in values:
        stratum, _, *sums, unit = cell_moments(strata, value)
        n, total, squares = (np.asarray(column / unit**power, float) for power, column in enumerate(sums))
        low, high = _rough(n, total, squares if strata.by_probability else None, z)
        counted = n >= fewest
        highest, lowest = np.full(len(strata), -np.inf), np.full(len(strata), np.inf)
        np.maximum.at(highest, stratum[counted], low[counted])
        np.minimum.at(lowest, stratum[counted], high[counted])
        several = np.bincount(stratum[counted], minlength=len(strata)) > 1
        scores[several] = np.maximum(scores, highest - lowest)[several]
    best = np.argsort(-scores, kind="stable")[: max(_SHORTLIST, int((scores > beyond).sum()))]
    best = best[scores[best] > -np.inf]
    shortlist = counts.at(best if len(best) else counts.compared_cells.stratum[:_SHORTLIST])
    return replace(strata, counts=cast(StratifiedCounts, shortlist))


def ranked(strata: Strata, values: Sequence[Value], limits: Limits, fewest: int = 0) -> list[Contrast]:
    """Return the most telling pair of cells in each stratum, the strongest first."""
    pairs = strata.each(strata.compared, lambda key: [*_in_stratum(strata, key, values, limits, fewest)])
    contrasts = [
        contrast.at(key) for key, own in zip(strata.compared, pairs, strict=True) for contrast in own
    ]
    return sorted(
        contrasts,
        key=lambda contrast: (
            -contrast.score,
            -contrast.rows,
            contrast.stratum,
            contrast.value,
            contrast.higher,
        ),
    )


def _in_stratum(
    strata: Strata, key: Key, values: Sequence[Value], limits: Limits, fewest: int
) -> Iterator[Contrast]:
    if strata.alike(key):
        return
    every = sorted(group for group in strata.groups(key) if not fewest or strata.rows(key, group) >= fewest)
    # Only known groups can be a witness, so a missing one must not crowd them out.
    known = [group for group in every if MISSING not in group]
    for groups in [known] if known == every else [known, every]:
        contrasts = []
        for value in (strata.values(key) if len(values) > 2 else values) if len(groups) > 1 else ():
            tallies = {group: strata.tally(key, group, value) for group in groups}
            ends = {group: limits(tally) for group, tally in tallies.items()}
            _, higher, lower = widest_pair(ends, surely=True)
            if tallies[higher].mean < tallies[lower].mean:
                higher, lower = lower, higher
            score = float(ends[higher][0] - ends[lower][1])
            contrasts.append(Contrast(key, value, higher, lower, (tallies[higher], tallies[lower]), score))
        contrasts = [
            contrast for contrast in contrasts if contrast.gap and (groups is known or not contrast.known)
        ]
        if contrasts:
            yield max(contrasts, key=lambda contrast: contrast.score)
