"""What `verify` finds. The fields are the keys of `--json`, which docs/commands.md describes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tndpq.audit.basis import Basis
from tndpq.audit.slices.results import SliceVerdict
from tndpq.edge import HIDDEN, IF_SET, INLINE
from tndpq.kernel.values import Value
from tndpq.prover.decider import Verdict

Labels = dict[str, str]
"""A value for each of some variables."""


@dataclass(frozen=True)
class Side:
    """`k` of `n` rows. A mean of probabilities has no `k`."""

    group: Labels
    k: float | None
    n: float
    rate: float


@dataclass(frozen=True)
class TwinSide(Side):
    answer: str
    real: bool


@dataclass(frozen=True)
class CellPair:
    """Two groups in one stratum. It is `proved` if the kernel took it as the witness."""

    stratum: Labels
    value: str
    higher: Side
    lower: Side
    gap: float
    proved: bool

    @property
    def ratio(self) -> float:
        """The lower rate over the higher."""
        return self.lower.rate / self.higher.rate if self.higher.rate else 1.0


@dataclass(frozen=True)
class TwinPair(CellPair):
    """An individual, in this `row` of the table if in any, and a twin."""

    higher: TwinSide
    lower: TwinSide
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
class Individuals:
    """The shares whose answer has `changed` and whose label has `flipped`."""

    compared: str
    changed: float
    flipped: float | None
    largest: float | None


@dataclass(frozen=True)
class GraphAssumption:
    """What a `fair` takes on trust, the share of rows that could test it, and the gap they could miss."""

    on: str
    untested: bool
    coverage: float
    missed: float
    scrutiny: str


@dataclass(frozen=True, kw_only=True)
class SubsetFinding:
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
    only_unknown: Sequence[str] = ()
    binned: Sequence[str] = ()
    summary: str
    caveats: Sequence[str] = ()
    advice: Sequence[str] = ()
    judgment: str | None
    rests_on: list[str]
    individuals: Individuals | None = None


@dataclass(frozen=True, kw_only=True)
class SlicedFindings(SliceVerdict):
    findings: list[SubsetFinding]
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
    every_subset: bool
    findings: list[SubsetFinding]
    review: InputReview | None = field(metadata=INLINE)
    model: AskedModel | None = field(metadata=IF_SET)
    notes: list[str]
    basis: Basis
    by: str | None = field(default=None, metadata=IF_SET)
    slices: list[SlicedFindings] | None = field(default=None, metadata=IF_SET)
