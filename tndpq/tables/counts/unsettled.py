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
    Where,
    atoms,
    dates_named,
    named,
    orders,
)
from tndpq.tables.counts import conditions
from tndpq.tables.counts.arrays import Mask
from tndpq.tables.counts.columns import distinct_rows
from tndpq.tables.counts.conditions import FALSE, TRUE, UNKNOWN
from tndpq.tables.counts.scanning import Scan, Scanner

_AS_VALUE = {FALSE: Value("false"), UNKNOWN: MISSING, TRUE: Value("true")}


class UnsettledRows(NamedTuple):
    """Which rows of a scan are so `dropped` and so `kept`. The columns to blame are `empty` or `merged`."""

    dropped: Mask
    kept: Mask
    empty: tuple[str, ...]
    merged: tuple[str, ...]


def unsettled_rows(scanner: Scanner, scan: Scan) -> UnsettledRows | None:
    """Return None if there are none."""
    columns, lets = scanner.names.needed(scanner.filters)
    gappy = [name for name in columns if scan.values[name].blank.any()]
    spelt = [name for name in columns if name in scan.spellings]
    if not gappy and not spelt:
        return None
    cuts = conditions.values_named([*lets, *scanner.spec.wheres])
    names = [*columns, *(let.name for let in lets)]
    distinct, places = distinct_rows(
        {("value", name): scan.values[name].coarsened(cuts) for name in names}
        | {("spelling", name): scan.spellings[name] for name in spelt}
    )
    values = {name: distinct["value", name] for name in names}
    plain = _Reading(scanner, values, {})
    strict = _Reading(scanner, values, {name: distinct["spelling", name] for name in spelt})
    truths = doubted = plain.of_filters()
    if strict.spellings:
        for let in lets:
            if not isinstance(let.definition, Bins | Period):
                strict.values[let.name] = [_AS_VALUE[each] for each in strict.truth(let.definition, let)]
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
    """Works out conditions. A test is neither true nor false of one of `spellings` that no filter names."""

    def __init__(
        self, scanner: Scanner, values: Mapping[str, list[Value]], spellings: Mapping[str, Sequence[str]]
    ) -> None:
        self._spec, self.values, self.spellings = scanner.spec, dict(values), spellings
        self.merged: dict[str, None] = {}
        self._written: dict[str, set[str]] = {}
        for statement in chain[Let | Where](scanner.names.needed(scanner.filters)[1], self._spec.wheres):
            for atom in atoms(statement):
                self._written.setdefault(atom.column, set()).update(value.spelling for value in named(atom))

    def of_filters(self) -> list[int]:
        truths = (self.truth(where.condition, where) for where in self._spec.wheres)
        return list(map(min, zip(*truths, strict=True)))

    def truth(self, condition: Condition, about: object) -> list[int]:
        match condition:
            case Not(part):
                return [TRUE - each for each in self.truth(part, about)]
            case And(parts) | Or(parts):
                join = min if isinstance(condition, And) else max
                return list(map(join, zip(*(self.truth(part, about) for part in parts), strict=True)))
        found = conditions.truth(condition, self.values, about, self._spec.dates_as_text)
        if condition.column not in self.spellings or orders(condition) or dates_named(condition):
            return found
        cells = list(zip(self.values[condition.column], self.spellings[condition.column], strict=True))
        ways = Counter(value for value, _ in set(cells))
        several = {value for value in named(condition) if value and ways[value] > 1}
        written = self._written[condition.column]
        lumped = [value in several and spelling not in written for value, spelling in cells]
        if any(lumped):
            self.merged[condition.column] = None
        return [UNKNOWN if lump else each for lump, each in zip(lumped, found, strict=True)]
