"""Protected values that no row has and that a model tells apart. Twins take them too, or they are named."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.models.asking.answers import noise_of
from tndpq.models.asking.queries import ask
from tndpq.models.preparation.cells import FEW_VALUES, is_number, taken, value_of
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.preparation.probes import FAR, MOST_CELLS, MOST_WORDS, NONSENSE, Output, Probe, alike
from tndpq.models.preparation.unseen_categories import numbers_near
from tndpq.table_spec import TableSpec, columns_read, conjuncts, source_columns
from tndpq.tables.counts import conditions

_HIGHER, _REFERENCE_ROWS = 5, 2_000


@dataclass(frozen=True)
class AbsentValues:
    """Twins should take the `cells`. The model also tells a missing value apart, if `but_missing`."""

    cells: Sequence[Any] = field(default_factory=list)
    but_missing: bool = False


def absent_values(prepared: PreparedInputs, name: str, tolerance: Fraction) -> AbsentValues:
    """Return the values that `--values` declares, or else those that the model knows and `--where` allows."""
    twins, spec = prepared.twins, prepared.source.spec
    column, cells = twins.columns[name], twins.rows.commonest(name)
    blanks = prepared.vocabulary.blanks.get(name, ())
    blank = blanks[0] if blanks else np.nan if twins.rows.backend.is_pandas() else None
    if name in spec.ranges:
        typed = {value_of(cell): cell for cell in (*_categories(prepared, name, cells), blank)}
        lacking = [value for value in spec.ranges[name] if value not in column.merged]
        return AbsentValues([typed.get(value, _cell_like(cells, value)) for value in lacking])
    if name not in twins.roles.read or not cells:
        return AbsentValues()
    probe = Probe(prepared.model, twins)
    absent = _categories(prepared, name, cells)
    if all(map(is_number, cells)):
        absent += _numbers(probe, name, cells, prepared, tolerance)
    elif name not in prepared.vocabulary.by_input or name in prepared.vocabulary.pooled:
        of_type = getattr(getattr(column.cells, "dtype", None), "categories", ())
        words = [*of_type, *prepared.vocabulary.words][:MOST_WORDS]
        absent += _told_apart(probe, name, words, [NONSENSE, NONSENSE[::-1]])
    absent = _allowed(spec, name, [cell for cell in dict.fromkeys(absent) if cell not in set(cells)])
    if MISSING in column.merged or not _allowed(spec, name, [blank]):
        return AbsentValues(absent)
    compared = [*cells[:MOST_CELLS], *absent[:MOST_CELLS]]
    compared += [min(cells), max(cells)] if all(map(is_number, cells)) else []
    missing, unknown, *outputs = probe.outputs(
        name, [blank, FAR if is_number(cells[0]) else NONSENSE, *compared]
    )
    outputs = [output for output in outputs if output is not None]
    if missing is None or any(alike(missing, output) for output in outputs):
        return AbsentValues(absent)
    # A library does something with any cell that is new to it. That is no rule for missing values.
    if blanks or (not alike(missing, unknown) and _lies_outside(missing, outputs)):
        return AbsentValues([*absent, blank])
    return AbsentValues(absent, but_missing=True)


def absent_codes(prepared: PreparedInputs, name: str) -> Iterator[str]:
    """Yield in words what the model tells apart in an input that codes the variable, and no row has."""
    if name not in prepared.source.spec.ranges:
        for code in (code for code, by in prepared.twins.roles.coded.items() if by == name):
            values = map(value_of, absent_values(prepared, code, Fraction(1)).cells)
            yield from (f"coded as {code} {value}" for value in values if value)


def _cell_like(cells: Sequence[Any], value: Value) -> Hashable:
    if value.number is not None and cells and is_number(cells[0]):
        return type(cells[0])(value.number) if value.number % 1 == 0 else float(value.number)
    if cells and isinstance(cells[0], bool) and value in ("true", "false"):
        return value == "true"
    return value.spelling


def _categories(prepared: PreparedInputs, name: str, cells: Sequence[Any]) -> list[Any]:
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


def _numbers(
    probe: Probe, name: str, cells: list[Any], prepared: PreparedInputs, tolerance: Fraction
) -> list[Any]:
    """Return numbers that change an answer which all the rows' own share, and codes that it looks up."""
    near, far = numbers_near(cells, prepared.vocabulary), type(cells[0])(FAR)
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
    usual, count = twins.cells(queries := twins.sample(_REFERENCE_ROWS)), len(queries)
    off = {dummy: taken(twins.columns[dummy].cells, np.full(count, low)) for dummy, low in lows.items()}
    try:
        one, other = (
            ask(prepared.model, twins.frame(rows), count, True).output for rows in (usual, usual | off)
        )
    except TndpqError:  # It refuses a row in which they are all off.
        return ()
    within = one.dtype.kind == other.dtype.kind == "f" and abs(one - other).max() <= allowed
    return () if within or alike(one, other) else tuple(lows)
