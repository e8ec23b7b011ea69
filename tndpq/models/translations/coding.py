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
from tndpq.kernel.model.plain import Entry
from tndpq.models.loading.categories import spelling
from tndpq.models.translations.transforms import FeatureTransform, TransformStep, Untranslatable

LARGEST = sys.float_info.max


def decimal(number: float) -> Fraction:
    """The shortest decimal that reads back as this float. These keep the order of the floats."""
    return Fraction(repr(float(number)))


@dataclass(frozen=True)
class Coding:
    """A number has no `levels`.

    A column of *marks* is floats for a number, with NaN for missing. For a category it is places among
    the levels, where the next place is any other value and the one after it is missing.
    """

    name: str
    levels: tuple[Any, ...] | None = None
    by_text: bool = False
    none_is_missing: bool = True
    partial: bool = False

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
        """The cell for each of a category's marks."""
        levels = self.levels or ()
        numbers = all(isinstance(level, Real) for level in levels)
        fresh = (float(number) if numbers else f"other {number}" for number in count(len(levels)))
        cells = np.empty(len(levels) + 2, object)
        cells[:] = [*levels, next(cell for cell in fresh if cell not in self._by_level), np.nan]
        floats = numbers and all(not isinstance(level, bool) and float(level) == level for level in levels)
        return cells.astype(float) if floats else cells

    @cached_property
    def _encoded(self) -> dict[FeatureTransform, Any]:
        return {}

    def through(self, lane: FeatureTransform) -> Any:
        """A lane's value at each of a category's marks. The lanes of one encoder share its look-up."""
        head = FeatureTransform(lane.source, _opening(lane))
        if head not in self._encoded:
            self._encoded[head] = head(self.cells)
        return FeatureTransform(lane.source, lane.steps[len(head.steps) :])(self._encoded[head])

    def mark_of_cell(self, cell: Any) -> int:
        if cell is not None and pandas.isna(cell) is True:
            return self.other + 1
        with suppress(KeyError, TypeError):
            return self._by_level[cell]
        if cell is None and self.none_is_missing:
            return self.other + 1
        return self._by_text.get(spelling(cell), self.other) if self.by_text else self.other

    def marks(self, column: Any) -> Any:
        if self.levels is None:
            return column.to_numpy(dtype=float, na_value=np.nan).clip(-LARGEST, LARGEST)
        return np.array([self.mark_of_cell(cell) for cell in column.tolist()], float)

    def column(self, marks: Any) -> Any:
        cells = marks if self.levels is None else self.cells[marks.astype(int)]
        return pandas.Series(cells, dtype=cells.dtype)

    def entry(self, cell: Any) -> Entry:
        if self.levels is None:
            return None if pandas.isna(cell) else decimal(min(max(float(cell), -LARGEST), LARGEST))
        if (mark := self.mark_of_cell(cell)) != self.other:
            return self.texts[mark] if mark < self.other else None
        text = spelling(cell)
        while text in self._by_text:  # The number 1 is not the text "1".
            text += f" ({type(cell).__name__})"
        return text

    def mark(self, entry: Entry) -> float:
        if entry is None:
            return self.missing
        if self.levels is None:
            return float(min(max(Fraction(entry), Fraction(-LARGEST)), Fraction(LARGEST)))
        return self._by_text.get(str(entry), self.other)


def codings(names: Sequence[str], lanes: Sequence[FeatureTransform]) -> list[Coding]:
    own: list[list[FeatureTransform]] = [[] for _ in names]
    for lane in lanes:
        own[lane.source].append(lane)
    return [_coding(name, each) for name, each in zip(names, own, strict=True)]


def _opening(lane: FeatureTransform) -> tuple[TransformStep, ...]:
    """The steps that see the raw cell."""
    replacing = len(list(takewhile(lambda step: step.role == "replace", lane.steps)))
    return lane.steps[: replacing + 1]


def _coding(name: str, lanes: Sequence[FeatureTransform]) -> Coding:
    """An input that is never read takes anything, as a category with no listed value does."""
    openings = list(dict.fromkeys(map(_opening, lanes)))
    roles = {steps[-1].role if steps else "compute" for steps in openings}
    if roles - {"encode", "flag"}:
        return Coding(name)
    steps = [step for steps in openings for step in steps]
    levels = tuple(dict.fromkeys(key for step in steps for key in step.keys))
    if len(levels) > limits.MODEL_CATEGORIES:
        raise Untranslatable(f"`{name}` has more than the limit of {limits.MODEL_CATEGORIES:,} categories")
    # To scikit-learn, None among text is not NaN: an imputer passes it on.
    blanks = (FeatureTransform(0, steps)(np.array([None, np.nan], object)) for steps in openings)
    alike = all(np.array_equal(pair[:1], pair[1:], equal_nan=True) for pair in blanks)
    coding = Coding(
        name, levels, any(step.by_text for step in steps), alike, any(step.partial for step in steps)
    )
    if len(set(coding.texts)) < len(levels):
        raise Untranslatable(f"it tells apart two values of `{name}` that are spelt alike")
    return coding


def frame_of(inputs: Sequence[Coding], marks: Any, headings: Sequence[Any]) -> Any:
    columns = (coding.column(marks[:, place]) for place, coding in enumerate(inputs))
    return pandas.DataFrame(dict(zip(headings, columns, strict=True)))
