"""`--adjust`: a verdict on the gap that is left after a fit to the controls. It is never `fair`."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from tndpq.auditing.adjusted.adjusting import after_controls, controls_in_words
from tndpq.auditing.adjusted.results import AfterControls
from tndpq.auditing.assessment import Assessment, Figures
from tndpq.auditing.caveats import shared_columns
from tndpq.auditing.headlines import overall
from tndpq.auditing.phrases import with_flags
from tndpq.auditing.request import Request
from tndpq.auditing.results import AverageGap, Finding
from tndpq.errors import Diagnostic
from tndpq.kernel.judgments import Adjusted
from tndpq.kernel.table.gap_reasons import SmallBound
from tndpq.kernel.table.reasons import NotRejected
from tndpq.kernel.values import MISSING
from tndpq.numerals import whole_percent
from tndpq.prose import Caveat, Prose, aside, prose
from tndpq.prover.decision import Verdict
from tndpq.syntax import printer
from tndpq.text import group_words, listing

_POOR_OVERLAP = 0.5


def after_adjusting(controls: Sequence[str]) -> str:
    return f", after adjusting for {controls_in_words(controls)}"


class AdjustedAssessment(Assessment):
    asked: Adjusted
    question: Adjusted

    @classmethod
    def ask(cls, request: Request, protected: tuple[str, ...], given: tuple[str, ...]) -> Adjusted | None:
        controls = request.adjust
        return Adjusted(True, protected, given, request.tolerance, adjusting=controls) if controls else None

    @classmethod
    def headline(cls, request: Request, verdict: Verdict, findings: Sequence[Finding]) -> str:
        return overall(verdict, findings, request, after_adjusting(request.adjust))

    @cached_property
    def why_untested(self) -> Diagnostic | None:
        """Why no test could be made. A control that cannot be adjusted for is bad input, and an error."""
        refusal, asked = self.decision.refusals.get("adjusted"), self.asked
        if refusal is None or isinstance(refusal, NotRejected | SmallBound):
            return None
        # In a part of the rows, a control may well be constant or fix the group, and a group be too small.
        of_whole = len(asked.protected) == 1 and not asked.among and self.auditor.terms.held >= {*asked.given}
        if of_whole and refusal.code in ("control", "unknown-column", "ill-formed"):
            raise self.auditor.error(refusal, self.question, "adjusted")
        return self.auditor.explain(refusal, self.question, "adjusted")

    @cached_property
    def adjusted(self) -> AfterControls | None:
        return None if self.why_untested else after_controls(self.auditor, self.asked, self.question)

    @cached_property
    def p_value(self) -> float | None:
        return self.adjusted.gaps[0].p_value if self.adjusted else None

    @cached_property
    def coverage(self) -> float:
        gap = self.adjusted.gaps[0] if self.adjusted else None
        return min(gap.higher_overlap, gap.lower_overlap) if gap else 0.0

    @cached_property
    def obstacle(self) -> None:
        """Nothing stands in the way of a `fair` that is never sought."""

    @cached_property
    def only_unknown(self) -> list[str]:
        if not (self.adjusted and (gap := self.adjusted.gaps[0]).shown):
            return []
        return [name for name in gap.higher if str(MISSING) in (gap.higher[name], gap.lower[name])]

    def figures(self) -> Figures:
        figures = super().figures()
        if self.adjusted:
            gap = self.adjusted.gaps[0]
            figures["effect"] = AverageGap(
                gap.value or "rank", gap.higher, gap.lower, gap.gap, gap.low, gap.high, 1
            )
        return figures

    def remarks(self) -> Iterator[Caveat]:
        """Yield none: its test is the verdict itself, and no check of a graph."""
        yield from ()

    def _against_unfair(self) -> Iterator[Caveat]:
        yield Caveat.of(
            "fit", "It rests on a fit to the controls, and what they leave out could explain the gap."
        )
        yield from super()._against_unfair()
        yield from self._poor_overlap()

    def _against_fair(self) -> Iterator[Caveat]:
        gaps = self.adjusted.gaps if self.adjusted else ()
        if any(gap.cleared_by_trees for gap in gaps):
            lead = (
                "Smooth curves in the controls leave a gap, but boosted trees of them explain too much of it."
            )
            way = prose(
                f"{lead} If a control's numbers are mere codes, name it in ", with_flags("{--codes}"), "."
            )
            yield Caveat.of("fit", way)
        if codes := list(dict.fromkeys(name for gap in gaps for name in gap.cleared_by_codes)):
            lead = f"The gap that shows if the numbers of {listing(codes)} are amounts"
            lead += " does not if they are codes."
            more = "; if amounts, more rows would show it either way."
            yield Caveat.of(
                "fit", prose(f"{lead} If they are codes, name them in ", with_flags("{--codes}"), more)
            )
        yield from self._poor_overlap()
        compared = self.target, *self.asked.protected
        yield from shared_columns(self.theory, self.asked.adjusting, compared, "a control")

    def _poor_overlap(self) -> Iterator[Caveat]:
        gap = self.adjusted.gaps[0] if self.adjusted else None
        if gap and max(gap.higher_overlap, gap.lower_overlap) < _POOR_OVERLAP:
            group = gap.higher if gap.higher_overlap <= gap.lower_overlap else gap.lower
            rows = f"{whole_percent(self.coverage)} of the rows with {group_words(group)}"
            yield Caveat.of("overlap", f"The groups overlap poorly: only {rows} have a counterpart.")

    def advice(self) -> list[str]:
        if self.verdict == "unfair" or self.decision.reserved:
            return []
        way = prose(
            "Adjusting can show a gap, but never that there is none. More rows would narrow the interval; "
            "the model itself",
            aside("--model"),
            ", or ",
            Prose("--given with --tolerance", "a comparison of like people within a tolerance"),
            ", could show fairness.",
        )
        why = self.why_untested
        return [prose("No test was made: ", why.message, "; ", why.help, "."), way] if why else [way]

    def claim(self) -> str:
        most = f" by more than {printer.number(self.asked.tolerance)}" if self.asked.tolerance else ""
        differs = f"{self.target} differs{most} with {self.who}{after_adjusting(self.asked.adjusting)}"
        if self.theorem is None:
            return f"It is neither shown nor ruled out that {differs}{self.p_aside}."
        if part := self.inherited_from:
            return f"{differs}, since it does with {listing(part.protected)}."
        return f"{differs}{self.p_aside}."
