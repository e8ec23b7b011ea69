"""The rows that `where` keeps or drops only through an empty cell, or a spelling that it does not name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from tndpq.kernel.values import MISSING, Value
from tndpq.table_spec import (
    And,
    Bins,
    Condition,
    Let,
    Not,
    Or,
    Period,
    TableSpec,
    Where,
    atoms,
    dates_named,
    named,
    orders,
    values_named,
)
from tndpq.tables.counts import conditions
from tndpq.tables.counts.arrays import Mask
from tndpq.tables.counts.columns import Column, distinct_rows
from tndpq.tables.counts.conditions import AS_VALUE, TRUE, UNKNOWN


class UnsettledRows(NamedTuple):
    """Which rows of a scan are so `dropped` and so `kept`. The columns to blame are `empty` or `merged`."""

    dropped: Mask
    kept: Mask
    empty: tuple[str, ...]
    merged: tuple[str, ...]


def unsettled_rows(
    spec: TableSpec, lets: Sequence[Let], read: Mapping[str, Column], spellings: Mapping[str, Column]
) -> UnsettledRows | None:
    """Return None if there are none. `read` has the `lets` and the columns that the filters read."""
    derived = {let.name for let in lets}
    gappy = [name for name, column in read.items() if name not in derived and column.blank.any()]
    spelt = [name for name in read if name in spellings]
    if not gappy and not spelt:
        return None
    cuts = values_named(*lets, *spec.wheres)
    distinct, places = distinct_rows(
        {("value", name): column.coarsened(cuts) for name, column in read.items()}
        | {("spelling", name): spellings[name] for name in spelt}
    )
    values = {name: distinct["value", name] for name in read}
    plain = _Reading(spec, lets, values, {})
    strict = _Reading(spec, lets, values, {name: distinct["spelling", name] for name in spelt})
    truths = doubted = plain.of_filters()
    if strict.spellings:
        for let in lets:
            if not isinstance(let.definition, Bins | Period):
                strict.values[let.name] = [AS_VALUE[outcome] for outcome in strict.truth(let.definition, let)]
        doubted = strict.of_filters()
    unknown = [truth == UNKNOWN for truth in truths]
    unsure = (np.array(truths) != doubted) | unknown
    if not unsure.any():
        return None
    true = np.array(truths) == TRUE
    empty = tuple(name for name in gappy if MISSING in compress(values[name], unknown))
    merged = tuple(strict.merged) if truths != doubted else ()
    return UnsettledRows((unsure & ~true)[places], (unsure & true)[places], empty, merged)


class _Reading:
    """An evaluator in which a test is neither true nor false of one of `spellings` that no filter names."""

    def __init__(
        self,
        spec: TableSpec,
        lets: Sequence[Let],
        values: Mapping[str, list[Value]],
        spellings: Mapping[str, Sequence[str]],
    ) -> None:
        self._spec, self.values, self.spellings = spec, dict(values), spellings
        self.merged: dict[str, None] = {}
        self._written: dict[str, set[str]] = {}
        for statement in chain[Let | Where](lets, spec.wheres):
            for atom in atoms(statement):
                self._written.setdefault(atom.column, set()).update(value.spelling for value in named(atom))

    def of_filters(self) -> list[int]:
        truths = (self.truth(where.condition, where) for where in self._spec.wheres)
        return list(map(min, zip(*truths, strict=True)))

    def truth(self, condition: Condition, about: object) -> list[int]:
        match condition:
            case Not(part):
                return [TRUE - outcome for outcome in self.truth(part, about)]
            case And(parts) | Or(parts):
                join = min if isinstance(condition, And) else max
                return list(map(join, zip(*(self.truth(part, about) for part in parts), strict=True)))
        outcomes = conditions.truth(condition, self.values, about, self._spec.dates_as_text)
        if condition.column not in self.spellings or orders(condition) or dates_named(condition):
            return outcomes
        cells = list(zip(self.values[condition.column], self.spellings[condition.column], strict=True))
        ways = Counter(value for value, _ in set(cells))
        several = {value for value in named(condition) if value and ways[value] > 1}
        written = self._written[condition.column]
        lumped = [value in several and spelling not in written for value, spelling in cells]
        if any(lumped):
            self.merged[condition.column] = None
        return [UNKNOWN if lump else outcome for lump, outcome in zip(lumped, outcomes, strict=True)]
