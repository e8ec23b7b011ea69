"""Replays a tree of splits. The tree only says where to cut: every box and bound is worked out here."""

from collections.abc import Iterator
from fractions import Fraction

from tndpq.kernel.model import reasons as no
from tndpq.kernel.model.cells import Box
from tndpq.kernel.model.twins import TwinSpace
from tndpq.kernel.refusal import require
from tndpq.kernel.step import Division, Hint, Splits

DEPTH = 2_000

UNSPLIT: Splits = (None,)


def boxes(twins: TwinSpace, splits: Splits, number: int = 0) -> Iterator[tuple[int, Box]]:
    """Yield the boxes of the tree that follows so many entries, each with the number of its own entry."""
    waiting: list[tuple[Box, int]] = [({}, 0)]
    while waiting:
        require((number := number + 1) <= len(splits), no.BadSplit(number))
        box, depth = waiting.pop()
        if (division := splits[number - 1]) is None:
            yield number, box
            continue
        place, first, rest = halves(twins, box, division)
        require(first and rest and depth < DEPTH, no.BadSplit(number))
        waiting += ({**box, place: rest}, depth + 1), ({**box, place: first}, depth + 1)


def replay(twins: TwinSpace, splits: Splits, tolerance: Fraction) -> Fraction:
    """Return a bound on every gap between twins' outputs. Refuses one above the tolerance."""
    widest, passed, number = Fraction(0), 0, 0
    for number, box in boxes(twins, splits):
        gap = twins.gap.most(box)
        if gap is not None and gap <= passed:
            continue
        bound = twins.widest(gap)
        if bound is not None and bound <= tolerance:
            passed = passed if gap is None else gap
        else:
            bound = twins.widest_in(box, gap)
        if bound is None or bound > tolerance:
            raise no.WideBox(number, "any size" if bound is None else bound, tolerance)
        widest = max(widest, bound)
    require(number == len(splits), no.BadSplit(number + 1))
    return widest


def halves(twins: TwinSpace, box: Box, division: Division | Hint) -> tuple[int, int, int]:
    """Return the place that is cut, and the pieces of each half. One is empty if the entry does not fit."""
    if isinstance(division, Hint):
        return 0, 0, 0
    place, second, runs = division
    if not 0 <= place < twins.count or (second and place not in twins.protected):
        return place, 0, 0
    size, named = twins.space.axes[place].size, 0
    for low, high in runs:
        if not 0 <= low <= high < size:
            return place, 0, 0
        named |= (2 << high) - (1 << low)
    place = twins.second(place) if second else place
    pieces = box.get(place, twins.domains[place])
    return place, pieces & named, pieces & ~named
