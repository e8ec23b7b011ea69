"""Which cells a model tells apart: those of the rows that it may not know, and those that no row has.

A model that ignores cells which it does not know treats them alike, and so looks fair.

A cell is in doubt if it is none of its encoder's categories; if it gets the output of nonsense while another
spelling does not; or if all the protected values get one output, and a nearby number or a text in the model's
code gets another.

Unless `--values` lists the groups, twins also take: the categories of an encoder, however deep it lies in a
wrapper, a closure or an ONNX graph; texts and codes in the model's code, and codes between or just above the
rows' own, that it tells apart; with no tolerance, amounts beyond the rows' range; and a missing value, if it
has a rule for one. If a twin cannot be given such a value, the finding is undecided.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.models.asking.answers import noise_of
from tndpq.models.asking.queries import ask
from tndpq.models.preparation.cells import FEW_VALUES, Amounts, identifier, is_number, taken, value_of
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.preparation.probes import FAR, MOST_CELLS, MOST_WORDS, NONSENSE, Output, Probe, alike
from tndpq.models.preparation.vocabulary import Vocabulary
from tndpq.table_spec import TableSpec, columns_read, conjuncts, source_columns
from tndpq.tables.counts import conditions
from tndpq.text import listing

_USUAL = ("M", "F", "m", "f", "Male", "Female", "male", "female", "man", "woman", "Man", "Woman")
_USUAL_FLAGS = ("yes", "no", "Yes", "No", "Y", "N", "true", "false", "True", "False", "0", "1", 0, 1)
_HIGHER, _REFERENCE_ROWS = 5, 2_000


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
        if isinstance(twins.columns[name], Amounts) and name not in (*protected, *vocabulary.by_input):
            continue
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


def _numbers_near(cells: Sequence[Any], vocabulary: Vocabulary) -> list[Any]:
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
    near = _numbers_near(cells, vocabulary) if all(map(is_number, cells)) else []
    tried = list(dict.fromkeys([*near, *vocabulary.words[:MOST_WORDS], *_USUAL]))
    # An estimator that refuses text reads a number, and so knows every one. A function may look it up.
    nonsense = [NONSENSE, *([FAR] if probe.model.kind == "function" else [])]
    if heeded := probe.differing(name, tried, common):
        known.unseen.append(UnseenCategories(name, sorted(cells), heeded, certain=False))
    elif any(alike(common, output) for output in probe.outputs(name, nonsense)):
        known.inert.append(name)


def absent_values(prepared: PreparedInputs, name: str, tolerance: Fraction) -> tuple[list[Any], bool]:
    """Return cells that no row has: those of `--values`, or else those that it knows and `--where` allows.

    With them comes whether the model also tells a missing value apart, though it has no rule for one.
    """
    twins, spec = prepared.twins, prepared.source.spec
    column, cells = twins.columns[name], twins.rows.commonest(name)
    blanks = prepared.vocabulary.blanks.get(name, ())
    blank = blanks[0] if blanks else np.nan if twins.rows.backend.is_pandas() else None
    if name in spec.ranges:
        typed = {value_of(cell): cell for cell in (*_encoded_values(prepared, name, cells), blank)}
        lacking = [value for value in spec.ranges[name] if value not in column.merged]
        return [typed.get(value, _cell_like(cells, value)) for value in lacking], False
    if name not in twins.roles.read or not cells:
        return [], False
    probe = Probe(prepared.model, twins)
    absent = _encoded_values(prepared, name, cells)
    if all(map(is_number, cells)):
        absent += _absent_numbers(probe, name, cells, prepared, tolerance)
    elif name not in prepared.vocabulary.by_input or name in prepared.vocabulary.pooled:
        of_type = getattr(getattr(column.cells, "dtype", None), "categories", ())
        # Early Polars' categories have no end: they yield None for ever.
        declared = [word for word in islice(of_type, MOST_WORDS) if word is not None]
        # Apart, and the model's words in full, so that no other word takes the place of a group.
        for words in filter(None, (declared, prepared.vocabulary.words)):
            absent += _told_apart(probe, name, words, [NONSENSE, NONSENSE[::-1]])[:MOST_WORDS]
    absent = _allowed(spec, name, [cell for cell in dict.fromkeys(absent) if cell not in set(cells)])
    if MISSING in column.merged or not _allowed(spec, name, [blank]):
        return absent, False
    compared = [*cells[:MOST_CELLS], *absent[:MOST_CELLS]]
    compared += [min(cells), max(cells)] if all(map(is_number, cells)) else []
    missing, unknown, *outputs = probe.outputs(
        name, [blank, FAR if is_number(cells[0]) else NONSENSE, *compared]
    )
    outputs = [output for output in outputs if output is not None]
    if missing is None or any(alike(missing, output) for output in outputs):
        return absent, False
    # A library does something with any cell that is new to it. That is no rule for missing values.
    if blanks or (not alike(missing, unknown) and _lies_outside(missing, outputs)):
        return [*absent, blank], False
    return absent, True


def absent_codes(prepared: PreparedInputs, name: str) -> Iterator[str]:
    """Yield in words what the model tells apart in an input that codes the variable, and no row has."""
    if name not in prepared.source.spec.ranges:
        for code in (code for code, by in prepared.twins.roles.coded.items() if by == name):
            values = map(value_of, absent_values(prepared, code, Fraction(1))[0])
            yield from (f"coded as {code} {value}" for value in values if value)


def _cell_like(cells: Sequence[Any], value: Value) -> Hashable:
    if value.number is not None and cells and is_number(cells[0]):
        return type(cells[0])(value.number) if value.number % 1 == 0 else float(value.number)
    if cells and isinstance(cells[0], bool) and value in ("true", "false"):
        return value == "true"
    return value.spelling


def _encoded_values(prepared: PreparedInputs, name: str, cells: Sequence[Any]) -> list[Any]:
    """Return the categories of the input's encoder. An unnamed one is known by its texts."""
    known, own = prepared.vocabulary, set(cells)
    listed = known.by_input.get(name, ())
    if name in known.pooled or not listed:
        fitting = (texts for texts in known.lists if 2 * len(own.intersection(texts)) > len(own))
        best = min(fitting, key=lambda texts: (len(own.difference(texts)), len(texts)), default=())
        listed = best[:MOST_WORDS] if all(isinstance(cell, str) for cell in cells) else ()
    if cells and is_number(cells[0]):
        return [_cell_like(cells, value_of(cell)) for cell in listed if value_of(cell).number is not None]
    return [cell for cell in listed if cells and type(cell) is type(cells[0]) and value_of(cell)]


