"""What the kernel takes on trust from outside: counting and statistics."""

from collections.abc import Hashable, KeysView, Mapping, Sequence, Set
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Tally as Tally
from tndpq.kernel.evidence import Weight as Weight
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.values import Key, Value

if TYPE_CHECKING:
    from tndpq.kernel.sampling import DependentRows
    from tndpq.kernel.table.adjustment import Adjustment, PosedSample, Sample

Probabilities = tuple[int, ...]
"""One row's probabilities, one per target value, as numerators over their sum."""
Cell = Value | Probabilities
CellWeights = Mapping[tuple[Cell, ...], Weight]


class Moments(NamedTuple):
    """n draws, their sum, and the sum of their squares."""

    n: Weight
    total: Weight
    squares: Weight


class CellMoments(NamedTuple):
    """The `Moments` of many cells, in multiples of 1/unit. The kernel only passes these arrays on."""

    stratum: Any
    group: Any
    """Codes from 0. The cells of a stratum stand together."""
    n: Any
    total: Any
    squares: Any
    unit: int


class StratifiedCounts(Protocol):
    """For each stratum that has a row, the rows of each of its groups. Both are in rising order.

    Given a continuous variable, it is dear to go through all the strata, but not to ask for some.
    """

    @property
    def compared(self) -> list[Key]:
        """The strata with at least two groups."""

    @property
    def compared_rows(self) -> Weight: ...

    @property
    def pairs(self) -> int:
        """How many pairs of cells share a stratum."""

    @property
    def group_rows(self) -> Mapping[Key, Weight]:
        """Each group's rows in all the strata."""

    @property
    def pooled(self) -> Mapping[Any, Weight]:
        """Each outcome's rows in all the strata."""

    @property
    def whole(self) -> bool:
        """Whether every outcome of every cell has a whole weight."""

    @property
    def unit(self) -> int:
        """If the outcomes are `Probabilities`, what each one's numerators add up to."""

    def __len__(self) -> int: ...

    def __getitem__(self, key: Key) -> Mapping[Key, Weight]: ...

    def get(self, key: Key, default: Mapping[Key, Weight], /) -> Mapping[Key, Weight]: ...

    def keys(self) -> KeysView[Key]: ...

    def moments(self, key: Key, group: Key, inside: tuple[bool, ...]) -> Moments:
        """Return, over a cell's `Probabilities`, the moments of the sum of the numerators `inside`."""

    def compared_moments(self, inside: tuple[bool, ...]) -> CellMoments:
        """Return the same for every cell of the `compared` strata."""

    def outcomes(self, key: Key, group: Key) -> Mapping[Any, Weight]:
        """Return the weight of each outcome in a cell. Of several variables, an outcome is a tuple."""

    def compared_outcomes(self) -> "list[Stratum]":
        """Return those of every `compared` stratum. Equal strata may be one object."""

    def alike(self, key: Key) -> bool:
        """Return whether all the groups of a stratum have the very same outcomes and weights."""

    def pattern(self, key: Key) -> Hashable:
        """Return something that two strata share only if all their counts are the same."""

    def lacking(self, groups: int) -> Key | None:
        """Return the first stratum that holds fewer groups than this."""

    def only(self, keys: Sequence[Key]) -> "StratifiedCounts": ...

    def widening(self) -> "StratifiedCounts":
        """Return at least each stratum with a wider gap in some value's share than all before it."""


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

    memberships: Set[str]
    """The variables of the `membership` lines. It `has` none of them."""

    @property
    def undrawn(self) -> "Table | None":
        """Under `unit`, the same table with all of each person's rows."""

    @property
    def sliced_by(self) -> str | None:
        """The variable in each of whose values `unit` draws anew. Any count that has it is of those draws."""

    @property
    def reservations(self) -> Sequence[Reservation]:
        """Why no pass may rest on it, as when its decisions are a model's on values that it does not know."""

    def dependence_warnings(self, groups: Names, about: Names, held: Names) -> Sequence["DependentRows"]:
        """Signs that the rows are not independent draws, for a question about these variables."""

    def has(self, variable: str) -> bool:
        """Whether this is a column, a `let` or the chance variable."""

    def found(self, variable: str) -> Set[Value]:
        """The values that the variable takes anywhere in the table, in rows left out too."""

    def count(self, variables: Sequence[str]) -> CellWeights:
        """The positive weight of each combination of these variables among the rows used."""

    def stratified(
        self, cells: CellWeights, given: Names, groups: Names, among: Context, about: Names
    ) -> StratifiedCounts:
        """Arrange the cells that `among` admits, of a count of all these variables in this order."""

    def unanswered(self, variables: Sequence[str]) -> Mapping[Key, Weight]:
        """The count among the rows that pass `where` and have no target."""

    def unsettled(self, variables: Sequence[str]) -> Unsettled:
        """Those that are kept are among the rows used."""

    def sample(self, variables: Sequence[str], controls: Sequence[str]) -> "Sample":
        """The rows that `count` counts, with the values of controls that may be continuous."""

    def as_written(self, variable: str) -> str | None:
        """If reading merged some of its spellings, a name under which `count` keeps them apart."""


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

    def swing_margin(self, swing: Swing, level: Fraction) -> Fraction:
        """How far below the mean its lower limit lies, at level/2."""

    def joint_margin(self, one: Fraction, other: Fraction) -> Fraction:
        """The margin of a sum of two independent means. It ignores signs, and grows with both margins."""

    def binomial(self, tally: Tally, chance: Fraction) -> float:
        """Twice the smaller binomial tail, the p-value that goes with Clopper–Pearson."""

    def fisher(self, first: Tally, second: Tally, one_sided: bool) -> float:
        """Fisher's exact p-value. One-sided, the alternative is that the first rate is higher."""

    def independence(self, strata: Sequence[Stratum], level: Fraction) -> float:
        """The stratified test's p-value, fine enough to compare with `level`."""

    def mean_test(self, values: Sequence[CellMoments], level: Fraction) -> float:
        """The same for probabilities, from the cells' moments of each value."""

    def adjusted(self, compared: "PosedSample", level: Fraction, by_value: bool) -> "Adjustment":
        """The adjusted test. Unless `by_value`, many numbers are compared by rank. It may refuse."""

    def ranks(self, strata: Sequence[Stratum]) -> float:
        """The stratified rank test's p-value. Outcomes are places in one order, as whole numbers."""

    def extreme_gap(
        self, cells: Sequence[Shares], factor: Fraction, level: Fraction, surely: bool
    ) -> Extreme:
        """The highest bound on factor × one cell's share less another's: lower if `surely`, else upper.

        Each bound is wrong with chance at most `level`. Blanks count against it.
        """

    def ordered_gap(self, cells: Sequence[Shares], factor: Fraction, level: Fraction) -> Fraction:
        """The highest upper bound of `extreme_gap`, over only those pairs whose first cell is the earlier."""

    def mean_gap(
        self,
        groups: Sequence[Mapping[Key, Shares]],
        rows: Sequence[Weight],
        both_ways: bool,
        level: Fraction,
        surely: bool,
    ) -> Extreme:
        """The same for the absolute gap, averaged over one group's `rows`, from the groups' cells by stratum.

        Rows without a counterpart count against the bound. Unless `both_ways`, that group is the earlier one.
        """

    def clearest_pair(
        self, strata: Sequence[Mapping[Key, Tally]], factor: Fraction, level: Fraction
    ) -> tuple[Key, Key]:
        """The two groups whose `average_gap` should have the highest lower limit. Any choice is sound."""

    def average_gap(
        self, pairs: Sequence[tuple[Tally, Tally]], level: Fraction
    ) -> tuple[Fraction, Fraction, Fraction]:
        """A weighted mean over strata of first minus second, and its limits, each at level/2."""
