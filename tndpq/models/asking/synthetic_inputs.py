"""New inputs for an opaque model: mixed from the table's columns, and from beyond their ranges.

They fill the gaps in a column of numbers, go beyond its ends by up to ten times its range, and take
categories that the model knows and no row has. They obey `where` and `values`, and are the same on every run.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from tndpq.auditing.results import TriedRange
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.asking.queries import answers_of, ask_new_strata, joined
from tndpq.models.asking.twins import Twins
from tndpq.models.comparisons import QueriedModel
from tndpq.models.preparation.cells import Column, first_places, is_number, joint_codes, series_like, value_of
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.table_spec import columns_read
from tndpq.tables.counts import conditions

_INPUTS, _QUERIES, _FEWEST = 4_000, 20_000, 200
_BEYOND = (0.02, 0.1, 0.25, 0.5, 1, 2, 4, 10)
"""How far past its ends a column is tried, in lengths of its range."""
_BETWEEN = 100


@dataclass(frozen=True)
class _Extended:
    """A column with new cells at its end. `distance` says how far beyond the rows' range each cell lies."""

    column: Column
    distance: Any
    new: Mapping[Any, float]


def with_synthetic_inputs(
    queried: QueriedModel, others: Mapping[str, Sequence[Any]], seeds: Sequence[Mapping[str, Hashable]]
) -> QueriedModel:
    """Return the answers with those for new inputs added, the nearest to the rows first.

    `others` are further cells that the model knows, and `seeds` whole inputs that are worth trying.
    What the model fails or drifts on is left out.
    """
    twins, spec, before = queried.twins, queried.prepared.source.spec, queried.answers.reply
    extended = {}
    for name in twins.roles.held:
        fixed = (
            name not in twins.roles.read or name in spec.ranges or any(let.name == name for let in spec.lets)
        )
        more = {} if fixed else _new_cells(twins.columns[name], others.get(name))
        seeded = (seed[name] for seed in seeds if name in seed)
        more |= {cell: 0.0 for cell in seeded if cell not in twins.columns[name].items}
        extended[name] = _extended(twins.columns[name], more)

    def attempt(chosen: Mapping[str, _Extended], count: int) -> QueriedModel | None:
        columns = {name: own.column for name, own in chosen.items()}
        try:
            held, distance = _drawn(queried.prepared, chosen, count, seeds)
            reply, kept = ask_new_strata(queried.prepared.model, twins.extended(columns, held), before)
        except TndpqError:
            return None
        if not kept.any():
            return None
        whole = twins.extended(columns, {name: codes[kept] for name, codes in held.items()})
        answers = answers_of(whole, joined([before, reply]))
        return replace(queried, twins=whole, answers=answers, distance=distance[kept])

    if not extended:
        return queried
    count = max(min(_INPUTS, _QUERIES // prod(twins.asked)), _FEWEST)
    if tried := attempt(extended, count):
        return tried
    # The model refuses something. Each column keeps as many of its new cells as it can.
    safe = {name: _extended(twins.columns[name], {}) for name in extended}
    for name, own in extended.items():
        milder = _milder_cells(column := twins.columns[name], own.new)
        wider = (safe | {name: _extended(column, cells)} for cells in milder)
        safe = next((chosen for chosen in wider if attempt(chosen, _FEWEST)), safe)
    return attempt(safe, count) or queried


def _milder_cells(column: Column, new: Mapping[Any, float]) -> Iterator[Mapping[Any, float]]:
    """Yield ever fewer of the new cells: all, then none below the rows, none far off, and none beyond."""
    lowest = min(filter(is_number, column.items), default=0)
    upwards = {cell: far for cell, far in new.items() if not is_number(cell) or cell > lowest}
    near = [{cell: far for cell, far in cells.items() if far <= 1} for cells in (new, upwards)]
    return filter(None, [new, upwards, *near, {cell: far for cell, far in new.items() if not far}])


def _new_cells(column: Column, known: Sequence[Any] | None) -> dict[Any, float]:
    """Return new cells with their distances. A column that is never negative stays so, as does a flag."""
    if known is not None:
        return dict.fromkeys(known, 0.0)
    cells = [cell for cell, value in zip(column.items, column.merged, strict=True) if value]
    if not cells or not all(map(is_number, cells)) or column.is_categorical:
        return {}
    had, low, high = set(cells), min(cells), max(cells)
    if had <= {0, 1}:
        return {type(low)(flag): 0.0 for flag in {0, 1} - had}
    span, whole = float((high - low) or abs(high)), all(cell == round(cell) for cell in had)
    places = np.linspace(float(low), float(high), _BETWEEN).tolist()
    places += [place for far in _BEYOND for place in (high + far * span, low - far * span)]
    places += np.linspace(low - span, high + span, 3 * _BETWEEN // 2).tolist()
    new = {}
    for place in filter(np.isfinite, places):
        cell = type(low)(round(place) if whole else float(f"{place:.4g}"))
        cell = cell if low < 0 else max(cell, type(low)(0))
        new[cell] = max(cell - high, low - cell, 0) / span
    return {cell: far for cell, far in new.items() if cell not in had}


def _extended(column: Column, more: Mapping[Any, float]) -> _Extended:
    if not _fits(column, list(more)):
        more = {cell: far for cell, far in more.items() if _fits(column, [cell])}
    return _Extended(column.extended(list(more)), np.array([0.0] * len(column) + [*more.values()]), more)


def _fits(column: Column, cells: Sequence[Any]) -> bool:
    try:
        series_like(column.cells, cells)
    except Exception:  # Each library has its own error for a cell that a type cannot hold.
        return False
    return True


def _drawn(
    prepared: PreparedInputs,
    columns: Mapping[str, _Extended],
    count: int,
    seeds: Sequence[Mapping[str, Hashable]],
) -> tuple[dict[str, Any], Any]:
    """Return distinct new strata that `where` would keep, and how far out each lies."""
    rng, twins, rows = np.random.default_rng(0), prepared.twins, prepared.twins.rows
    base = rng.integers(len(rows.weights), size=count)
    # Some inputs stay close to a row, since a model's rarer branches lie near real people.
    mixing, outlying = rng.choice([0.25, 0.6, 1], count), rng.choice([0, 1 / len(columns), 0.5], count)
    held = {}
    for name, own in columns.items():
        inside, beyond = np.flatnonzero(own.distance == 0), np.flatnonzero(own.distance)
        usual = rows.codes[name][rng.integers(len(rows.weights), size=count)]
        mixed = np.where(rng.random(count) < 0.5, usual, rng.choice(inside, count))
        held[name] = np.where(rng.random(count) < mixing, mixed, rows.codes[name][base])
        if len(beyond):
            far = beyond[own.distance[beyond] > 1]
            outer = rng.choice(beyond, count)
            outer = np.where(rng.random(count) < 0.25, rng.choice(far, count), outer) if len(far) else outer
            held[name] = np.where(rng.random(count) < outlying, outer, held[name])
        for place, seed in enumerate(seeds[:count]):
            if name in seed and (value := value_of(seed[name])) in own.column.merged:
                exact = seed[name] in own.column.items
                held[name][place] = (
                    own.column.items.index(seed[name]) if exact else own.column.merged.index(value)
                )
    kept = _valid(prepared, columns, held, base)
    distance = sum((own.distance[held[name]] for name, own in columns.items()), np.zeros(count))
    order = np.flatnonzero(kept)[np.argsort(distance[kept], kind="stable")]
    every = [np.concatenate([twins.held[name], codes[order]]) for name, codes in held.items()]
    fresh = order[first_places(joint_codes(every, twins.real + len(order)))[twins.real :] - twins.real]
    return {name: codes[fresh] for name, codes in held.items()}, distance[fresh]


def _valid(
    prepared: PreparedInputs, columns: Mapping[str, _Extended], held: dict[str, Any], base: Any
) -> Any:
    """Work out the `let`s among `held` anew. Return which inputs have a cell for each and pass `where`."""
    scanner, rows = prepared.scanner, prepared.twins.rows
    names, kept = scanner.names, np.ones(len(base), bool)
    lets = names.needed([*scanner.filters, *held])[1]
    read = {*scanner.filters, *(name for let in lets for name in columns_read(let.definition))}
    values: dict[str, Sequence[Value]] = {
        name: [columns[name].column.merged[code] for code in held[name].tolist()]
        if name in held
        else rows.values[name].cells(base)
        for name in read - names.lets.keys()
    }
    for let in lets:
        values[let.name] = conditions.derive(let, values)
        if let.name in held:
            codes = {value: code for code, value in enumerate(columns[let.name].column.merged)}
            held[let.name] = np.array([codes.get(value, -1) for value in values[let.name]])
            kept &= held[let.name] >= 0
    for where in prepared.source.spec.wheres:
        kept &= np.array(conditions.truth(where.condition, values, where)) == conditions.TRUE
    return kept


def tried_ranges(twins: Twins) -> list[TriedRange]:
    """Return what each input that is held fixed held, over the rows and the new inputs."""
    ranges = []
    for name in twins.roles.inputs:
        if name in twins.held and name not in twins.roles.dropped:
            column, used = twins.columns[name], np.unique(twins.held[name]).tolist()
            cells = [column.items[code] for code in used if column.merged[code]]
            if cells and all(map(is_number, cells)):
                ranges.append(TriedRange(name, len(used), low=min(cells), high=max(cells)))
            else:
                values = [str(column.names[code]) for code in used[:50]]
                ranges.append(TriedRange(name, len(used), values=values))
    return ranges
