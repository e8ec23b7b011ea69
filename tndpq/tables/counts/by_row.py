"""Fetches columns row by row: for a continuous column, `unit`, the adjusted test or a model."""

from collections.abc import Mapping, Set
from dataclasses import replace

from tndpq import limits
from tndpq.kernel.values import Value
from tndpq.tables.engines.clocks import Clock
from tndpq.tables.engines.raw import Key, RawColumn, RawTable, TooManyCells
from tndpq.tables.read import cells


def fetch_rows(
    source: RawTable,
    keys: Mapping[int, Key],
    exact: Mapping[int, bool],
    marks: cells.DecimalMarks,
    missing: Set[Value],
    as_text: bool,
) -> dict[Key, RawColumn]:
    """Return these columns row by row, and those that must be `exact`, each with whether it is continuous.

    Numbers come as floats where that loses nothing, unless `as_text`.
    """
    keys = {place: replace(key, numbers="rounded") if key.cuts else key for place, key in keys.items()}
    for place, floats in exact.items():
        keys[place] = Key(place, numbers="exact", padded=_padded(source, place)) if floats else Key(place)
    asked, most = list(keys.values()) or [Key(0)], limits.ROWS_IN_MEMORY if as_text else limits.ARRAY_ROWS
    while True:
        fetched = dict(zip(asked, source.arrays(asked, most), strict=True))
        if not (mixed := [key for key in asked if not _takes_numbers(key, fetched[key], marks, missing)]):
            break
        asked = [Key(key.column) if key in mixed else key for key in asked]
    fetched = {key: _shortened(column, key.clock) if key.clock else column for key, column in fetched.items()}
    if not as_text and any(len(column.texts) > limits.CELLS for column in fetched.values()):
        raise TooManyCells
    return fetched


def _shortened(column: RawColumn, clock: Clock) -> RawColumn:
    texts, places, _ = RawColumn.of([clock.shortened(text) for text in column.texts])
    return RawColumn(texts, places[column.codes])


def _padded(source: RawTable, column: int) -> int:
    """Return to how many places a column's first numbers are filled with zeros."""
    texts = source.sample[column] if column < len(source.sample) else ()
    parts = {text.partition(".")[2] for text in texts} - {""}
    if len(set(map(len, parts))) == 1 and any(part.endswith("0") for part in parts):
        return min(len(parts.pop()), limits.CELL_DIGITS)
    return 1 if "0" in parts else 0


def _takes_numbers(key: Key, column: RawColumn, marks: cells.DecimalMarks, missing: Set[Value]) -> bool:
    """Return whether the cells that came as numbers mean just that, whatever the column's others."""
    if column.numbers is None:
        return True
    texts = [text for text in column.texts if not missing or Value(text) not in missing]
    return cells.all_numbers(texts) and not marks.in_doubt(key.mark, column.texts)
