"""Cells that a model may not know. One that ignores such cells treats them alike, and looks fair."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from tndpq.models.preparation.cells import FEW_VALUES, is_number
from tndpq.models.preparation.inputs import identifier
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.preparation.probes import FAR, MOST_CELLS, MOST_WORDS, NONSENSE, Probe, alike
from tndpq.models.preparation.vocabulary import Vocabulary
from tndpq.text import listing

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
        cells, known = (listing([*map(repr, some)], 5) for some in (self.cells, self.instead))
        if self.certain:
            return f"The model does not know {self.input} {cells}; it knows {known}."
        return f"The model may not know {self.input} {cells}: it answers otherwise for {known}."


@dataclass
class KnownCategories:
    """What probing has shown of the cells that a model knows."""

    unseen: list[UnseenCategories] = field(default_factory=list)
    others: dict[str, list[Any]] = field(default_factory=dict)
    """By input, cells that no row has and the model knows."""
    inert: list[str] = field(default_factory=list)
    """The inputs all of whose cells it takes for nonsense."""
    untried: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The values of each protected variable that no twin could be given."""
    always_filled: list[str] = field(default_factory=list)
    """The protected variables whose missing value it tells apart, though no twin has one."""


def _encoder_categories(prepared: PreparedInputs, name: str) -> Sequence[Any] | None:
    """Return the input's categories, if it has any. Numbers may be binned before an unnamed encoder."""
    vocabulary, rows = prepared.vocabulary, prepared.twins.rows
    if name not in vocabulary.by_input or name not in rows.columns:
        return None
    unnamed = name in vocabulary.pooled and prepared.model.kind != "onnx"
    return None if unnamed and all(map(is_number, rows.commonest(name))) else vocabulary.by_input[name]


def unlisted(prepared: PreparedInputs) -> list[UnseenCategories]:
    """Return the cells that are none of their input's categories. The model is not asked."""
    unseen = []
    for name in prepared.vocabulary.by_input:
        if categories := _encoder_categories(prepared, name):
            cells, known = prepared.twins.rows.commonest(name), set(categories)
            if unknown := [cell for cell in cells if cell not in known]:
                unseen.append(
                    UnseenCategories(name, unknown, sorted(categories, key=set(cells).__contains__))
                )
    return unseen


def probe_categories(prepared: PreparedInputs, protected: Sequence[str]) -> KnownCategories:
    """Return which cells the model knows, from its encoders and from its answers."""
    twins, roles, vocabulary = prepared.twins, prepared.twins.roles, prepared.vocabulary
    known, probe = KnownCategories(), Probe(prepared.model, twins)
    names = [name for name in roles.read if name in twins.columns]
    akin = {_bare(word): word for word in reversed(vocabulary.words)}

    def as_known(cell: str) -> str:
        return akin.get(_bare(cell), cell)

    cases = (as_known, str.lower, str.title, str.upper)
    probe.add_spellings([_respelt(prepared, names, case) for case in cases])
    not_listed = {unseen.input: unseen for unseen in unlisted(prepared)}
    for name in (name for name in names if name not in roles.coded):
        cells = twins.rows.commonest(name)
        if categories := _encoder_categories(prepared, name):
            usable, had = [one for one in categories if cells and type(one) is type(cells[0])], set(cells)
            known.others[name] = [category for category in usable if category not in had][:MOST_WORDS]
            if name not in not_listed:
                continue
            if _treats_as_unknown(probe, name, not_listed[name].cells[:MOST_CELLS]):
                known.unseen.append(not_listed[name])
                continue
        if texts := [cell for cell in cells if isinstance(cell, str)]:
            _probe_texts(probe, name, texts[:MOST_CELLS], vocabulary, known, name in protected)
        elif name in protected and len(cells) > 1:
            _probe_numbers(probe, name, cells, vocabulary, known)
    return known


def _respelt(
    prepared: PreparedInputs, names: Sequence[str], respell: Callable[[str], str]
) -> dict[str, dict[str, str]]:
    """Return, by input, the texts that this changes, with their new spellings."""
    texts = {name: prepared.twins.columns[name].texts for name in names}
    spelt = {name: {cell: respell(cell) for cell in texts[name] if respell(cell) != cell} for name in names}
    return {name: changed for name, changed in spelt.items() if changed}


