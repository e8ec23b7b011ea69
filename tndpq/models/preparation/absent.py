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
from tndpq.models.preparation.cells import is_number, taken, value_of
from tndpq.models.preparation.dependence import FEW_VALUES
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.preparation.probes import FAR, NONSENSE, Echo, Prober, alike
from tndpq.models.preparation.unseen_categories import cells_of, numbers_near
from tndpq.table_spec import TableSpec, columns_read, conjuncts, source_columns
from tndpq.tables.counts import conditions

_TRIED, _COMPARED, _HIGHER, _REFERENCE_ROWS = 120, 40, 5, 2_000


@dataclass(frozen=True)
class AbsentValues:
    """Twins should take the `cells`. The model also tells a missing value apart, if `but_missing`."""

    cells: Sequence[Any] = field(default_factory=list)
    but_missing: bool = False


def absent_values(prepared: PreparedInputs, name: str, tolerance: Fraction) -> AbsentValues:
    """Those that `--values` declares, or else those that the model knows and `--where` allows."""
    twins, spec = prepared.twins, prepared.source.spec
    column, cells = twins.columns[name], cells_of(twins, name)
    handed = name in twins.roles.inputs and name not in twins.roles.dropped
    blanks = prepared.known.blanks.get(name, ())
    blank = blanks[0] if blanks else np.nan if twins.rows.backend.is_pandas() else None
    if name in spec.ranges:
        typed = {value_of(each): each for each in (*_categories(prepared, name, cells), blank)}
        lacking = [value for value in spec.ranges[name] if value not in column.merged]
        return AbsentValues([typed.get(value, _cell_like(cells, value)) for value in lacking])
    if not (handed and cells):
        return AbsentValues()
    prober = Prober(prepared.model, twins)
    found = _categories(prepared, name, cells)
    if all(map(is_number, cells)):
        found += _numbers(prober, name, cells, prepared, tolerance)
    elif name not in prepared.known.own or name in prepared.known.pooled:
        of_type = getattr(getattr(column.cells, "dtype", None), "categories", ())
        words = [*of_type, *prepared.known.words][:_TRIED]
        found += _told_from(prober, name, words, [NONSENSE, NONSENSE[::-1]])
    found = _allowed(spec, name, [each for each in dict.fromkeys(found) if each not in set(cells)])
    if MISSING in column.merged or not _allowed(spec, name, [blank]):
        return AbsentValues(found)
    compared = [*cells[:_COMPARED], *found[:_COMPARED]]
    compared += [min(cells), max(cells)] if all(map(is_number, cells)) else []
    missing, strange, *echoes = prober.echoes(
        name, [blank, FAR if is_number(cells[0]) else NONSENSE, *compared]
    )
    echoes = [each for each in echoes if each is not None]
    if missing is None or any(alike(missing, each) for each in echoes):
        return AbsentValues(found)
    # A library does something with any cell that is new to it. That is no rule for missing values.
    if blanks or (not alike(missing, strange) and _lies_outside(missing, echoes)):
        return AbsentValues([*found, blank])
    return AbsentValues(found, but_missing=True)


def absent_codes(prepared: PreparedInputs, name: str) -> Iterator[str]:
    """In words, what the model tells apart in an input that codes the variable, and no row has."""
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
    """Those of the input's encoder. One that does not name its columns is known by its texts."""
    known, own = prepared.known, set(cells)
    listed = known.own.get(name, ())
    if name in known.pooled or not listed:
        fitting = (each for each in known.lists if 2 * len(own.intersection(each)) > len(own))
        best = min(fitting, key=lambda each: (len(own.difference(each)), len(each)), default=())
        listed = best[:_TRIED] if all(isinstance(cell, str) for cell in cells) else ()
    if cells and is_number(cells[0]):
        return [_cell_like(cells, value_of(each)) for each in listed if value_of(each).number is not None]
    return [each for each in listed if cells and type(each) is type(cells[0]) and value_of(each)]


