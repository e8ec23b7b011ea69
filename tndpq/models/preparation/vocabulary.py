"""The texts and categories that can be seen inside a model. Nothing here runs it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas

from tndpq.models.loading import xgboost
from tndpq.models.loading.model import Model
from tndpq.models.loading.trees import DamagedModel
from tndpq.models.preparation.cells import is_nan, value_of

_PARTS = 50_000
_LONGEST = 80
_MODELLING = ("sklearn.", "xgboost", "lightgbm", "catboost", "optbinning", "statsmodels")
_LIBRARIES = ("numpy", "pandas", "polars", "pyarrow", "scipy", "builtins", "logging", "_pytest", "tndpq")


@dataclass(frozen=True)
class Vocabulary:
    by_input: Mapping[str, Sequence[Any]]
    """The categories that an encoder keeps for each input."""
    categories: frozenset[object]
    """Those of any encoder."""
    words: Sequence[str]
    """These and every other short text in the model, such as the constants of a function."""
    blanks: Mapping[str, Sequence[Any]]
    """For each input, the empty cells that the model was fitted on."""
    pooled: frozenset[str]
    """The inputs that are given the categories of every encoder, since none names its columns."""
    lists: Sequence[Sequence[Any]]
    """The categories of each encoded column, whichever input it is, and every other list of texts."""
    numbers: Sequence[int]
    """The whole numbers in its author's code."""


def vocabulary_of(model: Model, inputs: Sequence[str], headings: Sequence[Any]) -> Vocabulary:
    by_heading = {heading: dict.fromkeys(known) for heading, known in model.listed.items()}
    # The cells that are singled out in each column of text. An encoder that names no column speaks for all.
    singled_out: dict[Any, list[Any]] = {heading: list(known) for heading, known in model.listed.items()}
    singled_out[None] = list(model.categories) if model.kind == "onnx" else []
    categories, texts = dict.fromkeys(sorted(model.categories, key=repr)), dict[str, None]()
    lists, numbers = list(model.category_lists), dict[int, None]()
    for part, authored in _reachable(model.fitted):
        if isinstance(part, str):
            texts |= {part: None} if authored and 0 < len(part) <= _LONGEST else {}
        elif isinstance(part, int):
            numbers |= {part: None} if authored and not isinstance(part, bool) else {}
        elif listed := _listed_texts(part):
            lists.append(listed)
        elif type(part).__module__ == "xgboost.core" and type(part).__name__ == "Booster":
            with suppress(DamagedModel):  # Its categories are in native code, out of sight of `_reachable`.
                lists += xgboost.parsed(part).categories.values()
        elif type(part).__module__.startswith("sklearn."):
            lists += (columns := list(map(_filled, _fitted(part).get("categories_", ()))))
            categories |= {category: None for column in columns for category in column}
            for heading, column, cells in _encoded_columns(part):
                by_heading.setdefault(heading, {}).update(dict.fromkeys(_filled(column)))
                singled_out.setdefault(heading, []).extend(cells)
    by_input, pooled, blanks = {}, set[str](), {}
    for name, heading in zip(inputs, headings, strict=True):
        if known := by_heading.get(heading) or (categories if heading in model.encoded else None):
            by_input[name] = list(known)
            pooled |= set() if by_heading.get(heading) else {name}
        blanks[name] = _blanks(singled_out.get(heading, singled_out[None]), model)
    dummies = _dummy_values([*chain.from_iterable(lists), *texts], headings)
    every = dict.fromkeys([*categories, *dummies, *texts])
    words = [word for word in every if isinstance(word, str) and word not in headings]
    return Vocabulary(by_input, frozenset(categories), words, blanks, frozenset(pooled), lists, list(numbers))


def _listed_texts(part: Any) -> list[str]:
    """Return the texts of a list or an array that holds nothing else, as `classes_` may."""
    part = part.categories if isinstance(part, pandas.CategoricalDtype) else part
    if isinstance(part, np.ndarray | pandas.Index) and part.ndim == 1 and part.dtype.kind in "OU":
        part = part[:_PARTS].tolist()
    all_texts = isinstance(part, list | tuple) and all(isinstance(cell, str) for cell in part)
    return list(dict.fromkeys(part)) if all_texts else []


