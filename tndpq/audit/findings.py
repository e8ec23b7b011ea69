"""A decision as an auditor reads it: the verdict, the cells that show it, and what would decide it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from tndpq.audit.advice import advise
from tndpq.audit.auditor import Auditor
from tndpq.audit.effects import effect, labelled, telling_cells
from tndpq.audit.results import CellPair, Side, SubsetFinding
from tndpq.kernel.judgments import Fairness
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Key
from tndpq.numerals import p_value
from tndpq.prover.contrasts import ENOUGH_ROWS, Contrast
from tndpq.prover.decider import Decision
from tndpq.syntax import printer
from tndpq.text import listing, plain

_CELLS_SHOWN = 3


def finding_of(
    auditor: Auditor, asked: Fairness, decision: Decision, cells: Sequence[CellPair], summary: str
) -> SubsetFinding:
    """What the findings of a table and of a model have in common."""
    theorem = decision.theorem
    return SubsetFinding(
        protected=asked.protected,
        given=asked.given,
        verdict=decision.verdict,
        rule=theorem.rule if theorem else None,
        witness=cells[0] if cells else None,
        cells=cells,
        summary=summary,
        judgment=printer.judgment(theorem.judgment) if theorem else None,
        rests_on=auditor.setting.supports(theorem) if theorem else [],
    )


def mark_gerrymandering(found: Sequence[SubsetFinding]) -> list[SubsetFinding]:
    """Marks each unfair intersection of which no part is shown to be unfair."""
    protected = {name for each in found for name in each.protected}
    # A model's findings are given the other protected variables, which must not set them apart.
    scopes = [(set(each.protected), set(each.given) - protected) for each in found]
    unfair = [scope for each, scope in zip(found, scopes, strict=True) if each.verdict == "unfair"]
    return [
        replace(each, gerrymandered=not any(part < whole and same == given for part, same in unfair))
        if each.verdict == "unfair" and len(whole) > 1
        else each
        for each, (whole, given) in zip(found, scopes, strict=True)
    ]


def together(protected: Sequence[str]) -> str:
    return f"{listing(protected)} together" if len(protected) > 1 else protected[0]


def table_finding(auditor: Auditor, asked: Fairness, decision: Decision) -> SubsetFinding:
    """`asked` has the variables in the user's order."""
    question, data, unfair = decision.question, auditor.data, decision.verdict == "unfair"
    strata, level = auditor.strata(question), auditor.theory.level
    contrasts = telling_cells(data, strata, decision, level) if unfair or data.exact else []
    coverage, p = float(strata.coverage), auditor.p_value(question)

    def side(group: Key, tally: Tally) -> Side:
        labels, hits = labelled(question.protected, group, asked.protected), plain(tally.total)
        return Side(labels, hits if tally.squares is None else None, plain(tally.n), float(tally.mean))

    def described(found: Contrast) -> CellPair:
        higher, lower = map(side, (found.higher, found.lower), found.tallies)
        stratum = labelled(question.given, found.stratum, asked.given)
        return CellPair(stratum, str(found.value), higher, lower, float(found.gap), found is decision.witness)

    cells = [described(each) for each in _shown(decision, contrasts, data.exact)] if unfair else []
    found = finding_of(auditor, asked, decision, cells, _summary(auditor, asked, decision, coverage, p))
    average = effect(data, strata, level, asked.protected) if contrasts or not data.exact else None
    advice = advise(auditor, decision, coverage)
    return replace(found, p_value=p, coverage=coverage, effect=average, advice=advice)


def _shown(decision: Decision, contrasts: Sequence[Contrast], exact: bool) -> list[Contrast]:
    """The witness, and then large cells. Every cell of an exact table is a fact, however small."""
    witness, tolerance = decision.witness, decision.question.tolerance
    wide = [each for each in contrasts if each is not witness and each.gap > tolerance]
    large = [each for each in wide if each.rows >= ENOUGH_ROWS]
    small = [each for each in wide if exact and each.rows < ENOUGH_ROWS]
    return [*filter(None, [witness]), *large, *small][:_CELLS_SHOWN]


def _summary(auditor: Auditor, asked: Fairness, decision: Decision, coverage: float, p: float | None) -> str:
    target, tolerance = auditor.theory.about(asked), printer.number(asked.tolerance)
    who = together(asked.protected)
    among = f" among people alike in {listing(asked.given)}" if asked.given else ""
    test = "" if p is None else f" ({p_value(p)})"
    rule = decision.theorem and decision.theorem.rule
    if decision.theorem and rule == "subset":
        part = cast(Fairness, decision.theorem.premises[0].judgment)
        return f"{target} differs by {who}{among}, since it does by {listing(part.protected)}."
    if decision.verdict == "unfair":
        by = f" by more than {tolerance}" if asked.tolerance else ""
        return f"{target} differs{by} with {who}{among}{test if rule == 'test' else ''}."
    if rule == "separation":
        data = "the table agrees" if p is None else f"the data do not refute it{test}"
        data = data if coverage else "the data cannot test it, since no stratum holds two groups"
        return f"By the causal graph, {target} cannot depend on {who}{among}; {data}."
    if rule == "exhaustion":
        same = f"differs by at most {tolerance}" if asked.tolerance else "is exactly the same"
        scope = ", in every stratum that occurs" if among else ""
        return f"{target} {same} across {who}{among}{scope}."
    if not ((several := auditor.known_groups(decision.question) > 1) and coverage):
        lack = "No stratum holds two groups" if several else "There is at most one known group"
        return f"{lack} of {who}, so nothing can be compared."
    if asked.tolerance:
        gap = f"A gap in {target} of more than {tolerance}"
        return f"{gap} with {who}{among} is neither shown nor ruled out{test}."
    if p is None:
        return f"{target} does not differ with {who}{among} where groups can be compared, but not all can."
    return f"A difference in {target} with {who}{among} is neither shown nor ruled out{test}."
