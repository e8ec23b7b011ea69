"""The subsets of variables that an audit or a search goes through."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeVar

T = TypeVar("T")


def subsets(items: Sequence[T], fewest: int = 0) -> Iterator[tuple[T, ...]]:
    """Yield every subset with at least so many members, the smallest first."""
    for size in range(fewest, len(items) + 1):
        yield from combinations(items, size)
