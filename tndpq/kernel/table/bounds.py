"""The one bound on gaps between groups: how wide they may be, and how wide they surely are.

A rule chooses the events, the contrast, the aggregate and the interval. Exact counts are compared exactly.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, permutations
from math import ceil, floor
from typing import Literal, NamedTuple

from tndpq.kernel.evidence import Gap, widest_pair
from tndpq.kernel.refusal import require
from tndpq.kernel.table import gap_reasons as no
from tndpq.kernel.table.fillings import Filled
from tndpq.kernel.table.strata import PAIRS, Blanks, Pair, Strata
from tndpq.kernel.trusted import Extreme, Shares, Tally, Weight, rejects
from tndpq.kernel.values import MISSING, Key, Value

Events = tuple[Strata, Sequence[Value] | None]
"""Some counts, and the values whose shares are compared in them. None stands for each stratum's own."""

_ZERO, _ONE = Fraction(0), Fraction(1)
_MOST_MEANS, _MOST_SCORES = 10 * PAIRS, 100 * PAIRS
"""The most gaps that go into one rule's means, and that get a score bound in one stratum."""
_GRID = 2**48
"""Shares that are rounded outwards to this grid bound a mean gap in whole numbers."""


class Limit(NamedTuple):
    """A bound, with the groups and the event that have it and, if one stratum does, its `cells`."""

    size: Fraction
    pair: Pair | None = None
    value: Value | None = None
    cells: Gap | None = None


