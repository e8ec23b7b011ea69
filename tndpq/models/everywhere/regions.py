"""Where the gap is wide, if no answers show it: a box around each of the search's worst pairs."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from math import ceil, floor

import numpy as np

from tndpq.auditing.results import Region
from tndpq.kernel.context import Names
from tndpq.kernel.model.cells import Box
from tndpq.kernel.model.plain import Entry
from tndpq.kernel.model.space import Axis, pieces_in
from tndpq.kernel.model.twins import TwinSpace
from tndpq.models.asking.twins import Twins
from tndpq.models.everywhere.global_verification import GlobalVerification
from tndpq.models.regions import RULES, range_words, set_words
from tndpq.numerals import significant
from tndpq.prover.everywhere.entries import OTHER, value_of
from tndpq.prover.everywhere.results import WorstPair

_CONDITIONS, _CATEGORIES_TRIED = 5, 200


def box_regions(searched: GlobalVerification, part: Names, twins: Twins | None) -> list[Region]:
    bounds, regions = searched.searches[part].bounds, list[Region]()
    if not (bounds and bounds.pairs and bounds.splits):
        return regions
    space = searched.source.twins(tuple(sorted(part)))
    for box in islice(worst_boxes(space, bounds.pairs), RULES):
        conditions, inside = list[str](), np.ones(len(twins.group_of) if twins else 0, bool)
        # The twin who gets less is described, by the protected inputs first.
        for place in sorted(box.keys() & range(space.count), key=lambda at: (at not in space.protected, at)):
            axis = space.space.axes[place]
            entries = searched.entries.get(axis.name, ())
            conditions += _condition(axis, box[place], entries)
            if twins and entries:
                held = np.array([_holds(axis, box[place], entry) for entry in entries])
                inside &= held[twins.rows.codes[axis.name]]
        if len(conditions) > _CONDITIONS + 1:
            conditions[_CONDITIONS:] = [f"{len(conditions) - _CONDITIONS} more conditions"]
        share = twins.rows.share(inside) if twins else None
        regions.append(Region(" and ".join(conditions) or "everyone", share, None, None, on_rows=False))
    return regions


def worst_boxes(space: TwinSpace, pairs: Iterable[WorstPair]) -> Iterator[Box]:
    """Yield a box for each pair that no earlier box holds. Half of its gap in the score holds throughout.

    The lower twin comes first in it, so that the kernel's upper bound on the gap is minus a lower bound.
    """
    boxes: list[Box] = []
    for pair in pairs:
        point = {}
        for place, axis in enumerate(space.space.axes):
            point[space.second(place)] = 1 << axis.piece(pair.higher[axis.name])
            point[place] = 1 << axis.piece(pair.lower[axis.name])
        if any(all(point[place] & pieces for place, pieces in box.items()) for box in boxes):
            continue
        box = {place: pieces for place, pieces in point.items() if place in space.gap.alike}
        if (least := _least_gap(space, box)) > 0:
            boxes.append(_widened(space, box, Fraction(least, 2)))
            yield boxes[-1]


def _least_gap(space: TwinSpace, box: Box) -> int:
    most = space.gap.most(box)
    return -space.unit if most is None else -most


def _widened(space: TwinSpace, box: dict[int, int], least: Fraction) -> dict[int, int]:
    """Free whole inputs, those that matter least first, and then stretch each of the rest."""

    def without(place: int) -> dict[int, int]:
        return {other: pieces for other, pieces in box.items() if other != place}

    for place in sorted(box, key=lambda place: -_least_gap(space, without(place))):
        if _least_gap(space, without(place)) >= least:
            box = without(place)
    for place in sorted(box):
        axis, domain = space.space.axes[place % space.count], space.domains[place]
        if not axis.numeric:
            for piece in islice(pieces_in(domain), _CATEGORIES_TRIED):
                if _least_gap(space, wider := box | {place: box[place] | 1 << piece}) >= least:
                    box = wider
        elif box[place] != axis.missing:
            start = box[place].bit_length() - 1
            for upwards in (True, False):
                edge, step = start, 1 << axis.size.bit_length()
                while step:
                    trial = min(edge + step, axis.size - 2) if upwards else max(edge - step, 0)
                    run = (2 << max(start, trial)) - (1 << min(start, trial))
                    if _least_gap(space, wider := box | {place: box[place] | run & domain}) >= least:
                        box, edge = wider, trial
                    step >>= 1
    return box


def _holds(axis: Axis, pieces: int, entry: Entry) -> bool:
    return bool(pieces >> axis.piece(entry) & 1)


def _condition(axis: Axis, pieces: int, seen: Sequence[Entry]) -> list[str]:
    """Return these pieces of an input in words, if they leave any out. A table's cells are `seen`."""
    if not (rest := axis.domain & ~pieces):
        return []
    if not axis.numeric:
        texts, negated = (*axis.texts, OTHER, "missing"), rest.bit_count() < pieces.bit_count()
        listed = [texts[at].strip() for at in pieces_in(rest if negated else pieces)]
        return [f"{axis.name} {set_words(listed, negated)}"]
    if not (run := list(pieces_in(pieces & ~axis.missing))):
        return [f"{axis.name} missing"]
    numbers = [entry for entry in seen if isinstance(entry, Fraction)]
    inside = [number for number in numbers if _holds(axis, pieces, number)]
    if len(numbers) == 2 and len(inside) == 1:  # A flag.
        return [f"{axis.name} {value_of(inside[0])}"]
    low, high = axis.ends(run[0])[0], axis.ends(run[-1])[1]
    if numbers and all(number.denominator == 1 for number in numbers):
        first = None if low is None else ceil(low) + (not _holds(axis, pieces, Fraction(ceil(low))))
        last = None if high is None else floor(high) - (not _holds(axis, pieces, Fraction(floor(high))))
        if first is None or last is None or first <= last:
            ends = {"≥": first, "≤": last}
            return range_words(axis.name, {sign: str(end) for sign, end in ends.items() if end is not None})
    limits = {
        "≥" if _holds(axis, pieces, low) else ">": low,
        "≤" if _holds(axis, pieces, high) else "<": high,
    }
    return range_words(
        axis.name, {sign: significant(end, 6) for sign, end in limits.items() if end is not None}
    )
