"""A table's counts by stratum and group."""

from collections.abc import Callable, Container, Hashable, Iterable, KeysView, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import compress, repeat
from operator import mul
from typing import Any, TypeVar

from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Scope
from tndpq.kernel.trusted import Statistics, StratifiedCounts, Table, Tally, Weight
from tndpq.kernel.values import Key, Value

T = TypeVar("T")
Pair = tuple[Key, Key]
Blanks = Mapping[Key, Mapping[Key, Weight]]
"""Rows without a target, by stratum and group."""

PAIRS = 2_000_000
"""The most comparisons of two cells that are averaged."""
FINE = 1_000
"""Of more values than this, no test compares each alone."""

Pattern = tuple[Value | None, ...]
"""A key with None for each value that is not recorded."""
Unplaced = dict[Pattern, dict[Key, Weight]]
"""Rows by what they record of their stratum, and by group."""


@dataclass(frozen=True, eq=False)
class Strata:
    """Strata and groups are keyed by the values of the scope's `given` and `groups`."""

    scope: Scope
    exact: bool
    _table: Table
    statistics: Statistics
    counts: StratifiedCounts

    @staticmethod
    def counted(scope: Scope, exact: bool, table: Table, statistics: Statistics) -> "Strata":
        groups, about, given, among = scope
        counts = table.stratified(table.count(scope.variables), given, groups, among, about)
        return Strata(scope, exact, table, statistics, counts)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def keys(self) -> KeysView[Key]:
        return self.counts.keys()

    @cached_property
    def by_probability(self) -> bool:
        return self.scope.about == (self._table.probability_variable,)

    @property
    def compared(self) -> list[Key]:
        """The strata with at least two groups."""
        return self.counts.compared

    def lacking(self, groups: int) -> Key | None:
        """Return the first stratum that holds fewer groups than this."""
        return self.counts.lacking(groups)

    @property
    def group_rows(self) -> Mapping[Key, Weight]:
        """Each group's rows in all the strata."""
        return self.counts.group_rows

    @property
    def all_rows(self) -> Weight:
        return sum(self.group_rows.values())

    @property
    def pairs(self) -> int:
        """How many pairs of cells share a stratum."""
        return self.counts.pairs

    @cached_property
    def coverage(self) -> Fraction:
        """The share of the rows that lie in strata with at least two groups."""
        return Fraction(self.counts.compared_rows, self.all_rows or 1)

    def groups(self, key: Key) -> KeysView[Key]:
        return self.counts[key].keys()

    def rows(self, key: Key, group: Key | None = None) -> Weight:
        """Return the rows of one cell, or of the whole stratum."""
        return sum(self.counts[key].values()) if group is None else self.counts[key][group]

    @property
    def whole(self) -> bool:
        """Whether the weights could be counts of rows."""
        return self.counts.whole

    def outcomes(self, key: Key, group: Key) -> Mapping[Any, Weight]:
        return self.counts.outcomes(key, group)

    def events(self, key: Key) -> list[Value]:
        """Return all that could differ between the groups of a stratum."""
        return Strata.values(self, key)

    def hits(self, key: Key, group: Key, values: list[Value]) -> list[Weight]:
        if self.by_probability:
            return [self.tally(key, group, value).total for value in values]
        return list(map(self.outcomes(key, group).get, values, repeat(0)))

    def label(self, value: Value) -> Value:
        """Return the event that a value stands for."""
        return value

    def values(self, key: Key) -> list[Value]:
        """Return the values that occur in a stratum."""
        if self.by_probability:
            return list(self._table.probability_values)
        return sorted({value for group in self.groups(key) for value in self.outcomes(key, group)})

    def alike(self, key: Key) -> bool:
        """Return whether all the groups of a stratum have the very same counts."""
        return self.counts.alike(key)

    def compared_where(self, keep: Callable[[Key], object]) -> "Strata":
        """Return some of the `compared` strata. That suits a test or a gap, but no condition on them all."""
        return replace(self, counts=self.counts.only(list(filter(keep, self.compared))))

    def widening(self) -> "Strata":
        """Return at least the strata that have a wider gap than all before them, in their order.

        So the widest gap of all is among theirs, and so is the first that exceeds any bound.
        """
        return replace(self, counts=self.counts.widening()) if self.exact else self

    def tally(self, key: Key, group: Key, value: Value) -> Tally:
        """Return one value's share of a cell."""
        if self.by_probability:
            return self._mean(key, group, (value,))
        return Tally(self.rows(key, group), self.outcomes(key, group).get(value, 0))

    def _mean(self, key: Key, group: Key, values: Container[Value]) -> Tally:
        """Return a cell's probabilities of these values together."""
        inside, unit = tuple(value in values for value in self._table.probability_values), self.counts.unit
        n, total, squares = self.counts.moments(key, group, inside)
        return Tally(n, Fraction(total, unit), Fraction(squares, unit**2))

    def share(self, key: Key, group: Key, event: Context) -> Tally:
        """Return an event's share of a cell. Its variables are those that the scope is about."""
        if self.by_probability:
            return self._mean(key, group, event[0][1])
        outcomes = self.outcomes(key, group)
        scale, parts = 0, [1] * len(outcomes)
        for at, (name, values) in enumerate(event):
            cells = outcomes if len(event) == 1 else [outcome[at] for outcome in outcomes]
            if name != self._table.probability_variable:
                parts = [part * (cell in values) for part, cell in zip(parts, cells, strict=True)]
                continue
            scale, inside = (
                sum(next(iter(cells))),
                [value in values for value in self._table.probability_values],
            )
            parts = list(map(mul, parts, map(sum, map(compress, cells, repeat(inside)))))
        runs, weighted = sum(outcomes.values()), list(map(mul, parts, outcomes.values()))
        if not scale:
            return Tally(runs, sum(weighted))
        return Tally(runs, Fraction(sum(weighted), scale), Fraction(sum(map(mul, weighted, parts)), scale**2))

    def limits(self, tally: Tally, level: Fraction) -> tuple[Fraction, Fraction]:
        return (tally.mean, tally.mean) if self.exact else self.statistics.interval(tally, level)

    def p_value(self, level: Fraction) -> float:
        """Return the stratified test's p-value."""
        if not self.by_probability:
            return self.statistics.independence(self.counts.compared_outcomes(), level)
        places = range(len(self._table.probability_values))
        marks = [tuple(place == at for place in places) for at in places]
        marks = marks[:1] if len(marks) == 2 else marks  # The second of two mirrors the first.
        return self.statistics.mean_test(list(map(self.counts.compared_moments, marks)), level)

    def each(self, keys: Iterable[Key], of_counts: Callable[[Key], T]) -> list[T]:
        """Apply to each key a function that reads only its counts. Equal strata take one call."""
        known: dict[Hashable, T] = {}
        results = []
        for key in keys:
            if (pattern := self.counts.pattern(key)) not in known:
                known[pattern] = of_counts(key)
            results.append(known[pattern])
        return results
