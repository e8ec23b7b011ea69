"""The words for plain `fair` and `unfair`. Each other kind overrides what it says differently."""

from collections.abc import Sequence

from tndpq.audit.auditor import Auditor
from tndpq.audit.findings import table_finding
from tndpq.audit.headlines import overall
from tndpq.audit.request import Request
from tndpq.audit.results import SubsetFinding
from tndpq.kernel.judgments import Ruling
from tndpq.numerals import percentage_points
from tndpq.prover.decision import Decision, Verdict


class Kind:
    def finding(
        self,
        auditor: Auditor,
        request: Request,
        asked: Ruling,
        decision: Decision,
        earlier: Sequence[SubsetFinding],
    ) -> SubsetFinding:
        """`asked` has the variables in the user's order."""
        return table_finding(auditor, request, asked, decision, earlier)

    def overall(
        self, verdict: Verdict, found: Sequence[SubsetFinding], request: Request, of_model: bool
    ) -> str:
        """The headline's first sentence, from the findings that have this verdict."""
        return overall(verdict, found, request, of_model)

    def gap(self, request: Request) -> str | None:
        """What would be unfair, in words that follow "a", where that is not just a gap in a rate."""
        wide = f" of more than {percentage_points(request.tolerance)}" if request.tolerance else ""
        if request.by_chance:
            return f"gap in mean probability{wide}"
        return f"gap{wide}, in any value or at any cutoff," if request.target in request.ordered else None
