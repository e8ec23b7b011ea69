"""The cells that a column's rows refer to. A number becomes an object only when it is asked for."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from tndpq.kernel.values import Value
from tndpq.tables.counts.arrays import Array, combinations, dense_ranks, index_type, integers, sums
from tndpq.tables.engines import floats
from tndpq.tables.read.cells import tidy

NO_NUMBERS = np.zeros(0)


def value_of(number: float) -> Value:
    """Return the value that a float stands for: the shortest decimal that reads back as it."""
    return tidy(Value(repr(number)))


class Dictionary(ABC):
    """Numbered entries, each of which is a cell. They may repeat, and need not be in order."""

    @abstractmethod
    def cells(self, entries: Array) -> list[Any]:
        """Return the cell of each of these entries."""

    @abstractmethod
    def ranks(self, entries: Array) -> Array:
        """Return numbers from 0 up that compare as the cells of these entries do."""


class ValueDictionary(Dictionary):
    """The `listed` cells, which are distinct and in order, and then the values of some `numbers`.

    No listed value has the float of one of those.
    """

    def __init__(self, listed: Sequence[Any], numbers: Array = NO_NUMBERS) -> None:
        self.listed, self.numbers = listed, numbers
        self._value_of = cache(value_of) if len(numbers) else value_of

    def __len__(self) -> int:
        return len(self.listed) + len(self.numbers)

    def cells(self, entries: Array) -> list[Any]:
        listed, first = self.listed, len(self.listed)
        if not len(self.numbers):
            return [listed[entry] for entry in entries.tolist()]
        numbers = self.numbers[np.maximum(entries.astype(np.intp) - first, 0)]
        pairs = zip(entries.tolist(), numbers.tolist(), strict=True)
        return [listed[entry] if entry < first else self._value_of(number) for entry, number in pairs]

    def ranks(self, entries: Array) -> Array:
        return self._ranks[entries] if len(self.numbers) else entries

    @cached_property
    def _ranks(self) -> Array:
        distinct, which = np.unique(self.numbers, return_inverse=True)
        order = _order_as_values(distinct)
        rising = distinct[order]
        places = [
            bisect_left(rising, cell, key=lambda number: value_of(float(number))) for cell in self.listed
        ]
        steps = np.arange(len(order))
        ranks = np.empty(len(order), np.intp)
        ranks[order] = steps + np.searchsorted(places, steps, "right")
        listed = np.arange(len(places)) + np.array(places, np.intp)
        return np.concatenate([listed, ranks[which]]).astype(index_type(len(self)))

    def floats(self) -> Array:
        """Return each entry's number, rounded, or NaN if it has none."""
        listed = [np.nan if value.number is None else float(value.number) for value in self.listed]
        return np.concatenate([listed, self.numbers]) if listed else self.numbers

    def places(self) -> int:
        """Return the fewest decimal places that write every entry's number."""
        numbers = (value.number for value in self.listed if value.number is not None)
        return max([floats.places_of(self.numbers), *(-number.as_tuple().exponent for number in numbers)])

    def in_units(self, places: int) -> Array:
        """Return each entry's number, or else 0, as an exact multiple of 10^-places."""
        ratios = ((value.number or 0).as_integer_ratio() for value in self.listed)
        unit = 10**places
        listed = integers([numerator * unit // denominator for numerator, denominator in ratios])
        return np.concatenate([listed, floats.in_units(self.numbers, places)])


def _order_as_values(numbers: Array) -> Array:
    """Return the order of these numbers' values. That is by their keys, such as `-25e-1`, as texts."""
    digits, exponents = floats.significands(numbers)
    size, tens = np.abs(digits), 10 ** np.arange(19)
    length = tens.searchsorted(size, "right")
    # Nines stand for the `e`, which follows all digits, and of two that are then alike the longer is first.
    text = ((size + 1) * tens[17 - length] - 1) * 18 + (17 - length)
    text[size == 0] = 0
    text[digits < 0] -= 2**62
    lowest = int(exponents.min(initial=0))
    exponent_ranks = dense_ranks(np.arange(lowest, int(exponents.max(initial=0)) + 1).astype(str))
    return np.lexsort((exponent_ranks[exponents - lowest].astype(np.int16), text))


class ProbabilityDictionary(Dictionary):
    """Entries of `width` probabilities, as numerators that add up to `unit`."""

    width: int
    unit: int
    remainder = 0
    """A place whose numerators are what the others leave."""

    @abstractmethod
    def part(self, entries: Array, at: int) -> Array:
        """Return these entries' numerators at one place."""

    def sort_keys(self, entries: Array, at: int) -> Array:
        """Return numbers that compare as those do."""
        return self.part(entries, at)

    @abstractmethod
    def moments(
        self, entries: Array, weights: Array, group: Array, groups: int, inside: Sequence[bool]
    ) -> tuple[Array, Array]:
        """Return each group's weighted sum of the numerator of the places `inside`, and of its square.

        The `remainder` is not among those.
        """

    def ranks(self, entries: Array) -> Array:
        leading = (dense_ranks(self.sort_keys(entries, at)) for at in range(self.width - 1))
        return combinations(leading, len(entries))[1]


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
