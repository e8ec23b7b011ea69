"""A score, gathered into steps, so that all later work follows the steps and not its distinct values."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate, pairwise, repeat

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Key, Value
from tndpq.numerals import significant
from tndpq.observational.study.extended import STEP_PARTS, CountedColumns
from tndpq.observational.study.sides import Sides
from tndpq.tables.read.cells import as_number, first_text
from tndpq.text import plain

MOST_BANDS = 20
"""A score with more values is put into bands at its deciles."""
MOST_STEPS = STEP_PARTS + 1
"""A score with more values has its cutoffs at its percentiles."""
_LARGEST_POWER = 300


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

    Of very many `values`, some between the steps may be left out.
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

    def band_floors(self) -> dict[Value, Value]:
        """For each value, the lowest of its band."""
        starts, floors = {self.steps[step] for step in self.bands}, {}
        floor = self.values[0]
        for value in self.values:
            floors[value] = floor = value if value in starts else floor
        return floors


def read_scale(
    cells: CountedColumns,
    variable: str,
    protected: tuple[str, ...],
    outcome: Sides | None,
    flag: Sides | None,
) -> Scale:
    column, weights = cells.columns[variable], dict[Value, Weight]()
    for value, weight in zip(column, cells.weights, strict=True):
        if value:
            weights[value] = weights.get(value, 0) + weight
    if (text := first_text(weights)) is not None:
        message = f"the score `{variable}` holds the text `{text.spelling[:80]}`"
        kinds = "a number, an amount in one currency, a date or an ordered label"
        advice = f"a score is {kinds}; if that means an empty cell, list it under --missing"
        raise TndpqError("not-a-number", message, advice)
    if not weights:
        raise TndpqError("no-rows", f"`{variable}` is empty in every row used", "drop --score")
    units, unit = _in_units(variable, weights)
    values = sorted(units, key=units.__getitem__)
    running = list(accumulate(map(weights.__getitem__, values)))

    def quantiles(parts: int) -> set[int]:
        return {bisect_right(running, Fraction(running[-1] * part, parts)) for part in range(parts)}

    half = Fraction(running[-1], 2)
    lower, upper = bisect_left(running, half), bisect_right(running, half)
    everything = set(range(min(len(values), MOST_STEPS)))
    bands = everything if len(values) <= MOST_BANDS else quantiles(10)
    steps = everything if len(values) <= MOST_STEPS else quantiles(STEP_PARTS) | {lower + 1}
    starts = sorted(steps - {len(values)})
    places = {value: (bisect_right(starts, at) - 1, units[value]) for at, value in enumerate(values)}

    sums: dict[tuple[Key, bool | None, bool | None, int], list[Weight]] = {}
    groups = zip(*(cells.columns[name] for name in protected), strict=True)
    outcomes, flags = _truths(cells, outcome), _truths(cells, flag)
    scored: dict[bool | None, list[int]] = {True: [], False: [], None: []}
    totals = cells.totals or repeat(None, len(column))
    rows = zip(groups, outcomes, flags, column, cells.weights, totals, strict=True)
    for group, truth, flagged, value, weight, true in rows:
        if value:
            step, score = places[value]
            both = sums.setdefault((group, truth, flagged, step), [0, 0])
            both[0] += weight
            both[1] += weight * score if true is None else true * unit
            scored[truth].append(score)
    with_it, without = scored[True], scored[False]
    overlap = with_it and without and min(with_it) <= max(without) and min(without) <= max(with_it)
    return Scale(
        variable,
        values,
        steps=[values[at] for at in starts],
        bands=[step for step, at in enumerate(starts) if at in bands],
        median=Fraction(units[values[lower]] + units[values[upper]], 2 * unit),
        first_above_median=bisect_right(starts, lower),
        first_from_median=bisect_left(starts, upper),
        separates=not overlap,
        slices=[Slice(*key, weight, Fraction(total, unit)) for key, (weight, total) in sums.items()],
    )


def _in_units(variable: str, values: Iterable[Value]) -> tuple[dict[Value, int], int]:
    """Each score as a whole number of 1/unit, and that unit: sums stay exact, and quick."""
    parts = {value: as_number(value).partition("e") for value in values}  # A key is digits and a power.
    powers = {value: int(power or 0) for value, (_, _, power) in parts.items()}
    places = max(0, -min(powers.values()))
    digits = max(value.number.adjusted() for value in parts if value.number is not None)
    if places > limits.CELL_DIGITS or digits > _LARGEST_POWER:
        raise TndpqError("limit", f"a score in `{variable}` has too many digits", "round or rescale it")
    return {value: int(parts[value][0]) * 10 ** (powers[value] + places) for value in parts}, 10**places


def _truths(cells: CountedColumns, sides: Sides | None) -> list[bool | None]:
    if sides is None or sides.variable == cells.table.probability_variable:
        return list(repeat(None, len(cells.weights)))
    return list(map({sides.positive: True, sides.negative: False}.get, cells.columns[sides.variable]))
