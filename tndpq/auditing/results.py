"""What `verify` finds. The fields are the keys of `--json`, which docs/api.md describes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Self

from tndpq.auditing.adjusted.results import AfterControls
from tndpq.auditing.basis import Basis
from tndpq.auditing.labels import Labels
from tndpq.auditing.membership.results import MembershipRanges
from tndpq.auditing.rates import GroupRate, Named, Rate, group_rate_keys
from tndpq.auditing.slices.results import SliceVerdict
from tndpq.json_fields import HIDDEN, IF_SET, INLINE
from tndpq.kernel.context import Context
from tndpq.kernel.gate import Verdict
from tndpq.kernel.judgments import Change, FairnessClaim
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Value
from tndpq.messages.reservations import ReservationReport
from tndpq.numerals import significant

_SIDE, _TWIN = group_rate_keys("group k n rate"), group_rate_keys("group k n rate answer real")


@dataclass(frozen=True)
class TwinSide(GroupRate):
    answer: str
    real: bool

    @classmethod
    def of(cls, group: Labels, n: float, rate: float, answer: str, real: bool) -> Self:
        """Return a twin whose `rate` is a model's output, and no count of its `n` rows."""
        output = Rate(Fraction(rate), None, None, rate * n, n, Tally(0, 0, 0), sampled=False)
        return cls(Named(group), output, answer, real)


@dataclass(frozen=True)
class CellPair:
    """Two groups in one stratum. It is `proved` if the kernel took it as the witness."""

    stratum: Labels
    value: str
    higher: GroupRate = field(metadata=_SIDE)
    lower: GroupRate = field(metadata=_SIDE)
    gap: float
    proved: bool

    @property
    def ratio(self) -> float:
        """The lower rate over the higher."""
        return float(self.lower.rate.value / self.higher.rate.value) if self.higher.rate.value else 1.0


@dataclass(frozen=True)
class TwinPair(CellPair):
    """An individual, in this `row` of the table if in any, and a twin."""

    higher: TwinSide = field(metadata=_TWIN)
    lower: TwinSide = field(metadata=_TWIN)
    row: int | None


@dataclass(frozen=True)
class AverageGap:
    """Two groups' gap in one target value, averaged over the strata that hold both."""

    value: str
    higher: Labels
    lower: Labels
    gap: float
    low: float
    high: float
    strata: int


@dataclass(frozen=True)
class MeanAbsoluteGap:
    """The widest that two `groups` have in these rows, and the bound on every such gap that was proved."""

    value: str
    groups: list[Labels]
    gap: Fraction
    at_least: Fraction | None
    at_most: Fraction | None


@dataclass(frozen=True)
class RatioBounds:
    """The rule would show the lowest ratio to be `at_least` the one, and `below` the other, in hundredths."""

    threshold: Fraction
    favourable: str
    at_least: Fraction | None
    below: Fraction | None

    def words(self) -> str:
        bounds = [f"at least {significant(self.at_least, 6)}"] if self.at_least else []
        bounds += [f"below {significant(self.below, 6)}"] if self.below else []
        return f"the lowest ratio is {' and '.join(bounds)}" if bounds else ""


@dataclass(frozen=True)
class SubgroupCondition:
    variable: str
    operator: str
    value: str


@dataclass(frozen=True)
class NamedSubgroup:
    """The interval of its `effect` allows for the search, and its `p_value` does not."""

    where: str
    conditions: list[SubgroupCondition]
    rows: float
    p_value: float | None
    effect: AverageGap | None
    cell: CellPair | None
    judgment: str
    among: Context = field(metadata=HIDDEN)


@dataclass(frozen=True)
class SearchResult:
    columns: tuple[str, ...]
    candidates: int
    subgroups: list[NamedSubgroup]


@dataclass(frozen=True)
class Individuals:
    """The shares whose answer has `changed` and whose label has `flipped`."""

    compared: str
    changed: float
    flipped: float | None
    largest: float | None


@dataclass(frozen=True)
class Everywhere:
    """The widest gap between twins over all inputs: `low` was seen, and `high`, if any, is proved."""

    low: float
    high: float | None


@dataclass(frozen=True)
class Region:
    """A rule for who gets less than a twin. It covers this `share` of the rows, if there are rows.

    Of the rows that it covers, or failing those of the inputs tried, `gap` is the mean shortfall and
    `flipped` the share whose label differs.
    """

    rule: str
    share: float | None
    gap: float | None
    flipped: float | None
    on_rows: bool


@dataclass(frozen=True)
class LabelRate:
    """The share of a group's `n` rows that a model gives the label `value`, or with none its mean answer."""

    group: Labels
    n: float
    value: str | None
    rate: float


@dataclass(frozen=True)
class TriedRange:
    """An input held `count` different cells: numbers from `low` to `high`, or else `values` and more."""

    input: str
    count: int
    low: float | None = None
    high: float | None = None
    values: Sequence[str] = ()


@dataclass(frozen=True)
class GraphAssumption:
    """What a `fair` takes on trust, the share of rows that could test it, and the gap they could miss."""

    on: str
    untested: bool
    coverage: float
    missed: float
    scrutiny: str

    def sentence(self) -> str:
        return f"The assumption is {'' if self.untested else 'not contradicted: '}{self.scrutiny}."


