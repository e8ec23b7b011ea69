"""What the kernel takes on trust from outside: counting and statistics."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from fractions import Fraction
from typing import NamedTuple, Protocol

from tndpq.kernel.adjustment import Adjustment, PosedSample, Sample
from tndpq.kernel.context import Context, Names
from tndpq.kernel.reservations import DependentRows, Reservation
from tndpq.kernel.values import Key, Value

Weight = int | Fraction
Probabilities = tuple[int, ...]
"""One row's probabilities, one per target value, as numerators over their sum."""
Cell = Value | Probabilities
CellWeights = Mapping[tuple[Cell, ...], Weight]


class SummedProbabilities(Mapping[Probabilities, Weight]):
    """One cell's many `Probabilities`, of two values and in whole weights, summed by whoever counted them."""

    rows: int
    unit: int
    """What each row's numerators add up to."""

    @abstractmethod
    def sums(self, inside: Sequence[bool]) -> tuple[int, int]:
        """Over the rows, the sum of the numerator of the values that are `inside`, and of its square."""

    @abstractmethod
    def joined(self, others: Sequence["SummedProbabilities"]) -> "SummedProbabilities":
        """With the rows of other cells of the same table."""


class Sifted(NamedTuple):
    """A count that has so many `strata`, most of which hold one group and so compare nothing."""

    strata: int
    listed: CellWeights
    """In the count's order, all cells of each stratum with several groups, and of the first other one."""
    cells_of: Callable[[Key], CellWeights]
    """Every cell of any one stratum."""


class Grid(Mapping[Key, Mapping[Key, Mapping[Cell, Weight]]]):
    """Counts by stratum and group, as of twins: all `groups` in each stratum, with one outcome each."""

    groups: Set[Key]

    @abstractmethod
    def readings(self, place: int) -> Sequence[Sequence[int]]:
        """For each group, its outcome in each stratum: the probability at this place, or a value code."""

    @abstractmethod
    def at(self, places: Sequence[int]) -> Mapping[Key, Mapping[Key, Mapping[Cell, Weight]]]:
        """The strata at these places in its order."""


class Unsettled(NamedTuple):
    """Counts of the rows that `where` drops, or keeps, only through an empty cell or a merged spelling.

    The columns that it reads so are `empty` or `merged`.
    """

    dropped: CellWeights
    kept: CellWeights
    empty: Names = ()
    merged: Names = ()


class Table(Protocol):
    """The rows used, as weighted counts."""

    @property
    def outputs(self) -> Set[str]:
        """The target, without which a row is not used, and each `let` that follows from it."""

    @property
    def probability_variable(self) -> str | None:
        """The variable of the `probability` lines. Its cells are `Probabilities`, all with the same sum."""

    @property
    def probability_values(self) -> tuple[Value, ...]:
        """The values that `Probabilities` are of, in order. An unnamed second value is `MISSING`."""

    @property
    def undrawn(self) -> "Table | None":
        """Under `unit`, the same table with all of each person's rows."""

    @property
    def sliced_by(self) -> str | None:
        """The variable in each of whose values `unit` draws anew. Any count that has it is of those draws."""

    @property
    def reservations(self) -> Sequence[Reservation]:
        """Why no pass may rest on it, as when its decisions are a model's on values that it does not know."""

    def doubts(self, groups: Names, about: Names, held: Names) -> Sequence[DependentRows]:
        """Signs that the rows are not independent draws, for a question about these variables."""

    def has(self, variable: str) -> bool:
        """Whether this is a column, a `let` or the chance variable."""

    def found(self, variable: str) -> Set[Value]:
        """The values that the variable takes anywhere in the table, in rows left out too."""

    def count(self, variables: Sequence[str]) -> CellWeights:
        """The positive weight of each combination of these variables among the rows used."""

    def summed(self, variables: Sequence[str]) -> Mapping[Key, SummedProbabilities] | None:
        """The count of these and the chance variable, by these alone, if the table holds it so."""

    def sifted(self, given: Names, groups: Names, among: Context, about: Names) -> Sifted | None:
        """The count of all these in the rows that `among` admits, if a given one is held in arrays."""

    def grid(self, given: Names, groups: Names, about: str) -> Grid | None:
        """The count of all these, if it has that shape and the table holds it in arrays."""

    def unanswered(self, variables: Sequence[str]) -> Mapping[Key, Weight]:
        """The count among the rows that pass `where` and have no target."""

    def unsettled(self, variables: Sequence[str]) -> Unsettled:
        """Those that are kept are among the rows used."""

    def sample(self, variables: Sequence[str], controls: Sequence[str]) -> Sample:
        """The rows that `count` counts, with the values of controls that may be continuous."""

    def as_written(self, variable: str) -> str | None:
        """If reading merged some of its spellings, a name under which `count` keeps them apart."""


