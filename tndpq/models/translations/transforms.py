"""A lane is one column that the last estimator sees, as a function of one raw input."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas

_NAN = object()
_FLAT = (Fraction(0), Fraction(0))


class Untranslatable(Exception):
    """Why a model has no translation, in words that follow "because"."""


@dataclass(frozen=True, eq=False)
class TransformStep:
    """A function of an array, in the library's own arithmetic.

    It never falls between two of its `keys`, the cells that it singles out. Wherever it is not constant
    it follows `line`, a slope and an intercept, if it has one. Only `compute` cannot take text, and only
    `replace` can give it. The keys of a `partial` step are not all the values that it was fitted on.
    """

    role: Literal["compute", "replace", "flag", "encode"]
    apply: Callable[[Any], Any]
    keys: tuple[Any, ...] = ()
    line: tuple[Fraction, Fraction] | None = (Fraction(1), Fraction(0))
    by_text: bool = False
    partial: bool = False


@dataclass(frozen=True)
class FeatureTransform:
    source: int
    steps: tuple[TransformStep, ...] = ()

    def then(self, *steps: TransformStep) -> "FeatureTransform":
        return FeatureTransform(self.source, self.steps + steps)

    def __call__(self, cells: Any) -> Any:
        with np.errstate(all="ignore"):
            for step in self.steps:
                cells = step.apply(cells)
        return cells.astype(float)


def is_nan(cell: object) -> bool:
    return isinstance(cell, Real) and cell != cell


def plus(number: float) -> TransformStep:
    return TransformStep("compute", lambda cells: cells + number, line=(Fraction(1), Fraction(number)))


def times(number: float) -> TransformStep:
    return TransformStep("compute", lambda cells: cells * number, line=(_positive(number), Fraction(0)))


def over(number: float) -> TransformStep:
    return TransformStep("compute", lambda cells: cells / number, line=(1 / _positive(number), Fraction(0)))


def _positive(number: float) -> Fraction:
    if not 0 < number < np.inf:
        raise Untranslatable(f"it scales an input by {number}, which is not a positive number")
    return Fraction(number)


def clip(low: float, high: float) -> TransformStep:
    return TransformStep("compute", lambda cells: np.clip(cells, low, high), line=None)


SINGLE = TransformStep("compute", lambda cells: cells.astype(np.float32).astype(float))
STORED = TransformStep("compute", lambda cells: cells)
"""Marks where a lane enters a sparse matrix, which leaves out its zeros."""


def _matches(cells: Any, marker: Any) -> Any:
    if marker is pandas.NA:
        return pandas.isna(cells)
    return cells != cells if is_nan(marker) else cells == marker


def _keys(cells: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(cell for cell in cells if cell is not pandas.NA and not is_nan(cell))


def replace(marker: Any, fill: Any) -> TransformStep:
    def apply(cells: Any) -> Any:
        filled = cells.astype(cells.dtype if isinstance(fill, Real) else object)
        filled[_matches(cells, marker)] = fill
        return filled

    return TransformStep("replace", apply, _keys([marker]))


def flag(marker: Any) -> TransformStep:
    return TransformStep("flag", lambda cells: _matches(cells, marker).astype(float), _keys([marker]), _FLAT)


def encode(known: Sequence[Any], other: float, by_text: bool = False) -> TransformStep:
    """A cell's place among the known ones. `by_text` lets a cell stand for one that is spelt like it."""
    places = {_NAN if is_nan(cell) else cell: place for place, cell in enumerate(known)}

    def apply(cells: Any) -> Any:
        return np.array([places.get(_NAN if is_nan(cell) else cell, other) for cell in cells], float)

    return TransformStep("encode", apply, _keys(known), _FLAT, by_text)


def whole_codes(known: Iterable[int], lowest: float, partial: bool = False) -> TransformStep:
    """A booster's own reading of a category: the whole part of a number from `lowest` up, or else -1."""
    codes = sorted(set(known))

    def apply(cells: Any) -> Any:
        numbers = cells.astype(float)
        whole = np.where((numbers >= lowest) & np.isin(np.trunc(numbers), codes), np.trunc(numbers), -1)
        return np.where(np.isnan(numbers), np.nan, whole)

    return TransformStep("encode", apply, tuple(codes), _FLAT, partial=partial)


def pick(table: Any) -> TransformStep:
    """Follows `encode`: the entry at each place."""
    return TransformStep("compute", lambda places: table[places.astype(int)], line=_FLAT)


def among(hot: Any) -> TransformStep:
    """Follows `encode`: 1 at these places, and 0 elsewhere."""
    return TransformStep("compute", lambda places: np.isin(places, hot).astype(float), line=_FLAT)
