"""What is compared, and what a rule measured."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.trusted import Tally, Weight
from tndpq.kernel.values import Key, Value


class Scope(NamedTuple):
    """The distribution of `about` across the `groups`, in each stratum of `given`, `among` some rows."""

    groups: Names
    about: Names
    given: Names = ()
    among: Context = EVERYONE

    @property
    def variables(self) -> Names:
        """All of them, in the order in which they are counted."""
        return (*self.given, *self.groups, *self.among.variables, *self.about)

    def cell(self, stratum: Key, group: Key) -> Context:
        return self.stratum(stratum).join(Context.of(self.groups, group))

    def stratum(self, key: Key) -> Context:
        """A variable that is both given and `among` has the stratum's value."""
        return Context.of(self.given, key).join(self.among.without(self.given))


class Promise(NamedTuple):
    """What a `fair` says: no gap in this scope exceeds the tolerance."""

    scope: Scope
    tolerance: Fraction


class Gap(NamedTuple):
    """How far one group's share of a value may lie above another's, in one stratum."""

    size: Fraction
    stratum: Key
    higher: Key
    lower: Key
    value: Value
    tallies: tuple[Tally, Tally]
    blanks: tuple[Weight, Weight] = (0, 0)
    """The two groups' rows without a target, if the size allows for their worst filling."""


@dataclass(frozen=True, slots=True)
class Scrutiny:
    """How hard a source could test an independence that the graph promises.

    `coverage` is the share of the rows that were compared with another group's, and `missed` the widest
    average gap that they leave open. Listed lines have neither.
    """

    untested: bool
    coverage: Fraction | None = None
    missed: Fraction | None = None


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
    least_change: Fraction | None = None
    most_change: Fraction | None = None
    """Between two classifiers, bounds on the largest widening of a gap."""
    mean: Fraction | None = None
    """The most that a mean absolute gap can be."""
    cells: Gap | None = None
    """The two cells that decided it, or came nearest to."""
    scrutiny: Scrutiny | None = None
    disputed: bool = False
    """Other lines leave no room for this one."""


NOTHING_MEASURED = Evidence()
