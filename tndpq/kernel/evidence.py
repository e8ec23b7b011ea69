"""What is compared, and what a rule measured."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeVar

from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.values import Key, Value

T = TypeVar("T")
N = TypeVar("N", float, Fraction)
Weight = int | Fraction

FAR = 50
"""What is far beyond chance shows at α over this."""


class Tally(NamedTuple):
    """n draws between 0 and 1 that add up to `total`. Without `squares`, each is 0 or 1."""

    n: Weight
    total: Weight
    squares: Weight | None = None

    @property
    def mean(self) -> Fraction:
        return Fraction(self.total, self.n)

    @property
    def sum_of_squares(self) -> Weight:
        return self.total if self.squares is None else self.squares

    def joined(self, other: "Tally") -> "Tally":
        """Return the tally of the draws of both."""
        counts = self.squares is None and other.squares is None
        squares = None if counts else self.sum_of_squares + other.sum_of_squares
        return Tally(self.n + other.n, self.total + other.total, squares)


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
        """Return a stratum's context. A variable that is both given and `among` has the stratum's value."""
        return Context.of(self.given, key).join(self.among.without(self.given))

    def has_stratum(self, context: Context) -> bool:
        """Return whether a context is one of its strata."""
        given, among = context.only(self.given).single, dict(self.among)
        inside = all(not values & ~among.get(name, values) for name, values in given)
        return (
            len(given) == len(self.given) and inside and context.less(given) == self.among.without(self.given)
        )


class Sweep(NamedTuple):
    """A `path` of classifiers, along which `value` should fall most for the first people in `order`."""

    path: Names
    value: Value
    order: tuple[Context, ...]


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


def widest_pair(limits: Mapping[T, tuple[N, N]], surely: bool) -> tuple[N, T, T]:
    """Return how far apart two groups' shares may lie, or `surely` do, with the higher group and the lower.

    There must be two groups or more. Of equals, the first is taken.
    """
    top, bottom = (0, 1) if surely else (1, 0)
    # A group is never compared with itself, so the runners-up count too.
    highest = sorted(limits, key=lambda group: -limits[group][top])[:2]
    lowest = sorted(limits, key=lambda group: limits[group][bottom])[:2]
    pairs = ((one, other) for one in highest for other in lowest if one != other)
    higher, lower = max(pairs, key=lambda pair: limits[pair[0]][top] - limits[pair[1]][bottom])
    return limits[higher][top] - limits[lower][bottom], higher, lower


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
