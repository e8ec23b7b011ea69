"""The cells that a column's rows refer to. A number becomes an object only when it is asked for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from tndpq.kernel.values import Value
from tndpq.tables.counts.arrays import Array, Mask, combinations, dense_ranks, integers
from tndpq.tables.read.cells import tidy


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
    """The `listed` cells, which are distinct and in order. Only a `FloatDictionary` has `numbers` too."""

    numbers: Array = np.zeros(0)

    def __init__(self, listed: Sequence[Any]) -> None:
        self.listed = listed

    def __len__(self) -> int:
        return len(self.listed) + len(self.numbers)

    def cells(self, entries: Array) -> list[Any]:
        return list(map(self.listed.__getitem__, entries.tolist()))

    def ranks(self, entries: Array) -> Array:
        return entries

    def only(self, kept: Mask) -> "ValueDictionary":
        """Return a dictionary of the entries that are marked."""
        return ValueDictionary(list(compress(self.listed, kept)))

    def floats(self) -> Array:
        """Return each entry's number, rounded, or NaN if it has none."""
        return np.array([np.nan if value.number is None else float(value.number) for value in self.listed])

    def places(self) -> int:
        """Return the fewest decimal places that write every entry's number."""
        numbers = (value.number for value in self.listed if value.number is not None)
        return max([0, *(-number.as_tuple().exponent for number in numbers)])

    def in_units(self, places: int) -> Array:
        """Return each entry's number, or else 0, as an exact multiple of 10^-places."""
        ratios = ((value.number or 0).as_integer_ratio() for value in self.listed)
        unit = 10**places
        return integers([numerator * unit // denominator for numerator, denominator in ratios])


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
