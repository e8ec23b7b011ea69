"""What `compare` finds. The fields are the keys of `--json`, which docs/api.md describes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tndpq.auditing.basis import Basis
from tndpq.json_fields import HIDDEN, IF_SET
from tndpq.kernel.gate import Shift as Shift
from tndpq.messages.reservations import ReservationReport
from tndpq.stats.mediation import Span

Measure = Literal["selection", "ratio", "fpr", "fnr"]

MEASURES: dict[Measure, str] = {
    "selection": "selection rate",
    "ratio": "impact ratio",
    "fpr": "false positive rate",
    "fnr": "false negative rate",
}


@dataclass(frozen=True)
class GroupShift:
    """A group's rate under each classifier, among its `n` rows that have both decisions."""

    group: dict[str, str]
    n: float
    old: float | None
    new: float | None
    label: str = field(metadata=HIDDEN)


@dataclass(frozen=True)
class GapShift:
    """Each gap is `higher` minus `lower`, as the new classifier ranks them. `change` is that of its size."""

    stratum: dict[str, str]
    value: str
    higher: GroupShift
    lower: GroupShift
    old_gap: float
    new_gap: float
    change: Span
    narrower: bool
    """Whether it is proved to be."""

    @property
    def ratios(self) -> tuple[float | None, float | None]:
        """Of the `lower` group's rate to the `higher` one's, under the old classifier and the new."""
        pairs = (self.lower.old, self.higher.old), (self.lower.new, self.higher.new)
        old, new = (low / high if high and low is not None else None for low, high in pairs)
        return old, new


@dataclass(frozen=True)
class ShiftFinding:
    """`gaps` has those that bear most on the verdict, the first most, of `all_gaps` in all.

    If it is not worse, `lowest_ratio` is the gap in which the new rates' ratio is most surely low.
    """

    protected: tuple[str, ...]
    measure: Measure
    verdict: Shift
    rule: str | None
    judgment: str | None
    summary: str
    advice: Sequence[str]
    reservations: Sequence[ReservationReport]
    gaps: list[GapShift]
    all_gaps: int
    lowest_ratio: GapShift | None
    caveats: Sequence[str]
    only_unknown: Sequence[str]
    narrower: int
    """How many of the gaps are proved narrower."""
    meets_ratio: bool | None = field(default=None, metadata=IF_SET)
    """Of the impact ratio: whether the new classifier is proved to reach the one asked for."""


@dataclass(frozen=True)
class AccuracyShift:
    """The share of right decisions under each classifier, and under the better `constant` one."""

    old: float
    new: float
    constant: float
    change: Span


@dataclass(frozen=True)
class Agreement:
    """The share of rows with the `same` decision, and the theorem that the new classifier is a copy."""

    same: float
    within: float
    judgment: str


@dataclass(frozen=True)
class ClassifierComparison:
    verdict: Shift
    headline: str
    old: str
    new: str
    protected: tuple[str, ...]
    given: tuple[str, ...]
    outcome: str | None
    tolerance: float
    ratio: float | None
    cutoffs: bool
    rows: float
    findings: list[ShiftFinding]
    copy: Agreement
    accuracy: AccuracyShift | None
    notes: list[str]
    basis: Basis
    caveats: list[str] = field(metadata=HIDDEN)
    """The findings' caveats, reasons and advice that the headline holds already."""
