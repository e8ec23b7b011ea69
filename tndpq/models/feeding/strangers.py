"""Cells that a model may not know. One that ignores such cells treats them alike, and looks fair."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tndpq.models.asking.answers import Model
from tndpq.models.asking.twins import Twins
from tndpq.models.feeding.cells import is_number
from tndpq.models.feeding.inputs import identifier
from tndpq.models.feeding.probes import Prober, alike
from tndpq.models.feeding.vocabulary import ModelWords
from tndpq.text import listing

_NONSENSE = "qzx7-no-such-value"
_CELLS, _WORDS = 40, 120
_USUAL = ("M", "F", "m", "f", "Male", "Female", "male", "female", "man", "woman", "Man", "Woman")
_USUAL_FLAGS = ("yes", "no", "Yes", "No", "Y", "N", "true", "false", "True", "False", "0", "1", 0, 1)


@dataclass(frozen=True)
class Strangers:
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
class Acquaintance:
    """`others` are cells that no row has and the model knows. It never reacted to the `inert` inputs."""

    strangers: list[Strangers] = field(default_factory=list)
    others: dict[str, list[Any]] = field(default_factory=dict)
    inert: list[str] = field(default_factory=list)


def unlisted(twins: Twins, own: Mapping[str, Sequence[Any]]) -> list[Strangers]:
    """The cells that are none of an input's categories."""
    found = []
    for name, categories in own.items():
        known = set(categories)
        if name in twins.columns and (cells := [cell for cell in _cells(twins, name) if cell not in known]):
            unused = known - set(_cells(twins, name))
            found.append(Strangers(name, cells, sorted(categories, key=lambda each: each not in unused)))
    return found


def acquaintance(model: Model, twins: Twins, known: ModelWords, protected: Sequence[str]) -> Acquaintance:
    roles, found, prober = twins.roles, Acquaintance(), Prober(model, twins)
    names = [name for name in roles.inputs if name in twins.columns and name not in roles.dropped]
    akin = {_bare(word): word for word in reversed(known.words)}
    ways: list[Callable[[str], str]] = [
        lambda cell: akin.get(_bare(cell), cell),
        str.lower,
        str.title,
        str.upper,
    ]
    prober.widen([_respelt(twins, names, way) for way in ways])
    strange = {each.input: each for each in unlisted(twins, known.own)}
    for name in (name for name in names if name not in roles.coded):
        cells = _cells(twins, name)
        if name in known.own:
            usable = [each for each in known.own[name] if cells and type(each) is type(cells[0])]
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


def _cells(twins: Twins, name: str) -> list[Any]:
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
    nonsense = type(cells[0])(101) if is_number(cells[0]) else _NONSENSE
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
    prober: Prober, name: str, cells: list[str], known: ModelWords, found: Acquaintance, protected: bool
) -> None:
    cells = cells[:_CELLS]
    stranger, *echoes = prober.echoes(name, [_NONSENSE, *cells])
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
        found.strangers.append(Strangers(name, misspelt, meant, certain=False))
    elif lost == cells and felt and (protected or not {*known.categories, *_USUAL_FLAGS}.isdisjoint(felt)):
        found.strangers.append(Strangers(name, cells, felt, certain=False))
    elif lost == cells and not felt:
        found.inert.append(name)


def _try_numbers(prober: Prober, name: str, cells: list[Any], known: ModelWords, found: Acquaintance) -> None:
    """A protected variable coded 1 and 2 looks harmless to a model that was fitted on 0 and 1."""
    first, *echoes = prober.echoes(name, cells[:_CELLS])
    if not all(alike(first, echo) for echo in echoes):
        return
    tried: list[Any] = [*known.words[:_WORDS], *_USUAL]
    if all(map(is_number, cells)) and not set(cells) <= {0, 1}:
        low, high, kind = min(cells), max(cells), type(cells[0])
        near = (0, 1, low - 1, high + 1, 2 * high - low, 3 * high - 2 * low, max(2 * low - high, min(low, 0)))
        tried = [*(each for each in map(kind, near) if each not in cells), *tried]
    elif all(map(is_number, cells)):
        tried = [type(cells[0])(2), *tried]
    tried = list(dict.fromkeys(tried))
    answers = zip(tried, prober.echoes(name, tried), strict=True)
    if felt := [cell for cell, echo in answers if echo is not None and not alike(first, echo)]:
        found.strangers.append(Strangers(name, sorted(cells), felt, certain=False))
    else:
        found.inert.append(name)