@dataclass(frozen=True)
class Bound:
    """The gaps between each two `groups`, or else all the groups, in some events.

    A gap is one group's share less another's, and then the events hold all that could differ. With a `ratio`
    r, it is r × one share less the other, which is positive just when their ratio is below r.

    The `aggregate` over strata is the widest gap; the gap pooled with its signs, which has only a lower
    bound; or the mean absolute gap over one group's rows. In a sample, the `interval` of a widest gap is a
    score bound, or comes from exact limits on the two shares.
    """

    events: Sequence[Events]
    ratio: Fraction | None = None
    aggregate: Literal["widest", "pooled", "mean"] = "widest"
    interval: Literal["score", "exact"] = "score"
    groups: Collection[Key] | None = None

    def between_known(self) -> "Bound":
        """Return the same bound without the groups that have a `missing` value."""
        return replace(self, groups=known_groups(self.events[0][0]))

    def upper(self, level: Fraction, blanks: Blanks | None = None) -> Limit:
        """Return the most that the aggregate may be, however the blanks are filled.

        A claim that no gap is wider is false only if some one gap is, so the bounds need not share the level.
        """
        if self.aggregate == "mean":
            return _highest(self._mean(*events, blanks or {}, level, False) for events in self.events)
        return _highest(self._widest(*events, blanks or {}, level, False) for events in self.events)

    def lower(self, level: Fraction) -> Limit:
        """Return the least that the aggregate can be. It pays for every gap that could have been picked."""
        share = level / len(self.events)
        return _highest(self._lower(strata, values or (), share) for strata, values in self.events)

    def _lower(self, strata: Strata, values: Sequence[Value], level: Fraction) -> Limit:
        if self.aggregate == "mean":
            return self._mean(strata, values, {}, level, True)
        if self.aggregate == "pooled":
            require(strata.pairs * len(values) <= PAIRS, no.TooManyPairs())
            return self._pooled(strata, values, level)
        sizes = [size for key in strata.compared if (size := len(_members(strata, key, self.groups))) > 1]
        if not (choices := len(values) * sum(size * (size - 1) for size in sizes)):
            return Limit(_ZERO)
        if self.interval == "exact":  # Its two-sided limits serve a pair in either order.
            return self._widest(strata, values, {}, 2 * level / choices, True)
        if strata.exact or len(sizes) == 1 or choices > PAIRS:
            return self._widest(strata, values, {}, level / choices, True)
        # A pooled gap cannot exceed a bound unless some stratum's does, and it needs fewer rows.
        in_one = self._widest(strata, values, {}, level / 2 / choices, True)
        return _highest([in_one, self._pooled(strata, values, level / 2)])

    @property
    def _factor(self) -> Fraction:
        return _ONE if self.ratio is None else self.ratio

    def _widest(
        self, strata: Strata, values: Sequence[Value] | None, blanks: Blanks, level: Fraction, surely: bool
    ) -> Limit:
        records = self._records(strata, values, blanks, level, surely)
        return _highest(Limit(gap.size, (gap.higher, gap.lower), gap.value, gap) for gap in records)

    def _records(
        self, strata: Strata, values: Sequence[Value] | None, blanks: Blanks, level: Fraction, surely: bool
    ) -> Iterator[Gap]:
        """Yield each stratum's highest bound, if it exceeds those of all the strata before."""
        best: Fraction | None = None
        of_all = self.ratio is None and self.groups is None  # A blank only widens its stratum's gaps.
        for key in dict.fromkeys((*strata.widening().compared, *blanks)) if of_all else strata.compared:
            blank = blanks.get(key, {})
            if best is not None and strata.exact and self.ratio is None and not blank and strata.alike(key):
                continue
            groups, events = (
                _members(strata, key, self.groups),
                strata.events(key) if values is None else [*values],
            )
            if len(groups) < 2 or not events:
                continue
            if strata.exact or self.interval == "exact":
                size, event, one, other = self._by_limits(strata, key, groups, events, blank, level, surely)
            else:
                require(len(groups) ** 2 * len(events) <= _MOST_SCORES, no.TooManyPairs())
                cells = [_shares(strata, key, group, events, blanks) for group in groups]
                size, event, one, other = strata.statistics.extreme_gap(cells, self._factor, level, surely)
            if best is None or size > best:
                best, higher, lower, value = size, groups[one], groups[other], events[event]
                tallies = strata.tally(key, higher, value), strata.tally(key, lower, value)
                unknown = blank.get(higher, 0), blank.get(lower, 0)
                yield Gap(size, key, higher, lower, strata.label(value), tallies, unknown)

    def _by_limits(
        self,
        strata: Strata,
        key: Key,
        groups: list[Key],
        events: list[Value],
        blank: Mapping[Key, Weight],
        level: Fraction,
        surely: bool,
    ) -> Extreme:
        """Return one stratum's highest bound, from each share's own limits."""
        extremes = []
        for event, value in enumerate(events):
            limits = {}
            for place, group in reversed([*enumerate(groups)]):
                tally, unknown = strata.tally(key, group, value), blank.get(group, 0)
                low, high = Filled(tally, tally).widened(unknown, unknown).limits(strata, level)
                if self.ratio is not None:  # It scales the limit by which a group is the higher one.
                    low, high = (self.ratio * low, high) if surely else (low, self.ratio * high)
                limits[place] = low, high
            size, higher, lower = widest_pair(limits, surely)
            extremes.append(Extreme(size, event, higher, lower))
        return max(extremes, key=lambda extreme: extreme.size)

    def _pooled(self, strata: Strata, values: Sequence[Value], level: Fraction) -> Limit:
        """Return the highest lower limit of two groups' gap, averaged over the strata that hold both."""
        members = {
            key: groups for key in strata.compared if len(groups := _members(strata, key, self.groups)) > 1
        }
        if not (values and (pairs := _count_pairs(members.values()))):
            return Limit(_ZERO)
        level /= pairs * len(values)
        limits = []
        for value in values:
            cells = strata.each(members, lambda key: _tallies(strata, key, members[key], value))  # noqa: B023
            if strata.exact or pairs == 1:
                tried = sorted({pair for groups in members.values() for pair in permutations(groups, 2)})
            else:  # Whichever pair is picked, the level has paid for it.
                tried = [strata.statistics.clearest_pair(cells, self._factor, level)]
            for one, other in tried:
                both = [
                    (self._scaled(cell[one]), cell[other]) for cell in cells if one in cell and other in cell
                ]
                if strata.exact:
                    low = sum((first.mean - second.mean for first, second in both), _ZERO) / len(both)
                else:
                    low = strata.statistics.average_gap(both, level)[1]
                limits.append(Limit(low, (one, other), strata.label(value)))
        return _highest(limits)

    def _scaled(self, tally: Tally) -> Tally:
        if self._factor == 1:
            return tally
        return Tally(tally.n, self._factor * tally.total, self._factor**2 * tally.sum_of_squares)

    def _mean(
        self, strata: Strata, values: Sequence[Value] | None, blanks: Blanks, level: Fraction, surely: bool
    ) -> Limit:
        """Return the highest bound on one group's mean absolute gap to another.

        A stratum weighs by that group's rows in it, so a large group cannot drown a small one. Where it lacks
        the other group, the gap is 1 for an upper bound and 0 for a lower one.
        """
        groups, events = sorted(strata.group_rows if self.groups is None else self.groups), [*(values or ())]
        pairs = len(groups) * (len(groups) - 1) // 2
        require(pairs * len(strata) * len(events) <= _MOST_MEANS and pairs <= PAIRS, no.TooManyPairs())
        if not (pairs and events):
            return Limit(_ZERO)
        both_ways = bool(strata.scope.given)  # With nothing given, both groups have the same gap.
        cells: dict[Key, dict[Key, Shares]] = {group: {} for group in groups}
        for key in sorted(strata.compared):
            for group in _members(strata, key, self.groups):
                cells[group][key] = _shares(strata, key, group, events, blanks)
        rows = [
            strata.group_rows.get(g, 0) + sum(blank.get(g, 0) for blank in blanks.values()) for g in groups
        ]
        if strata.exact:
            extreme = _exact_mean([*cells.values()], rows, len(events), both_ways, surely)
        else:
            share = level / ((1 + both_ways) * pairs * len(events)) if surely else level
            extreme = strata.statistics.mean_gap([*cells.values()], rows, both_ways, share, surely)
        pair = groups[extreme.higher], groups[extreme.lower]
        return Limit(extreme.size, pair, strata.label(events[extreme.event]))


def known_groups(strata: Strata) -> set[Key]:
    """Return the groups that have no `missing` value."""
    return {group for group in strata.group_rows if MISSING not in group}


