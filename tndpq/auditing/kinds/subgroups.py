"""The words for a search."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.caveats import only_unknown, qualified
from tndpq.auditing.effects import effect, telling_cells
from tndpq.auditing.findings import cell_pair, finding_of
from tndpq.auditing.headlines import alike_in, named, together
from tndpq.auditing.kinds.plain import Kind
from tndpq.auditing.phrases import unknown_alone
from tndpq.auditing.results import Finding, NamedSubgroup, SearchResult, SubgroupCondition
from tndpq.kernel.judgments import FairnessClaim, Searched
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.subgroups import Candidates
from tndpq.numerals import amount, significant
from tndpq.prover.decision import Decision, Verdict
from tndpq.syntax import printer
from tndpq.text import listing, plain


class SearchKind(Kind):
    def finding(self, asked: FairnessClaim, decision: Decision, earlier: Sequence[Finding]) -> Finding:
        auditor, request = self.auditor, self.request
        question = cast(Searched, decision.question)
        candidates = Candidates.of(auditor.data, question.searching)
        theorems = decision.named or filter(None, [decision.theorem])
        subgroups = [_subgroup(auditor, asked, candidates, theorem) for theorem in theorems]
        search = SearchResult(request.search, sum(candidates.counts), subgroups)
        coverage = float(auditor.strata(question).coverage)
        found = qualified(finding_of(auditor, asked, decision, []), auditor, request, decision, earlier)
        # Only the test takes in the unknown group. A bound is between known ones.
        unknown = [
            only_unknown(auditor, replace(question, among=each.among)) if each.p_value is not None else []
            for each in subgroups
        ]
        if unknown and all(unknown):
            caveats = [unknown_alone(unknown[0]), *found.caveats]
            found = replace(found, only_unknown=unknown[0], caveats=caveats)
        by = f" by more than {significant(question.tolerance, 6)}" if question.tolerance else ""
        differs = f"{by} with {together(asked.protected)}{alike_in(asked.given)}"
        searched = f"{amount(search.candidates)} subgroups of {listing(request.search)}"
        advice = []
        if decision.named:
            paid = "" if auditor.data.exact else f" That allows for a search of {searched}."
            said = f"{request.target} differs{differs}, where {subgroups[0].where}.{paid}"
        elif subgroups:
            said = (
                f"{request.target} differs{differs}, in all the rows together. None of {searched} stands out."
            )
        else:
            said = f"In none of {searched} is {request.target} shown to differ{differs}."
            found = replace(
                found, caveats=["A search can find a gap, but cannot rule one out.", *found.caveats]
            )
            advice = [
                "A search of fewer columns finds smaller gaps. To ask about all the rows, drop --search."
            ]
        p_value = subgroups[0].p_value if subgroups else None
        found = replace(found, search=search, coverage=coverage, p_value=p_value, advice=advice)
        return replace(found, summary=" ".join([said, *found.caveats]))

    def overall(self, verdict: Verdict, found: Sequence[Finding]) -> str:
        request = self.request
        if verdict != "unfair":
            return f"Undecided: no subgroup is found in which {request.target} differs by {named(found)}."
        if not named(found):
            return super().overall(verdict, found)
        found = [each for each in found if not each.only_unknown]
        first = cast(SearchResult, found[0].search).subgroups[0]
        where = f"where {first.where}" if first.conditions else "in all the rows together"
        others = f" It also differs by {named(found[1:])}." if found[1:] else ""
        return f"Unfair: {request.target} differs by {named(found[:1])} {where}.{others}"

    def gap(self) -> str:
        return f"gap{self._wide}, in some subgroup of {listing(self.request.search)},"


def _subgroup(
    auditor: Auditor, asked: FairnessClaim, candidates: Candidates, theorem: Theorem
) -> NamedSubgroup:
    claim, data = cast(Searched, theorem.judgment), auditor.data
    among = claim.among.join(candidates.context(claim.subgroup))
    strata, _ = data.views(auditor.theory.scope(claim)._replace(among=among))[0]
    level = auditor.theory.level * candidates.share(len(claim.subgroup))
    cells = telling_cells(data, strata, Decision(claim), level)[:1]
    return NamedSubgroup(
        where=printer.traits(claim.subgroup),
        conditions=[SubgroupCondition(name, sign, str(value)) for name, sign, value in claim.subgroup],
        rows=plain(strata.all_rows),
        p_value=theorem.evidence.p_value,
        effect=effect(data, strata, level, asked.protected),
        cell=next((cell_pair(asked, claim, each, strata=strata) for each in cells), None),
        judgment=printer.judgment(claim),
        among=among,
    )
