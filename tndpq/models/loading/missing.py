"""Whether a number stood for a missing value when an XGBoost model was fitted.

A sparse matrix leaves out its zeros, and `missing=` names a number. XGBoost's files record neither.

A number is in doubt if no split shows that the model met it and the model has rules for missing values in
that column, or if the training rows divided as the table's would with that number missing.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isclose, isnan, sqrt
from typing import Any

import numpy as np

from tndpq.errors import TndpqError
from tndpq.models.loading import xgboost
from tndpq.models.loading.model import Model
from tndpq.models.loading.structure import library_of, parts, stages
from tndpq.models.loading.xgboost import ParsedXgboost

_MANY = 20
"""With more values than this, a table's largest is near that of the training data."""
_ROUNDS = 30
"""The trees whose covers are compared with a table."""


@dataclass(frozen=True)
class InputNumbers:
    """What one input holds, with NaN for missing: in each row of a table if `by_row`, or else at all."""

    name: str
    cells: Any
    by_row: bool

    @cached_property
    def numbers(self) -> list[float]:
        """The distinct ones, in rising order."""
        return list(np.unique(self.cells[~np.isnan(self.cells)]).tolist())

    @cached_property
    def blank(self) -> bool:
        return bool(np.isnan(self.cells).any())


@dataclass(frozen=True)
class _Split:
    """Numbers below the threshold go left. Of a category, the `codes` do."""

    threshold: float
    missing_left: bool
    codes: frozenset[int] | None

    def separates_from_missing(self, number: float) -> bool:
        left = np.float32(number) < self.threshold if self.codes is None else number in self.codes
        return bool(left) != self.missing_left


def require_known_missing(model: Model, handed: Callable[[], Sequence[InputNumbers]]) -> None:
    """Refuse a model that may take a number for missing, and would then answer otherwise than it does here.

    `handed` gives each of the model's inputs, in its order. It is called only for a model of XGBoost.
    """
    for booster, forgets in _boosters(model):
        # Inside a wrapper, a booster goes by its own `missing`, whatever its Booster's attribute says.
        parsed, wrapped = xgboost.parsed(booster), booster is not stages(_owner(model))[1]
        if parsed.missing is not None and (isnan(parsed.missing) or not wrapped):
            continue
        if getattr(booster, "missing", None) == 0 or (not forgets and parsed.names and parsed.feature_types):
            continue
        if parsed.width != len(inputs := handed()):
            continue
        for name, number in _possible_markers(parsed, inputs):
            if number == 0 or forgets:
                raise _refusal(name, number, wrapped)


def _owner(model: Model) -> Any:
    return getattr(model.fitted, "__self__", model.fitted)


def _boosters(model: Model) -> Iterator[tuple[Any, bool]]:
    """Yield the boosters that the user's matrix may reach as it is, and whether each forgot its `missing`."""
    if library_of(owner := _owner(model)) == "xgboost":
        yield owner, model.kind == "xgboost" or not hasattr(owner, "get_params")
    elif model.width:
        held = (part for part in parts(owner) if library_of(part) == "xgboost")
        yield from ((part, False) for part in held if hasattr(part, "_Booster"))


def _refusal(name: str, number: float, wrapped: bool) -> TndpqError:
    cause = "a sparse matrix or with `missing=0`" if number == 0 else f"`missing={number:.10g}`"
    message = f"the model may take {number:.10g} in `{name}` for a missing value, as if fitted on {cause}"
    advice = (
        f'say what it is handed in use: call `set_attr(missing="{number:.10g}")` on its Booster, or '
        '`set_attr(missing="nan")` if only NaN is missing, and save it again; or audit the whole pipeline'
    )
    if wrapped:
        advice = (
            "audit a function that hands the model what it gets in use, or if only NaN is missing, "
            'call `set_attr(missing="nan")` on each Booster in it'
        )
    notes = ("its trees have rules for missing values, and XGBoost does not record which cells those were",)
    return TndpqError("model", message, advice, notes=notes)


def _possible_markers(parsed: ParsedXgboost, inputs: Sequence[InputNumbers]) -> Iterator[tuple[str, float]]:
    """Yield each input with a number that may have been missing, unless that would change no answer."""
    splits: list[set[_Split]] = [set() for _ in inputs]
    for tree in parsed.trees:
        strict = np.nextafter(np.array(tree.threshold, np.float32), np.float32(np.inf)).tolist()
        for node in tree.splits:
            splits[tree.feature[node]].add(_Split(strict[node], tree.missing_left[node], tree.sets.get(node)))
    read = [(column, splits[place]) for place, column in enumerate(inputs) if place not in parsed.categories]
    # Where no value was missing, one way of growing trees sends them all left, and the others all right.
    sides = [{split.missing_left for split in tests if split.codes is None} for tests in splits]
    usual_left = {False} not in sides and {True} in sides
    for column, tests in read:
        for number in _candidates(column):
            if parsed.weights and abs(number) >= 99:  # A linear booster shows nothing of what was missing.
                yield column.name, number
            holders = [its for other, its in read if number in other.numbers]
            matters = any(split.separates_from_missing(number) for its in holders for split in its)
            if not matters or any(_was_present(its, other, number) for other, its in read):
                continue
            if (
                (number < 0 and any(split.codes for split in tests))  # No category is negative.
                or _has_missing_rule(tests, usual_left)
                or _isolates_missing(tests, column, number)
                or (column.by_row and _covers_fit_missing(parsed, inputs, column, number))
            ):
                yield column.name, number


