"""Rows with empty cells count at their worst: in each cell where they could lie, and as a hit or a miss."""

from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple, cast

from tndpq.kernel.evidence import Tally, Weight
from tndpq.kernel.table.strata import Pattern, Strata
from tndpq.kernel.values import Key


class Completions:
    """Finds the keys that a pattern may stand for."""

    def __init__(self, keys: Collection[Key]) -> None:
        self._keys = keys
        self._indexes: dict[tuple[bool, ...], dict[Pattern, list[Key]]] = {}

    def of(self, pattern: Pattern) -> list[Key]:
        if None not in pattern:
            return [cast(Key, pattern)] if pattern in self._keys else []
        if (unknown := tuple(value is None for value in pattern)) not in self._indexes:
            index = self._indexes[unknown] = {}
            for key in self._keys:
                blurred = tuple(None if hidden else value for value, hidden in zip(key, unknown, strict=True))
                index.setdefault(blurred, []).append(key)
        return self._indexes[unknown].get(pattern, [])


class Filled(NamedTuple):
    """A cell's tally under the filling that makes its share lowest, and under that which makes it highest."""

    low: Tally
    high: Tally

    def widened(self, misses: Weight, hits: Weight) -> "Filled":
        """Return the worst cases if so many more rows could miss the event, and so many could hit it."""
        return self.joined(Filled(Tally(misses, 0), Tally(hits, hits))) if misses or hits else self

    def joined(self, other: "Filled") -> "Filled":
        """Return the worst cases of the rows of both."""
        return Filled(self.low.joined(other.low), self.high.joined(other.high))

    def limits(self, strata: Strata, level: Fraction) -> tuple[Fraction, Fraction]:
        """Return the least and the most that the share can be, in counts like those of these strata."""
        low, high = strata.limits(self.low, level)
        return low, high if self.high == self.low else strata.limits(self.high, level)[1]