class Tally(NamedTuple):
    """n draws between 0 and 1 that add up to `total`. Without `squares`, each is 0 or 1."""

    n: Weight
    total: Weight
    squares: Weight | None = None

    @property
    def mean(self) -> Fraction:
        return Fraction(self.total, self.n)


class Swing(NamedTuple):
    """n draws, of which so many are 1 and so many are -1. The others are 0."""

    n: Weight
    up: Weight
    down: Weight

    @property
    def mean(self) -> Fraction:
        return Fraction(self.up - self.down, self.n)


class Shares(NamedTuple):
    """A cell's n rows, how many fall in each of some events, and its further rows that have no target."""

    n: Weight
    hits: Sequence[Weight]
    blank: Weight = 0


class Extreme(NamedTuple):
    """A bound on a gap, with the places of its event and of its two cells."""

    size: Fraction
    event: int
    higher: int
    lower: int


def rejects(p_value: float, level: Fraction) -> bool:
    """Whether p ≤ level. An exact p of 1/20 arrives as a float a little to either side of it."""
    return p_value <= float(level) * (1 + 1e-9)


Stratum = Mapping[Hashable, Mapping[Hashable, Weight]]
"""For each group, the weight of each outcome."""


class Statistics(Protocol):
    """Tests and intervals. Each is a function of its arguments alone, whatever their order."""

    def interval(self, tally: Tally, level: Fraction) -> tuple[Fraction, Fraction]:
        """Limits for the mean, each wrong with chance at most level/2: Clopper–Pearson for counts."""

    def swing_floor(self, swings: tuple[Swing, ...], level: Fraction) -> Fraction:
        """A lower limit for the sum of independent groups' means, at level/2."""

    def binomial(self, tally: Tally, chance: Fraction) -> float:
        """Twice the smaller binomial tail, the p-value that goes with Clopper–Pearson."""

    def fisher(self, first: Tally, second: Tally, one_sided: bool) -> float:
        """Fisher's exact p-value. One-sided, the alternative is that the first rate is higher."""

    def independence(self, strata: Sequence[Stratum], chances: bool, level: Fraction) -> float:
        """The stratified test's p-value, fine enough to compare with `level`.

        With `chances`, outcomes are `Probabilities` and their means are compared.
        """

    def adjusted(self, compared: PosedSample, level: Fraction, by_value: bool) -> Adjustment:
        """The adjusted test. Unless `by_value`, many numbers are compared by rank. It may refuse."""

    def ranks(self, strata: Sequence[Stratum]) -> float:
        """The stratified rank test's p-value. Outcomes are places in one order, as whole numbers."""

    def extreme_gap(
        self, cells: Sequence[Shares], factor: Fraction, level: Fraction, surely: bool
    ) -> Extreme:
        """The highest bound on factor × one cell's share less another's: lower if `surely`, else upper.

        Each bound is wrong with chance at most `level`. Blanks count against it.
        """

    def mean_gap(
        self, pairs: Sequence[tuple[Shares, Shares]], alone: Fraction, level: Fraction, surely: bool
    ) -> tuple[Fraction, int]:
        """The same for the absolute gap, averaged over the first cells' rows, and the event that has it.

        That group's rows that are `alone` count against the bound.
        """

    def average_gap(
        self, pairs: Sequence[tuple[Tally, Tally]], level: Fraction
    ) -> tuple[Fraction, Fraction, Fraction]:
        """A weighted mean over strata of first minus second, and its limits, each at level/2."""
