"""Two classifiers' decisions on the same rows. A decision that is blank counts at its worst."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import accumulate, product, takewhile
from typing import NamedTuple

from tndpq.kernel.evidence import Scope
from tndpq.kernel.reasons import NoRows
from tndpq.kernel.refusal import require
from tndpq.kernel.table import gap_reasons as no
from tndpq.kernel.table.cutoffs import in_order
from tndpq.kernel.table.ranking import Point, Points, ranked_pairs
from tndpq.kernel.table.reasons import NoCounts
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import PAIRS
from tndpq.kernel.trusted import Swing, Weight
from tndpq.kernel.values import MISSING, Key, Value

_Sides = tuple[Point, Point]
"""A group's point as the first of a pair, and as the second."""

_ZERO = Fraction(0)
_MOST_BEYOND = Fraction(1, 4)
"""Two scores are on one scale if less than this share of each lies beyond the other's range."""


class Crossing(NamedTuple):
    """Of `n` rows, those that get a value from both classifiers, from one only, and from neither."""

    n: Weight
    both: Weight
    new: Weight
    old: Weight
    neither: Weight

    @property
    def blank(self) -> Weight:
        return self.n - self.both - self.new - self.old - self.neither

    def swing(self, new_sign: int, old_sign: int) -> Swing:
        """Return the least that ±new ± old can be in each row, moved to lie between -1 and 1."""
        up, down = (self.new, self.old) if new_sign != old_sign else (self.both, self.neither)
        return Swing(self.n, up, down + self.blank) if new_sign > 0 else Swing(self.n, down, up + self.blank)

    def shares(self) -> tuple[Fraction, Fraction]:
        """Return the old share and the new, among the rows that have both decisions."""
        rows = (self.n - self.blank) or 1
        return Fraction(self.both + self.old, rows), Fraction(self.both + self.new, rows)


class GapAt(NamedTuple):
    """One gap: between two groups of a stratum, in their shares of a value, or of it `or_more`."""

    stratum: Key
    one: Key
    other: Key
    value: Value
    or_more: bool = False