def _numbers(
    prober: Prober, name: str, cells: list[Any], prepared: PreparedInputs, tolerance: Fraction
) -> list[Any]:
    """Those that change an answer which is the same for all the rows' own, and the codes that it looks up."""
    near, far = numbers_near(cells, prepared.known), type(cells[0])(FAR)
    amounts, between = len(cells) > FEW_VALUES, [each for each in near if min(cells) < each < max(cells)]
    found = _told_from(prober, name, near if amounts and not tolerance else between, cells[:_COMPARED])
    if amounts:
        return found
    strange, fraction = prober.echoes(name, [far, min(cells) + 0.5])
    found += _further_steps(prober, name, cells)
    return found + (
        _told_from(prober, name, near, [far]) if fraction is None or alike(strange, fraction) else []
    )


def _further_steps(prober: Prober, name: str, cells: list[Any]) -> list[Any]:
    """Higher codes that a model which answers in steps, as trees do, sets apart from all the rows' own."""
    higher = [max(cells) + step for step in range(1, _HIGHER + 1)]
    own, echoes = prober.echoes(name, cells), prober.echoes(name, higher)
    if not alike(echoes[-2], echoes[-1]):
        return []
    answers = zip(higher, echoes, [None, *echoes], strict=False)
    return [
        cell
        for cell, echo, before in answers
        if echo is not None and not any(alike(echo, each) for each in (*own, before))
    ]


def _told_from(prober: Prober, name: str, tried: Sequence[Any], usual: Sequence[Any]) -> list[Any]:
    """The cells that it answers for, and otherwise than for the `usual` ones, if those fare alike."""
    first, *others = prober.echoes(name, usual)
    if first is not None and not all(alike(first, each) for each in others):
        return []
    answers = zip(tried, prober.echoes(name, tried), strict=True)
    return [cell for cell, echo in answers if echo is not None and not alike(first, echo)]


def _lies_outside(echo: Echo, others: Sequence[Echo]) -> bool:
    """Whether some answer is beyond all the others' for its row. One that was imputed lies among them."""
    others = [each for each in others if each.shape == echo.shape]
    if not others or echo.dtype.kind != "f":
        return bool(others and (np.array(others) != echo).all(axis=0).any())
    slack = float(noise_of(echo)) * (1 + abs(echo))
    return bool(((echo < np.min(others, axis=0) - slack) | (echo > np.max(others, axis=0) + slack)).any())


def _allowed(spec: TableSpec, name: str, cells: list[Any]) -> list[Any]:
    """Those that pass each condition on this variable alone."""
    for condition in conjuncts(spec.wheres):
        read = set(columns_read(condition))
        if {column for each in read for column in source_columns(spec, each)} == {name} or read == {name}:
            values: dict[str, Sequence[Value]] = {name: [*map(value_of, cells)]}
            with suppress(TndpqError):  # A text that cannot be compared with a bound is not kept out by it.
                for let in spec.lets:
                    if let.name != name and values.keys() >= set(columns_read(let.definition)):
                        values[let.name] = conditions.derive(let, values)
                passed = conditions.truth(condition, values, condition)
                cells = [cell for cell, truth in zip(cells, passed, strict=True) if truth == conditions.TRUE]
    return cells


def untried_reference(prepared: PreparedInputs, name: str, allowed: Fraction) -> tuple[str, ...]:
    """The variable's dummies, if no group has them all off and that moves the model more than is allowed."""
    twins, roles = prepared.twins, prepared.twins.roles
    lows = {}
    for dummy in roles.carriers(name):
        cells = twins.columns[dummy].items if dummy in roles.coded else []
        if len(cells) == 2 and all(is_number(cell) or isinstance(cell, bool) for cell in cells):
            lows[dummy] = cells.index(min(cells))
    raised = np.sum([twins.follows[dummy] != low for dummy, low in lows.items()], axis=0)
    if len(lows) < 2 or np.any(raised != 1) or name in prepared.source.spec.ranges:
        return ()
    count = min(_REFERENCE_ROWS, twins.queries)
    usual = twins.cells(np.random.default_rng(0).choice(twins.queries, count, replace=False))
    off = {dummy: taken(twins.columns[dummy].cells, np.full(count, low)) for dummy, low in lows.items()}
    try:
        one, other = (
            ask(prepared.model, twins.frame(each), count, True).output for each in (usual, usual | off)
        )
    except TndpqError:  # It refuses a row in which they are all off.
        return ()
    within = one.dtype.kind == other.dtype.kind == "f" and abs(one - other).max() <= allowed
    return () if within or alike(one, other) else tuple(lows)