def gap_beyond(strata: Strata, values: Sequence[Value], tolerance: Fraction = _ZERO) -> Gap | None:
    """Return a gap in exact counts that exceeds the tolerance, from the first stratum that has one."""
    gaps = Bound([(strata, values)])._records(strata, values, {}, _ONE, False)
    return next((gap for gap in gaps if gap.size > tolerance), None)


def is_stark(strata: Strata, values: Sequence[Value], tolerance: Fraction, level: Fraction) -> bool:
    """Return whether a gap exceeds the tolerance beyond chance, taking the rows for a sample."""
    if not strata.whole:
        return gap_beyond(strata, values, tolerance) is not None
    if not tolerance:
        return rejects(strata.p_value(level), level)
    return Bound([(replace(strata, exact=False), values)], interval="exact").lower(level).size > tolerance


def paired_tallies(
    strata: Strata, values: Sequence[Value], groups: Collection[Key] | None = None
) -> Iterator[tuple[Pair, Value, list[tuple[Tally, Tally]]]]:
    """Yield each two of the groups, each value, and their tallies in the strata that hold both."""
    members = {key: _members(strata, key, groups) for key in strata.compared}
    shared: dict[Pair, list[int]] = {}
    for place, held in enumerate(members.values()):
        for pair in combinations(held, 2):
            shared.setdefault(pair, []).append(place)
    cells = {
        value: strata.each(members, lambda key: _tallies(strata, key, members[key], value))  # noqa: B023
        for value in values
    }
    for (one, other), places in shared.items():
        for value, tallies in cells.items():
            yield (one, other), value, [(tallies[place][one], tallies[place][other]) for place in places]


def _highest(limits: Iterable[Limit]) -> Limit:
    return max(limits, key=lambda limit: limit.size, default=Limit(_ZERO))


def _members(strata: Strata, key: Key, groups: Collection[Key] | None) -> list[Key]:
    return sorted(group for group in strata.groups(key) if groups is None or group in groups)


def _tallies(strata: Strata, key: Key, groups: list[Key], value: Value) -> dict[Key, Tally]:
    return {group: strata.tally(key, group, value) for group in groups}


def _shares(strata: Strata, key: Key, group: Key, values: list[Value], blanks: Blanks) -> Shares:
    blank = blanks[key].get(group, 0) if key in blanks else 0
    return Shares(strata.rows(key, group), strata.hits(key, group, values), blank)


def _count_pairs(members: Iterable[list[Key]]) -> int:
    """Return how many pairs of groups share some stratum, given the groups of each."""
    partners: dict[Key, set[Key]] = {}
    for groups in set(map(frozenset, members)):
        for group in groups:
            partners.setdefault(group, set()).update(groups)
    return sum(len(others) - 1 for others in partners.values()) // 2


_Ranges = Mapping[Key, tuple[Weight, Weight, Weight]]
"""By stratum, one group's rows, and the least and the most that its share can be."""


def _exact_mean(
    groups: Sequence[Mapping[Key, Shares]], rows: Sequence[Weight], events: int, both_ways: bool, surely: bool
) -> Extreme:
    """Return the highest mean gap in exact counts. Only a pair that may win is summed in fractions."""

    def total(own: _Ranges, other: _Ranges, own_rows: Weight, unit: int) -> Weight:
        """Return the gaps, summed over the own group's rows, if a share of 1 is `unit`."""
        gaps: Weight = 0
        for key, (n, least, most) in own.items():
            if (theirs := other.get(key)) is not None:
                gaps, own_rows = gaps + n * max(most - theirs[1], theirs[2] - least), own_rows - n
        return gaps if surely else gaps + own_rows * unit

    if not (surely or all(rows)):  # A group without rows has no counterpart anywhere.
        return Extreme(_ONE, 0, 0, 1)
    best = Extreme(_ZERO, 0, 0, 1)
    for event in range(events):
        exact = [{key: _range(cell, event) for key, cell in cells.items()} for cells in groups]
        # Measured from one share of each stratum, equal shares stay equal when they are rounded.
        origin = {key: least for ranges in exact for key, (_, least, _) in ranges.items()}
        rounded = [
            {
                key: (n, floor((least - origin[key]) * _GRID), ceil((most - origin[key]) * _GRID))
                for key, (n, least, most) in ranges.items()
            }
            for ranges in exact
        ]
        for one, own_rows in enumerate(rows):
            needed = floor(best.size * own_rows * _GRID)
            for other in range(0 if both_ways else one, len(groups)):
                if other != one and total(rounded[one], rounded[other], own_rows, _GRID) > needed:
                    size = Fraction(total(exact[one], exact[other], own_rows, 1), own_rows)
                    if size > best.size:
                        best, needed = Extreme(size, event, one, other), floor(size * own_rows * _GRID)
    return best


def _range(cell: Shares, event: int) -> tuple[Weight, Fraction, Fraction]:
    rows = cell.n + cell.blank
    return rows, Fraction(cell.hits[event], rows), Fraction(cell.hits[event] + cell.blank, rows)
