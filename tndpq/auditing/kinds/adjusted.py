"""The words for `--adjust`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from tndpq.auditing.adjusted import adjusting
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.findings import finding_of
from tndpq.auditing.headlines import alike_in, p_aside, together
from tndpq.auditing.kinds.plain import Kind
from tndpq.auditing.request import Request
from tndpq.auditing.results import AverageGap, Finding
from tndpq.kernel.adjustment import SmallAdjusted
from tndpq.kernel.judgments import Adjusted, FairnessClaim
from tndpq.kernel.table.reasons import NotRejected
from tndpq.prover.decision import Decision, Verdict
from tndpq.syntax import printer
from tndpq.text import listing


class AdjustedKind(Kind):
    def finding(self, asked: FairnessClaim, decision: Decision, earlier: Sequence[Finding]) -> Finding:
        auditor, request = self.auditor, self.request
        asked, unfair = cast(Adjusted, asked), decision.verdict == "unfair"
        if len(asked.protected) == 1 and not asked.among:  # An intersection or a slice may just be too small.
            adjusting.require_good_controls(auditor, decision)
        after = adjusting.after_controls(auditor, asked, decision)
        found = replace(
            finding_of(auditor, asked, decision, []),
            adjusted=after,
            caveats=list(adjusting.adjusted_caveats(auditor, asked, after, unfair)),
            only_unknown=adjusting.only_unknown_after(after),
            advice=[] if unfair or decision.reserved else list(_advice(auditor, decision)),
        )
        if after:
            gap = after.gaps[0]
            effect = AverageGap(gap.value or "rank", gap.higher, gap.lower, gap.gap, gap.low, gap.high, 1)
            coverage = min(gap.higher_overlap, gap.lower_overlap)
            found = replace(found, p_value=gap.p_value, coverage=coverage, effect=effect)
        return replace(found, summary=" ".join([_claim(found, request, decision), *found.caveats]))

    def overall(self, verdict: Verdict, found: Sequence[Finding]) -> str:
        said = super().overall(verdict, found).removesuffix(".")
        return f"{said}, after adjusting for {adjusting.controls_in_words(self.request.adjust)}."


def _claim(found: Finding, request: Request, decision: Decision) -> str:
    who = together(found.protected) + alike_in(found.given)
    who += f", after adjusting for {adjusting.controls_in_words(request.adjust)}"
    test = p_aside(found)
    most = f" by more than {printer.number(request.tolerance)}" if request.tolerance else ""
    if decision.theorem is None:
        return f"It is neither shown nor ruled out that {request.target} differs{most} with {who}{test}."
    if decision.theorem.premises:
        part = cast(FairnessClaim, decision.theorem.premises[0].judgment)
        test = f", since it does with {listing(part.protected)}"
    return f"{request.target} differs{most} with {who}{test}."


def _advice(auditor: Auditor, decision: Decision) -> Iterator[str]:
    why = auditor.explain(decision.refusals["adjusted"], decision.question, "adjusted")
    if not isinstance(decision.refusals["adjusted"], NotRejected | SmallAdjusted):
        yield f"No test was made: {why.message}; {why.help}."
    yield (
        "Adjusting can show a gap, but never that there is none. More rows would narrow the interval; "
        "the model itself (--model), or --given with --tolerance, could show fairness."
    )
