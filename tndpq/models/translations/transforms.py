"""Features as functions of the raw inputs, and the steps that they are made of."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas

from tndpq.prose import filled

_NAN = object()
_FLAT = (Fraction(0), Fraction(0))


class Untranslatable(Exception):
    """The model is opaque. Its `reason` is the template filled with the `facts`, and follows "because"."""

    def __init__(self, template: str, **facts: object) -> None:
        self.reason = filled(template, **facts)
        super().__init__(self.reason)


@dataclass(frozen=True, eq=False)
class Step:
    """A function of an array, in the library's own arithmetic.

    It never falls between two of its `keys`, the cells that it singles out. Wherever it is not constant
    it follows `line`, a slope and an intercept, if it has one. Only `compute` cannot take text, and only
    `replace` can give it. The keys of a `partial` step are not all the values that it was fitted on.
    A `bin` step is constant between its keys. A `curve` may have no finite value up to its key.
    """

    role: Literal["compute", "replace", "flag", "encode", "bin", "curve"]
    apply: Callable[[Any], Any]
    keys: tuple[Any, ...] = ()
    line: tuple[Fraction, Fraction] | None = (Fraction(1), Fraction(0))
    by_text: bool = False
    partial: bool = False


@dataclass(frozen=True)
class Feature:
    """One column that the last estimator sees: these steps, applied to the input at the place `source`."""

    source: int
    steps: tuple[Step, ...] = ()

    def then(self, *steps: Step) -> "Feature":
        return Feature(self.source, self.steps + steps)

    def has(self, role: str) -> bool:
        return any(step.role == role for step in self.steps)

    def __call__(self, cells: Any) -> Any:
        with np.errstate(all="ignore"):
            for step in self.steps:
                cells = step.apply(cells)
        return cells.astype(float)


def is_nan(cell: object) -> bool:
    return isinstance(cell, Real) and cell != cell


def plus(number: float) -> Step:
    return Step("compute", lambda cells: cells + number, line=(Fraction(1), Fraction(number)))


def times(number: float) -> Step:
    return Step("compute", lambda cells: cells * number, line=(_positive(number), Fraction(0)))


def over(number: float) -> Step:
    return Step("compute", lambda cells: cells / number, line=(1 / _positive(number), Fraction(0)))


def _positive(number: float) -> Fraction:
    if not 0 < number < np.inf:
        raise Untranslatable("it scales an input by {number}, which is not a positive number", number=number)
    return Fraction(number)


def clip(low: float, high: float) -> Step:
    return Step("compute", lambda cells: np.clip(cells, low, high), line=None)


def curve(function: Callable[[Any], Any], edge: float | None = None) -> Step:
    """Return a function that never falls, such as a logarithm, which is defined from its `edge` up."""
    return Step("curve", function, () if edge is None else (edge,), None)


def binned(function: Callable[[Any], Any], edges: Iterable[float]) -> Step:
    """Return a function that is constant between these numbers."""
    return Step("bin", function, tuple(map(float, edges)), _FLAT)


def bins(edges: Any, values: Any, side: Literal["left", "right"] = "right") -> Step:
    """Return the step to a value for each bin. An edge is in the bin on this side of it, and NaN stays."""
    return binned(
        lambda cells: np.where(np.isnan(cells), np.nan, values[np.searchsorted(edges, cells, side)]), edges
    )


WHOLE = Step("compute", np.floor)
"""Marks an input that is only handed whole numbers."""
SINGLE = Step("compute", lambda cells: cells.astype(np.float32).astype(float))
STORED = Step("compute", lambda cells: cells)
"""Marks where a feature enters a sparse matrix, which leaves out its zeros."""


def _matches(cells: Any, marker: Any) -> Any:
    if marker is pandas.NA:
        return pandas.isna(cells)
    return cells != cells if is_nan(marker) else cells == marker


def _keys(cells: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(cell for cell in cells if cell is not pandas.NA and not is_nan(cell))


def replace(marker: Any, fill: Any) -> Step:
    def apply(cells: Any) -> Any:
        replaced = cells.astype(cells.dtype if isinstance(fill, Real) else object)
        replaced[_matches(cells, marker)] = fill
        return replaced

    return Step("replace", apply, _keys([marker]))


def fill_blanks(fill: Any) -> Step:
    """Return the step that takes None and NaN alike to this."""
    return Step("replace", lambda cells: np.where(pandas.isna(cells), np.array(fill, object), cells))


def flag(marker: Any) -> Step:
    return Step("flag", lambda cells: _matches(cells, marker).astype(float), _keys([marker]), _FLAT)


def encode(known: Sequence[Any], other: float, by_text: bool = False, partial: bool = False) -> Step:
    """Return the step to a cell's place among the known. With `by_text`, one spelt like it will do."""
    places = {_NAN if is_nan(cell) else cell: place for place, cell in enumerate(known)}

    def apply(cells: Any) -> Any:
        return np.array([places.get(_NAN if is_nan(cell) else cell, other) for cell in cells], float)

    return Step("encode", apply, _keys(known), _FLAT, by_text, partial)


def whole_codes(known: Iterable[int], lowest: float, partial: bool = False) -> Step:
    """Return a booster's reading of a category: the whole part of a number from `lowest` up, or else -1."""
    codes = sorted(set(known))

    def apply(cells: Any) -> Any:
        numbers = cells.astype(float)
        whole = np.where((numbers >= lowest) & np.isin(np.trunc(numbers), codes), np.trunc(numbers), -1)
        return np.where(np.isnan(numbers), np.nan, whole)

    return Step("encode", apply, tuple(codes), _FLAT, partial=partial)


def pick(table: Any) -> Step:
    """Return the step, after `encode`, to the table's entry at each place."""
    return Step("compute", lambda places: table[places.astype(int)], line=_FLAT)


def among(hot: Any) -> Step:
    """Return the step, after `encode`, to 1 at these places and 0 elsewhere."""
    return Step("compute", lambda places: np.isin(places, hot).astype(float), line=_FLAT)
