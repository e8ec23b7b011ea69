"""Cells as a model sees them. It may tell apart what tndpq merges, so here nothing is merged."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tndpq.kernel.values import Value
from tndpq.tables.read.cells import text_of

EMPTY = Value("(empty)")
"""To a model an empty cell is one more definite input, whereas `missing` would hide a value."""


def listed(column: Any) -> list[Any]:
    """The cells of a pandas, Polars, Arrow or NumPy column."""
    method = next(name for name in ("to_pylist", "to_list", "tolist") if hasattr(column, name))
    return list(getattr(column, method)())


def distinct(column: Any) -> tuple[Any, Any]:
    """A code for each cell, and the first place of each code. `1`, `1.0` and `True` all differ."""
    if hasattr(column, "gather"):  # Python's times are coarser than those of Polars.
        column = column.to_physical() if column.dtype.is_temporal() else column
    codes: dict[object, int] = {}
    keys = (_key(cell, place) for place, cell in enumerate(listed(column)))
    coded = np.array([codes.setdefault(key, len(codes)) for key in keys], np.int64)
    return coded, np.unique(coded, return_index=True)[1]


def _key(cell: Any, place: int) -> object:
    if type(cell) in (str, int):
        return cell
    # The text of an array or of an arbitrary object may leave something out, so each is one of a kind.
    plain = type(cell).__module__.partition(".")[0] in ("builtins", "datetime", "decimal", "numpy", "pandas")
    whole = isinstance(cell, str | bytes) or not hasattr(cell, "__len__")
    return (type(cell), repr(cell)) if plain and whole else (place,)


def named(cells: Sequence[Any], values: Sequence[Value] | None = None) -> list[Value]:
    """A value of its own for each distinct cell: the usual one, or if that is taken, a numbered one."""
    if values is None:
        values = [
            Value(repr(cell).removesuffix(".0") if isinstance(cell, float) else text_of(cell))
            for cell in cells
        ]
    usual = [value or EMPTY for value in values]
    taken, names, copies = set(usual), [], dict[Value, int]()
    for cell, value in zip(cells, usual, strict=True):
        name = value
        copies[value] = copies.get(value, 0) + 1
        if copies[value] > 1:
            while (name := Value(f"{cell!r} ({copies[value]})")) in taken:
                copies[value] += 1
            taken.add(name)
        elif isinstance(cell, str) and cell.strip() != value.spelling and Value(cell) == value:
            name = Value(cell)
        names.append(name)
    return names