class Paired:
    """The gaps under two classifiers.

    The scope is about the old classifier and then the new. With `cutoffs`, both give numbers.
    """

    def __init__(self, data: Data, scope: Scope, cutoffs: bool = False) -> None:
        require(data.table.probability_variable not in scope.about, NoCounts())
        self.data, self.scope, self.strata, self.cutoffs = data, scope, data.strata(scope), cutoffs
        require(self.strata, NoRows(scope.among))
        old, new = (set(data.values(name)) - {MISSING} for name in scope.about)
        require(old and new, no.OtherValues(*scope.about))
        self.values = sorted(old | new)
        alike = not cutoffs and (old <= new or new <= old)
        scores = cutoffs or data.ordered >= set(scope.about)
        require(alike or (scores and self._share_a_scale()), no.OtherValues(*scope.about))
        self._blanks = data.blank_rows(self.strata)
        self._crossings: dict[tuple[Key, Key, bool], Mapping[Value, Crossing]] = {}
        self._change_points = cache(self._parts_in_change)

    @cached_property
    def _ranks(self) -> dict[Value, int]:
        """Two spellings of one number have one rank."""
        for name in self.scope.about:
            in_order(name, Counter(self.data.values(name)))  # A text is refused under its own column's name.
        ranks: dict[Decimal | None, int] = {}
        values = in_order(self.scope.about[1], Counter(self.values))
        return {value: ranks.setdefault(value.number, len(ranks)) for value in values}

    def _share_a_scale(self) -> bool:
        """Return whether a cutoff means the same for both, unlike for scores out of 10 and out of 100."""
        old, new = (
            [
                (self._ranks[cell], n)
                for (cell,), n in self.data.table.count([name]).items()
                if cell in self._ranks
            ]
            for name in self.scope.about
        )
        for own, other in ((old, new), (new, old)):
            (low, _), (high, _) = min(other), max(other)
            if sum(n for rank, n in own if not low <= rank <= high) >= _MOST_BEYOND * sum(n for _, n in own):
                return False
        return True

    def crossing(self, stratum: Key, group: Key, value: Value, or_more: bool = False) -> Crossing:
        if (key := (stratum, group, or_more)) not in self._crossings:
            self._crossings[key] = self._counted(*key)
        return self._crossings[key][value]

    def _counted(self, stratum: Key, group: Key, or_more: bool) -> dict[Value, Crossing]:
        """Return a cell's crossing for every value, in one pass over its counts."""
        at = self._ranks if or_more else {value: place for place, value in enumerate(self.values)}
        both, new, old = (list[Weight]([0] * len(at)) for _ in range(3))
        for pair, weight in self.strata.outcomes(stratum, group).items():
            if MISSING not in pair:
                before, after = at[pair[0]], at[pair[1]]
                old[before] += weight
                new[after] += weight
                both[min(before, after)] += weight if or_more or before == after else 0
        known = sum(old)
        if or_more:
            both, new, old = (list(accumulate(reversed(rows)))[::-1] for rows in (both, new, old))
        rows = self.strata.rows(stratum, group) + self._blanks.get(stratum, {}).get(group, 0)
        return {
            value: Crossing(
                rows, both[i], new[i] - both[i], old[i] - both[i], known - new[i] - old[i] + both[i]
            )
            for value, i in at.items()
        }

    def sides(self, place: GapAt) -> tuple[Crossing, Crossing]:
        stratum, one, other, *_ = place
        event = place.value, place.or_more
        return self.crossing(stratum, one, *event), self.crossing(stratum, other, *event)

    @cached_property
    def _events(self) -> list[tuple[Value, bool]]:
        values = self.values[:1] if len(self.values) == 2 else self.values  # The second mirrors the first.
        events = [(value, True) for value, rank in self._ranks.items() if rank] if self.cutoffs else []
        events += [(value, False) for value in values]
        require(self.strata.pairs * len(events) <= PAIRS, no.TooManyPairs())
        return events

    @property
    def count(self) -> int:
        """How many gaps there are."""
        return self.strata.pairs * len(self._events)

    def _ranked(
        self, points: Callable[[Crossing], _Sides], score: Callable[[Point, Point], Fraction], known: bool
    ) -> Iterator[tuple[Fraction, GapAt]]:
        """Yield each gap once, with the higher score of its groups' two orders, the highest first."""
        points = cache(points)

        def searches() -> Iterator[tuple[tuple[Key, Value, bool], Points, Points]]:
            for key, event in product(self.strata.compared, self._events):
                groups = (group for group in self.strata.groups(key) if not (known and MISSING in group))
                sides = {group: points(self.crossing(key, group, *event)) for group in groups}
                firsts, seconds = ({group: both[at] for group, both in sides.items()} for at in (0, 1))
                yield (key, *event), firsts, seconds

        seen: set[GapAt] = set()
        for size, (key, value, or_more), one, other in ranked_pairs(searches(), score):
            if (place := GapAt(key, min(one, other), max(one, other), value, or_more)) not in seen:
                seen.add(place)
                yield size, place

    def _estimate(self, swing: Swing, level: Fraction, sign: int = 1) -> Point:
        """Return a mean and its margin of error. Both raise a lower limit or, with sign -1, lower it."""
        margin = _ZERO if self.data.exact else self.data.statistics.swing_margin(swing, level)
        return (swing.mean, -margin) if sign > 0 else (-swing.mean, margin)

    def _floor(self, one: Point, other: Point, sign: int = 1) -> Fraction:
        """Return the sign × a lower limit for the sum of two estimates."""
        margin = _ZERO if self.data.exact else self.data.statistics.joint_margin(one[1], other[1])
        return one[0] + other[0] - margin if sign > 0 else one[0] + other[0] + margin

    def _parts_in_change(self, crossing: Crossing, level: Fraction, sign: int) -> _Sides:
        """Return a group's part in (new gap - old gap) and (new gap + old gap), as either end of a gap."""
        first, second = (
            self._estimate(crossing.swing(new, -new), level, sign)
            + self._estimate(crossing.swing(new, new), level, sign)
            for new in (1, -1)
        )
        return first, second

    def _change(self, one: Point, other: Point, sign: int) -> Fraction:
        """|new gap| - |old gap| is the smaller of those two, for the order of groups that makes it larger."""
        return min(self._floor(one[:2], other[:2], sign), self._floor(one[2:], other[2:], sign))

    def _limit(self, place: GapAt, level: Fraction, sign: int) -> Fraction:
        one, other = (self._change_points(side, level, sign) for side in self.sides(place))
        return max(self._change(one[0], other[1], sign), self._change(other[0], one[1], sign))

    def least_change(self, place: GapAt, level: Fraction) -> Fraction:
        """Return a lower limit for |new gap| - |old gap|."""
        return self._limit(place, level, 1)

    def most_change(self, place: GapAt, level: Fraction) -> Fraction:
        """Return an upper limit for |new gap| - |old gap|."""
        return self._limit(place, level, -1)

    def ranked(self, level: Fraction, surely: bool, known: bool = False) -> Iterator[tuple[Fraction, GapAt]]:
        """Yield each gap's `least_change` if `surely`, or else its `most_change`, the highest first.

        With `known`, groups that have a `missing` value are left out.
        """
        sign = 1 if surely else -1
        score = partial(self._change, sign=sign)
        return self._ranked(lambda crossing: self._change_points(crossing, level, sign), score, known)

    def reversals(self, tolerance: Fraction, level: Fraction) -> Iterator[tuple[Fraction, GapAt]]:
        """Yield the new gaps that exceed the tolerance, and chance, in favour of the group once behind."""

        def points(side: Crossing) -> _Sides:
            was, gets = side.shares()[0], side.both + side.new
            risen, fallen = Swing(side.n, gets + side.blank, 0), Swing(side.n, 0, gets)
            return (*self._estimate(risen, level), -was), (*self._estimate(fallen, level), was)

        def new_gap(behind: Point, ahead: Point) -> Fraction:
            turned = behind[2] + ahead[2] > 0 and self._floor(behind, ahead) > 0
            return behind[0] + ahead[0] if turned else _ZERO

        return takewhile(lambda turned: turned[0] > tolerance, self._ranked(points, new_gap, False))

    def drift(self, stratum: Key, value: Value, sign: int, level: Fraction) -> Fraction:
        """Return an upper limit for how far the new share lies above the old or, with sign -1, below it."""
        return -sum(self._estimate(self.crossing(stratum, (), value).swing(-sign, sign), level), _ZERO)
