"""A score, gathered into steps, so that all later work follows the steps and not its distinct values."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Key, Value
from tndpq.numerals import significant
from tndpq.observational.study.extended import CountedColumns
from tndpq.observational.study.sides import Sides
from tndpq.tables import Column, Counts
from tndpq.tables.counts.arrays import Array, combinations, sums
from tndpq.tables.read.cells import first_text
from tndpq.text import plain

MOST_BANDS = 20
"""A score with more values is put into bands at its deciles."""
MOST_SCORE_STRATA = 1_000
"""Sufficiency compares people of equal score, or of equal band if the score has more values than this."""
_PERCENTILES = 100
MOST_STEPS = _PERCENTILES + 1
"""A score with more values has its cutoffs at its percentiles."""
_LARGEST_POWER = 300
_TRUTHS = (None, False, True)


def number(value: Value) -> float:
    return plain(Fraction(value.number or 0))


@dataclass(frozen=True)
class Slice:
    """The rows of one intersection, outcome and flag in one step: their weight and their sum of scores."""

    group: Key
    outcome: bool | None
    flagged: bool | None
    step: int
    weight: Weight
    total: Fraction


@dataclass(frozen=True)
class Scale:
    """`steps` are the lowest scores of the steps, and `bands` the steps at which a band starts.

    Of more `values` than `MOST_SCORE_STRATA`, most that lie between the steps are left out.
    """

    variable: str
    values: list[Value] = field(repr=False)
    steps: list[Value]
    bands: list[int]
    median: Fraction
    first_above_median: int
    first_from_median: int
    separates: bool
    """Whether some cutoff parts the positive outcomes from the negative."""
    slices: list[Slice] = field(repr=False)

    @property
    def banded(self) -> bool:
        return len(self.values) > len(self.bands)

    @property
    def floors(self) -> list[float]:
        return [number(self.steps[step]) for step in self.bands]

    def band_labels(self) -> list[str]:
        if not self.banded:
            return [str(value) for value in self.values]
        *floors, top = (significant(edge, 6) for edge in (*self.floors, number(self.values[-1])))
        return [*(f"[{low}, {high})" for low, high in pairwise(floors)), f"[{floors[-1]}, {top}]"]


def read_scale(
    cells: CountedColumns,
    variable: str,
    protected: tuple[str, ...],
    outcome: Sides | None,
    flag: Sides | None,
) -> Scale:
    counts = cells.counts.take(~cells.counts.column(variable).blank)
    if not counts:
        raise TndpqError("no-rows", f"`{variable}` is empty in every row used", "drop --score")
    column = counts.column(variable).compact()
    units, unit = _in_units(variable, column)
    some, place = column.by_number()
    running = counts.weights.by(place, len(some)).numerators.cumsum()
    rows, distinct = int(running[-1]), len(some)

    def quantiles(parts: int) -> set[int]:
        return set(running.searchsorted([rows * part // parts for part in range(parts)], "right").tolist())

    lower, upper = int(running.searchsorted((rows + 1) // 2)), int(running.searchsorted(rows // 2, "right"))
    everything = set(range(min(distinct, MOST_STEPS)))
    bands = everything if distinct <= MOST_BANDS else quantiles(10)
    starts = sorted(
        (everything if distinct <= MOST_STEPS else quantiles(_PERCENTILES) | {lower + 1}) - {distinct}
    )
    shown = sorted({*range(min(distinct, MOST_SCORE_STRATA + 1)), *starts, lower, upper, distinct - 1})

    outcomes, flags = (_truths(cells, counts, sides) for sides in (outcome, flag))
    step = np.searchsorted(starts, place, "right") - 1
    groups = counts.over(protected)
    first, part = combinations(
        [*(group.codes for group in groups.columns), outcomes, flags, step], counts.size
    )
    totals = sums(part, len(first), counts.weights.numerators, units).tolist()
    slices = map(
        Slice,
        groups.cells(first),
        map(_TRUTHS.__getitem__, outcomes[first].tolist()),
        map(_TRUTHS.__getitem__, flags[first].tolist()),
        step[first].tolist(),
        counts.weights.by(part, len(first)).tolist(),
        (Fraction(total, unit * counts.weights.denominator) for total in totals),
    )
    with_it, without = (place[outcomes == _TRUTHS.index(truth)] for truth in (True, False))
    overlap = len(with_it) and len(without)
    if overlap:
        (low, high), (other_low, other_high) = (
            units[some[[own.min(), own.max()]]] for own in (with_it, without)
        )
        overlap = low <= other_high and other_low <= high
    return Scale(
        variable,
        column.cells(some[shown]),
        steps=column.cells(some[starts]),
        bands=[step for step, at in enumerate(starts) if at in bands],
        median=Fraction(sum(units[some[[lower, upper]]].tolist()), 2 * unit),
        first_above_median=bisect_right(starts, lower),
        first_from_median=bisect_left(starts, upper),
        separates=not overlap,
        slices=list(slices),
    )


def _in_units(variable: str, column: Column) -> tuple[Array, int]:
    """Return each row's score as a whole number of 1/unit, and that unit, so that sums stay exact."""
    if (text := first_text(listed := column.values.listed)) is not None:
        message = f"the score `{variable}` holds the text `{text.spelling[:80]}`"
        kinds = "a number, an amount in one currency, a date or an ordered label"
        advice = f"a score is {kinds}; if that means an empty cell, list it under --missing"
        raise TndpqError("not-a-number", message, advice)
    places = column.values.places()
    if places > limits.CELL_DIGITS or any(value.number.adjusted() > _LARGEST_POWER for value in listed):
        raise TndpqError("limit", f"a score in `{variable}` has too many digits", "round or rescale it")
    return column.values.in_units(places)[column.entries], 10**places


def _truths(cells: CountedColumns, counts: Counts, sides: Sides | None) -> Array:
    """Return each row's side, as a place in `_TRUTHS`."""
    if sides is None or sides.variable == cells.table.probability_variable:
        return np.zeros(counts.size, np.int8)
    column = counts.column(sides.variable)
    return column.isin([sides.negative]) + 2 * column.isin([sides.positive])
