"""What `metrics` finds. Reports read it by `parts`; the flat lists are the same things as JSON has them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Generic, TypeVar

from tndpq.audit.basis import Basis
from tndpq.edge import HIDDEN, INLINE
from tndpq.kernel.values import Value
from tndpq.observational.measures.comparisons import Compared
from tndpq.observational.measures.conflicts import Conflicts
from tndpq.observational.measures.distances import Distances
from tndpq.observational.measures.rates import Group, Named
from tndpq.observational.measures.scores import Balance, NearestCutoffs, Scored
from tndpq.observational.measures.selection import Disparity, Impact
from tndpq.observational.verdicts import Decided, Ruling

T = TypeVar("T")


@dataclass(frozen=True)
class OfSubset(Generic[T]):
    protected: tuple[str, ...]
    found: T = field(metadata=INLINE)


@dataclass(frozen=True)
class Comparisons:
    baseline: Named
    groups: list[Compared]


@dataclass(frozen=True)
class InStratum:
    stratum: dict[str, str]
    rows: float
    groups: list[Group]
    comparisons: list[Compared]
    impact: Impact | None


@dataclass(frozen=True)
class CutoffRuling:
    """Separation, were a score from this cutoff upwards flagged."""

    cutoff: float
    ruling: Ruling = field(metadata=INLINE)


@dataclass(frozen=True)
class Part:
    """All that is found about one subset of the protected variables."""

    protected: tuple[str, ...]
    criteria: list[Decided]
    groups: list[Group]
    comparisons: Comparisons | None
    conflicts: Conflicts | None
    impact: Impact | None
    strata: list[InStratum]
    disparity: Disparity | None
    distances: list[Distances]
    """The first is of all the rows."""
    scored: list[Scored]
    cutoffs: list[CutoffRuling]
    nearest: NearestCutoffs | None
    score_impact: Impact | None

    @property
    def by(self) -> str:
        return " × ".join(self.protected)

    @property
    def scored_baseline(self) -> Scored:
        """The baseline if it has scores, or else the largest known group that has."""
        baseline = self.comparisons.baseline if self.comparisons else None
        return max(self.scored, key=lambda each: (each.who == baseline, not each.who.missing, each.n))

    def cutoffs_where(self, verdict: str) -> list[float]:
        return [each.cutoff for each in self.cutoffs if each.ruling.verdict == verdict]


@dataclass(frozen=True)
class ScoreMetrics:
    name: str
    without_score: float
    lowest: float
    highest: float
    median: float
    banded: bool
    bands: list[str]
    groups: list[Scored]
    cutoffs: list[OfSubset[CutoffRuling]]
    balance: list[OfSubset[Balance]]
    nearest_cutoffs: list[OfSubset[NearestCutoffs]]
    impact: list[OfSubset[Impact]]
    floors: list[float] = field(metadata=HIDDEN)


@dataclass(frozen=True)
class Metrics:
    rows: float
    target: str
    positive: str | None
    values: list[str]
    favourable: str | None
    outcome: str | None
    outcome_note: str | None
    without_outcome: float | None
    protected: tuple[str, ...]
    given: tuple[str, ...]
    tolerance: float
    every_subset: bool
    reference: Mapping[Value, Fraction] | None
    criteria: list[Decided]
    groups: list[Group]
    comparisons: list[OfSubset[Comparisons]]
    conflicts: list[OfSubset[Conflicts]]
    score: ScoreMetrics | None
    impact: list[OfSubset[Impact]]
    strata: list[OfSubset[InStratum]]
    disparity: list[OfSubset[Disparity]]
    distances: list[OfSubset[Distances]]
    notes: list[str]
    basis: Basis
    parts: dict[tuple[str, ...], Part] = field(metadata=HIDDEN)
    level: Fraction = field(metadata=HIDDEN)
    """Each test's share of α."""
    definitions: list[str] = field(metadata=HIDDEN)
    """The `let`s, less one for each cutoff of a score, which would bury the user's own."""

    @property
    def singles(self) -> list[Part]:
        return [self.parts[name,] for name in self.protected]

    @property
    def of_distributions(self) -> bool:
        """For a flag, a distance only repeats the gap in selection rates, so it is shown on request."""
        return not self.positive or bool(self.reference) or self.every_subset

    @property
    def lacking(self) -> dict[str, float]:
        """How many rows have no outcome, and how many no score, where any do."""
        counts = {"outcome": self.without_outcome, "score": self.score.without_score if self.score else 0}
        return {what: rows for what, rows in counts.items() if rows}
