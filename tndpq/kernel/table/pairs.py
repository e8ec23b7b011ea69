"""Two classifiers' decisions on the same rows. A decision that is blank counts at its worst."""

from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, combinations
from typing import NamedTuple

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Scope
from tndpq.kernel.refusal import require
from tndpq.kernel.table.cutoffs import in_order
from tndpq.kernel.table.reasons import NoCounts, OtherValues, TooManyPairs
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import PAIRS
from tndpq.kernel.trusted import Swing, Weight
from tndpq.kernel.values import MISSING, Key, Value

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
        """The least that ±new ± old can be in each row, moved to lie between -1 and 1."""
        up, down = (self.new, self.old) if new_sign != old_sign else (self.both, self.neither)
        return Swing(self.n, up, down + self.blank) if new_sign > 0 else Swing(self.n, down, up + self.blank)

    def shares(self) -> tuple[Fraction, Fraction]:
        """The old share and the new, among the rows that have both decisions."""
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
    """The scope is about the old classifier and then the new. With `cutoffs`, both give numbers."""

    def __init__(self, data: Data, scope: Scope, cutoffs: bool = False) -> None:
        require(data.table.probability_variable not in scope.about, NoCounts())
        self.data, self.scope, self.strata, self.cutoffs = data, scope, data.strata(scope), cutoffs
        require(self.strata, no.NoRows(scope.among))
        old, new = (set(data.values(name)) - {MISSING} for name in scope.about)
        require(old and new, OtherValues(*scope.about))
        self.values = sorted(old | new)
        alike = not cutoffs and (old <= new or new <= old)
        scores = cutoffs or data.ordered >= set(scope.about)
        require(alike or (scores and self._share_a_scale()), OtherValues(*scope.about))
        self._blanks = data.blank_rows(self.strata)
        self._crossings: dict[tuple[Key, Key, bool], Mapping[Value, Crossing]] = {}

    @cached_property
    def _ranks(self) -> dict[Value, int]:
        """Two spellings of one number have one rank."""
        for name in self.scope.about:
            in_order(name, Counter(self.data.values(name)))  # A text is refused under its own column's name.
        ranks: dict[Decimal | None, int] = {}
        values = in_order(self.scope.about[1], Counter(self.values))
        return {value: ranks.setdefault(value.number, len(ranks)) for value in values}

    def _share_a_scale(self) -> bool:
        """A cutoff must mean the same for both, as it would not for a score out of 10 and one out of 100."""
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
        """A cell's crossing for every value, in one pass over its counts."""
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
            both, new, old = (list(accumulate(reversed(each)))[::-1] for each in (both, new, old))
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

    def group_pairs(self) -> Iterator[tuple[Key, Key, Key]]:
        """Each stratum, with each two of its groups."""
        return ((key, *pair) for key in self.strata.keys for pair in combinations(self._groups(key), 2))

    def places(self) -> list[GapAt]:
        values = self.values[:1] if len(self.values) == 2 else self.values  # The second mirrors the first.
        events = [(value, True) for value, rank in self._ranks.items() if rank] if self.cutoffs else []
        events += [(value, False) for value in values]
        require(self.strata.pairs * len(events) <= PAIRS, TooManyPairs())
        return [GapAt(*pair, *event) for pair in self.group_pairs() for event in events]

    def _groups(self, stratum: Key) -> list[Key]:
        return sorted(self.strata.groups(stratum))

    def _floor(self, level: Fraction, *swings: Swing) -> Fraction:
        if self.data.exact:
            return sum((each.mean for each in swings), Fraction(0))
        return self.data.statistics.swing_floor(swings, level)

    def _floors(self, place: GapAt, level: Fraction) -> Iterator[tuple[Fraction, Fraction]]:
        """For either sign of the new gap, lower limits for it minus the old gap and plus the old gap."""
        one, other = self.sides(place)
        for sign in (1, -1):
            less, more = (
                self._floor(level, one.swing(sign, old), other.swing(-sign, -old)) for old in (-1, 1)
            )
            yield less, more

    def least_change(self, place: GapAt, level: Fraction) -> Fraction:
        """A lower limit for |new gap| - |old gap|, which is the larger over ± of the smaller over ±."""
        return max(map(min, self._floors(place, level)))

    def most_change(self, place: GapAt, level: Fraction) -> Fraction:
        return -min(map(max, self._floors(place, level)))

    def reversal(self, place: GapAt, tolerance: Fraction, level: Fraction) -> Fraction | None:
        """The new gap, if it exceeds the tolerance, and chance, in favour of the group that was behind."""
        ahead, behind = sorted(self.sides(place), key=lambda each: -each.shares()[0])
        if ahead.shares()[0] == behind.shares()[0]:
            return None
        risen = Swing(behind.n, behind.both + behind.new + behind.blank, 0)
        fallen = Swing(ahead.n, 0, ahead.both + ahead.new)
        gap = risen.mean + fallen.mean
        return gap if gap > tolerance and self._floor(level, risen, fallen) > 0 else None

    def drift(self, stratum: Key, value: Value, sign: int, level: Fraction) -> Fraction:
        """An upper limit for how far the new share lies above the old one or, with sign -1, below it."""
        return -self._floor(level, self.crossing(stratum, (), value).swing(-sign, sign))