def _absent_numbers(
    probe: Probe, name: str, cells: list[Any], prepared: PreparedInputs, tolerance: Fraction
) -> list[Any]:
    """Return numbers that change an answer which all the rows' own share, and codes that it looks up."""
    near, far = _numbers_near(cells, prepared.vocabulary), type(cells[0])(FAR)
    amounts, between = len(cells) > FEW_VALUES, [cell for cell in near if min(cells) < cell < max(cells)]
    absent = _told_apart(probe, name, near if amounts and not tolerance else between, cells[:MOST_CELLS])
    if amounts:
        return absent
    unknown, fraction = probe.outputs(name, [far, min(cells) + 0.5])
    absent += _further_steps(probe, name, cells)
    return absent + (
        _told_apart(probe, name, near, [far]) if fraction is None or alike(unknown, fraction) else []
    )


def _further_steps(probe: Probe, name: str, cells: list[Any]) -> list[Any]:
    """Return higher codes that a model which answers in steps, as trees do, tells from all the rows' own."""
    higher = [max(cells) + step for step in range(1, _HIGHER + 1)]
    own, outputs = probe.outputs(name, cells), probe.outputs(name, higher)
    if not alike(outputs[-2], outputs[-1]):
        return []
    answers = zip(higher, outputs, [None, *outputs], strict=False)
    return [
        cell
        for cell, output, before in answers
        if output is not None and not any(alike(output, other) for other in (*own, before))
    ]


def _told_apart(probe: Probe, name: str, tried: Sequence[Any], usual: Sequence[Any]) -> list[Any]:
    """Return the cells that it answers otherwise than the `usual` ones, if it answers all those alike."""
    first, *others = probe.outputs(name, usual)
    return probe.differing(name, tried, first) if first is None or alike(first, *others) else []


def _lies_outside(output: Output, others: Sequence[Output]) -> bool:
    """Return whether some answer is beyond all the others' for its row. An imputed one lies among them."""
    others = [other for other in others if other.shape == output.shape]
    if not others or output.dtype.kind != "f":
        return bool(others and (np.array(others) != output).all(axis=0).any())
    slack = float(noise_of(output)) * (1 + abs(output))
    return bool(((output < np.min(others, axis=0) - slack) | (output > np.max(others, axis=0) + slack)).any())


def _allowed(spec: TableSpec, name: str, cells: list[Any]) -> list[Any]:
    """Return the cells that pass each condition on this variable alone."""
    for condition in conjuncts(spec.wheres):
        read = set(columns_read(condition))
        sources = {column for variable in read for column in source_columns(spec, variable)}
        if {name} in (sources, read):
            values: dict[str, Sequence[Value]] = {name: [*map(value_of, cells)]}
            with suppress(TndpqError):  # A text that cannot be compared with a bound is not kept out by it.
                for let in spec.lets:
                    if let.name != name and values.keys() >= set(columns_read(let.definition)):
                        values[let.name] = conditions.derive(let, values)
                passed = conditions.truth(condition, values, condition)
                cells = [cell for cell, truth in zip(cells, passed, strict=True) if truth == conditions.TRUE]
    return cells


def untried_reference(prepared: PreparedInputs, name: str, allowed: Fraction) -> tuple[str, ...]:
    """Return the variable's dummies, if no group has them all off and that moves the model too far."""
    twins, roles = prepared.twins, prepared.twins.roles
    lows = {}
    for dummy in roles.carriers(name):
        cells = twins.columns[dummy].items if dummy in roles.coded else []
        if len(cells) == 2 and all(is_number(cell) or isinstance(cell, bool) for cell in cells):
            lows[dummy] = cells.index(min(cells))
    raised = np.sum([twins.follows[dummy] != low for dummy, low in lows.items()], axis=0)
    if len(lows) < 2 or np.any(raised != 1) or name in prepared.source.spec.ranges:
        return ()
    usual = twins.sample(_REFERENCE_ROWS)
    off = {
        dummy: taken(twins.columns[dummy].cells, np.full(len(usual[dummy]), lows[dummy])) for dummy in lows
    }
    try:
        one, other = (ask(prepared.model, twins.frame(rows), True).output for rows in (usual, usual | off))
    except TndpqError:  # It refuses a row in which they are all off.
        return ()
    within = one.dtype.kind == other.dtype.kind == "f" and abs(one - other).max() <= allowed
    return () if within or alike(one, other) else tuple(lows)
