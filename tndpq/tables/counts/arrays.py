"""A scan that also says which cell each row is in, so that the rows can be worked on as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tndpq import limits
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.engines.clocks import Clock
from tndpq.tables.engines.floats import Numbers
from tndpq.tables.engines.raw import AS_NUMBER, Grouped, Key, RowColumn, TooManyCells
from tndpq.tables.read.cells import BLANK

Indices = NDArray[np.intp]


class ScannedRows(NamedTuple):
    """Each row has a `cell` of the scan and a weight. An empty or weightless row never `occurs`."""

    scan: Scan
    cell: Indices
    weights: Numbers
    occurs: NDArray[np.bool_]
    beside: list[RowColumn]


def combinations_of(codes: Iterable[Indices], rows: int) -> tuple[Indices, Indices]:
    """One row of each combination of these codes, in their order, and each row's combination."""
    joined, size = np.zeros(rows, np.intp), 1
    for column in codes:
        width = int(column.max(initial=0)) + 1
        if size * width >= 2**62:
            joined, size = np.unique(joined, return_inverse=True)[1], rows
        joined *= width
        joined += column
        size *= width
    if size <= rows:  # Then a table of all that could occur is quicker than a sort.
        firsts = np.full(size, rows)
        np.minimum.at(firsts, joined, np.arange(rows))
        return firsts[firsts < rows], (np.cumsum(firsts < rows) - 1)[joined]
    _, first, combination = np.unique(joined, return_index=True, return_inverse=True)
    return first, combination


def scan_by_row(
    scanner: Scanner, wanted: Sequence[str], filtered: bool = True, beside: Sequence[Key] = ()
) -> ScannedRows:
    """The cells get their meaning as any scan's do. The columns `beside` are fetched for the same rows."""
    spec, names = scanner.spec, scanner.names
    columns, lets = names.needed([*wanted, *(scanner.filters if filtered else ())])
    read = columns if spec.weight is None else [*columns, spec.weight]
    keys = [Key(place) for place in dict.fromkeys(place for name in read for place in names.columns(name))]
    keys = keys or [Key(0)]
    wheres = spec.wheres if filtered else ()
    # A control that a condition reads too would otherwise make a cell of each row.
    cut = scanner.keys(columns, [*wanted, *read[len(columns) :]], [*lets, *wheres])
    controls = {key.column for key in beside if key.column in cut and cut[key.column].cuts}
    coarse = [replace(cut[key.column], text_at_cuts=True) if key.column in controls else key for key in keys]
    fetched = scanner.source.arrays([*coarse, *beside])
    pairs = list(zip(coarse, fetched, strict=False))
    if any(key.cuts and scanner.marks.in_doubt(key.mark, column.texts) for key, column in pairs):
        fetched = scanner.source.arrays([*keys, *beside])
    else:
        fetched[: len(keys)] = [_with_stand_ins(key, column) for key, column in pairs]
    clocks = {names.columns(name)[0]: scanner.clock(name) for name in columns if name not in wanted}
    own = [_shortened(column, clocks.get(key.column)) for key, column in zip(keys, fetched, strict=False)]
    rows = len(fetched[0].codes)
    first, cell = combinations_of((column.codes for column in own), rows)
    if len(first) > limits.CELLS:
        raise TooManyCells
    texts = [list(map(column.texts.__getitem__, column.codes[first].tolist())) for column in own]
    present = np.ones(rows, bool)
    blank = np.logical_and.reduce([_blank(column) for column in fetched]).nonzero()[0]
    empty = blank[: scanner.source.empty_rows()] if len(blank) else blank  # Such rows are all alike.
    present[empty] = False
    amounts = np.bincount(cell[present], minlength=len(first))
    scan = scanner.interpret(keys, Grouped(texts, amounts.tolist()), columns, lets, wheres, empty=len(empty))
    occurs, units = np.array(scan.occurs, bool), np.zeros(len(first))
    units[occurs] = np.array(scan.weights, np.float64) / amounts[occurs]
    places = np.maximum(np.cumsum(occurs) - 1, 0)
    # Only an exact table's weights may be fractions.
    weights = (units if spec.exact and spec.weight else units.round())[cell] * present
    return ScannedRows(scan, places[cell], weights, weights > 0, fetched[len(keys) :])


def _with_stand_ins(key: Key, column: RowColumn) -> RowColumn:
    """The column as texts alone, where all the numbers between two cuts share one."""
    if column.numbers is None:
        return column
    slots = np.searchsorted([low for low, _ in key.bands()], column.numbers)
    codes = np.where(column.codes == AS_NUMBER, len(column.texts) + slots, column.codes)
    return RowColumn([*column.texts, *key.stand_ins()], codes)


def _shortened(column: RowColumn, clock: Clock | None) -> RowColumn:
    if clock is None:
        return column
    places: dict[str, int] = {}
    codes = [places.setdefault(clock.shortened(text), len(places)) for text in column.texts]
    return RowColumn(list(places), np.array(codes, np.intp)[column.codes])


def _blank(column: RowColumn) -> NDArray[np.bool_]:
    blank: NDArray[np.bool_] = np.array([*(not text.strip(BLANK) for text in column.texts), False])
    return blank[np.asarray(column.codes, np.intp)]  # The last place is that of a number.
