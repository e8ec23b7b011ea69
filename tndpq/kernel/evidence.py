"""What is compared, and what a rule measured."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Key, Value


class Scope(NamedTuple):
    """The distribution of `about` across the `groups`, in each stratum of `given`, `among` some rows."""

    groups: Names
    about: Names
    given: Names = ()
    among: Context = EVERYONE

    def cell(self, stratum: Key, group: Key) -> Context:
        return Context.of(self.given + self.groups, stratum + group).join(self.among)


class Gap(NamedTuple):
    """How far one group's share of a value may lie above another's, in one stratum."""

    size: Fraction
    stratum: Key
    higher: Key
    lower: Key
    value: Value
    tallies: tuple[Tally, Tally]


@dataclass(frozen=True, slots=True)
class Evidence:
    """`gap` is the one seen, `bound` the least that it can be, and `widest` the most that any can."""

    tallies: tuple[Tally, ...] = ()
    intervals: tuple[tuple[Fraction, Fraction], ...] = ()
    p_value: float | None = None
    level: Fraction | None = None
    gap: Fraction | None = None
    bound: Fraction | None = None
    widest: Fraction | None = None


NOTHING_MEASURED = Evidence()
