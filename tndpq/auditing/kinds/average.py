"""The words for `--on-average`."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.effects import COMPARED, labelled, telling, telling_cells
from tndpq.auditing.findings import cell_pair
from tndpq.auditing.headlines import alike_in, assuming, named, together
from tndpq.auditing.kinds.measure import MeasureKind
from tndpq.auditing.phrases import cell_words
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding, MeanAbsoluteGap
from tndpq.kernel.judgments import FairnessClaim
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.table.bounds import Bound
from tndpq.kernel.table.reasons import WideMean
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.values import MISSING
from tndpq.numerals import in_points, percentage_points, significant
from tndpq.prover.decision import Decision, Verdict
from tndpq.text import group_words, listing


class AverageKind(MeasureKind):
    def finding(self, asked: FairnessClaim, decision: Decision, earlier: Sequence[Finding]) -> Finding:
        auditor, request = self.auditor, self.request
        question, data, verdict = decision.question, auditor.data, decision.verdict
        strata, _ = data.views(auditor.theory.scope(question))[0]
        contrasts = telling_cells(data, strata, decision, auditor.theory.level)
        pairs = [cell_pair(asked, question, each, strata=strata) for each in contrasts[:3]]
        found = self._qualified(asked, decision, pairs if verdict == "unfair" else [], earlier)
        average = _average(auditor, asked, decision, strata)
        found = replace(found, average=average, rates=pairs[0] if pairs and verdict == "fair" else None)
        most, who = significant(question.tolerance, 6), together(asked.protected)
        over = f"over the strata of {listing(asked.given)}" if asked.given else "over all rows"
        gap = f"the gap in {request.target} with {who}{_at_cutoffs(request, verdict)}"
        whose = " for some group's own rows" if asked.given else ""
        within = f"{gap} is at most {most}" + (" for each group's own rows" if asked.given else "")
        said = {
            "unfair": f"On average {over}, {gap} is more than {most}{whose}.",
            "fair": f"On average {over}, {within}.",
            "undecided": f"That on average {over}, {within} is neither shown nor ruled out.",
        }[verdict]
        caveats = []
        if verdict == "fair" and not found.assumption and len(strata) > 1:
            caveats.append("It is fair only on average: in one stratum the gap may be far wider.")
            caveats += [
                f"Where it is clearest, {cell_words(each, request.target, 'with')}." for each in pairs[:1]
            ]
        elif verdict == "unfair" and average and asked.given and not found.assumption:
            own, other = map(group_words, average.groups)
            said += f" Over those of {own} it is {in_points(average.gap)} points, against {other}."
        return self._worded(found, decision, said, caveats)

    def overall(self, verdict: Verdict, found: Sequence[Finding]) -> str:
        request = self.request
        by = f"by more than {percentage_points(request.tolerance)}{_at_cutoffs(request, 'unfair')}"
        if verdict == "unfair":
            return f"Unfair on average: {request.target} differs with {named(found)} {by}."
        if verdict == "undecided":
            return (
                f"Undecided: the evidence shows neither fairness nor unfairness on average by {named(found)}."
            )
        most = f"at most {percentage_points(request.tolerance)}{_at_cutoffs(request, 'fair')}"
        gap = f"the mean gap in {request.target} with {listing(request.protected)}"
        return f"Fair on average{assuming(found)}: {gap} is {most}{alike_in(request.given, ',')}."

    def gap(self) -> str:
        return f"mean gap, over the strata, of more than {percentage_points(self.request.tolerance)}"


def _at_cutoffs(request: Request, verdict: Verdict) -> str:
    if request.target not in request.ordered:
        return ""
    return " in some value or at some cutoff" if verdict == "unfair" else " at every cutoff"


def _average(
    auditor: Auditor, asked: FairnessClaim, decision: Decision, strata: Strata
) -> MeanAbsoluteGap | None:
    data, theorem, short = auditor.data, decision.theorem, decision.shortfall
    groups, values = sorted(data.groups(strata.scope)), [*telling(data, strata)[:COMPARED]]
    if decision.verdict == "unfair":  # Only known groups count towards it.
        groups = [group for group in groups if MISSING not in group]
    try:
        seen = Bound([(replace(strata, exact=True), values)], aggregate="mean", groups=groups).lower(
            Fraction(1)
        )
    except Refusal:
        return None
    if seen.pair is None or not strata.pairs:
        return None
    if theorem:
        at_least, at_most = theorem.evidence.bound, theorem.evidence.mean
    else:
        at_least, at_most = None, short.bound if isinstance(short, WideMean) else None
    pair = [labelled(strata.scope.groups, group, asked.protected) for group in seen.pair]
    return MeanAbsoluteGap(str(seen.value), pair, seen.size, at_least, at_most)
