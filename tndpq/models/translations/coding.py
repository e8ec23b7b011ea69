"""How each input's cells, as the library takes them, are written in the plain model."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import count, takewhile
from numbers import Real
from typing import Any

import numpy as np
import pandas

from tndpq import limits
from tndpq.kernel.model.plain import CategoryInput, Entry, PlainModel, Point
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import distinct, spelling
from tndpq.models.translations.transforms import WHOLE, Feature, Step, Untranslatable

LARGEST = sys.float_info.max


def decimal(number: float) -> Fraction:
    """Return the shortest decimal that reads back as this float. These keep the order of the floats."""
    return Fraction(repr(float(number)))


@dataclass(frozen=True)
class Coding:
    """One input's *cells*, as the library takes them, and *entries*, as the plain model does, as *codes*.

    A number is its own code, with NaN for missing. A category's code is its place among the `levels`,
    where the next place is any other value and the one after it is missing.
    """

    name: str
    levels: tuple[Any, ...] | None = None
    """None for a number."""
    by_text: bool = False
    """Whether a cell stands for a level that is spelt like it."""
    none_is_missing: bool = True
    partial: bool = False
    """Whether it was fitted on further levels, which no split names."""
    whole: bool = False
    """Whether it is a number that can only be a whole one."""

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return tuple(map(spelling, self.levels or ()))

    @cached_property
    def _by_level(self) -> dict[Any, int]:
        return {level: place for place, level in enumerate(self.levels or ())}

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {text: place for place, text in enumerate(self.texts)}

    @property
    def other(self) -> int:
        return len(self.texts)

    @property
    def missing(self) -> float:
        return np.nan if self.levels is None else self.other + 1

    @cached_property
    def cells(self) -> Any:
        """The cell for each of a category's codes."""
        levels = self.levels or ()
        numbers = all(isinstance(level, Real) for level in levels) and (bool(levels) or not self.by_text)
        fresh = (float(number) if numbers else f"other {number}" for number in count(len(levels)))
        cells = np.empty(len(levels) + 2, object)
        cells[:] = [*levels, next(cell for cell in fresh if cell not in self._by_level), np.nan]
        floats = numbers and all(not isinstance(level, bool) and float(level) == level for level in levels)
        return cells.astype(float) if floats else cells

    @cached_property
    def _encoded(self) -> dict[Feature, Any]:
        return {}

    def through(self, feature: Feature) -> Any:
        """Return a feature's value at each of a category's codes. An encoder's features share its look-up."""
        head = Feature(feature.source, _raw_steps(feature))
        if head not in self._encoded:
            self._encoded[head] = head(self.cells)
        return Feature(feature.source, feature.steps[len(head.steps) :])(self._encoded[head])

    def code_of(self, cell: Any) -> int:
        if cell is not None and pandas.isna(cell) is True:
            return self.other + 1
        with suppress(KeyError, TypeError):
            return self._by_level[cell]
        if cell is None and self.none_is_missing:
            return self.other + 1
        return self._by_text.get(spelling(cell), self.other) if self.by_text else self.other

    def encode(self, column: Any) -> Any:
        if self.levels is None:
            return column.to_numpy(dtype=float, na_value=np.nan).clip(-LARGEST, LARGEST)
        places, firsts = distinct(column)
        return np.array([self.code_of(cell) for cell in column.take(firsts).tolist()], float)[places]

    def decode(self, codes: Any) -> Any:
        cells = codes if self.levels is None else self.cells[codes.astype(int)]
        return pandas.Series(cells, dtype=cells.dtype)

    def entry(self, cell: Any) -> Entry:
        if self.levels is None:
            return None if pandas.isna(cell) else decimal(min(max(float(cell), -LARGEST), LARGEST))
        if (code := self.code_of(cell)) != self.other:
            return self.texts[code] if code < self.other else None
        text = spelling(cell)
        while text in self._by_text:  # The number 1 is not the text "1".
            text += f" ({type(cell).__name__})"
        return text

    def code_of_entry(self, entry: Entry) -> float:
        if entry is None:
            return self.missing
        if self.levels is None:
            return float(min(max(Fraction(entry), Fraction(-LARGEST)), Fraction(LARGEST)))
        return self._by_text.get(str(entry), self.other)


def plain_codings(plain: PlainModel) -> list[Coding]:
    return [
        Coding(known.name, known.values if isinstance(known, CategoryInput) else None, by_text=True)
        for known in plain.inputs
    ]


def feature_codings(names: Sequence[str], features: Sequence[Feature]) -> list[Coding]:
    """Return the coding of each named input, from the features that are made of it."""
    by_input: list[list[Feature]] = [[] for _ in names]
    for feature in features:
        by_input[feature.source].append(feature)
    return list(map(_coding, names, by_input))


def _raw_steps(feature: Feature) -> tuple[Step, ...]:
    """Return the steps that see the raw cell."""
    replacing = len(list(takewhile(lambda step: step.role == "replace", feature.steps)))
    return feature.steps[: replacing + 1]


def _coding(name: str, features: Sequence[Feature]) -> Coding:
    """Return a category if only encoders and flags read the input. One that is never read takes anything."""
    heads = list(dict.fromkeys(map(_raw_steps, features)))
    roles = {steps[-1].role if steps else "compute" for steps in heads}
    if roles - {"encode", "flag"}:
        return Coding(name, whole=any(steps[:1] == (WHOLE,) for steps in heads))
    steps = [step for steps in heads for step in steps]
    levels = tuple(dict.fromkeys(key for step in steps for key in step.keys))
    if len(levels) > (most := limits.MODEL_CATEGORIES):
        raise Untranslatable("`{name}` has more than the limit of {most:,} categories", name=name, most=most)
    # To scikit-learn, None among text is not NaN: an imputer passes it on.
    blanks = (Feature(0, steps)(np.array([None, np.nan], object)) for steps in heads)
    alike = all(np.array_equal(pair[:1], pair[1:], equal_nan=True) for pair in blanks)
    coding = Coding(
        name, levels, any(step.by_text for step in steps), alike, any(step.partial for step in steps)
    )
    if len(set(coding.texts)) < len(levels):
        raise Untranslatable("it tells apart two values of `{name}` that are spelt alike", name=name)
    return coding


def encoded_rows(codings: Sequence[Coding], frame: Any) -> Any:
    """Return a frame's codes, by row and input."""
    return np.column_stack([coding.encode(frame.iloc[:, place]) for place, coding in enumerate(codings)])


def encoded_points(codings: Sequence[Coding], points: Sequence[Point]) -> Any:
    """Return the points' codes, with 0 for an input that one lacks."""
    rows = [[c.code_of_entry(point[c.name]) if c.name in point else 0 for c in codings] for point in points]
    return np.array(rows, float).reshape(len(points), len(codings))


def decoded_frame(model: Model, codings: Sequence[Coding], codes: Any) -> Any:
    """Return the frame that has these codes, as the model takes it."""
    columns = (coding.decode(codes[:, place]) for place, coding in enumerate(codings))
    return pandas.DataFrame(dict(zip(headings(model, codings), columns, strict=True)))


def headings(model: Model, codings: Sequence[Coding]) -> Sequence[str]:
    return model.names or [coding.name for coding in codings]
