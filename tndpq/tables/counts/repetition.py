"""What the searches for repeated ids and for survey weights share."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

V = TypeVar("V")
G = TypeVar("G")

FEWEST_NAMED = 12
"""How many values a column needs, even if it is named like an id."""
MUCH_REPEATED = 1.5


def variation(counts: Mapping[tuple[V, G], int]) -> tuple[float, float]:
    """Return how much the group varies within values, and how much chance gives."""
    sizes, squares, groups = Counter[V](), Counter[V](), Counter[G]()
    for (value, group), n in counts.items():
        sizes[value] += n
        squares[value] += n * n
        groups[group] += n
    rows = sizes.total()
    seen = rows - sum(squares[value] / n for value, n in sizes.items())
    return seen, (1 - sum((n / rows) ** 2 for n in groups.values())) * (rows - len(sizes))
