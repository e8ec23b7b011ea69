"""The rows used as arrays, with controls that may be continuous: no number becomes an object."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tndpq.kernel.adjustment import Control, Sample
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value, Verbatim
from tndpq.tables.counts import counting
from tndpq.tables.counts.arrays import Indices, ScannedRows, scan_by_row
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.counts.units import UnitScanner
from tndpq.tables.engines.floats import Numbers
from tndpq.tables.engines.raw import AS_NUMBER, Key, RowColumn, TooManyCells

_STAND_IN = "7e-77"
"""For the plain numbers, while the other cells of their column are read."""


def scanned_sample(scanner: Scanner, variables: Sequence[str], controls: Sequence[str]) -> Sample:
    spec, names = scanner.spec, scanner.names
    apart = [name for name in controls if name not in names.lets and len(names.columns(name)) == 1]
    own = [spec.target, *(line.column for line in spec.probabilities)]
    wanted = [*variables, *(name for name in controls if name not in apart), *filter(None, own)]
    wanted = [name for name in dict.fromkeys(wanted) if name != names.chance]
    keys = {name: scanner.number_key(names.columns(name)[0]) for name in apart}
    keys |= {name: Key(keys[name].column) for name in spec.distinct if name in keys}
    while True:
        scan, cell, weights, occurs, columns = _by_row(scanner, wanted, list(keys.values()))
        fetched = dict(zip(keys, columns, strict=True))
        read = {name: _read(scanner, name, keys[name], each, occurs) for name, each in fetched.items()}
        if not (again := [name for name, values in read.items() if values is None]):
            break
        keys |= {name: Key(keys[name].column) for name in again}
    used = counting.with_target(scanner, scan)
    (rows,) = (np.array(used)[cell] & (weights > 0)).nonzero()
    found = {name: _control(scan.values[name], cell[rows]) for name in controls if name not in apart}
    empty = [float(value.number) for value in spec.missing if value.number is not None]
    del columns
    for name in apart:  # Each column is let go as soon as it is read.
        _, codes, numbers = fetched.pop(name)
        found[name] = _control(
            read[name] or [], codes[rows], None if numbers is None else numbers[rows], empty
        )
    cells = counting.used_columns(scanner, scan, [name for name in variables if name != names.chance], used)
    places = (np.cumsum(used) - 1)[cell[rows]]
    return _in_order(
        list(zip(*(cells[name] for name in variables), strict=True)), places, weights[rows], found
    )


def counted_sample(counts: Mapping[tuple[Any, ...], Weight], width: int, controls: Sequence[str]) -> Sample:
    """From counts over `width` variables and then the controls."""
    rows = np.arange(len(counts))
    found = {name: _control([cell[at] for cell in counts], rows) for at, name in enumerate(controls, width)}
    return _in_order([cell[:width] for cell in counts], rows, np.array([*counts.values()], np.float64), found)


def _by_row(scanner: Scanner, wanted: Sequence[str], beside: Sequence[Key]) -> ScannedRows:
    try:
        if isinstance(scanner, UnitScanner):
            return scanner.by_row(wanted, beside)
        return scan_by_row(scanner, wanted, beside=beside)
    except TooManyCells:
        raise counting.too_many_cells([*wanted, *scanner.filters]) from None


def _read(
    scanner: Scanner, name: str, key: Key, column: RowColumn, occurs: NDArray[np.bool_]
) -> list[Value] | None:
    """The value of each text. None if the plain numbers must be read as texts too."""
    seen = np.zeros(len(column.texts) + 1, bool)
    seen[column.codes[occurs]] = True
    texts, plain = list(compress(column.texts, seen)), bool(seen[AS_NUMBER])
    if plain and scanner.marks.in_doubt(key.mark, texts):
        return None
    values = scanner.values_of(name, {key.column: texts + [_STAND_IN] * plain})
    if plain and any(value and value.number is None for value in values):
        return None
    read = dict(zip(texts, values, strict=False))
    return [read.get(text, Value("")) for text in column.texts]


def _control(
    values: Sequence[Value], codes: Indices, plain: Numbers | None = None, empty: Sequence[float] = ()
) -> Control:
    """It is a number if every value in these rows is. A `distinct` column's values are codes."""
    seen = np.zeros(len(values) + 1, bool)
    seen[codes] = True
    present = set(compress(values, seen))
    if all(_is_number(value) for value in present if value):
        table = [float(value.number) if value.number is not None else np.nan for value in values]
        numbers = np.array([*table, np.nan])[codes]
        if plain is not None:
            np.copyto(numbers, plain, where=(codes == AS_NUMBER) & ~np.isin(plain, empty))
        return Control(numbers + 0.0)  # No zero is negative.
    places = {label: place for place, label in enumerate(sorted(present))}
    return Control(np.array([places.get(value, 0) for value in values], np.float64)[codes], tuple(places))


def _is_number(value: Value) -> bool:
    return value.number is not None and value.number.adjusted() < 308 and not isinstance(value, Verbatim)


def _in_order(
    cells: Sequence[tuple[Any, ...]], cell: Indices, weights: Numbers, controls: dict[str, Control]
) -> Sample:
    """Rows go by a hash of their controls, which is quicker than sorting by each and as sure an order."""
    places = {each: place for place, each in enumerate(sorted(set(cells)))}
    cell = np.array([places[each] for each in cells], np.intp)[cell]
    bits = {name: _bits(controls[name].numbers) for name in sorted(controls)}
    order = np.lexsort((cell, _hashed(bits.values(), len(cell))))
    fresh = np.zeros(len(cell), bool)
    fresh[0] = True
    while bits:
        fresh[1:] |= np.diff(bits.popitem()[1][order]) != 0
    for name, control in controls.items():
        controls[name] = Control(control.numbers[order[fresh]], control.labels)
    cell = cell[order]
    (starts,) = (fresh | np.r_[False, np.diff(cell) != 0]).nonzero()
    profile, sums = (np.cumsum(fresh) - 1)[starts], np.add.reduceat(weights[order], starts)
    return Sample(list(places), cell[starts], profile, sums, dict(sorted(controls.items())))


def _bits(numbers: Numbers) -> NDArray[np.uint64]:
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