def _dummy_values(names: Iterable[Any], headings: Sequence[Any]) -> list[str]:
    """Return the values that `get_dummies` or a `DictVectorizer` wrote behind their columns' names."""
    stems = tuple(f"{heading}{mark}" for heading in headings for mark in "_=")
    dummies = [name for name in names if isinstance(name, str) and name.startswith(stems)]
    return [
        name.removeprefix(stem)
        for name in dummies
        for stem in stems
        if name.startswith(stem) and name != stem
    ]


def _fitted(step: Any) -> Mapping[str, Any]:
    return getattr(step, "__dict__", {})


def _filled(column: Any) -> list[Any]:
    return [category for category in column.tolist() if value_of(category)]


def _encoded_columns(step: Any) -> Iterator[tuple[Any, Any, list[Any]]]:
    """Yield each column that a step encodes, if need be after an imputer.

    It comes as its name if known, its categories, and the raw cells that are singled out if it holds text.
    """
    first, *later = [inner for _, inner in step.steps] if type(step).__name__ == "Pipeline" else [step]
    columns = _fitted(first).get("categories_", ())
    cells: list[Any] = [column.tolist() if column.dtype.kind in "OU" else [] for column in columns]
    if type(first).__name__ == "SimpleImputer" and (fills := _fitted(first).get("statistics_")) is not None:
        columns = _fitted(later[0]).get("categories_", ()) if later else ()
        columns = columns if len(columns) == len(fills) else [np.array([])] * len(fills)
        marker = [] if is_nan(first.missing_values) else [first.missing_values]
        cells = [  # What it fills in is no cell of the table.
            [*marker, *(cell for cell in column if repr(cell) != repr(fill))]
            for column, fill in zip(columns, fills, strict=True)
        ]
    yield from zip(_fitted(first).get("feature_names_in_", [None] * len(cells)), columns, cells, strict=False)


def _blanks(cells: Sequence[Any], model: Model) -> list[Any]:
    """Return the empty cells among these, or else the text that stands for one."""
    blanks = {repr(cell): cell for cell in cells if not value_of(cell)}
    # `astype(str)` writes NaN as "nan". ONNX Runtime does so too, and writes None as "None".
    words = ("nan", "None") if model.kind == "onnx" else ("nan",)
    texts = {cell for cell in cells if isinstance(cell, str)}
    return [blanks[text] for text in sorted(blanks)] or [word for word in words if word in texts][:1]


def _reachable(model: Any) -> Iterator[tuple[Any, bool]]:
    """Yield what the model holds or refers to, and whether that is its author's and not a library's."""
    waiting, seen = [(model, True)], set[int]()
    for part, authored in waiting:
        if id(part) in seen or isinstance(part, type | ModuleType):
            continue
        seen.add(id(part))
        yield part, authored
        own = authored and not type(part).__module__.startswith(_MODELLING)
        room = max(_PARTS - len(waiting), 0)
        waiting += (
            (member, own)
            for member in islice(_held(part), room)
            if not isinstance(member, float if own else int | float)
        )


def _held(part: Any) -> Iterable[Any]:
    match part:
        case dict():
            return [*islice(part, _PARTS), *islice(part.values(), _PARTS)]
        case list() | tuple():
            return part
        case set() | frozenset():
            return sorted(member for member in part if isinstance(member, str))
        case MethodType():
            return part.__self__, part.__func__
        case partial():
            return part.func, part.args, part.keywords
        case CodeType():
            return part.co_consts
        case FunctionType() if _is_own(part.__module__):
            named = [part.__globals__.get(name) for name in _names(part.__code__)]
            return [part.__code__, part.__defaults__, *named, *_enclosed(part)]
    module = type(part).__module__
    if module.partition(".")[0] in _LIBRARIES:
        return ()
    methods = [member for member in vars(type(part)).values() if isinstance(member, FunctionType)]
    return [*getattr(part, "__dict__", {}).values(), *(methods if _is_own(module) else ())]


def _is_own(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in (*_LIBRARIES, "sklearn", "xgboost", "lightgbm", "torch")


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (name for member in code.co_consts if isinstance(member, CodeType) for name in _names(member))


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # Not yet assigned.
            continue