def _candidates(column: InputNumbers) -> Iterator[float]:
    """Yield the numbers that may stand for missing. Empty cells explain a rule for any but one like -999."""
    numbers = column.numbers
    if len(numbers) > 1 and numbers[0].is_integer() and numbers[0] < (-1 if column.blank else 0):
        outlying = len(numbers) > 2 and numbers[1] - numbers[0] > numbers[-1] - numbers[1]
        if numbers[1] >= 0 or outlying or _is_nines(numbers[0]):
            yield numbers[0]
    if column.blank:
        return
    if 0 in numbers:
        yield 0.0
    if len(numbers) > 1 and numbers[-1].is_integer() and (gap := numbers[-1] - numbers[-2]) > 1:
        outlying = len(numbers) > 2 and gap > numbers[-2] - numbers[0]
        if outlying or _is_nines(numbers[-1]):
            yield numbers[-1]


def _is_nines(number: float) -> bool:
    return set(f"{abs(number):.0f}") == {"9"}


def _has_missing_rule(splits: Iterable[_Split], usual_left: bool) -> bool:
    """Return whether some split sends a missing value otherwise than by default."""
    return any(split.missing_left != usual_left for split in splits if split.codes is None)


def _isolates_missing(splits: Iterable[_Split], column: InputNumbers, marker: float) -> bool:
    """Return whether some split parts only missing values from the rest.

    XGBoost puts such a split just past twice the largest value, or just below 0 under positive ones.
    """
    present = [number for number in column.numbers if number != marker]
    top = present[-1] if present else 0
    for split in (split for split in splits if split.codes is None):
        at = split.threshold
        if split.missing_left:
            isolates = -2e-5 < at <= 0 and all(number > 0 for number in present)
        elif at % 1 and any(at == np.float32(round(at) + excess) for excess in (1e-5, 1e-6)):
            isolates = True
        else:
            isolates = at >= 1.5 * top > 0 and (
                len(present) > _MANY or isclose(at, 2 * top + 1e-5, rel_tol=1e-6)
            )
        if isolates:
            return True
    return False


def _covers_fit_missing(
    parsed: ParsedXgboost, inputs: Sequence[InputNumbers], column: InputNumbers, number: float
) -> bool:
    """Return whether the training rows divided as the table's do if the number is missing, and not otherwise.

    The first split that can tell decides, since each round weighs the rows less evenly.
    """
    for tree in parsed.trees[:_ROUNDS]:
        waiting = [(0, np.arange(len(column.cells)))]
        for node, rows in waiting:
            if tree.left[node] < 0 or node in tree.sets or not rows.size or not tree.cover[node] > 0:
                continue
            cells, missing_left = inputs[tree.feature[node]].cells[rows], tree.missing_left[node]
            left = np.where(np.isnan(cells), missing_left, cells.astype(np.float32) <= tree.threshold[node])
            as_number, as_missing = left.mean(), np.where(cells == number, missing_left, left).mean()
            if inputs[tree.feature[node]] is column and abs(as_number - as_missing) > 1 / sqrt(rows.size):
                share = tree.cover[tree.left[node]] / tree.cover[node]
                return bool(2 * abs(share - as_missing) < abs(share - as_number))
            waiting += (tree.left[node], rows[left]), (tree.right[node], rows[~left])
    return False


def _was_present(splits: Iterable[_Split], column: InputNumbers, number: float) -> bool:
    """Return whether a split lies between this number and the next, where only seeing both would put it."""
    cuts, numbers = {split.threshold for split in splits if split.codes is None}, column.numbers
    if number == 0:
        whole = all(value.is_integer() for value in (*numbers, *(2 * cut for cut in cuts)))
        return whole and not cuts.isdisjoint([0.5, 1])
    if len(numbers) < 2 or number not in (numbers[0], numbers[-1]):
        return False
    low, high = numbers[:2] if number == numbers[0] else numbers[-2:]
    return not cuts.isdisjoint(np.array([high, (low + high) / 2], np.float32).tolist())
