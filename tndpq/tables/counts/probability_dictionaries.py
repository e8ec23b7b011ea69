"""The two ways to hold each row's probabilities."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tndpq.tables.counts.arrays import Array, combinations, sums
from tndpq.tables.counts.dictionaries import ProbabilityDictionary
from tndpq.tables.engines import floats


class Numerators(ProbabilityDictionary):
    """Probabilities in an array with a row for each entry."""

    def __init__(self, numerators: Array) -> None:
        self.numerators, self.width = numerators, numerators.shape[1]
        self.unit = sum(numerators[:1].ravel().tolist())

    def cells(self, entries: Array) -> list[Any]:
        return list(map(tuple, self.numerators[entries].tolist()))

    def part(self, entries: Array, at: int) -> Array:
        return self.numerators[:, at][entries]

    def moments(
        self, entries: Array, weights: Array, group: Array, groups: int, inside: Sequence[bool]
    ) -> tuple[Array, Array]:
        part = np.zeros(len(entries), self.numerators.dtype)
        for at in np.flatnonzero(inside).tolist():
            part += self.part(entries, at)
        return sums(group, groups, weights, part), sums(group, groups, weights, part, part)


class FloatProbabilities(ProbabilityDictionary):
    """Two probabilities whose numerators 64 bits would not hold. The one at place `at` is a float."""

    width = 2

    def __init__(self, numbers: Array, at: int, places: int) -> None:
        self._numbers, self._at, self._places = numbers, at, places
        self.unit, self.remainder = 10**places, 1 - at

    @cached_property
    def _decimals(self) -> tuple[Array, Array]:
        return floats.decimals(self._numbers)

    def cells(self, entries: Array) -> list[Any]:
        return list(zip(self.part(entries, 0).tolist(), self.part(entries, 1).tolist(), strict=True))

    def part(self, entries: Array, at: int) -> Array:
        own = floats.in_units(self._numbers[entries], self._places).astype(object)
        return own if at == self._at else self.unit - own

    def sort_keys(self, entries: Array, at: int) -> Array:
        return self._numbers[entries] if at == self._at else -self._numbers[entries]

    def moments(
        self, entries: Array, weights: Array, group: Array, groups: int, inside: Sequence[bool]
    ) -> tuple[Array, Array]:
        digits, powers = self._decimals[0][entries] * inside[self._at], self._decimals[1][entries]
        # Numbers of one decade are added before they are scaled, so that few become Python integers.
        some, decade = combinations([group, powers], len(entries))
        finest = int(powers.max(initial=self._places))
        scales = np.array([10**power for power in range(finest + 1)], object)[finest - powers[some]]
        spare = 10 ** (finest - self._places)
        total = sums(group[some], groups, sums(decade, len(some), weights, digits), scales) // spare
        squares = sums(group[some], groups, sums(decade, len(some), weights, digits, digits), scales, scales)
        return total, squares // spare**2
