"""Grouping and exact integer arithmetic on NumPy arrays. What might overflow is held as Python integers."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]

_LARGEST = 2**62
_BATCH = 2**15


def index_type(size: int) -> Any:
    """Return the smallest signed type that holds the numbers up to `size`."""
    return np.min_scalar_type(-size - 1)


def batches(rows: int, groups: int = 0) -> Iterator[slice]:
    """Yield runs of rows that stay in a processor's cache, but are long beside the number of groups."""
    step = max(_BATCH, 64 * groups)
    return (slice(start, start + step) for start in range(0, rows, step))


def occurring(places: Array, size: int) -> Mask:
    """Return which of the numbers below `size` are among these."""
    seen = np.zeros(size, bool)
    for batch in batches(len(places), size):
        seen[places[batch]] = True
        if seen.all():
            break
    return seen


def combinations(codes: Iterable[Array], rows: int) -> tuple[Array, Array]:
    """Return one row of each combination of these codes, in rising order, and each row's combination."""
    columns = [(column, int(column.max(initial=0)) + 1) for column in codes]
    joined, size = np.zeros(rows, index_type(min(prod(width for _, width in columns), _LARGEST))), 1
    for column, width in columns:
        if size * width > _LARGEST:
            joined, size = np.unique(joined, return_inverse=True)[1], rows
        joined *= width
        joined += column
        size *= width
    if (joined[1:] >= joined[:-1]).all():
        fresh = run_starts(joined)
        return fresh.nonzero()[0], fresh.cumsum(dtype=index_type(min(rows, size))) - 1
    if size <= 4 * rows:  # Then a table of all that could occur is quicker than a sort.
        some = np.full(size, -1, index_type(rows))
        some[joined] = np.arange(rows, dtype=some.dtype)
        occurs = some >= 0
        return some[occurs], (occurs.cumsum() - 1).astype(index_type(size))[joined]
    order = joined.argsort()
    fresh = run_starts(joined[order])
    combination = np.empty(rows, index_type(rows))
    combination[order] = fresh.cumsum() - 1
    return order[fresh], combination


def run_starts(array: Array) -> Mask:
    """Return which elements differ from the one before."""
    fresh = np.ones(len(array), bool)
    fresh[1:] = array[1:] != array[:-1]
    return fresh


def dense_ranks(array: Array) -> Array:
    """Return each element's place among the distinct ones, in rising order."""
    return np.unique(array, return_inverse=True)[1]


def integers(numbers: Sequence[int] | Array) -> Array:
    """Return whole numbers in an array in which any sum of them is exact."""
    array = numbers if isinstance(numbers, np.ndarray) else np.array(numbers, object)
    return array.astype(np.int64 if _magnitude(array) * len(array) < _LARGEST else object, copy=False)


def product(one: Array, other: Array) -> Array:
    """Return the exact product of each pair of whole numbers."""
    kind = np.int64 if max(_magnitude(one), 1) * max(_magnitude(other), 1) < _LARGEST else object
    return integers(one.astype(kind, copy=False) * other.astype(kind, copy=False))


def sums(group: Array, groups: int, *factors: Array) -> Array:
    """Return, for each group, the exact sum over its rows of the product of these whole numbers."""
    if any(factor.dtype == object for factor in factors):
        return _added(group, groups, [factor.astype(object, copy=False) for factor in factors])
    sizes = [_magnitude(factor) for factor in factors]
    most_rows = len(group) if prod(sizes) * len(group) < _LARGEST else int(np.bincount(group).max())

    def long_multiplication(factors: list[Array], sizes: list[int]) -> Array:
        if prod(sizes) * most_rows < _LARGEST:
            return _added(group, groups, factors)
        at = sizes.index(max(sizes))  # That factor is split into its upper and its lower bits.
        bits = (sizes[at].bit_length() + 1) // 2
        upper, lower = (
            long_multiplication(
                [*factors[:at], half, *factors[at + 1 :]], [*sizes[:at], 2**bits, *sizes[at + 1 :]]
            )
            for half in (factors[at] >> bits, factors[at] & (2**bits - 1))
        )
        return np.asarray(upper.astype(object) * 2**bits + lower.astype(object))

    return long_multiplication([factor.astype(np.int64, copy=False) for factor in factors], sizes)


def _added(group: Array, groups: int, factors: Sequence[Array]) -> Array:
    totals = np.zeros(groups, factors[0].dtype)
    np.add.at(totals, group, reduce(np.multiply, factors))
    return totals


def _magnitude(array: Array) -> int:
    return max(int(array.max(initial=0)), -int(array.min(initial=0)))