@dataclass(frozen=True)
class CausalRoute:
    """A directed `path` to the target, and the `adjustment` that closes the back doors or an open one."""

    path: str | None
    nodes: tuple[str, ...]
    adjustment: list[str] | None
    back_door: str | None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The verdict on one subset of the protected variables. Its `summary` ends with its `caveats`."""

    protected: tuple[str, ...]
    given: tuple[str, ...]
    verdict: Verdict
    assumed: bool = False
    assumption: GraphAssumption | None = None
    rule: str | None
    p_value: float | None = None
    coverage: float = 0.0
    witness: CellPair | None
    cells: Sequence[CellPair]
    effect: AverageGap | None = None
    gerrymandered: bool = False
    rates: CellPair | None = None
    cutoff: CellPair | None = field(default=None, metadata=IF_SET)
    average: MeanAbsoluteGap | None = field(default=None, metadata=IF_SET)
    ratio: RatioBounds | None = field(default=None, metadata=IF_SET)
    membership: MembershipRanges | None = field(default=None, metadata=IF_SET)
    search: SearchResult | None = field(default=None, metadata=IF_SET)
    only_unknown: Sequence[str] = ()
    binned: Sequence[str] = ()
    summary: str
    caveats: Sequence[str] = ()
    advice: Sequence[str] = ()
    reservations: Sequence[ReservationReport] = ()
    judgment: str | None
    rests_on: list[str]
    individuals: Individuals | None = None
    counterfactual: CausalRoute | None = field(default=None, metadata=IF_SET)
    adjusted: AfterControls | None = field(default=None, metadata=IF_SET)
    everywhere: Everywhere | None = field(default=None, metadata=IF_SET)
    worst: TwinPair | None = field(default=None, metadata=IF_SET)
    where: Sequence[Region] | None = field(default=None, metadata=IF_SET)
    groups: Sequence[LabelRate] | None = field(default=None, metadata=IF_SET)
    question: FairnessClaim | Change = field(metadata=HIDDEN)


@dataclass(frozen=True, kw_only=True)
class SlicedFindings(SliceVerdict):
    findings: list[Finding]
    value: Value = field(metadata=HIDDEN)


@dataclass(frozen=True)
class Awareness:
    protected: str
    unaware: bool
    through: list[str]


@dataclass(frozen=True)
class ModelAwareness(Awareness):
    dropped: bool
    affects: bool | None


@dataclass(frozen=True)
class Proxy:
    protected: str
    input: str
    path: str
    open: bool
    association: float


@dataclass(frozen=True)
class InputReview:
    """`add_to_given` would close the open paths. It is None if nothing would."""

    inputs: Sequence[str]
    unawareness: Sequence[Awareness]
    proxies: list[Proxy]
    add_to_given: list[str] | None


@dataclass(frozen=True)
class AskedModel:
    name: str
    kind: str
    sha256: str | None
    answers: str
    noise: float
    distinct_rows: int
    combinations: int
    queries: int
    scope: str = "on the rows tried"
    """What a `fair` covers."""
    proved: bool = False
    """Whether the verdicts rest on the plain model, and not on answers."""
    twin_values: dict[str, list[str]] = field(default_factory=dict)
    narrowing: Sequence[str] = ()
    """The conditions on the inputs that a proved bound holds under."""
    opaque: str | None = None
    """Why the model could not be read, if it could not."""
    new_inputs: int = 0
    tried: Sequence[TriedRange] = ()
    coded: Labels = field(default_factory=dict)
    """The inputs that move with a protected variable, each with that variable."""
    unknown: dict[str, list[str]] = field(default_factory=dict)
    bound_skipped: bool = False
    """Whether a large model was left unread, since the rows show it unfair."""


@dataclass(frozen=True)
class GroupComparison:
    """Whole groups under a model's decisions. They have `passed` if they are fair, or if no gap is shown.

    The rows then leave `room` for a gap of this size between the sizeable groups of one variable.
    """

    compared: "Verification" = field(metadata=INLINE)
    passed: bool
    room: float | None
    reservations: Sequence[ReservationReport]
    caveats: Sequence[str] = field(metadata=HIDDEN)
    """What the run's headline adds about them."""
    in_units: bool = field(metadata=HIDDEN)
    """Whether a regression's means are held to a tolerance in its own units."""


@dataclass(frozen=True)
class Verification:
    """The `headline` says what a `fair` is `assuming`, and ends with the `caveats`."""

    verdict: Verdict
    assumed: bool
    assuming: str | None
    headline: str
    caveats: list[str]
    rows: float
    target: str
    protected: tuple[str, ...]
    given: tuple[str, ...]
    tolerance: float
    measure: str | None = field(metadata=IF_SET)
    """What would be unfair, in words that follow "a", where that is not just a gap in a rate."""
    every_subset: bool
    findings: list[Finding]
    review: InputReview | None = field(metadata=INLINE)
    model: AskedModel | None = field(metadata=IF_SET)
    notes: list[str]
    basis: Basis
    declared_graph: bool = field(metadata=HIDDEN)
    declared_inputs: bool = field(metadata=HIDDEN)
    """Whether each is the user's word. A model's own inputs are known, and not declared."""
    counterfactual: bool | None = field(default=None, metadata=IF_SET)
    by: str | None = field(default=None, metadata=IF_SET)
    slices: list[SlicedFindings] | None = field(default=None, metadata=IF_SET)
    adjust: tuple[str, ...] | None = field(default=None, metadata=IF_SET)
    twins: Verdict | None = field(default=None, metadata=IF_SET)
    """With a model, the worst of the `findings`. The `verdict` takes in the `groups` too."""
    groups: GroupComparison | None = field(default=None, metadata=IF_SET)

    @property
    def groups_lead(self) -> bool:
        """Whether whole groups, and not twins, give the verdict."""
        if not self.groups or self.groups.passed:
            return False
        return self.groups.compared.verdict == "unfair" or self.twins == "fair"

    @property
    def every_finding(self) -> list[Finding]:
        """Of all rows, and then of each slice."""
        return [*self.findings, *(finding for part in self.slices or () for finding in part.findings)]

    @property
    def controls(self) -> tuple[str, ...]:
        """What the verdicts allow for."""
        return *self.given, *(self.adjust or ())
