"""Which groups a page has room for. Intervals are slow, so only these get them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

TABULATED = 200
_HEAT_ROWS, _HEAT_COLUMNS = 40, 10

Item = TypeVar("Item")


def largest(
    items: Sequence[Item], most: int, size: Callable[[Item], float | tuple[float, ...]]
) -> list[Item]:
    """The `most` largest, in the order that they came in."""
    kept = sorted(range(len(items)), key=lambda index: size(items[index]), reverse=True)[:most]
    return [items[index] for index in sorted(kept)]


def heat_axes(
    rows: Iterable[Item], columns: Iterable[Item], sizes: Mapping[tuple[Item, Item], float]
) -> tuple[list[Item], list[Item]]:
    """The values that a heat map shows down the page, and across it."""
    down, across = defaultdict[Item, float](float), defaultdict[Item, float](float)
    for (row, column), size in sizes.items():
        down[row] += size
        across[column] += size
    return largest([*rows], _HEAT_ROWS, down.__getitem__), largest(
        [*columns], _HEAT_COLUMNS, across.__getitem__
    )
