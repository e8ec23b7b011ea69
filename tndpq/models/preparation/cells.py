"""Cells as a model sees them. It may tell apart what tndpq merges, so here nothing is merged."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import narwhals as nw
import numpy as np
import pandas
from numpy.typing import NDArray

from tndpq import tables
from tndpq.cell_text import text_of
from tndpq.kernel.values import Value

T = TypeVar("T")
Codes = Mapping[str, NDArray[np.int64]]
"""For some columns, a place among the distinct cells of each."""
FEW_VALUES = 12
"""A column of numbers with no more values than this may hold codes, and one with more holds amounts."""
EMPTY = Value("(empty)")
"""To a model an empty cell is one more definite input, whereas `missing` would hide a value."""


def listed(column: Any) -> list[Any]:
    """Return the cells of a pandas, Polars, Arrow or NumPy column."""
    method = next(name for name in ("to_pylist", "to_list", "tolist") if hasattr(column, name))
    return list(getattr(column, method)())


def distinct(column: Any) -> tuple[Any, Any]:
    """Return a code for each cell, and the first place of each code. `1`, `1.0` and `True` all differ."""
    if hasattr(column, "gather"):  # Python's times are coarser than those of Polars.
        column = column.to_physical() if column.dtype.is_temporal() else column
    kind = getattr(column, "dtype", None)
    if isinstance(kind, np.dtype) and kind.kind in "fiub" and kind.itemsize <= 8:
        numbers = np.ascontiguousarray(column)
        numbers = np.where(np.isnan(numbers), kind.type("nan"), numbers) if kind.kind == "f" else numbers
        coded = pandas.factorize(numbers.view(f"u{kind.itemsize}"))[0]  # By their bits: -0.0 is not 0.0.
    elif isinstance(kind, pandas.CategoricalDtype):
        coded = pandas.factorize(column.cat.codes)[0]
    elif isinstance(kind, pandas.StringDtype) and kind.storage != "python":  # That is hashed up to a NUL.
        coded = pandas.factorize(column, use_na_sentinel=False)[0]
    else:
        codes: dict[object, int] = {}
        keys = (_key(cell, place) for place, cell in enumerate(listed(column)))
        coded = np.array([codes.setdefault(key, len(codes)) for key in keys], np.int64)
    return coded, first_places(coded)


def _key(cell: Any, place: int) -> object:
    if type(cell) in (str, int):
        return cell
    # The text of an array or of an arbitrary object may leave something out, so each is one of a kind.
    simple = type(cell).__module__.partition(".")[0] in ("builtins", "datetime", "decimal", "numpy", "pandas")
    whole = isinstance(cell, str | bytes) or not hasattr(cell, "__len__")
    return (type(cell), repr(cell)) if simple and whole else (place,)


def value_of(cell: Any) -> Value:
    if isinstance(cell, float) and cell == cell:
        return Value(repr(float(cell)).removesuffix(".0"))
    return Value(text_of(cell))


def identifier(name: str) -> str:
    """Return what survives an exporter, which may write `Age (years)` as `Age__years_` or `age_years`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", name).casefold()).strip("_")


def stem_of(name: str) -> str | None:
    """Return the start that the dummies of one category share, such as `race_`."""
    return stem[0] if (stem := re.match(r".+?[_=.:]", name)) else None


def spelling(cell: Any) -> str:
    """Return a category as a plain model writes it. Unlike `value_of`, it keeps spaces, None and NaN."""
    if isinstance(cell, bool | np.bool_):
        return str(bool(cell)).lower()
    if isinstance(cell, float | np.floating):
        return repr(float(cell)).removesuffix(".0")
    return "None" if cell is None else text_of(cell)


def is_nan(cell: Any) -> bool:
    return cell is pandas.NA or (isinstance(cell, float) and cell != cell)


def is_number(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool) and bool(np.isfinite(float(cell)))


def named(cells: Sequence[Any], values: Sequence[Value] | None = None) -> list[Value]:
    """Return a value for each distinct cell: the usual one, or if that is taken, a numbered one."""
    usual = [value or EMPTY for value in (map(value_of, cells) if values is None else values)]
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


