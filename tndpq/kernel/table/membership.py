"""The ranges of groups' rates, where a protected variable is known only by probability.

docs/membership.md has the methods. A range is `(0, 1)` where nothing is known.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import ceil, floor
from typing import Literal, NamedTuple, Protocol, cast

from tndpq.kernel.evidence import FAR, Scope, Tally, Weight, widest_pair
from tndpq.kernel.table.source import Data
from tndpq.kernel.values import MISSING, Key, Value

Method = Literal["frechet", "covariance"]
Range = tuple[Fraction, Fraction]
_ZERO, _ONE = Fraction(0), Fraction(1)
_HIT, _MISS, _BLANK = range(3)


class Band(NamedTuple):
    """The rows whose probability p of one group lies in one band, their sum of p, and that of p(1 − p)."""

    rows: Weight
    members: Fraction
    variance: float


class Profile(NamedTuple):
    """Some rows: how many lie in each of one group's bands, and their sums of p⁰, p¹, … p⁴."""

    rows: Sequence[Weight]
    powers: Sequence[float]


Profiles = Mapping[Key, Mapping[Value, Profile]]
"""For each combination of some variables, a profile for each group."""


class MembershipCounts(NamedTuple):
    """The `bands` are of all these rows, but that those `kept` are also among those `used`.

    Rows that lack a probability are surely of the group `MISSING`.
    """

    bands: Mapping[Value, Sequence[Band]]
    used: Profiles
    unanswered: Profiles
    dropped: Profiles
    kept: Profiles
    filtered: bool
    """Whether `where` leaves out any row."""


class Estimates(NamedTuple):
    """A group's rate by the two estimates, and limits that hold both. With one p, there is no linear fit."""

    weighted: float
    linear: float | None
    low: float
    high: float


class MembershipTable(Protocol):
    def membership(self, variable: str, variables: Sequence[str], unsettled: bool) -> MembershipCounts:
        """Count by these variables. `unsettled` takes in the rows that `where` cannot settle."""


class MembershipStatistics(Protocol):
    def member_margin(self, variance: float, bands: int, level: Fraction) -> Fraction:
        """How far the members in any set of so many bands may exceed their expected number, at `level`."""

    def member_estimates(
        self, hits: Sequence[float], misses: Sequence[float], level: Fraction | None
    ) -> Estimates | None:
        """From the `powers` of the rows with and without a value. Each limit is at level/2."""


class Rate(NamedTuple):
    """One group's share of one value in one stratum. The group has the scope's variables."""

    stratum: Key
    value: Value
    group: Key


class Pair(NamedTuple):
    """A bound on factor × the `higher` rate less the `lower`."""

    size: Fraction
    higher: Rate
    lower: Rate


def probable(data: Data, names: Iterable[str]) -> list[str]:
    """Return those of these variables that are known only by probability."""
    return [name for name in names if name in data.table.memberships]


def _added(profiles: Iterable[tuple[int, Profile]], bands: int) -> Profile:
    """Return the sum of some profiles, each with its sign."""
    rows, powers = cast(list[Weight], [0] * bands), [0.0] * 5
    for sign, profile in profiles:
        rows = [total + sign * own for total, own in zip(rows, profile.rows, strict=True)]
        powers = [total + sign * own for total, own in zip(powers, profile.powers, strict=True)]
    return Profile(rows, powers)


