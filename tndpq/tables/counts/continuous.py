"""A continuous column, whose numbers stay floats until one is asked for."""

from bisect import bisect_left
from collections.abc import Sequence, Set
from functools import cache, cached_property
from typing import Any

import numpy as np

from tndpq.kernel.values import Value
from tndpq.tables.counts.arrays import Array, Mask, dense_ranks, index_type
from tndpq.tables.counts.dictionaries import ValueDictionary, value_of
from tndpq.tables.engines import floats
from tndpq.tables.engines.raw import AS_NUMBER, Key, RawColumn
from tndpq.tables.read import cells

_NUMBERS_A_TEXT = 20
"""With fewer numbers for each distinct text, to keep them apart saves nothing."""
_LEAST_PLAIN = 1e-4
"""An engine writes a smaller number with an exponent."""


class FloatDictionary(ValueDictionary):
    """The `listed` cells, and then the values of some `numbers`. No listed value has the float of one."""

    def __init__(self, listed: Sequence[Any], numbers: Array) -> None:
        self.listed, self.numbers = listed, numbers
        self._value_of = cache(value_of)

    def cells(self, entries: Array) -> list[Any]:
        listed, first = self.listed, len(self.listed)
        numbers = self.numbers[np.maximum(entries.astype(np.intp) - first, 0)]
        pairs = zip(entries.tolist(), numbers.tolist(), strict=True)
        return [listed[entry] if entry < first else self._value_of(number) for entry, number in pairs]

    def ranks(self, entries: Array) -> Array:
        return self._ranks[entries]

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

    def only(self, kept: Mask) -> ValueDictionary:
        listed, numbers = super().only(kept), self.numbers[kept[len(self.listed) :]]
        return FloatDictionary(listed.listed, numbers) if len(numbers) else listed

    def floats(self) -> Array:
        return np.concatenate([super().floats(), self.numbers]) if self.listed else self.numbers

    def places(self) -> int:
        return max(super().places(), floats.places_of(self.numbers))

    def in_units(self, places: int) -> Array:
        units = floats.in_units(self.numbers, places)
        return np.concatenate([super().in_units(places), units]) if self.listed else units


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


def spelt_out(key: Key, column: RawColumn, missing: Set[Value], as_written: bool) -> RawColumn:
    """Return the column with text in place of each number that reading may merge with something else.

    Those are the numbers that stand for an empty cell, and those that some text may stand for too.
    Values that stay `as_written` also need the text of each number that would be spelt otherwise.
    """
    texts, codes, numbers = column
    if numbers is None or key.numbers != "exact":
        return column
    marked = codes == AS_NUMBER
    if _NUMBERS_A_TEXT * len(texts) < marked.sum() and not (as_written and key.padded):
        taken = [*missing, *(Value(way) for text in texts for way in (text, *cells.readings(text).values()))]
        needed = np.isin(numbers, [float(value.number) for value in taken if value.number is not None])
        marked &= needed | (np.abs(numbers) < _LEAST_PLAIN) if as_written else needed
    if not marked.any():
        return column
    distinct, places = np.unique(numbers[marked], return_inverse=True)
    codes = codes.astype(np.int32)
    codes[marked] = len(texts) + places
    return RawColumn([*texts, *map(key.spelling, distinct.tolist())], codes, numbers).compact()