def taken(column: Any, places: Any) -> Any:
    """Return these cells of a pandas, Polars, Arrow or NumPy column."""
    if isinstance(column, pandas.Series):
        return column.take(places).reset_index(drop=True)
    return column.gather(places) if hasattr(column, "gather") else column.take(places)


def series_like(column: Any, cells: Sequence[Any]) -> Any:
    """Return these cells in the library of that column, and in its type if they are of its kind."""
    own = next((cell for cell in listed(column[:50]) if value_of(cell)), None)
    alike = all(type(cell) is type(own) or not value_of(cell) for cell in cells)
    if not isinstance(column, pandas.Series):
        wrapped = nw.from_native(column, series_only=True)
        kind = wrapped.dtype if alike and wrapped.dtype not in (nw.Enum, nw.Categorical) else None
        return nw.new_series("", list(cells), kind, backend=wrapped.implementation).to_native()
    if isinstance(column.dtype, pandas.CategoricalDtype):
        known = list(column.cat.categories)
        known = list(dict.fromkeys([*known, *(cell for cell in cells if value_of(cell))]))
        return pandas.Series(pandas.Categorical(cells, known, column.dtype.ordered))
    gappy = column.dtype.kind in "iub" and not all(map(value_of, cells))
    return pandas.Series(cells, dtype=column.dtype if alike and not gappy else None)


@dataclass(frozen=True)
class Column:
    """A column's distinct `cells`, in their own library, and the value that tndpq reads each as."""

    cells: Any
    merged: Sequence[Value]

    @cached_property
    def items(self) -> list[Any]:
        return listed(self.cells)

    @cached_property
    def names(self) -> Sequence[Value]:
        return named(self.items, self.merged)

    @cached_property
    def texts(self) -> list[str]:
        return [cell for cell in self.items if isinstance(cell, str)]

    @property
    def is_categorical(self) -> bool:
        return str(getattr(self.cells, "dtype", "")) == "category"

    def __len__(self) -> int:
        return len(self.merged)

    def extended(self, more: Sequence[Any]) -> "Column":
        """Return it with further cells at its end. The others keep their codes and their names."""
        if not more:
            return self
        return Column(series_like(self.cells, [*self.items, *more]), [*self.merged, *map(value_of, more)])


class LazyItems(Sequence[T]):
    """A list of this `size`, of which one item can be read without making all. `make` takes a slice."""

    def __init__(self, size: int, make: Callable[[slice], list[T]]) -> None:
        self._size, self._make = size, make

    @cached_property
    def _items(self) -> list[T]:
        return self._make(slice(None))

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice) or "_items" in vars(self):
            return self._items[at]
        place = range(self._size)[at]
        return self._make(slice(place, place + 1))[0]

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __len__(self) -> int:
        return self._size


@dataclass(frozen=True)
class Amounts(Column):
    """A continuous column: each cell has a value of its own, which is made only when it is asked for."""

    values: tables.Column

    @classmethod
    def of(cls, cells: Any, values: tables.Column) -> "Amounts":
        return cls(cells, LazyItems(len(values), values.cells), values)

    @cached_property
    def names(self) -> Sequence[Value]:
        return LazyItems(len(self), lambda some: [value or EMPTY for value in self.values.cells(some)])

    @cached_property
    def texts(self) -> list[str]:
        return []


def joint_codes(columns: Sequence[Any], count: int) -> Any:
    """Return one code for each distinct combination, in order of first appearance."""
    joint = np.zeros(count, np.int64)
    for codes in columns:
        if count and joint[-1] == count - 1:  # Every row is one of a kind already.
            break
        joint = pandas.factorize(joint * (int(codes.max(initial=0)) + 1) + codes)[0]
    return joint


def first_places(codes: Any) -> Any:
    """Return the first row of each code, in the order of the codes."""
    if not len(codes) or codes.min() < 0 or codes.max() >= len(codes):
        return np.unique(codes, return_index=True)[1]
    firsts = np.full(int(codes.max()) + 1, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))  # Far quicker than a sort.
    return firsts[firsts < len(codes)]
