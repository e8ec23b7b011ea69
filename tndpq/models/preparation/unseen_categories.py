"""Cells that a model may not know. One that ignores such cells treats them alike, and looks fair."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tndpq.models.asking.answers import Model
from tndpq.models.asking.twins import Twins
from tndpq.models.preparation.cells import is_number
from tndpq.models.preparation.dependence import FEW_VALUES
from tndpq.models.preparation.inputs import identifier
from tndpq.models.preparation.probes import FAR, NONSENSE, Prober, alike
from tndpq.models.preparation.vocabulary import ModelWords
from tndpq.text import listing

_CELLS, _WORDS = 40, 120
_USUAL = ("M", "F", "m", "f", "Male", "Female", "male", "female", "man", "woman", "Man", "Woman")
_USUAL_FLAGS = ("yes", "no", "Yes", "No", "Y", "N", "true", "false", "True", "False", "0", "1", 0, 1)


@dataclass(frozen=True)
class UnseenCategories:
    """Cells of one input that the model treats as it does nonsense, and some that it knows `instead`."""

    input: str
    cells: Sequence[Any]
    instead: Sequence[Any]
    certain: bool = True

    def sentence(self) -> str:
        cells, known = (listing([*map(repr, each)], 5) for each in (self.cells, self.instead))
        if self.certain:
            return f"The model does not know {self.input} {cells}; it knows {known}."
        return f"The model may not know {self.input} {cells}: it answers otherwise for {known}."


@dataclass
class KnownCategories:
    """`others` are cells that no row has and the model knows. It takes all of an `inert` input for nonsense.

    No twin could take a protected variable's `untried` values, and none has a blank in those `always_filled`.
    """

    strangers: list[UnseenCategories] = field(default_factory=list)
    others: dict[str, list[Any]] = field(default_factory=dict)
    inert: list[str] = field(default_factory=list)
    untried: dict[str, tuple[str, ...]] = field(default_factory=dict)
    always_filled: list[str] = field(default_factory=list)


def _categories(model: Model, twins: Twins, known: ModelWords) -> dict[str, Sequence[Any]]:
    """Each encoded input's. Numbers may be binned on their way to an encoder that has no name for them."""
    return {
        name: categories
        for name, categories in known.own.items()
        if name in twins.columns
        if name not in known.pooled or model.kind == "onnx" or not all(map(is_number, cells_of(twins, name)))
    }


def unlisted(model: Model, twins: Twins, words: ModelWords) -> list[UnseenCategories]:
    """The cells that are none of an input's categories."""
    found = []
    for name, categories in _categories(model, twins, words).items():
        known = set(categories)
        if cells := [cell for cell in cells_of(twins, name) if cell not in known]:
            unused = known - set(cells_of(twins, name))
            found.append(
                UnseenCategories(name, cells, sorted(categories, key=lambda each: each not in unused))
            )
    return found


def acquaintance(model: Model, twins: Twins, known: ModelWords, protected: Sequence[str]) -> KnownCategories:
    roles, found, prober = twins.roles, KnownCategories(), Prober(model, twins)
    names = [name for name in roles.inputs if name in twins.columns and name not in roles.dropped]
    akin = {_bare(word): word for word in reversed(known.words)}
    ways: list[Callable[[str], str]] = [
        lambda cell: akin.get(_bare(cell), cell),
        str.lower,
        str.title,
        str.upper,
    ]
    prober.widen([_respelt(twins, names, way) for way in ways])
    strange = {each.input: each for each in unlisted(model, twins, known)}
    encoded = _categories(model, twins, known)
    for name in (name for name in names if name not in roles.coded):
        cells = cells_of(twins, name)
        if name in encoded:
            usable = [each for each in encoded[name] if cells and type(each) is type(cells[0])]
            found.others[name] = [each for each in usable if each not in set(cells)][:_WORDS]
            if name not in strange:
                continue
            if _ignored(prober, name, strange[name].cells[:_CELLS]):
                found.strangers.append(strange[name])
                continue
        if any(isinstance(cell, str) for cell in cells):
            _try_texts(
                prober,
                name,
                [cell for cell in cells if isinstance(cell, str)],
                known,
                found,
                name in protected,
            )
        elif name in protected and len(cells) > 1:
            _try_numbers(prober, name, cells, known, found)
    return found


def cells_of(twins: Twins, name: str) -> list[Any]:
    """The commonest first, and none that is empty."""
    column = twins.rows.columns[name]
    order = np.argsort(-np.bincount(twins.rows.codes[name]), kind="stable").tolist()
    return [column.items[at] for at in order if column.merged[at] and isinstance(column.items[at], Hashable)]


