"""Everything that an audit derives from one decision on a table. Every command reads it from here."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TypedDict, cast

from tndpq.auditing.adjusted.adjusting import skipped_graph_check
from tndpq.auditing.adjusted.results import AfterControls
from tndpq.auditing.advice import advise
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.caveats import (
    binned,
    coarse_bins,
    has_rare_values,
    merged_values,
    narrowings,
    obstacle,
    only_unknown,
    scrutinised,
    unknown_alone,
)
from tndpq.auditing.findings import make_finding
from tndpq.auditing.headlines import alike_in, overall, together, unknown_group
from tndpq.auditing.labels import labelled
from tndpq.auditing.membership.results import MembershipRanges
from tndpq.auditing.order import require_no_lost_order, widest_cutoff
from tndpq.auditing.phrases import cell_words, cutoff_words, with_flags
from tndpq.auditing.rates import GroupRate, Named, Rate
from tndpq.auditing.request import Request
from tndpq.auditing.results import (
    AverageGap,
    CausalRoute,
    CellPair,
    Finding,
    GraphAssumption,
    MeanAbsoluteGap,
    RatioBounds,
    SearchResult,
)
from tndpq.kernel.judgments import AtCutoffs, Change, FairnessClaim
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.table.adjustment import DependentAdjusted
from tndpq.kernel.table.reasons import SpellingsDiffer
from tndpq.kernel.table.reservations import JointGap, RareValues
from tndpq.kernel.table.strata import Strata
from tndpq.messages.assumptions import assumption_text
from tndpq.numerals import amount, in_points, p_value, percentage_points
from tndpq.prose import Caveat, aside, prose
from tndpq.prover.contrasts import Contrast
from tndpq.prover.decision import Decision, Verdict
from tndpq.syntax import printer
from tndpq.text import listing


class Figures(TypedDict, total=False):
    """The fields of a `Finding` that a kind of verdict fills in."""

    question: Change
    given: tuple[str, ...]
    p_value: float | None
    coverage: float
    cells: Sequence[CellPair]
    effect: AverageGap | None
    rates: CellPair | None
    cutoff: CellPair | None
    assumption: GraphAssumption | None
    only_unknown: Sequence[str]
    binned: Sequence[str]
    adjusted: AfterControls | None
    average: MeanAbsoluteGap | None
    ratio: RatioBounds
    membership: MembershipRanges | None
    search: SearchResult
    counterfactual: CausalRoute


class Assessment:
    """One decision's guards, caveats, advice and figures, each worked out when it is first read.

    A subclass is a kind of verdict. It says how a request asks for it, and overrides what it shows or words
    differently. `asked` has the variables in the user's order, and `parts` are the assessments of the same
    question about fewer of them. `lack` says why its slice cannot be fair, if it cannot.
    """

    subject: str | None = None
    """What a reservation leaves without a verdict, if that is not just the protected variables."""
    between_known_groups: tuple[str, ...] = ("witness",)
    """This kind's rules whose `unfair` never rests on the group of empty cells."""

    def __init__(
        self,
        auditor: Auditor,
        asked: FairnessClaim,
        decision: Decision,
        parts: Sequence["Assessment"] = (),
        lack: str = "",
    ) -> None:
        self.auditor, self.asked, self.decision, self.parts = auditor, asked, decision, parts
        self.lack = lack
        self.question, self.theorem, self.verdict = decision.question, decision.theorem, decision.verdict
        self.data, self.theory, self.target = auditor.data, auditor.theory, auditor.theory.about(asked)

    @classmethod
    def ask(
        cls, request: Request, protected: tuple[str, ...], given: tuple[str, ...]
    ) -> FairnessClaim | None:
        """Return the question about these variables, if the request asks for this kind of verdict."""
        return None

    @classmethod
    def headline(cls, request: Request, verdict: Verdict, findings: Sequence[Finding]) -> str:
        """Return the headline's first sentence, from the findings that have this verdict."""
        return overall(verdict, findings, request)

    @classmethod
    def measure(cls, request: Request) -> str | None:
        """Return what would be unfair, in words that follow "a", where that is not just a gap in a rate."""
        if request.by_probability:
            return f"gap in mean probability{of_more_than(request)}"
        if request.target in request.ordered:
            return f"gap{of_more_than(request)}, in any value or at any cutoff,"
        return None

    @cached_property
    def finding(self) -> Finding:
        make = partial(make_finding, self.auditor, self.asked, self.decision, subject=self.subject)
        if self.lack and self.verdict == "undecided":
            return make(f"Fairness is not shown: {self.lack}.")
        figures, earlier = self.figures(), (part.finding for part in self.parts)
        return make(self.claim(), caveats=self.caveats, advice=self.advice(), earlier=earlier, **figures)

    def figures(self) -> Figures:
        """Return the fields of the finding that describe its verdict."""
        return {
            "adjusted": self.adjusted,
            "p_value": self.p_value,
            "coverage": self.coverage,
            "assumption": self.assumption,
            "only_unknown": self.only_unknown,
            "binned": self.binned,
        }

    @property
    def strata(self) -> Strata:
        return self.auditor.strata(self.question)

    @property
    def p_value(self) -> float | None:
        return None

    @property
    def adjusted(self) -> AfterControls | None:
        return None

    @cached_property
    def cutoff(self) -> CellPair | None:
        """A verdict on mean probabilities stands beside the widest gap at any cutoff."""
        widest = widest_cutoff(self.data, self.strata) if self.strata.by_probability else None
        return self.cell_pair(widest) if widest else None

    @cached_property
    def coverage(self) -> float:
        return float(self.strata.coverage)

    @property
    def compares_groups(self) -> bool:
        return self.auditor.known_groups(self.question) > 1 and self.coverage > 0

    @property
    def inherited_from(self) -> FairnessClaim | None:
        """The `unfair` of fewer variables, or of one stratum, from which this one follows."""
        if self.theorem and self.theorem.rule in ("subset", "adjusted") and self.theorem.premises:
            return cast(FairnessClaim, self.theorem.premises[0].judgment)
        return None

    def cell_pair(self, contrast: Contrast, proved: bool = False, view: Strata | None = None) -> CellPair:
        """Return two cells under the user's names. The `view` that they were found in words their value."""
        higher, lower = (
            GroupRate(Named.of(self.question.protected, group, order=self.asked.protected), Rate.of(tally))
            for group, tally in zip((contrast.higher, contrast.lower), contrast.tallies, strict=True)
        )
        stratum = labelled(self.question.given, contrast.stratum, self.asked.given)
        value = contrast.value if view is None else view.label(contrast.value)
        return CellPair(stratum, str(value), higher, lower, float(contrast.gap), proved)

    @cached_property
    def assumption(self) -> GraphAssumption | None:
        """What a `fair` from the graph takes on trust."""
        theorem, terms = self.theorem or self.decision.reserved, self.auditor.terms
        if self.verdict == "unfair" or not (theorem and theorem.assumed and theorem.evidence.scrutiny):
            return None
        if not terms.inputs:
            on = [assumption_text(self.question, self.theory), aside("--graph")]
        else:
            on = [f"the classifier reads only {listing(terms.inputs)}", aside("--inputs")]
            on += [", and that the causal graph lacks no edge", aside("--graph")] * terms.declared_graph
        return scrutinised(prose(*on), theorem.evidence.scrutiny)

    @cached_property
    def only_unknown(self) -> list[str]:
        """The protected variables with empty cells, if only their unknown groups are shown to differ."""
        if self.verdict != "unfair" or self.decision.witness:
            return []
        if self.theorem and self.theorem.rule in self.between_known_groups:
            return []
        if any(part.verdict == "unfair" and not part.only_unknown for part in self.parts):
            return []
        return only_unknown(self.auditor, self.question)

    @property
    def controls(self) -> list[str]:
        """The given variables whose merged values could make a gap. A criterion's own cuts are no fault."""
        return [name for name in self.asked.given if name in self.auditor.terms.controls]

    @cached_property
    def _unadjusted(self) -> list[str]:
        """Those of the `controls` for which an `unfair` was not held against the raw columns."""
        if self.verdict != "unfair" or not self.controls:
            return []
        adjusted = self.auditor.merged.columns(self.question)
        return [name for name in self.controls if name not in adjusted]

    @cached_property
    def binned(self) -> list[str]:
        """The controls that are bins with no raw column to adjust for."""
        if not self._unadjusted:
            return []
        return [name for name in binned(self.auditor.table, self.asked.given) if name in self._unadjusted]

    @cached_property
    def obstacle(self) -> Refusal | None:
        """The refusal, if merged spellings or rows without a target stand in the way of `fair`."""
        return obstacle(self.auditor, self.decision)

    @cached_property
    def caveats(self) -> list[Caveat]:
        """What would change the mind of someone who read only the verdict."""
        warnings = self.warnings
        return warnings if self.verdict == "unfair" else [*self.remarks(), *warnings]

    @cached_property
    def warnings(self) -> list[Caveat]:
        """The caveats that every command gives. Bad input that only the verdict reveals is an error here."""
        return list(
            dict.fromkeys(self._against_unfair() if self.verdict == "unfair" else self._against_fair())
        )

    def _against_unfair(self) -> Iterator[Caveat]:
        if self.only_unknown:
            yield unknown_alone(self.only_unknown, bool(self.asked.tolerance))
        if self.binned:
            yield coarse_bins(self.binned)
        merged = [name for name in self._unadjusted if name not in self.binned]
        yield from merged_values(self.auditor.table, merged, self.asked.given)

    def _against_fair(self) -> Iterator[Caveat]:
        table, terms = self.auditor.table, self.auditor.terms
        target, fair = self.target, self.verdict == "fair"
        if fair or any(
            isinstance(reservation, JointGap | RareValues) for reservation in self.decision.reservations
        ):
            require_no_lost_order(table, self.question, target, terms.codes)
        if fair and target == table.probability_variable:
            means = "This is about mean probabilities: a cutoff can part groups whose means are alike."
            yield Caveat.of("means", means)
            if self.cutoff:
                yield Caveat.of(
                    "cutoff", f"The widest gap at any cutoff is {cutoff_words(self.cutoff, target)}."
                )
        if isinstance(self.obstacle, SpellingsDiffer):
            spellings = f"Spellings of {self.obstacle.variable} that count as one value"
            yield Caveat.of("obstacle", f"{spellings} differ far beyond chance.")
        elif self.obstacle:
            rows = amount(table.rows.without_target)
            yield Caveat.of("obstacle", f"The rows without a target, {rows} in all, could hide a gap.")
        if has_rare_values(self.auditor, self.question):
            yield Caveat.of(
                "rare-values",
                f"The {len(table.count([target])):,} values of {target} seldom repeat, and each is compared "
                "alone, so even a wide gap would neither refute a graph nor exceed a tolerance.",
            )
        if fair:
            held = [name for name in (*self.asked.given, *self.asked.among.variables) if name in terms.held]
            yield from narrowings(self.auditor, self.asked.protected, held)

    def remarks(self) -> Iterator[Caveat]:
        """Yield what the figures add to any verdict but `unfair`."""
        if self.assumption:
            yield Caveat.of("assumption", self.assumption.sentence())
            yield from skipped_graph_check(self.auditor, self.question)
        refusal = self.decision.refusals.get("separation")
        if self.adjusted and not (gap := self.adjusted.gaps[0]).shown:
            room = f"leaves room for a gap of {in_points(max(gap.high, -gap.low))} points"
            yield Caveat.of("assumption", f"The adjusted test does not contradict it, and {room}.")
        elif isinstance(refusal, DependentAdjusted) and not self.theorem:
            told = with_flags("{--inputs}") if self.auditor.terms.inputs else "the graph"
            remains = f": a gap remains after adjusting ({p_value(refusal.p_value)})."
            yield Caveat.of("assumption", prose("The rows contradict ", told, remains))

    def rates_caveat(self, lead: str, cells: CellPair) -> Caveat:
        return Caveat.of("rates", f"{lead}, {cell_words(cells, self.target, 'with')}.")

    def advice(self) -> list[str]:
        """Return what would decide the question, or make a thin verdict stronger."""
        return list(advise(self.auditor, self.decision, self.coverage, self.obstacle))

    @property
    def who(self) -> str:
        """`sex and race together among people alike in job`."""
        return together(self.asked.protected) + alike_in(self.asked.given)

    @property
    def p_aside(self) -> str:
        return "" if self.p_value is None else f" ({p_value(self.p_value)})"

    def claim(self) -> str:
        """Return the verdict in a sentence."""
        target, who, tolerance = self.target, self.who, self.asked.tolerance
        most = printer.number(tolerance)
        if self.theorem and self.verdict == "unfair":
            by = f" by more than {most}" if tolerance else ""
            by += " at some cutoff" if isinstance(self.theorem.judgment, AtCutoffs) else ""
            test = self.p_aside if self.theorem.rule in ("test", "ranks") else ""
            if self.only_unknown:
                whom = unknown_group(self.only_unknown) + alike_in(self.asked.given)
                return f"{target} differs{by} only for {whom}{test}."
            if part := self.inherited_from:
                return f"{target} differs by {who}, since it does by {listing(part.protected)}."
            return f"{target} differs{by} with {who}{test}."
        if self.assumption:
            return prose("Assuming that ", self.assumption.on, f", {target} cannot depend on {who}.")
        if self.verdict == "fair":
            same = f"differs by at most {most}" if tolerance else "is exactly the same"
            same += " at every cutoff" if isinstance(self.question, AtCutoffs) else ""
            return f"{target} {same} across {who}{', wherever they occur' if self.asked.given else ''}."
        if not self.compares_groups:
            several = self.auditor.known_groups(self.question) > 1
            lack = (
                "No people who are alike differ in group" if several else "There is at most one known group"
            )
            return f"{lack} of {together(self.asked.protected)}, so nothing can be compared."
        if not tolerance and self.p_value is None and not self.caveats:
            return f"{target} does not differ with {who} where groups can be compared, but not all can."
        gap = f"A gap in {target} of more than {most}" if tolerance else f"A difference in {target}"
        return f"{gap} with {who} is neither shown nor ruled out{self.p_aside}."


def of_more_than(request: Request) -> str:
    return f" of more than {percentage_points(request.tolerance)}" if request.tolerance else ""
