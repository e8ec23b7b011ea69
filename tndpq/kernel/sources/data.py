"""A classifier known by a table of counts: either all of it (`exact`), or a sample."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, compress, repeat
from operator import mul
from typing import Any, NamedTuple

from tndpq.kernel.refusal import RUNS, require
from tndpq.kernel.trusted import Statistics, Table, Tally, Weight
from tndpq.kernel.values import MISSING, Assignments, Value, Values

Key = tuple[Value, ...]
Outcomes = dict[Any, Weight]
Strata = dict[Key, dict[Key, Outcomes]]
"""Stratum, then group, then outcome. The first two are keyed by their variables' values."""

PAIRS = 2_000_000
"""The most comparisons of two groups that the rule `average` makes."""


class Gap(NamedTuple):
    """How far one group's share of a target value may lie above another's, in one stratum."""

    size: Fraction
    stratum: Key
    higher: Key
    lower: Key
    value: Value


def assign(variables: Sequence[str], key: Sequence[Value]) -> Assignments:
    return tuple(sorted((name, Values.of(value)) for name, value in zip(variables, key, strict=True)))


class Data:
    def __init__(self, table: Table, exact: bool, statistics: Statistics) -> None:
        self.table, self.exact, self.statistics = table, exact, statistics
        self.strata = lru_cache(maxsize=16)(self._strata)
        self.dependence = lru_cache(maxsize=None)(self._dependence)

    def _strata(
        self,
        groups: tuple[str, ...],
        right: tuple[str, ...],
        given: tuple[str, ...],
        within: Assignments = (),
    ) -> Strata:
        """The counts of `right` by `groups` in each stratum of `given`, among the rows `within`."""
        left = (*given, *groups, *dict(within))
        for name in (*left, *right):
            require(self.table.has(name), "not-ground/column", variable=name)
        require(
            self.table.chance_variable not in left, "not-ground/chance", variable=self.table.chance_variable
        )
        strata: Strata = {}
        group_at, within_at, right_at = len(given), len(given) + len(groups), len(left)
        cells: Mapping[Any, Weight] = self.table.count((*left, *right))
        require(self.exact or sum(cells.values()) <= RUNS, "limit/runs")
        for cell, weight in cells.items():
            if not within or all(cell[within_at + at] in values for at, (_, values) in enumerate(within)):
                outcomes = strata.setdefault(cell[:group_at], {}).setdefault(cell[group_at:within_at], {})
                outcome = cell[right_at] if len(right) == 1 else cell[right_at:]
                outcomes[outcome] = outcomes.get(outcome, 0) + weight
        return strata

    def share(self, outcomes: Mapping[Any, Weight], event: Assignments) -> Tally:
        """How much of these outcomes lies in the event."""
        scale, parts = 0, [1] * len(outcomes)
        for at, (name, values) in enumerate(event):
            cells = outcomes if len(event) == 1 else [outcome[at] for outcome in outcomes]
            if name != self.table.chance_variable:
                parts = [part * (cell in values) for part, cell in zip(parts, cells, strict=True)]
                continue
            scale, inside = sum(next(iter(cells))), [value in values for value in self.table.chance_values]
            parts = list(map(mul, parts, map(sum, map(compress, cells, repeat(inside)))))
        runs, weighted = sum(outcomes.values()), list(map(mul, parts, outcomes.values()))
        if not scale:
            return Tally(runs, sum(weighted))
        return Tally(runs, Fraction(sum(weighted), scale), Fraction(sum(map(mul, weighted, parts)), scale**2))

    def share_of(self, outcomes: Outcomes, variable: str, value: Value) -> Tally:
        if variable == self.table.chance_variable:
            return self.share(outcomes, ((variable, Values.of(value)),))
        return Tally(sum(outcomes.values()), outcomes.get(value, 0))

    def answers(self, context: Assignments, event: Assignments) -> bool:
        """Whether the table can be asked this query at all."""
        return all(map(self.table.has, dict(context + event))) and self.table.chance_variable not in dict(
            context
        )

    def tally(self, context: Assignments, event: Assignments) -> Tally | None:
        """The event's share of the rows that match the context, if any do."""
        single = {name: values.single for name, values in context if values.single is not None}
        within = tuple(pair for pair in context if pair[0] not in single)
        stratum = self.strata((), tuple(dict(event)), tuple(single), within).get(tuple(single.values()))
        return self.share(stratum[()], event) if stratum else None

    def values(self, variable: str) -> list[Value]:
        """The values that a variable takes in the rows used."""
        if variable == self.table.chance_variable:
            return list(self.table.chance_values)
        return sorted(cell for (cell,) in self.table.count((variable,)) if isinstance(cell, Value))

    def limits(self, tally: Tally, level: Fraction) -> tuple[Fraction, Fraction]:
        return (tally.mean,) * 2 if self.exact else self.statistics.interval(tally, level)

    def gaps(self, strata: Strata, variable: str, values: Sequence[Value], level: Fraction) -> Iterator[Gap]:
        """The widest gap for each stratum and value; in a sample, its upper confidence bound."""
        for key, stratum in strata.items():
            first = next(iter(stratum.values()))
            if len(stratum) < 2 or (self.exact and all(outcomes == first for outcomes in stratum.values())):
                continue
            for value in values:
                limits = {
                    group: self.limits(self.share_of(outcomes, variable, value), level)
                    for group, outcomes in stratum.items()
                }
                # A group is never compared with itself, so the runners-up count too.
                highest = sorted(limits, key=lambda group: -limits[group][1])[:2]
                lowest = sorted(limits, key=lambda group: limits[group][0])[:2]
                yield max(
                    Gap(limits[higher][1] - limits[lower][0], key, higher, lower, value)
                    for higher in highest
                    for lower in lowest
                    if higher != lower
                )

    def _dependence(
        self,
        groups: tuple[str, ...],
        right: tuple[str, ...],
        given: tuple[str, ...],
        within: Assignments,
        hidden: bool,
        level: Fraction,
    ) -> tuple[float, Gap | None]:
        """The stratified test's p-value. Exact data give 0 with a gap, or 1.

        With `hidden`, strata in which a given variable is `missing` count too.
        """
        strata = self.strata(groups, right, given, within)
        strata = {key: stratum for key, stratum in strata.items() if hidden or MISSING not in key}
        if not self.exact:
            chances = right == (self.table.chance_variable,)
            return self.statistics.independence(list[Any](strata.values()), chances, level), None
        gap = next(
            (gap for gap in self.gaps(strata, right[0], self.values(right[0]), level) if gap.size), None
        )
        return float(gap is None), gap

    def paired(self, strata: Strata) -> dict[tuple[Key, Key], list[tuple[Outcomes, Outcomes]]]:
        """For each two groups, their outcomes in every stratum that holds both."""
        pairs: dict[tuple[Key, Key], list[tuple[Outcomes, Outcomes]]] = {}
        for stratum in strata.values():
            for first, second in combinations(sorted(stratum), 2):
                pairs.setdefault((first, second), []).append((stratum[first], stratum[second]))
        return pairs


def count_pairs(strata: Strata) -> int:
    """How many pairs of cells share a stratum."""
    return sum(len(stratum) * (len(stratum) - 1) // 2 for stratum in strata.values())
