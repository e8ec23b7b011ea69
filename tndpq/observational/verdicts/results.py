"""A criterion with its verdict and evidence. The fields are the keys of `criteria[]`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from tndpq.auditing.adjusted.results import AfterControls
from tndpq.auditing.membership.results import MembershipRanges
from tndpq.auditing.results import RatioBounds
from tndpq.json_fields import HIDDEN, IF_SET, INLINE
from tndpq.messages.reservations import ReservationReport
from tndpq.observational.measures.comparisons import AS_A_GAP, AS_CITED, RateGap
from tndpq.prose import Caveat

WORST_FIRST = ("fails", "undecided", "holds")


@dataclass(frozen=True)
class KernelVerdict:
    """The verdict, the kernel's step for it, and the stratified test's p-value before any allowance.

    That test decided only if the rule is `test`. The other rules bound a gap.
    """

    verdict: str
    rule: str | None
    theorem: str | None
    judgment: str
    p_value: float | None
    gap_at_least: Fraction | None
    gap_at_most: Fraction | None


@dataclass(frozen=True)
class CriterionResult:
    protected: tuple[str, ...]
    name: str
    kernel: KernelVerdict = field(metadata=INLINE)
    of: str
    given: tuple[str, ...]
    banded: bool
    title: str
    meaning: str
    question: str = field(metadata=HIDDEN)
    """The `meaning` as a question, which cannot be taken for the finding."""
    reason: str
    failed_parts: list[str]
    sentence: str
    gaps: list[RateGap] = field(metadata=AS_A_GAP)
    cited: RateGap | None = field(metadata=AS_CITED)
    evidence: str
    """The p-value or the bound that decided it, or the test that fell short."""
    only_unknown: list[str]
    """The protected variables with empty cells, if only their unknown groups are shown to differ."""
    binned: list[str]
    caveats: Sequence[Caveat]
    hindered: bool = field(metadata=HIDDEN)
    """Whether `reason` names blanks or merged spellings, and the flag that would settle them."""
    tolerated: bool = field(metadata=HIDDEN)
    """Whether it holds, but only within a tolerance."""
    reservations: Sequence[ReservationReport] = ()
    adjusted: AfterControls | None = field(default=None, metadata=IF_SET)
    ratio: RatioBounds | None = field(default=None, metadata=IF_SET)
    membership: MembershipRanges | None = field(default=None, metadata=IF_SET)
    assumed: bool | None = field(default=None, metadata=IF_SET)
    """Under `--membership`, whether the verdict is from the narrower range."""

    @property
    def verdict(self) -> str:
        return self.kernel.verdict

    @property
    def blocked(self) -> bool:
        return any(not report.waived for report in self.reservations)


def worst_of(criteria: Sequence[CriterionResult]) -> CriterionResult:
    """Return one with the worst verdict, and if possible one in which known groups differ."""
    return min(criteria, key=lambda entry: (WORST_FIRST.index(entry.verdict), bool(entry.only_unknown)))
