"""The texts and categories that can be seen inside a model. Nothing here runs it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas

from tndpq.models.asking.answers import Model
from tndpq.models.loading.shapes import DamagedModel
from tndpq.models.loading.xgboost import xgboost_parts
from tndpq.models.preparation.blanks import known_blanks
from tndpq.models.preparation.cells import value_of
from tndpq.models.preparation.inputs import Roles

_PARTS = 50_000
_LONGEST = 80
_LIBRARIES = ("numpy", "pandas", "polars", "pyarrow", "scipy", "builtins", "logging", "_pytest", "tndpq")


@dataclass(frozen=True)
class ModelWords:
    """`own` has the categories that an encoder keeps for an input, and `categories` those of any encoder.

    `words` are these and every other short text in the model, such as the constants of a function.
    """

    own: Mapping[str, Sequence[Any]]
    categories: frozenset[object]
    words: Sequence[str]
    blanks: Mapping[str, Sequence[Any]]
    """For each input, the empty cells that the model was fitted on."""
    pooled: frozenset[str]
    """The inputs whose `own` are the categories of every encoder, since none names its columns."""
    lists: Sequence[Sequence[Any]]
    """The categories of each encoded column, whichever input it is, and every other list of texts."""
    numbers: Sequence[int]
    """The whole numbers in its author's code."""


def vocabulary(model: Model, roles: Roles, headings: Sequence[Any]) -> ModelWords:
    by_heading = {heading: dict.fromkeys(known) for heading, known in model.listed.items()}
    categories, texts = dict.fromkeys(sorted(model.categories, key=repr)), dict[str, None]()
    parts, lists, numbers = list(_parts(model.fitted)), list(model.category_lists), dict[int, None]()
    for part, written in parts:
        if isinstance(part, str):
            texts |= {part: None} if written and 0 < len(part) <= _LONGEST else {}
        elif isinstance(part, int):
            numbers |= {part: None} if written and not isinstance(part, bool) else {}
        elif listed := _listed_texts(part):
            lists.append(listed)
        elif type(part).__module__ == "xgboost.core" and type(part).__name__ == "Booster":
            with suppress(DamagedModel):  # Its categories are in native code, out of sight of `_parts`.
                lists += xgboost_parts(part).categories.values()
        elif type(part).__module__.startswith("sklearn."):
            lists += _categories(part)
            categories |= {each: None for column in _categories(part) for each in column}
            for heading, column in _encoded(part):
                by_heading.setdefault(heading, {}).update(dict.fromkeys(column))
    own, pooled = {}, set[str]()
    for name, heading in zip(roles.inputs, headings, strict=True):
        if known := by_heading.get(heading) or (categories if name in roles.encoded else None):
            own[name] = list(known)
            pooled |= set() if by_heading.get(heading) else {name}
    dummies = _dummy_values([*(each for listed in lists for each in listed), *texts], headings)
    found = dict.fromkeys([*categories, *dummies, *texts])
    words = [word for word in found if isinstance(word, str) and word not in headings]
    blanks = dict(zip(roles.inputs, known_blanks(model, (part for part, _ in parts), headings), strict=True))
    return ModelWords(own, frozenset(categories), words, blanks, frozenset(pooled), lists, list(numbers))


def _listed_texts(part: Any) -> list[str]:
    """The texts of a list or an array that holds nothing else, as a booster's categories or `classes_` do."""
    part = part.categories if isinstance(part, pandas.CategoricalDtype) else part
    if isinstance(part, np.ndarray | pandas.Index) and part.ndim == 1 and part.dtype.kind in "OU":
        part = part[:_PARTS].tolist()
    plain = isinstance(part, list | tuple) and all(isinstance(each, str) for each in part)
    return list(dict.fromkeys(part)) if plain else []


def _dummy_values(names: Iterable[Any], headings: Sequence[Any]) -> list[str]:
    """The values that `get_dummies` or a `DictVectorizer` wrote behind their columns' names."""
    stems = tuple(f"{each}{mark}" for each in headings for mark in "_=")
    dummies = [name for name in names if isinstance(name, str) and name.startswith(stems)]
    return [
        name.removeprefix(stem)
        for name in dummies
        for stem in stems
        if name.startswith(stem) and name != stem
    ]


def _categories(step: Any) -> list[list[Any]]:
    columns = vars(step).get("categories_", ()) if hasattr(step, "__dict__") else ()
    return [[each for each in column.tolist() if value_of(each)] for column in columns]


def _encoded(step: Any) -> Iterator[tuple[Any, list[Any]]]:
    """The categories of each named column that this step encodes, if need be after an imputer."""
    first, *later = [each for _, each in step.steps] if type(step).__name__ == "Pipeline" else [step]
    names = list(getattr(first, "__dict__", {}).get("feature_names_in_", ()))
    encoder = later[0] if later and type(first).__name__ == "SimpleImputer" else first
    if names and len(columns := _categories(encoder)) == len(names):
        yield from zip(names, columns, strict=True)


def _parts(model: Any) -> Iterator[tuple[Any, bool]]:
    """What the model holds or refers to, and whether that is in its author's code rather than a library's."""
    waiting, seen = [(model, True)], set[int]()
    for part, written in waiting:
        if id(part) in seen or isinstance(part, type | ModuleType):
            continue
        seen.add(id(part))
        yield part, written
        own = written and not type(part).__module__.startswith(("sklearn.", "xgboost", "lightgbm"))
        room = max(_PARTS - len(waiting), 0)
        waiting += (
            (each, own)
            for each in islice(_held(part), room)
            if not isinstance(each, float if own else int | float)
        )


def _held(part: Any) -> Iterable[Any]:
    match part:
        case dict():
            return [*islice(part, _PARTS), *islice(part.values(), _PARTS)]
        case list() | tuple():
            return part
        case set() | frozenset():
            return sorted(each for each in part if isinstance(each, str))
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
    methods = [each for each in vars(type(part)).values() if isinstance(each, FunctionType)]
    return [*getattr(part, "__dict__", {}).values(), *(methods if _is_own(module) else ())]


def _is_own(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in (*_LIBRARIES, "sklearn", "xgboost", "lightgbm", "torch")


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each))


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # Not yet assigned.
            continue
