"""What `metrics` finds. Reports read it by `parts`; the flat lists are the same things as JSON has them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Generic, TypeVar

from tndpq.auditing.basis import Basis
from tndpq.auditing.rates import GroupRate, Named
from tndpq.auditing.slices.results import SliceVerdict
from tndpq.json_fields import HIDDEN, IF_SET, INLINE
from tndpq.kernel.values import Key, Value
from tndpq.messages.reservations import reservation_caveats
from tndpq.observational.measures.comparisons import (
    AS_CITED,
    Compared,
    RateGap,
    clearest_pairs,
    lowest_ratio_first,
)
from tndpq.observational.measures.conflicts import Conflicts
from tndpq.observational.measures.distances import Distance, Distances
from tndpq.observational.measures.rates import Group, RateName
from tndpq.observational.measures.risk import Risk
from tndpq.observational.measures.scores import Balance, GroupScores, NearestCutoffs
from tndpq.observational.measures.selection import Disparity, Impact
from tndpq.observational.measures.stratified import ImpactGiven
from tndpq.observational.verdicts.required import Requirement
from tndpq.observational.verdicts.results import CriterionResult, KernelVerdict
from tndpq.text import crossed

T = TypeVar("T")


@dataclass(frozen=True)
class OfSubset(Generic[T]):
    """A result for one subset of the protected variables. In JSON, its keys stand beside `protected`."""

    protected: tuple[str, ...]
    value: T = field(metadata=INLINE)


@dataclass(frozen=True)
class Comparisons:
    baseline: Named
    groups: Sequence[Compared]


@dataclass(frozen=True)
class InStratum:
    stratum: dict[str, str]
    rows: float
    groups: list[Group]
    comparisons: Sequence[Compared]
    impact: Impact | None
    key: Key = field(metadata=HIDDEN)


@dataclass(frozen=True, kw_only=True)
class SlicedCriteria(SliceVerdict):
    criteria: list[CriterionResult]
    groups: list[Group]
    impact: list[OfSubset[Impact]]


@dataclass(frozen=True)
class Lacking:
    """How many of a group's rows have no target, no outcome or no score."""

    what: str
    who: Named = field(metadata=INLINE)
    rows: float
    of: float


@dataclass(frozen=True)
class CutoffVerdict:
    """Separation, were a score from this cutoff upwards flagged."""

    cutoff: float
    kernel: KernelVerdict = field(metadata=INLINE)
    cited: RateGap | None = field(metadata=AS_CITED)


@dataclass(frozen=True)
class Part:
    """The criteria and the measures for one subset of the protected variables."""

    protected: tuple[str, ...]
    criteria: list[CriterionResult]
    groups: list[Group]
    comparisons: Comparisons | None
    conflicts: Conflicts | None
    impact: Impact | None
    impact_given: ImpactGiven | None
    strata: list[InStratum]
    disparity: Disparity | None
    distances: Sequence[Distances]
    """The first is of all the rows."""
    scored: list[GroupScores]
    halves: list[GroupRate]
    """Each group's share of scores on the better side of the median."""
    cutoffs: list[CutoffVerdict]
    nearest: NearestCutoffs | None
    score_impact: Impact | None

    @property
    def by(self) -> str:
        return crossed(self.protected)

    def worst_strata(self, name: RateName) -> list[InStratum]:
        """Return the strata by their clearest gap in this rate, after any that a failure cites for it."""
        strata = {stratum.key: stratum for stratum in self.strata}
        clearest = clearest_pairs({key: strata[key].groups for key in strata}, name)
        ranked = [strata[key] for key in dict.fromkeys([*clearest, *strata])]
        failures = [criterion.cited for criterion in self.criteria if criterion.verdict == "fails"]
        cited = [rates.stratum for rates in failures if rates and rates.rate == name]
        return sorted(ranked, key=lambda stratum: stratum.stratum not in cited)


