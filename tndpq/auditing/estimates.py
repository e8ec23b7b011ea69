"""Rates and ratios as a page takes them, and which groups it has room for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

TABULATED = 200
"""Intervals are slow, so only so many groups get them."""
Item = TypeVar("Item")


@dataclass(frozen=True)
class Estimate:
    """A ratio, or a `RateEstimate`. `value` is None where it is undefined. Exact data have no interval."""

    value: float | None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class RateEstimate(Estimate):
    """`k` of `n`. A mean of probabilities has no `k`."""

    k: float | None = None
    n: float = 0


@dataclass(frozen=True)
class ChartRow:
    """`estimates` has one for each panel of a chart."""

    label: str
    rows: float
    estimates: Sequence[Estimate]


def largest(
    items: Sequence[Item], most: int, size: Callable[[Item], float | tuple[float, ...]]
) -> list[Item]:
    """Return the `most` largest, in the order that they came in."""
    kept = sorted(range(len(items)), key=lambda index: size(items[index]), reverse=True)[:most]
    return [items[index] for index in sorted(kept)]
