"""The words for `--ratio`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from tndpq.auditing.effects import effect
from tndpq.auditing.findings import cell_pair
from tndpq.auditing.headlines import alike_in, assuming, named, together
from tndpq.auditing.kinds.measure import MeasureKind
from tndpq.auditing.phrases import cell_words
from tndpq.auditing.ratios import ratio_bounds, ratio_cells
from tndpq.auditing.results import Finding
from tndpq.auditing.two_values import require_one_other_value
from tndpq.kernel.judgments import ByRatio, FairnessClaim
from tndpq.kernel.rules.conditions import favoured
from tndpq.numerals import significant
from tndpq.prover.decision import Decision, Verdict
from tndpq.text import listing


class RatioKind(MeasureKind):
    def finding(self, asked: FairnessClaim, decision: Decision, earlier: Sequence[Finding]) -> Finding:
        auditor, request = self.auditor, self.request
        question, data, theorem = cast(ByRatio, decision.question), auditor.data, decision.theorem
        strata, lowest = auditor.strata(question), ratio_cells(auditor, decision)
        unfair = decision.verdict == "unfair"
        proved = bool(unfair and theorem and theorem.evidence.cells)
        pair = cell_pair(asked, question, lowest, proved) if lowest else None
        found = self._qualified(asked, decision, [pair] if pair and unfair else [], earlier)
        value = favoured(question, data, request.target)
        require_one_other_value(auditor.table, [request.target], [value], "favourable")
        gap = (
            effect(data, strata, auditor.theory.level, asked.protected, [value]) if len(strata) > 1 else None
        )
        found = replace(
            found, rates=None if unfair else pair, effect=gap, ratio=ratio_bounds(auditor, decision)
        )
        often = f"{significant(question.ratio, 6)} times as often as"
        who, among = together(asked.protected), alike_in(asked.given)
        said = {
            "unfair": f"Some group of {who} gets {request.target} {value} less than {often} another{among}.",
            "fair": f"Each group of {who} gets {request.target} {value} at least {often} any other{among}.",
            "undecided": f"That each group of {who} gets {request.target} {value} at least {often} any other"
            f"{among} is neither shown nor ruled out.",
        }[decision.verdict]
        caveats = [f"Where the ratio is lowest, {cell_words(pair, request.target, 'with')}."] if pair else []
        # An assumed `fair` does not rest on the rates, but must not pass over those that miss the ratio.
        beside = found.assumption and pair and pair.ratio >= question.ratio
        return self._worded(found, decision, said, [] if unfair or beside else caveats)

    def overall(self, verdict: Verdict, found: Sequence[Finding]) -> str:
        request = self.request
        least, what = significant(request.ratio or 0, 6), f"“{request.target}: {request.favourable}”"
        rule, often = f"the ratio {least}", f"{least} times as often as"
        if verdict == "unfair":
            return f"Unfair by {rule}: a group of {named(found)} gets {what} less than {often} another."
        if verdict == "undecided":
            return f"Undecided: {rule} is shown neither to be met by {named(found)}, nor to be missed."
        each, among = f"each group of {listing(request.protected)}", alike_in(request.given, ",")
        return f"Fair by {rule}{assuming(found)}: {each} gets {what} at least {often} any other{among}."

    def gap(self) -> str:
        rate = f"how often {self.request.target} is {self.request.favourable}"
        return f"ratio below {significant(self.request.ratio or 0, 6)} in {rate}"
