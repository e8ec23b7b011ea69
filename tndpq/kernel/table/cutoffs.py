"""The counts of a numeric variable, read in its order."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, fields
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any, cast

from tndpq.kernel.refusal import require
from tndpq.kernel.table.gap_reasons import NotNumbers
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.trusted import Table, Tally, Weight
from tndpq.kernel.values import MISSING, Key, Value

TRIED = 20
"""The most cutoffs at which a sample is tested for a gap."""


def numeric(table: Table, variable: str) -> bool:
    """Return whether it has more than two known values, and all are numbers."""
    if variable == table.probability_variable:
        return False
    values = [cell for (cell,) in table.count([variable]) if cell != MISSING]
    return len(values) > 2 and all(isinstance(value, Value) and value.number is not None for value in values)


def stray_text(table: Table, variable: str) -> Value | None:
    """Return a text among values that are otherwise numbers. It alone takes their order away."""
    values = [cell for (cell,) in table.count([variable]) if isinstance(cell, Value) and cell != MISSING]
    words = [value for value in values if value.number is None]
    return min(words) if words and len(values) > 3 * len(words) else None


def in_order(variable: str, counts: Counter[Value]) -> list[Value]:
    """Return the known values, which must be numbers, the lowest first."""
    known = [value for value in counts if value != MISSING]
    require(all(value.number is not None for value in known), NotNumbers(variable))
    return sorted(known, key=lambda value: (value.number, value))


def quantiles(values: list[Value], counts: Counter[Value], parts: int) -> list[Value]:
    """Return cuts that split values in order into about equal parts. Each is the lowest value of its part."""
    below = list(accumulate((counts[value] for value in values), initial=0))
    marks = (Fraction(below[-1] * part, parts) for part in range(1, parts))
    return [values[at] for at in sorted({min(bisect_left(below, m), len(values) - 1) for m in marks} - {0})]


@dataclass(frozen=True, eq=False)
class Cumulative(Strata):
    """Here a value stands for the event "this or more"."""

    @staticmethod
    def of(strata: Strata) -> "Cumulative":
        if isinstance(strata, Cumulative):
            return strata
        require(not strata.by_probability, NotNumbers(strata.scope.about[0]))
        return Cumulative(**{field.name: getattr(strata, field.name) for field in fields(strata)})

    @cached_property
    def _pooled(self) -> Counter[Value]:
        return Counter(self.counts.pooled)

    @cached_property
    def cutoffs(self) -> list[Value]:
        """Every row passes the first, which so stands for the cutoffs beyond all that were seen."""
        return in_order(self.scope.about[0], self._pooled)

    @cached_property
    def tried(self) -> list[Value]:
        """Spread evenly over all the rows, whatever their groups."""
        few = len(self.cutoffs) <= TRIED + 1
        return self.cutoffs[1:] if few else quantiles(self.cutoffs, self._pooled, TRIED + 1)

    @property
    def tested(self) -> list[Value]:
        """Where a gap is looked for: every cutoff of exact counts, and those that are `tried` in a sample."""
        return self.cutoffs if self.exact else self.tried

    def widening(self) -> Strata:
        """Any stratum may have the widest gap at a cutoff, whatever its gaps in single values."""
        return self

    @cached_property
    def _places(self) -> dict[Value, int]:
        """Two spellings of one number have one place."""
        places: dict[Decimal | None, int] = {}
        return {value: places.setdefault(value.number, len(places)) for value in self.cutoffs}

    def _placed(self, key: Key, group: Key) -> Counter[int]:
        placed, places = Counter[int](), self._places
        for value, weight in self.outcomes(key, group).items():
            if value != MISSING:
                placed[places[value]] += cast(int, weight)
        return placed

    @cached_property
    def _ladders(self) -> dict[tuple[Key, Key], tuple[list[int], list[Weight]]]:
        """For each cell asked about so far, its places in order and the rows at or above each."""
        return {}

    def hits(self, key: Key, group: Key, values: list[Value]) -> list[Weight]:
        if (key, group) not in self._ladders:
            steps = sorted(placed := self._placed(key, group))
            running = accumulate((placed[step] for step in reversed(steps)), initial=0)
            self._ladders[key, group] = steps, list[Weight](running)[::-1]
        (steps, above), places = self._ladders[key, group], self._places
        return [above[bisect_left(steps, places[value])] for value in values]

    def tally(self, key: Key, group: Key, value: Value) -> Tally:
        return Tally(self.rows(key, group), *self.hits(key, group, [value]))

    def values(self, key: Key) -> list[Value]:
        return self.tried

    def events(self, key: Key) -> list[Value]:
        return sorted(
            (value for value in super().events(key) if value != MISSING), key=self._places.__getitem__
        )

    def label(self, value: Value) -> Value:
        return Value(f"{value} or more")

    def p_value(self, level: Fraction) -> float:
        """Return the rank test's p-value. Rows without a number are left out."""
        return self._rank_test

    @cached_property
    def _rank_test(self) -> float:
        if not self.cutoffs:  # To ask refuses a text, even in a stratum that compares nothing.
            return 1.0
        strata = [{group: self._placed(key, group) for group in self.groups(key)} for key in self.compared]
        return self.statistics.ranks(list[Any](strata))
