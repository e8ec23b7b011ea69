"""New inputs for an opaque model: mixed from the table's columns, and from beyond their ranges."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, cast

import numpy as np

from tndpq.auditing.results import TriedRange
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.asking.answers import Model, Reply
from tndpq.models.asking.queries import steady_replies
from tndpq.models.asking.twins import Twins, first_places, joint_codes
from tndpq.models.preparation.cells import Column, is_number, series_like, value_of
from tndpq.table_spec import columns_read
from tndpq.tables import CountedTable
from tndpq.tables.counts import conditions
from tndpq.tables.counts.scanning import Scanner

INPUTS, QUERIES, FEWEST = 4_000, 20_000, 200
_BEYOND = (0.02, 0.1, 0.25, 0.5, 1, 2, 4, 10)
"""How far past its ends a column is tried, in lengths of its range."""
_BETWEEN = 100


@dataclass(frozen=True)
class Stretched:
    """A column with new cells at its end. `distance` says how far beyond the rows' range each cell lies."""

    column: Column
    distance: Any
    own: int


@dataclass(frozen=True)
class SyntheticInputs:
    """`twins` has the new strata after the rows' own, the tamest first. `reply` is for the new ones."""

    twins: Twins
    reply: Reply
    distance: Any


def try_new_inputs(
    model: Model,
    twins: Twins,
    table: CountedTable,
    others: Mapping[str, Sequence[Any]],
    before: Reply,
    seeds: Sequence[Mapping[str, Hashable]] = (),
) -> SyntheticInputs | None:
    """`others` are further cells that the model knows, and `seeds` whole inputs that are worth trying.

    What the model fails on, or wavers on, is left out.
    """
    roles, stretched = twins.roles, {}
    for name in roles.held:
        fixed = name not in roles.inputs or name in roles.dropped or name in table.spec.ranges
        fixed |= any(let.name == name for let in table.spec.lets)
        more = {} if fixed else _new_cells(twins.columns[name], others.get(name))
        more |= {
            cell: 0.0
            for seed in seeds
            if name in seed and (cell := seed[name]) not in twins.columns[name].items
        }
        stretched[name] = _stretched(twins.columns[name], more)

    def attempt(chosen: Mapping[str, Stretched], count: int) -> SyntheticInputs | None:
        try:
            held, distance = _drawn(twins, table, chosen, count, seeds)
            columns = {name: each.column for name, each in chosen.items()}
            reply, kept = steady_replies(model, twins.with_new(columns, held), before)
        except TndpqError:
            return None
        whole = twins.with_new(columns, {name: codes[kept] for name, codes in held.items()})
        return SyntheticInputs(whole, reply, distance[kept]) if kept.any() else None

    count = max(min(INPUTS, QUERIES // prod(twins.asked)), FEWEST)
    if not stretched or (found := attempt(stretched, count)):
        return found if stretched else None
    # The model refuses something. Each column keeps as many of its new cells as it can.
    safe = {name: _stretched(twins.columns[name], {}) for name in stretched}
    for name, whole in stretched.items():
        new = dict(zip(whole.column.items[whole.own :], whole.distance[whole.own :].tolist(), strict=True))
        for fewer in _fewer(twins.columns[name], new):
            wider = safe | {name: _stretched(twins.columns[name], fewer)}
            if attempt(wider, FEWEST):
                safe = wider
                break
    return attempt(safe, count)


def _fewer(column: Column, new: dict[Any, float]) -> Iterator[dict[Any, float]]:
    lowest = min(filter(is_number, column.items), default=0)
    upwards = {cell: far for cell, far in new.items() if not is_number(cell) or cell > lowest}
    near = [{cell: far for cell, far in each.items() if far <= 1} for each in (new, upwards)]
    return filter(None, [new, upwards, *near, {cell: far for cell, far in new.items() if not far}])


def _new_cells(column: Column, known: Sequence[Any] | None) -> dict[Any, float]:
    """Each with its distance. A column that is never negative stays so, and a flag stays a flag."""
    if known is not None:
        return dict.fromkeys(known, 0.0)
    cells = [cell for cell, value in zip(column.items, column.merged, strict=True) if value]
    if not cells or not all(map(is_number, cells)) or str(getattr(column.cells, "dtype", "")) == "category":
        return {}
    had, low, high = set(cells), min(cells), max(cells)
    if had <= {0, 1}:
        return {type(low)(flag): 0.0 for flag in {0, 1} - had}
    span, whole = float((high - low) or abs(high)), all(cell == round(cell) for cell in had)
    places = np.linspace(float(low), float(high), _BETWEEN).tolist()
    places += [each for far in _BEYOND for each in (high + far * span, low - far * span)]
    places += np.linspace(low - span, high + span, 3 * _BETWEEN // 2).tolist()
    new = {}
    for place in filter(np.isfinite, places):
        cell = type(low)(round(place) if whole else float(f"{place:.4g}"))
        cell = cell if low < 0 else max(cell, type(low)(0))
        new[cell] = max(cell - high, low - cell, 0) / span
    return {cell: far for cell, far in new.items() if cell not in had}


def _stretched(column: Column, more: Mapping[Any, float]) -> Stretched:
    if not _fits(column, list(more)):
        more = {cell: far for cell, far in more.items() if _fits(column, [cell])}
    return Stretched(
        column.extended(list(more)), np.array([0.0] * len(column) + [*more.values()]), len(column)
    )


def _fits(column: Column, cells: Sequence[Any]) -> bool:
    try:
        series_like(column.cells, cells)
    except Exception:  # Each library has its own error for a cell that a type cannot hold.
        return False
    return True


def _drawn(
    twins: Twins,
    table: CountedTable,
    columns: Mapping[str, Stretched],
    count: int,
    seeds: Sequence[Mapping[str, Hashable]],
) -> tuple[dict[str, Any], Any]:
    """Distinct new strata that `where` would keep, and how far out each lies."""
    rng, rows = np.random.default_rng(0), twins.rows
    base = rng.integers(len(rows.weights), size=count)
    # Some inputs stay close to a row, since a model's rarer branches lie near real people.
    mixing, daring = rng.choice([0.25, 0.6, 1], count), rng.choice([0, 1 / len(columns), 0.5], count)
    held = {}
    for name, each in columns.items():
        inside, beyond = np.flatnonzero(each.distance == 0), np.flatnonzero(each.distance)
        usual = rows.codes[name][rng.integers(len(rows.weights), size=count)]
        mixed = np.where(rng.random(count) < 0.5, usual, rng.choice(inside, count))
        held[name] = np.where(rng.random(count) < mixing, mixed, rows.codes[name][base])
        if len(beyond):
            far = beyond[each.distance[beyond] > 1]
            outer = rng.choice(beyond, count)
            outer = np.where(rng.random(count) < 0.25, rng.choice(far, count), outer) if len(far) else outer
            held[name] = np.where(rng.random(count) < daring, outer, held[name])
        for place, seed in enumerate(seeds[:count]):
            if name in seed and (value := value_of(seed[name])) in each.column.merged:
                exact = seed[name] in each.column.items
                held[name][place] = (
                    each.column.items.index(seed[name]) if exact else each.column.merged.index(value)
                )
    kept = _consistent(twins, table, columns, held, base)
    distance = sum((each.distance[held[name]] for name, each in columns.items()), np.zeros(count))
    order = np.flatnonzero(kept)[np.argsort(distance[kept], kind="stable")]
    every = [np.concatenate([twins.held[name][: twins.real], codes[order]]) for name, codes in held.items()]
    fresh = order[first_places(joint_codes(every, twins.real + len(order)))[twins.real :] - twins.real]
    return {name: codes[fresh] for name, codes in held.items()}, distance[fresh]


def _consistent(
    twins: Twins, table: CountedTable, columns: Mapping[str, Stretched], held: dict[str, Any], base: Any
) -> Any:
    """Works out the `let`s among `held` anew, and says which inputs have a cell for each and pass `where`."""
    scanner = cast(Scanner, table.scanner)
    names, kept = scanner.names, np.ones(len(base), bool)
    lets = names.needed([*scanner.filters, *held])[1]
    read = {*scanner.filters, *(name for let in lets for name in columns_read(let.definition))}
    values: dict[str, Sequence[Value]] = {}
    for name in read - names.lets.keys():
        source, at = (
            (columns[name].column.merged, held[name]) if name in held else (twins.rows.values[name], base)
        )
        values[name] = list(map(source.__getitem__, at.tolist()))
    for let in lets:
        values[let.name] = conditions.derive(let, values)
        if let.name in held:
            codes = {value: code for code, value in enumerate(columns[let.name].column.merged)}
            held[let.name] = np.array([codes.get(value, -1) for value in values[let.name]])
            kept &= held[let.name] >= 0
    for where in table.spec.wheres:
        kept &= np.array(conditions.truth(where.condition, values, where)) == conditions.TRUE
    return kept


def tried_ranges(twins: Twins) -> list[TriedRange]:
    """What each input that is held fixed held, over the rows and the new inputs."""
    found = []
    for name in twins.roles.inputs:
        if name in twins.held and name not in twins.roles.dropped:
            column, used = twins.columns[name], np.unique(twins.held[name]).tolist()
            cells = [column.items[code] for code in used if column.merged[code]]
            if cells and all(map(is_number, cells)):
                found.append(TriedRange(name, len(used), low=min(cells), high=max(cells)))
            else:
                found.append(
                    TriedRange(name, len(used), values=[str(column.names[code]) for code in used[:50]])
                )
    return found