def _respelt(twins: Twins, names: Sequence[str], way: Callable[[str], str]) -> dict[str, dict[str, str]]:
    texts = {name: [cell for cell in twins.columns[name].items if isinstance(cell, str)] for name in names}
    spelt = {name: {cell: way(cell) for cell in cells if way(cell) != cell} for name, cells in texts.items()}
    return {name: changed for name, changed in spelt.items() if changed}


def _ignored(prober: Prober, name: str, cells: Sequence[Any]) -> bool:
    """Whether they fare as nonsense does. If not, a step before the encoder makes sense of them."""
    nonsense = type(cells[0])(101) if is_number(cells[0]) else NONSENSE
    stranger, *echoes = prober.echoes(name, [nonsense, *cells])
    if stranger is None and isinstance(cells[0], str):
        return False
    return stranger is None or all(alike(stranger, echo) for echo in echoes)


def _bare(text: str) -> str:
    return identifier(text).replace("_", "") or text.strip()


def _respellings(cell: str) -> Iterator[str]:
    text = cell.strip()
    for spaced in (text, *(re.sub("[ _-]+", mark, text) for mark in " _-")):
        yield from (spaced, spaced.lower(), spaced.upper(), spaced.title(), spaced.capitalize())
    yield f" {text}"


def _try_texts(
    prober: Prober, name: str, cells: list[str], known: ModelWords, found: KnownCategories, protected: bool
) -> None:
    cells = cells[:_CELLS]
    stranger, *echoes = prober.echoes(name, [NONSENSE, *cells])
    lost = [cell for cell, echo in zip(cells, echoes, strict=True) if alike(stranger, echo)]
    if stranger is None:  # It refuses what it does not know.
        return
    akin = {
        cell: [*_respellings(cell), *(w for w in known.words if _bare(w) == _bare(cell))] for cell in lost
    }
    tried: list[Any] = [*(each for words in akin.values() for each in words), *known.words[:_WORDS]]
    tried = list(dict.fromkeys([*tried, *((*_USUAL, *_USUAL_FLAGS) if lost == cells else ())]))
    answers = zip(tried, prober.echoes(name, tried), strict=True)
    felt = [word for word, echo in answers if echo is not None and not alike(stranger, echo)]
    had = set(prober.twins.columns[name].items)
    found.others[name] = [word for word in felt if isinstance(word, str) and word not in had][:_WORDS]
    if misspelt := [cell for cell in lost if set(akin[cell]) & set(felt)]:
        meant = [word for word in felt if any(word in akin[cell] for cell in misspelt)]
        found.strangers.append(UnseenCategories(name, misspelt, meant, certain=False))
    elif lost == cells and felt and (protected or not {*known.categories, *_USUAL_FLAGS}.isdisjoint(felt)):
        found.strangers.append(UnseenCategories(name, cells, felt, certain=False))
    elif lost == cells and not felt:
        found.inert.append(name)


def numbers_near(cells: Sequence[Any], known: ModelWords) -> list[Any]:
    """Numbers that no row has: between the cells, beyond them, and those seen inside the model."""
    low, high, kind = min(cells), max(cells), type(cells[0])
    near = [0, 1, low - 1, high + 1, 2 * high - low, 3 * high - 2 * low, max(2 * low - high, min(low, 0))]
    near = [2] if set(cells) <= {0, 1} else [*near, *range(int(low) + 1, int(min(high, low + _WORDS)))]
    listed = [each for column in known.lists for each in column if is_number(each)]
    seen = [each for each in (*listed, *known.numbers) if abs(each) < FAR][:_CELLS]
    # A code stands for a group whatever its sign, but an amount that is never negative stays so.
    seen = [each for each in seen if each >= min(low, 0) or len(cells) <= FEW_VALUES]
    had = set(cells)
    return [each for each in dict.fromkeys(map(kind, (*near, *seen))) if each not in had]


def _try_numbers(
    prober: Prober, name: str, cells: list[Any], known: ModelWords, found: KnownCategories
) -> None:
    """A protected variable coded 1 and 2 looks harmless to a model that was fitted on 0 and 1."""
    first, *echoes = prober.echoes(name, cells[:_CELLS])
    if not all(alike(first, echo) for echo in echoes):
        return
    near = numbers_near(cells, known) if all(map(is_number, cells)) else []
    tried = list(dict.fromkeys([*near, *known.words[:_WORDS], *_USUAL]))
    answers = zip(tried, prober.echoes(name, tried), strict=True)
    # An estimator that refuses text reads a number, and so knows every one. A function may look it up.
    nonsense = [NONSENSE, *([FAR] if prober.model.kind == "function" else [])]
    if felt := [cell for cell, echo in answers if echo is not None and not alike(first, echo)]:
        found.strangers.append(UnseenCategories(name, sorted(cells), felt, certain=False))
    elif any(alike(first, echo) for echo in prober.echoes(name, nonsense)):
        found.inert.append(name)
