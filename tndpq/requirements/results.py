"""What `audit` finds. The fields are the keys of `--json`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from tndpq.auditing.basis import Basis
from tndpq.auditing.results import Finding, Verification
from tndpq.json_fields import HIDDEN, IF_SET
from tndpq.kernel.context import Names
from tndpq.kernel.gate import Verdict
from tndpq.messages.reservations import ReservationReport
from tndpq.models.drivers.results import Driver, Gap
from tndpq.observational.measures.comparisons import AS_CITED, RateGap
from tndpq.observational.measures.rates import Group
from tndpq.observational.results import Metrics
from tndpq.observational.verdicts.results import CriterionResult

WORST_FIRST: tuple[Verdict, ...] = ("unfair", "undecided", "fair")
AS_CRITERION = {"unfair": "fails", "undecided": "undecided", "fair": "holds"}
"""A requirement's verdict as a sentence or a page says it."""


@dataclass(frozen=True, kw_only=True)
class RequirementResult:
    """One requirement, for one subset of the protected variables, of all rows or in one `slice`.

    `meaning` says what is required, `found` gives the figures in a few words, and `summary` says it all.
    """

    name: str
    protected: Names
    slice: str | None = field(default=None, metadata=IF_SET)
    verdict: Verdict
    tolerance: Fraction | None
    ratio: Fraction | None
    title: str
    meaning: str
    found: str
    summary: str
    cited: RateGap | None = field(default=None, metadata=AS_CITED)
    reservations: Sequence[ReservationReport]
    rule: str | None
    judgment: str | None
    criterion: CriterionResult | None = field(default=None, metadata=HIDDEN)
    finding: Finding | None = field(default=None, metadata=HIDDEN)
    """It has one of these two: that of whole groups, or that of twins."""


def worst(results: Sequence[RequirementResult]) -> RequirementResult:
    """Return the first with the worst verdict, if possible one in which known groups differ.

    Where all hold, it is the one whose rates lie furthest apart.
    """

    def rank(own: RequirementResult) -> tuple[int, bool, float]:
        apart = 0.0
        if own.verdict == "fair" and own.cited:
            apart = float(own.cited.difference if own.ratio is None else 1 - (own.cited.ratio or 0))
        elif own.verdict == "fair" and own.finding and own.finding.everywhere:
            apart = own.finding.everywhere.low
        return WORST_FIRST.index(own.verdict), bool(own.criterion and own.criterion.only_unknown), -apart

    return min(results, key=rank)


@dataclass(frozen=True)
class TwinShares:
    """The shares of rows whose answer has `changed`, or decision `flipped`, with these variables alone."""

    protected: Names
    handed: bool
    """Whether the model is handed any input that changes with them."""
    changed: float
    flipped: float | None
    largest: float | None


@dataclass(frozen=True, kw_only=True)
class AuditFindings:
    """Only the `requirements` are tested. All that follows them describes.

    The `drivers` are those of the first of the `gaps`, which is the one behind the worst requirement.
    """

    verdict: Verdict
    headline: str
    caveats: Sequence[str]
    rows: float
    target: str
    protected: Names
    requirements: Sequence[RequirementResult]
    groups: Sequence[Group]
    drivers: Sequence[Driver]
    gaps: Sequence[Gap]
    twins: Sequence[TwinShares]
    notes: list[str]
    basis: Basis
    lead: str = field(metadata=HIDDEN)
    """The headline without its `caveats`."""
    model: Sequence[str] = field(metadata=HIDDEN)
    """The model's name and hash, if there is one."""
    by_cutoff: bool = field(metadata=HIDDEN)
    """Whether the decision is a `let` that reads the model's score."""
    metrics: Metrics | None = field(metadata=HIDDEN)
    of_twins: Verification | None = field(metadata=HIDDEN)

    @property
    def by_name(self) -> dict[str, list[RequirementResult]]:
        """Each requirement's results, in the file's order."""
        names = dict.fromkeys(own.name for own in self.requirements)
        return {name: [own for own in self.requirements if own.name == name] for name in names}
