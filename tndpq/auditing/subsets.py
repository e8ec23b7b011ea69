"""The subsets of variables that an audit goes through."""

from collections.abc import Sequence
from itertools import combinations


def subsets(names: Sequence[str]) -> list[tuple[str, ...]]:
    """Return every subset, the smallest first."""
    return [subset for size in range(len(names) + 1) for subset in combinations(names, size)]
