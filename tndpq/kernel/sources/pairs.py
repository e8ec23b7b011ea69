"""Two classifiers' decisions on the same rows. A decision that is blank counts at its worst."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Scope
from tndpq.kernel.refusal import require
from tndpq.kernel.sources.data import Data
from tndpq.kernel.sources.strata import PAIRS
from tndpq.kernel.trusted import Swing, Weight
from tndpq.kernel.values import MISSING, Key, Value, Values


class Crossing(NamedTuple):
    """Of `n` rows, those that get a value from both classifiers, from one only, and from neither."""

    n: Weight
    both: Weight
    new: Weight
    old: Weight
    neither: Weight

    def swing(self, new_sign: int, old_sign: int) -> Swing:
        """The least that ±new ± old can be in each row, moved to lie between -1 and 1."""
        up, down = (self.new, self.old) if new_sign != old_sign else (self.both, self.neither)
        blank = self.n - self.both - self.new - self.old - self.neither
        return Swing(self.n, up, down + blank) if new_sign > 0 else Swing(self.n, down, up + blank)


class GapAt(NamedTuple):
    """One gap: between two groups of a stratum, in their shares of a value."""

    stratum: Key
    one: Key
    other: Key
    value: Value


class Paired:
    """The scope is about the old classifier and then the new."""

    def __init__(self, data: Data, scope: Scope) -> None:
        require(data.table.chance_variable not in scope.about, no.NoCounts())
        self.data, self.scope, self.strata = data, scope, data.strata(scope)
        require(self.strata, no.NoRows(scope.among))
        old, new = (set(data.values(name)) - {MISSING} for name in scope.about)
        require(old and new and (old <= new or new <= old), no.OtherValues(*scope.about))
        self.values = sorted(old | new)
        self._blanks = data.blank_rows(self.strata)
        self._crossings: dict[tuple[Key, Key, Value], Crossing] = {}

    def crossing(self, stratum: Key, group: Key, value: Value) -> Crossing:
        if (known := self._crossings.get((stratum, group, value))) is None:
            yes, other = Values.of(value), ~Values.of(value, MISSING)
            sides = (yes, yes), (other, yes), (yes, other), (other, other)
            events = (Context(zip(self.scope.about, side, strict=True)) for side in sides)
            counts = [self.strata.share(stratum, group, event).total for event in events]
            rows = self.strata.rows(stratum, group) + self._blanks.get(stratum, {}).get(group, 0)
            known = self._crossings[stratum, group, value] = Crossing(rows, *counts)
        return known

    def places(self) -> list[GapAt]:
        values = self.values[:1] if len(self.values) == 2 else self.values  # The second mirrors the first.
        require(self.strata.pairs * len(values) <= PAIRS, no.TooManyPairs())
        pairs = ((key, pair) for key in self.strata.keys for pair in combinations(self._groups(key), 2))
        return [GapAt(key, *pair, value) for key, pair in pairs for value in values]

    def _groups(self, stratum: Key) -> list[Key]:
        return sorted(self.strata.groups(stratum))

    def _floor(self, level: Fraction, *swings: Swing) -> Fraction:
        if self.data.exact:
            return sum((each.mean for each in swings), Fraction(0))
        return self.data.statistics.swing_floor(swings, level)

    def _floors(self, place: GapAt, level: Fraction) -> Iterator[tuple[Fraction, Fraction]]:
        """For either sign of the new gap, lower limits for it minus the old gap and plus the old gap."""
        one, other = (self.crossing(place.stratum, group, place.value) for group in (place.one, place.other))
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

    def drift(self, stratum: Key, value: Value, sign: int, level: Fraction) -> Fraction:
        """An upper limit for how far the new share lies above the old one or, with sign -1, below it."""
        return -self._floor(level, self.crossing(stratum, (), value).swing(-sign, sign))