@dataclass(frozen=True)
class Rates:
    """The shares of some `values`, in a scope of whose groups just one is known by probability.

    Rows without a target count at their worst. If `doubtful`, so do those that `where` or `among` cannot
    place.
    """

    data: Data
    scope: Scope
    values: Sequence[Value]
    doubtful: bool = False

    @cached_property
    def variable(self) -> str:
        return probable(self.data, self.scope.groups)[0]

    @cached_property
    def _names(self) -> list[str]:
        return [name for name in dict.fromkeys(self.scope.variables) if name != self.variable]

    @cached_property
    def counts(self) -> MembershipCounts:
        return cast(MembershipTable, self.data.table).membership(self.variable, self._names, self.doubtful)

    @cached_property
    def _placing(self) -> list[str]:
        return [*self.scope.given, *(name for name in self.scope.groups if name != self.variable)]

    def _sorted(self) -> Iterator[tuple[tuple[Value | None, ...], Value, int, Mapping[Value, Profile]]]:
        """Yield each cell's place, result, sign and profiles. A place has None where it could be any."""
        counts, (about,), among = self.counts, self.scope.about, self.scope.among
        unknown = self.data.table.outputs
        for cells, sign, is_answered, may_be_any in (
            (counts.used, 1, True, frozenset[str]()),
            (counts.kept, -1, True, frozenset[str]()),
            (counts.unanswered, 1, False, unknown),
            (counts.kept, 1, False, frozenset[str]()),
            (counts.dropped, 1, False, frozenset(self._names)),
        ):
            for cell, profiles in cells.items():
                row = dict(zip(self._names, cell, strict=True))
                empty = {name for name in row if row[name] == MISSING}
                free = empty & may_be_any
                if all(row[name] in held or name in free for name, held in among):
                    result = row[about] if is_answered else MISSING
                elif self.doubtful and (empty - free) & {about, *self.scope.given, *among.variables}:
                    result, free = MISSING, empty
                else:
                    continue
                yield tuple(None if n in free else row[n] for n in self._placing), result, sign, profiles

    @cached_property
    def profiles(self) -> dict[Rate, tuple[Profile, Profile, Profile]]:
        """For every group in every stratum: the rows with the value, those without, and the blanks."""
        placed: dict[tuple[Value | None, ...], list[tuple[Value, int, Mapping[Value, Profile]]]] = {}
        for place, *rows in self._sorted():
            placed.setdefault(place, []).append(cast(tuple[Value, int, Mapping[Value, Profile]], rows))
        split, at = len(self.scope.given), self.scope.groups.index(self.variable)
        # Rows that could lie in several strata could also make one of their own, where none of those occurs.
        places = [cast(Key, place) for place in placed if None not in place]
        loose = [place for place in placed if None in place]
        places += [
            tuple(MISSING if own is None else own for own in place)
            for place in loose
            if not any(_fits(place, other) for other in places)
        ]
        strata, others = (
            sorted({place[part] for place in places}) for part in (slice(split), slice(split, None))
        )
        profiles = {}
        for stratum, other, value in product(strata, others, self.values):
            place = stratum + other
            own = [
                *placed.get(place, ()),
                *(rows for some in loose if _fits(some, place) for rows in placed[some]),
            ]
            kinds = [
                _BLANK if result == MISSING else _HIT if result == value else _MISS for result, _, _ in own
            ]
            for group, bands in self.counts.bands.items():
                parts: list[list[tuple[int, Profile]]] = [[], [], []]
                for kind, (_, sign, of_group) in zip(kinds, own, strict=True):
                    parts[kind].append((sign, of_group[group]))
                hits, misses, blanks = (_added(part, len(bands)) for part in parts)
                profiles[Rate(stratum, value, (*other[:at], group, *other[at:]))] = hits, misses, blanks
        return profiles

    def ranges(self, method: Method, level: Fraction | None) -> dict[Rate, Range]:
        """Return each rate's range. With a `level`, they are all right but for that chance.

        Who the members are is chance in an exact table too, unless its weights count no people.
        """
        if level and self.data.exact:
            counted = all(n % 1 == 0 for n in self.data.table.count(self._names).values())
            level = level / FAR if counted else None
        ranged = self._frechet if method == "frechet" else self._between_estimates
        return {rate: ranged(rate, level) for rate in self.profiles}

    def _frechet(self, rate: Rate, level: Fraction | None) -> Range:
        """A rate is highest with the most members among the hits, and the fewest among the misses."""
        (hits, misses, blanks), group = (
            self.profiles[rate],
            rate.group[self.scope.groups.index(self.variable)],
        )
        bands = self.counts.bands[group]
        # Half of the level is for who the members are, up or down in each group, and half for the rates.
        of_members = level and level / (4 * len(self.counts.bands))
        of_rate = level and level / (2 * len(self.profiles))

        def highest(own: Profile, rest: Profile) -> Fraction:
            most = self._most(
                [a + b for a, b in zip(own.rows, blanks.rows, strict=True)], bands, True, of_members
            )
            fewest = sum(rest.rows) - self._most(rest.rows, bands, False, of_members)
            if not fewest > 0:
                return _ONE
            if not of_rate or self.data.exact:
                return most / (most + fewest)
            return self.data.statistics.interval(Tally(floor(most) + ceil(fewest), floor(most)), of_rate)[1]

        return 1 - highest(misses, hits), highest(hits, misses)

    def _most(
        self, rows: Sequence[Weight], bands: Sequence[Band], members: bool, level: Fraction | None
    ) -> Fraction:
        """Return the most of some rows that can be members, or non-members: in each band, all that it has."""
        most, variance = _ZERO, 0.0
        for own, band in zip(rows, bands, strict=True):
            expected = band.members if members else band.rows - band.members
            most += min(own, expected)
            variance += band.variance if expected < own else 0
        if level and variance:
            most += self._statistics.member_margin(variance, sum(band.variance > 0 for band in bands), level)
        return min(most, Fraction(sum(rows)))

    @property
    def _statistics(self) -> MembershipStatistics:
        return cast(MembershipStatistics, self.data.statistics)

    def estimates(self, rate: Rate, level: Fraction | None = None) -> Estimates | None:
        hits, misses, _ = self.profiles[rate]
        return self._statistics.member_estimates(
            hits.powers, misses.powers, level and level / len(self.profiles)
        )

    def _between_estimates(self, rate: Rate, level: Fraction | None) -> Range:
        if (estimates := self.estimates(rate, level)) is None:
            return _ZERO, _ONE
        hits, misses, blanks = (Fraction(max(0.0, profile.powers[1])) for profile in self.profiles[rate])
        blank = blanks / (hits + misses + blanks)
        return Fraction(estimates.low) * (1 - blank), Fraction(estimates.high) * (1 - blank) + blank


def _fits(pattern: Sequence[Value | None], place: Key) -> bool:
    return all(own is None or own == other for own, other in zip(pattern, place, strict=True))


def widest(ranges: Mapping[Rate, Range], factor: Fraction, surely: bool) -> Pair | None:
    """Return the highest bound between two groups of a stratum. If `surely`, a lower one, of known groups."""
    alike: dict[tuple[Key, Value], dict[Rate, Range]] = {}
    for rate, (low, high) in ranges.items():
        if not (surely and MISSING in rate.group):
            scaled = (factor * low, high) if surely else (low, factor * high)
            alike.setdefault((rate.stratum, rate.value), {})[rate] = scaled
    pairs = (Pair(*widest_pair(limits, surely)) for limits in alike.values() if len(limits) > 1)
    return max(pairs, key=lambda pair: pair.size, default=None)
