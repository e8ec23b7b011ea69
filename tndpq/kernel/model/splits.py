"""Replays a tree of splits. The tree only says where to cut: every box and bound is worked out here."""

from fractions import Fraction

from tndpq.kernel.model import reasons as no
from tndpq.kernel.model.cells import Box
from tndpq.kernel.model.twins import TwinSpace
from tndpq.kernel.refusal import require
from tndpq.kernel.step import Division, Splits

DEPTH = 2_000

UNSPLIT: Splits = (None,)


def replay(twins: TwinSpace, splits: Splits, tolerance: Fraction) -> Fraction:
    """Return a bound on every gap between twins' outputs. Refuses one above the tolerance."""
    waiting: list[tuple[Box, int]] = [({}, 0)]
    widest, passed = Fraction(0), 0
    for number, division in enumerate(splits, 1):
        require(waiting, no.BadSplit(number))
        box, depth = waiting.pop()
        if division is not None:
            place, first, rest = _halves(twins, box, division)
            require(first and rest and depth < DEPTH, no.BadSplit(number))
            waiting += ({**box, place: rest}, depth + 1), ({**box, place: first}, depth + 1)
            continue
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
    require(not waiting, no.BadSplit(len(splits) + 1))
    return widest


def _halves(twins: TwinSpace, box: Box, division: Division) -> tuple[int, int, int]:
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
