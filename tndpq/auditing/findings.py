"""The one place where a decision becomes a `Finding`."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.headlines import alike_in, together
from tndpq.auditing.results import CellPair, Finding
from tndpq.kernel.judgments import Change, Claim, FairnessClaim
from tndpq.messages.reservations import reports
from tndpq.prose import joined
from tndpq.prover.decision import Decision
from tndpq.syntax import printer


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
    if blocks := [report for report in fields["reservations"] if not report.waived]:
        subject = subject or together(asked.protected) + alike_in(asked.given)
        sentences = [f"There is no verdict on {subject}.", *(report.reason for report in blocks)]
        caveats, advice = [], [*advice, *(report.advice for report in blocks)]
    else:
        sentences = [claim, *caveats, *(report.sentence() for report in fields["reservations"])]
    return Finding(summary=joined(sentences), caveats=[*caveats], advice=[*advice], cells=cells, **fields)


def _is_gerrymandered(asked: FairnessClaim | Change, earlier: Iterable[Finding]) -> bool:
    """Return whether it is of an intersection, of which no part is shown to be unfair."""
    whole = set(asked.protected)
    parts = (
        other.question for other in earlier if other.verdict == "unfair" and set(other.protected) < whole
    )
    # A model's findings are given the other protected variables, which must not set them apart.
    return len(whole) > 1 and not any(set(part.given) - whole == set(asked.given) for part in parts)


def open_questions(findings: Iterable[Finding]) -> list[tuple[Claim, str]]:
    """Return what a certificate must not pass over: each question that no theorem settles, and why."""
    return [
        (cast(Claim, finding.question), finding.summary) for finding in findings if finding.judgment is None
    ]