@dataclass(frozen=True)
class ScoreMetrics:
    name: str
    without_score: float
    lowest: float
    highest: float
    median: float
    """It and `impact` are of all the rows with a score, whether or not they have a target."""
    banded: bool
    bands: list[str]
    groups: list[GroupScores]
    cutoffs: list[OfSubset[CutoffVerdict]]
    balance: list[OfSubset[Balance]]
    nearest_cutoffs: list[OfSubset[NearestCutoffs]]
    impact: list[OfSubset[Impact]]
    floors: list[float] = field(metadata=HIDDEN)
    alone: bool = field(metadata=HIDDEN)
    """Whether there is no target but the score."""
    favourable: str | None = field(metadata=IF_SET)
    """`high` or `low`, if that was said."""

    @property
    def side(self) -> str:
        """The side of the median that `impact` counts."""
        return "below" if self.favourable == "low" else "above"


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
    criteria: list[CriterionResult]
    groups: list[Group]
    comparisons: list[OfSubset[Comparisons]]
    conflicts: list[OfSubset[Conflicts]]
    score: ScoreMetrics | None
    impact: list[OfSubset[Impact]]
    impact_given: list[OfSubset[ImpactGiven]]
    strata: list[OfSubset[InStratum]]
    disparity: list[OfSubset[Disparity]]
    distances: Sequence[OfSubset[Distances]]
    lacking_by_group: list[Lacking]
    notes: list[str]
    basis: Basis
    parts: dict[tuple[str, ...], Part] = field(metadata=HIDDEN)
    level: Fraction = field(metadata=HIDDEN)
    """Each test's share of α."""
    definitions: list[str] = field(metadata=HIDDEN)
    """The `let`s, less one for each cutoff of a score, which would bury the user's own."""
    adjust: tuple[str, ...] | None = field(default=None, metadata=IF_SET)
    cautions: list[str] | None = field(default=None, metadata=IF_SET)
    """Signs that the rows are not independent, which bear on every verdict."""
    risk: Risk | None = field(default=None, metadata=IF_SET)
    required: Requirement | None = field(default=None, metadata=IF_SET)
    by: str | None = field(default=None, metadata=IF_SET)
    slices: list[SlicedCriteria] | None = field(default=None, metadata=IF_SET)
    slices_summary: str | None = field(default=None, metadata=IF_SET)

    @property
    def controls(self) -> tuple[str, ...]:
        """What the verdicts allow for."""
        return *self.given, *(self.adjust or ())

    @property
    def every_criterion(self) -> list[CriterionResult]:
        """Of all rows, and then of each slice."""
        return [*self.criteria, *(criterion for part in self.slices or () for criterion in part.criteria)]

    @property
    def reservations(self) -> list[str]:
        """What blocks a verdict or was waived, each kind once, unless the summary of `required` says it."""
        sentences = reservation_caveats(criterion.reservations for criterion in self.every_criterion)
        in_summary = self.required.reservations if self.required else []
        return [
            sentence
            for sentence in dict.fromkeys([*sentences, *(self.cautions or ())])
            if sentence not in in_summary
        ]

    @property
    def conflicting(self) -> bool:
        """Whether some impossibility result applies to these rows."""
        return any(theorem.applies for part in self.conflicts for theorem in part.value.impossibilities)

    @property
    def judged(self) -> list[CriterionResult]:
        """The criteria that the verdict on all rows rests on: the required ones, or else all."""
        return [entry for entry in self.criteria if not self.required or entry.name in self.required.criteria]

    @property
    def observed(self) -> tuple[str, ...]:
        """The protected variables, less those known only by probability, which have no rates and no part."""
        return tuple(name for name in self.protected if (name,) in self.parts)

    @property
    def singles(self) -> list[Part]:
        return [self.parts[name,] for name in self.observed]

    @property
    def narrowings(self) -> list[str]:
        """The caveats of the criteria that hold, each once."""
        held = (criterion for criterion in self.criteria if criterion.verdict == "holds")
        return list(dict.fromkeys(caveat for criterion in held for caveat in criterion.caveats))

    @property
    def tolerated(self) -> list[CriterionResult]:
        """The criteria that hold within a tolerance, the lowest ratio first."""
        held = [(entry, entry.cited) for entry in self.criteria if entry.tolerated and entry.cited]
        return [entry for entry, _ in sorted(held, key=lambda pair: lowest_ratio_first(pair[1]))]

    def furthest(self, most: int) -> tuple[list[tuple[dict[str, str], Distance]], int]:
        """Return the widest pair of some cells, the coarsest first; and how many cells have one."""
        tiers: dict[tuple[bool, int], list[Distances]] = {}
        for entry in self.distances:
            if entry.value.measurable:
                tiers.setdefault((bool(entry.value.stratum), len(entry.protected)), []).append(entry.value)
        widest: list[tuple[dict[str, str], Distance]] = []
        for tier in sorted(tiers):
            if len(widest) < most:
                pairs = [(cell.stratum, pair) for cell in tiers[tier] if (pair := cell.furthest)]
                widest += sorted(pairs, key=lambda entry: -(entry[1].total_variation or 0))
        return widest[:most], sum(map(len, tiers.values()))
