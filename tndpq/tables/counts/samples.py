"""The rows used, as the adjusted test takes them: with their controls as floats."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tndpq.kernel.table.adjustment import Control, Sample
from tndpq.kernel.values import Value, Verbatim
from tndpq.tables.counts import counting
from tndpq.tables.counts.arrays import Array, run_starts
from tndpq.tables.counts.columns import Column
from tndpq.tables.counts.counts import Counts, too_many_cells
from tndpq.tables.counts.dictionaries import ValueDictionary
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.raw import TooManyCells

_BINS = 1024
"""A cutoff inside one bin can shift the result of so small a share of the rows that no test would see it."""
_MANY = 2**17
_HEAP = 30
"""So many rows with one number could show a gap among themselves."""


def scanned_sample(scanner: Scanner, variables: Sequence[str], controls: Sequence[str]) -> Sample:
    wanted = counting.scanned_names(scanner, variables)
    try:
        scan = scanner.scan(wanted, rounded=controls)
    except TooManyCells:
        raise too_many_cells([*wanted, *controls, *scanner.filters]) from None
    used = counting.with_target(scanner, scan)
    counts = counting.used_counts(scanner, scan, variables, used)
    scan.raw.clear()  # Each column is let go as soon as it is read.
    return _sample(counts, {name: _control(scan.values.pop(name).take(used)) for name in sorted({*controls})})


def counted_sample(counts: Counts, variables: Sequence[str], controls: Sequence[str]) -> Sample:
    return _sample(counts.over(variables), {name: _control(counts.column(name)) for name in sorted(controls)})


def finely_binned(counts: Counts, given: Sequence[str]) -> Sample:
    """Return a sample whose controls are the `given` variables and the last, which is continuous.

    If that has too many numbers to be codes, they are rounded down to their quantiles. No rule does this:
    it serves where a test only asks whether far coarser bins made a gap.
    """
    *variables, name = counts.variables
    numbers, labels = _control(counts.column(name))
    if labels is None and len(numbers) > _MANY:
        values, place = np.unique(numbers, return_inverse=True)
        rows = np.bincount(place, counts.weights.floats())
        if len(values) > max(_MANY, 0.8 * rows.sum()):
            # A heap has a bin to itself, since it may lie at a cutoff and hold more of one group.
            alone = (rows >= _HEAP) | np.isnan(values)
            starts = alone | np.roll(alone, 1)
            starts[:: len(values) // _BINS] = True
            bins = Column(ValueDictionary(range(starts.sum())), (starts.cumsum() - 1)[place])
            counts = Counts(counts.variables, [*counts.columns[:-1], bins], counts.weights).added()
            numbers = values[starts][counts.column(name).entries]
    controls = {other: _control(counts.column(other)) for other in given} | {name: Control(numbers, labels)}
    return _sample(counts.over(variables), dict(sorted(controls.items())))


def hardly_repeats(counts: Counts) -> bool:
    """Return whether, of the many numbers in one column, 99% differ and none is heaped."""
    if counts.size <= _MANY or not counts.columns[0].continuous:
        return False
    numbers, rows = counts.columns[0].floats(), counts.weights.floats()
    ties = np.unique(numbers, return_counts=True)[1]
    return bool(len(ties) > 0.99 * rows.sum() and ties.max() * rows.max() < _HEAP)


def _control(column: Column) -> Control:
    """Return numbers if every row has one or is blank, and else categories, as a `distinct` column has."""
    column = column.compact()
    if all(_is_number(value) for value in column.values.listed if value):
        return Control(column.floats() + 0.0)  # No zero is negative.
    labels, places = column.factorized()
    return Control(places.astype(np.float64), tuple(labels))


def _is_number(value: Value) -> bool:
    return value.number is not None and value.number.adjusted() < 308 and not isinstance(value, Verbatim)


def _sample(counts: Counts, controls: dict[str, Control]) -> Sample:
    """Return the rows in the order of a hash of their controls, which is quicker than sorting by each."""
    cells, cell = counts.grouped()
    bits = [_bits(control.numbers) for control in controls.values()]
    order = np.lexsort((cell, _hashed(bits, len(cell))))
    fresh = np.arange(len(cell)) == 0
    while bits:
        fresh |= run_starts(bits.pop()[order])
    for name, control in controls.items():
        controls[name] = Control(control.numbers[order[fresh]], control.labels)
    cell = cell[order].astype(np.intp)
    (starts,) = (fresh | run_starts(cell)).nonzero()
    profile, weights = (fresh.cumsum() - 1)[starts], np.add.reduceat(counts.weights.floats()[order], starts)
    return Sample(cells.cells(), cell[starts], profile, weights, controls)


def _bits(numbers: Array) -> NDArray[np.uint64]:
    numbers[np.isnan(numbers)] = np.nan  # There are many NaNs, and this is one.
    return numbers.view(np.uint64)


def _hashed(columns: Iterable[NDArray[np.uint64]], rows: int) -> NDArray[np.uint64]:
    hashed = np.zeros(rows, np.uint64)
    for column in columns:
        hashed += column
        for shift, factor in ((32, 0xBF58476D1CE4E5B9), (29, 0x94D049BB133111EB)):
            hashed ^= hashed >> np.uint64(shift)
            hashed *= np.uint64(factor)
    return hashed
