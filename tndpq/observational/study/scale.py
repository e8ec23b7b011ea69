"""A score, gathered into steps, so that all later work follows the steps and not its distinct values.

Over 20 distinct scores, calibration, the cutoffs tested, independence and separation use bands at the
deciles. Over 101, the ROC points are at the percentiles. Over 1,000, sufficiency uses the bands too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Key, Value
from tndpq.numerals import significant
from tndpq.observational.study.sides import Sides
from tndpq.tables import Column, Counts
from tndpq.tables.counts.arrays import Array, combinations, sums
from tndpq.tables.read.cells import first_text
from tndpq.text import plain

MOST_BANDS = 20
"""A score with more values is put into bands at its deciles."""
_PERCENTILES = 100
MOST_STEPS = _PERCENTILES + 1
"""A score with more values has its cutoffs at its percentiles."""
_LARGEST_POWER = 300
_TRUTHS = (None, False, True)


def number(value: Value) -> float:
    return plain(Fraction(value.number or 0))


class ScoreCell(NamedTuple):
    """The rows of one intersection, outcome and flag in one step: their weight and their sum of scores."""

    group: Key
    outcome: bool | None
    flagged: bool | None
    step: int
    weight: Weight
    total: int
    """In multiples of 1 over the scale's `unit`."""


@dataclass(frozen=True)
class Scale:
    """`steps` are the lowest scores of the steps, and `bands` the steps at which a band starts."""

    variable: str
    distinct: int
    steps: list[Value]
    highest: Value
    bands: list[int]
    middle: list[Value]
    """The two scores whose mean is the median. No step has scores on both sides of it."""
    separates: bool
    """Whether some cutoff parts the positive outcomes from the negative."""
    cells: list[ScoreCell] = field(repr=False)
    unit: int

    @property
    def banded(self) -> bool:
        return self.distinct > len(self.bands)

    @property
    def floors(self) -> list[float]:
        return [number(self.steps[step]) for step in self.bands]

    @property
    def median(self) -> Fraction:
        return Fraction(sum(Fraction(value.number or 0) for value in self.middle), 2)

    def band_labels(self) -> list[str]:
        if not self.banded:
            return [str(value) for value in self.steps]
        *floors, top = (significant(edge, 6) for edge in (*self.floors, number(self.highest)))
        return [*(f"[{low}, {high})" for low, high in pairwise(floors)), f"[{floors[-1]}, {top}]"]

    def mean(self, cells: Sequence[ScoreCell]) -> Fraction | None:
        weight = sum(cell.weight for cell in cells)
        return Fraction(sum(cell.total for cell in cells), weight * self.unit) if cells else None


def read_scale(
    counts: Counts,
    variable: str,
    protected: Sequence[str],
    outcome: Sides | None = None,
    flag: Sides | None = None,
) -> Scale:
    counts = counts.take(~counts.column(variable).blank)
    if not counts:
        raise TndpqError("no-rows", f"`{variable}` is empty in every row used", "drop --score")
    column = counts.column(variable).compact()
    units, unit = _in_units(variable, column)
    row_of_rank, ranks = column.by_number()
    running = counts.weights.by(ranks, distinct := len(row_of_rank)).numerators.cumsum()
    rows = int(running[-1])

    def quantiles(parts: int) -> set[int]:
        return set(running.searchsorted([rows * part // parts for part in range(parts)], "right").tolist())

    lower, upper = int(running.searchsorted((rows + 1) // 2)), int(running.searchsorted(rows // 2, "right"))
    bands = range(distinct) if distinct <= MOST_BANDS else quantiles(10)
    starts = list(range(min(distinct, MOST_STEPS)))
    if distinct > MOST_STEPS:  # A step starts just above the median too.
        starts = sorted((quantiles(_PERCENTILES) | {lower + 1}) - {distinct})

    groups, outcomes, flags = counts.over(protected), _truths(counts, outcome), _truths(counts, flag)
    steps = (np.searchsorted(starts, np.arange(distinct), "right") - 1)[ranks]
    first, cell_of = combinations(
        [*(own.codes for own in groups.columns), outcomes, flags, steps], counts.size
    )
    cells = map(
        ScoreCell,
        groups.cells(first),
        map(_TRUTHS.__getitem__, outcomes[first].tolist()),
        map(_TRUTHS.__getitem__, flags[first].tolist()),
        steps[first].tolist(),
        counts.weights.by(cell_of, len(first)).tolist(),
        sums(cell_of, len(first), counts.weights.numerators, units).tolist(),
    )
    by_outcome = (ranks[outcomes == _TRUTHS.index(truth)] for truth in (True, False))
    spans = [units[row_of_rank[[own.min(), own.max()]]] for own in by_outcome if len(own)]
    return Scale(
        variable,
        distinct,
        steps=column.cells(row_of_rank[starts]),
        highest=column.cells(row_of_rank[-1:])[0],
        bands=[step for step, rank in enumerate(starts) if rank in bands],
        middle=column.cells(row_of_rank[[lower, upper]]),
        separates=len(spans) < 2 or max(low for low, _ in spans) > min(high for _, high in spans),
        cells=list(cells),
        unit=unit * counts.weights.denominator,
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


def _truths(counts: Counts, sides: Sides | None) -> Array:
    """Return each row's side, as a place in `_TRUTHS`."""
    if sides is None:
        return np.zeros(counts.size, np.int8)
    column = counts.column(sides.variable)
    return column.isin([sides.negative]) + 2 * column.isin([sides.positive])