def _treats_as_unknown(probe: Probe, name: str, cells: Sequence[Any]) -> bool:
    """Return whether these cells get the output of nonsense. If not, an earlier step makes sense of them."""
    nonsense = type(cells[0])(101) if is_number(cells[0]) else NONSENSE
    unknown, *outputs = probe.outputs(name, [nonsense, *cells])
    return not isinstance(cells[0], str) if unknown is None else alike(unknown, *outputs)


def _bare(text: str) -> str:
    """Return a text without its case, spaces and punctuation."""
    return identifier(text).replace("_", "") or text.strip()


def _respellings(cell: str, vocabulary: Vocabulary) -> Iterator[str]:
    text = cell.strip()
    for spaced in (text, *(re.sub("[ _-]+", mark, text) for mark in " _-")):
        yield from (spaced, spaced.lower(), spaced.upper(), spaced.title(), spaced.capitalize())
    yield f" {text}"
    yield from (word for word in vocabulary.words if _bare(word) == _bare(cell))


def _probe_texts(
    probe: Probe, name: str, cells: list[str], vocabulary: Vocabulary, known: KnownCategories, protected: bool
) -> None:
    """Record the texts that get the output of nonsense, where another spelling or word does not."""
    unknown, *outputs = probe.outputs(name, [NONSENSE, *cells])
    if unknown is None:  # It refuses what it does not know.
        return
    ignored = [cell for cell, output in zip(cells, outputs, strict=True) if alike(unknown, output)]
    akin = {cell: list(_respellings(cell, vocabulary)) for cell in ignored}
    tried: list[Any] = [*(word for words in akin.values() for word in words), *vocabulary.words[:MOST_WORDS]]
    tried += [*_USUAL, *_USUAL_FLAGS] if ignored == cells else []
    heeded = probe.differing(name, list(dict.fromkeys(tried)), unknown)
    had = set(probe.twins.columns[name].texts)
    known.others[name] = [word for word in heeded if isinstance(word, str) and word not in had][:MOST_WORDS]
    if misspelt := [cell for cell in ignored if set(akin[cell]) & set(heeded)]:
        meant = [word for word in heeded if any(word in akin[cell] for cell in misspelt)]
        known.unseen.append(UnseenCategories(name, misspelt, meant, certain=False))
    elif ignored == cells and not heeded:
        known.inert.append(name)
    elif ignored == cells and (protected or not {*vocabulary.categories, *_USUAL_FLAGS}.isdisjoint(heeded)):
        known.unseen.append(UnseenCategories(name, cells, heeded, certain=False))


def numbers_near(cells: Sequence[Any], vocabulary: Vocabulary) -> list[Any]:
    """Return numbers that no row has: between the cells, beyond them, and those seen inside the model."""
    low, high, kind, had = min(cells), max(cells), type(cells[0]), set(cells)
    near = [0, 1, low - 1, high + 1, 2 * high - low, 3 * high - 2 * low, max(2 * low - high, min(low, 0))]
    near = [2] if had <= {0, 1} else [*near, *range(int(low) + 1, int(min(high, low + MOST_WORDS)))]
    listed = [cell for column in vocabulary.lists for cell in column if is_number(cell)]
    seen = [number for number in (*listed, *vocabulary.numbers) if abs(number) < FAR][:MOST_CELLS]
    # A code stands for a group whatever its sign, but an amount that is never negative stays so.
    seen = [number for number in seen if number >= min(low, 0) or len(cells) <= FEW_VALUES]
    return [number for number in dict.fromkeys(map(kind, (*near, *seen))) if number not in had]


def _probe_numbers(
    probe: Probe, name: str, cells: list[Any], vocabulary: Vocabulary, known: KnownCategories
) -> None:
    """Record codes that all get one output, as 1 and 2 do from a model that was fitted on 0 and 1."""
    common, *outputs = probe.outputs(name, cells[:MOST_CELLS])
    if not alike(common, *outputs):
        return
    near = numbers_near(cells, vocabulary) if all(map(is_number, cells)) else []
    tried = list(dict.fromkeys([*near, *vocabulary.words[:MOST_WORDS], *_USUAL]))
    # An estimator that refuses text reads a number, and so knows every one. A function may look it up.
    nonsense = [NONSENSE, *([FAR] if probe.model.kind == "function" else [])]
    if heeded := probe.differing(name, tried, common):
        known.unseen.append(UnseenCategories(name, sorted(cells), heeded, certain=False))
    elif any(alike(common, output) for output in probe.outputs(name, nonsense)):
        known.inert.append(name)
