"""A decision as an auditor reads it: the verdict, the cells that show it, and what would decide it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, cast

from tndpq.auditing.adjusted.adjusting import graph_check
from tndpq.auditing.advice import advise
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.caveats import qualified
from tndpq.auditing.effects import effect, labelled, lowest_ratio, telling_cells
from tndpq.auditing.headlines import alike_in, summary, together
from tndpq.auditing.order import widest_cutoff
from tndpq.auditing.request import Request
from tndpq.auditing.results import CellPair, Finding, Side
from tndpq.kernel.judgments import Change, Claim, FairnessClaim
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Key
from tndpq.messages.reservations import reports
from tndpq.prose import joined
from tndpq.prover.contrasts import ENOUGH_ROWS, Contrast
from tndpq.prover.decider import Decision
from tndpq.syntax import printer
from tndpq.text import plain

_CELLS_SHOWN = 3


def make_finding(
    auditor: Auditor,
    asked: FairnessClaim | Change,
    decision: Decision,
    claim: str,
    *,
    caveats: Sequence[str] = (),
    advice: Sequence[str] = (),
    cells: Sequence[CellPair] = (),
    earlier: Iterable[Finding] = (),
    subject: str | None = None,
    **figures: Any,
) -> Finding:
    """Return the finding on a decision that is past the gate. `asked` has the variables in the user's order.

    Its summary is the `claim` and the caveats, unless a reservation leaves the `subject` without a verdict.
    The findings on the parts of its variables are among the `earlier`. `figures` are any other fields.
    """
    theorem = decision.theorem
    stated = theorem or (decision.reserved if auditor.keeps(decision.reserved) else None)
    fields: dict[str, Any] = {
        "question": asked,
        "protected": asked.protected,
        "given": asked.given,
        "verdict": decision.verdict,
        "assumed": bool(theorem and theorem.assumed),
        "rule": theorem.rule if theorem else None,
        "witness": cells[0] if cells else None,
        "gerrymandered": decision.verdict == "unfair" and _is_gerrymandered(asked, earlier),
        "reservations": reports(decision.reservations, auditor.waived),
        "judgment": printer.judgment(stated.judgment) if stated else None,
        "rests_on": auditor.setting.supports(theorem) if theorem else [],
    } | figures
    if blocks := [each for each in fields["reservations"] if not each.waived]:
        subject = subject or together(asked.protected) + alike_in(asked.given)
        sentences = [f"There is no verdict on {subject}.", *(each.reason for each in blocks)]
        caveats, advice = [], [*advice, *(each.advice for each in blocks)]
    else:
        sentences = [claim, *caveats, *(each.sentence() for each in fields["reservations"])]
    return Finding(summary=joined(sentences), caveats=[*caveats], advice=[*advice], cells=cells, **fields)


def _is_gerrymandered(asked: FairnessClaim | Change, earlier: Iterable[Finding]) -> bool:
    """Return whether it is of an intersection, of which no part is shown to be unfair."""
    whole = set(asked.protected)
    parts = (each.question for each in earlier if each.verdict == "unfair" and set(each.protected) < whole)
    # A model's findings are given the other protected variables, which must not set them apart.
    return len(whole) > 1 and not any(set(part.given) - whole == set(asked.given) for part in parts)


def open_questions(findings: Iterable[Finding]) -> list[tuple[Claim, str]]:
    """Return what a certificate must not pass over: each question that no theorem settles, and why."""
    return [(cast(Claim, each.question), each.summary) for each in findings if each.judgment is None]


def finding_of(
    auditor: Auditor, asked: FairnessClaim, decision: Decision, cells: Sequence[CellPair], said: str = ""
) -> Finding:
    """What the findings of a table and of a model have in common."""
    theorem = decision.theorem
    stated = theorem or (decision.reserved if auditor.keeps(decision.reserved) else None)
    return Finding(
        question=asked,
        protected=asked.protected,
        given=asked.given,
        verdict=decision.verdict,
        assumed=bool(theorem and theorem.assumed),
        rule=theorem.rule if theorem else None,
        witness=cells[0] if cells else None,
        cells=cells,
        summary=said,
        judgment=printer.judgment(stated.judgment) if stated else None,
        reservations=reports(decision.reservations, auditor.waived),
        rests_on=auditor.setting.supports(theorem) if theorem else [],
    )


def with_reservations(found: Finding) -> Finding:
    """Its words, once they say what blocks its verdict or was waived."""
    if blocks := [each for each in found.reservations if not each.waived]:
        lead = f"There is no verdict on {together(found.protected)}{alike_in(found.given)}."
        said = " ".join([lead, *(each.reason for each in blocks)])
        return replace(
            found, summary=said, caveats=[], advice=[*found.advice, *(each.advice for each in blocks)]
        )
    return replace(
        found, summary=" ".join([found.summary, *(each.sentence() for each in found.reservations)])
    )


def mark_gerrymandering(found: Sequence[Finding]) -> list[Finding]:
    """Marks each unfair intersection of which no part is shown to be unfair."""
    protected = {name for each in found for name in each.protected}
    # A model's findings are given the other protected variables, which must not set them apart.
    scopes = [
        (set(each.protected), set(() if each.counterfactual else each.given) - protected) for each in found
    ]
    unfair = [scope for each, scope in zip(found, scopes, strict=True) if each.verdict == "unfair"]
    return [
        replace(each, gerrymandered=not any(part < whole and same == given for part, same in unfair))
        if each.verdict == "unfair" and len(whole) > 1
        else each
        for each, (whole, given) in zip(found, scopes, strict=True)
    ]


def cell_pair(
    asked: FairnessClaim,
    question: FairnessClaim,
    found: Contrast,
    proved: bool = False,
    strata: Strata | None = None,
) -> CellPair:
    """The `strata` that it was found in, if they are given, word its value."""

    def side(group: Key, tally: Tally) -> Side:
        labels, hits = labelled(question.protected, group, asked.protected), plain(tally.total)
        return Side(labels, hits if tally.squares is None else None, plain(tally.n), float(tally.mean))

    higher, lower = map(side, (found.higher, found.lower), found.tallies)
    stratum = labelled(question.given, found.stratum, asked.given)
    value = found.value if strata is None else strata.label(found.value)
    return CellPair(stratum, str(value), higher, lower, float(found.gap), proved)


def _by_value(decision: Decision) -> bool:
    """Whether single values, and not cutoffs, showed an ordered target to be unfair."""
    first = decision.theorem
    while first and first.rule == "subset":
        first = first.premises[0]
    return bool(decision.witness or (first and first.rule in ("witness", "average")))


def table_finding(
    auditor: Auditor,
    request: Request,
    asked: FairnessClaim,
    decision: Decision,
    earlier: Sequence[Finding],
) -> Finding:
    """`asked` has the variables in the user's order."""
    question, data, unfair = decision.question, auditor.data, decision.verdict == "unfair"
    theorem, strata, level = decision.theorem, auditor.strata(question), auditor.theory.level
    ordered = request.target in auditor.ordered
    if ordered and not (unfair and _by_value(decision)):
        strata = data.cumulative(strata.scope)
    contrasts = telling_cells(data, strata, decision, level) if unfair or data.exact else []
    coverage, p = float(strata.coverage), auditor.p_value(question, theorem)

    def described(found: Contrast) -> CellPair:
        return cell_pair(asked, question, found, found is decision.witness, strata)

    cells = [described(each) for each in _shown(decision, contrasts, data.exact)] if unfair else []
    if unfair and theorem and (proved := theorem.evidence.cells):
        first = cell_pair(asked, question, Contrast.of(proved), proved=True)
        cells = [first, *(each for each in cells if each.stratum != first.stratum)][:_CELLS_SHOWN]
    widest = widest_cutoff(data, strata) if ordered or strata.by_probability else None
    cutoff = cell_pair(asked, question, widest) if widest else None
    found = replace(finding_of(auditor, asked, decision, cells), cutoff=cutoff)
    average = effect(data, strata, level, asked.protected) if contrasts or not data.exact else None
    advice = advise(auditor, decision, coverage)
    bounded = decision.verdict == "fair" and asked.tolerance and not found.assumed
    tolerated = lowest_ratio(data, strata, level) if bounded else None
    rates = described(tolerated) if tolerated else None
    found = replace(found, p_value=p, coverage=coverage, effect=average, rates=rates, advice=advice)
    found = replace(found, adjusted=graph_check(auditor, asked, decision))
    found = qualified(found, auditor, request, decision, earlier)
    return replace(found, summary=summary(found, auditor, decision))


def _shown(decision: Decision, contrasts: Sequence[Contrast], exact: bool) -> list[Contrast]:
    """The witness, and then large cells. Every cell of an exact table is a fact, however small."""
    witness, tolerance = decision.witness, decision.question.tolerance
    wide = [each for each in contrasts if each is not witness and each.gap > tolerance]
    large = [each for each in wide if each.rows >= ENOUGH_ROWS]
    small = [each for each in wide if exact and each.rows < ENOUGH_ROWS]
    return [*filter(None, [witness]), *large, *small][:_CELLS_SHOWN]
