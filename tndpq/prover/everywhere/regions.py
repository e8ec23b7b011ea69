"""From a pair of twins to a wide box around them in which the gap stays large."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from tndpq.kernel.model.cells import Box
from tndpq.kernel.model.twins import TwinSpace
from tndpq.prover.everywhere.results import Extent, WorstBox, WorstPair

_MOST = 3
_KEPT = Fraction(1, 2)
"""The share of a pair's gap in the score that must hold throughout its box."""


def worst_boxes(twins: TwinSpace, pairs: Iterable[WorstPair]) -> Iterator[WorstBox]:
    """For the widest pairs that no earlier box holds."""
    found: list[Box] = []
    for pair in pairs:
        # With the twins swapped, the kernel's upper bound on the gap is minus a lower bound.
        point = {}
        for place, axis in enumerate(twins.space.axes):
            point[twins.second(place)] = 1 << axis.piece(pair.higher[axis.name])
            point[place] = 1 << axis.piece(pair.lower[axis.name])
        if any(all(point[place] & pieces for place, pieces in box.items()) for box in found):
            continue
        box = {place: pieces for place, pieces in point.items() if place in twins.gap.alike}
        if (least := _least(twins, box)) > 0:
            found.append(box := _widened(twins, box, least * _KEPT))
            yield _named(twins, box, pair)
        if len(found) == _MOST:
            return


def _least(twins: TwinSpace, box: Box) -> Fraction:
    most = twins.gap.most(box)
    return Fraction(-1) if most is None else Fraction(-most, twins.unit)


def _widened(twins: TwinSpace, box: dict[int, int], floor: Fraction) -> dict[int, int]:
    """Frees whole inputs, those that matter least first, and then stretches each of the rest."""

    def without(place: int) -> dict[int, int]:
        return {other: pieces for other, pieces in box.items() if other != place}

    for place in sorted(box, key=lambda place: -_least(twins, without(place))):
        if _least(twins, without(place)) >= floor:
            box = without(place)
    for place in sorted(box):
        axis, domain = twins.space.axes[place % twins.count], twins.domains[place]
        if not axis.numeric:
            for piece in (1 << each for each in range(min(axis.size, 200)) if domain >> each & 1):
                if _least(twins, wider := box | {place: box[place] | piece}) >= floor:
                    box = wider
        elif box[place] != axis.missing:
            at = box[place].bit_length() - 1
            for upwards in (True, False):
                step = 1 << axis.size.bit_length()
                edge = at
                while step:
                    trial = min(edge + step, axis.size - 2) if upwards else max(edge - step, 0)
                    run = (2 << max(at, trial)) - (1 << min(at, trial))
                    if _least(twins, wider := box | {place: box[place] | run & domain}) >= floor:
                        box, edge = wider, trial
                    step >>= 1
    return box


def _named(twins: TwinSpace, box: Box, pair: WorstPair) -> WorstBox:
    shared, higher, lower = dict[str, Extent](), dict[str, Extent](), dict[str, Extent]()
    for place, pieces in sorted(box.items()):
        axis = twins.space.axes[place % twins.count]
        side = higher if place >= twins.count else lower if place in twins.protected else shared
        side[axis.name] = Extent(axis, pieces)
    return WorstBox(shared, higher, lower, _least(twins, box), pair)
