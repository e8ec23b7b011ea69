"""Pairs of groups from the highest score down, by branch and bound, so that most pairs are never tried."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from heapq import heappop, heappush
from itertools import count
from typing import TypeVar

from tndpq.kernel.values import Key

T = TypeVar("T")
Point = tuple[Fraction, ...]
Points = Mapping[Key, Point]
"""Some numbers for each group."""


class _Box:
    """Some groups, and the `corner` that is at least each one's point in every coordinate."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self.corner = tuple(map(max, zip(*points.values(), strict=True)))

    @cached_property
    def halves(self) -> list["_Box"]:
        """The box cut across its longest side. Any cut would be right, so floats may choose it."""
        sides = [[*map(float, side)] for side in zip(*self.points.values(), strict=True)]
        longest = max(sides, key=lambda side: max(side) - min(side))
        groups = [group for _, group in sorted(zip(longest, self.points, strict=True))]
        middle = len(groups) // 2
        return [
            _Box({group: self.points[group] for group in half}) for half in (groups[:middle], groups[middle:])
        ]


def ranked_pairs(
    searches: Iterable[tuple[T, Points, Points]], score: Callable[[Point, Point], Fraction]
) -> Iterator[tuple[Fraction, T, Key, Key]]:
    """Yield the score, the search's label and the groups of each ordered pair, the highest score first.

    A search gives each group's point as the first of a pair, and as the second. `score` must never fall
    as a coordinate rises: then no pair from two boxes scores more than their corners do.
    """
    heap: list[tuple[Fraction, int, T, _Box, _Box]] = []
    newest_first = count(0, -1)  # Among equal scores, that leads straight to a pair.

    def push(label: T, first: _Box, second: _Box) -> None:
        if len(first.points) > 1 or first.points.keys() != second.points.keys():
            heappush(heap, (-score(first.corner, second.corner), next(newest_first), label, first, second))

    for label, firsts, seconds in searches:
        if firsts:
            push(label, _Box(firsts), _Box(seconds))
    while heap:
        negated, _, label, first, second = heappop(heap)
        if len(second.points) > len(first.points):
            for half in second.halves:
                push(label, first, half)
        elif len(first.points) > 1:
            for half in first.halves:
                push(label, half, second)
        else:
            yield -negated, label, min(first.points), min(second.points)
