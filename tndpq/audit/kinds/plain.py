"""The words for plain `fair` and `unfair`. Each other kind overrides what it says differently."""

from collections.abc import Sequence

from tndpq.audit.auditor import Auditor
from tndpq.audit.findings import table_finding
from tndpq.audit.headlines import overall
from tndpq.audit.request import Request
from tndpq.audit.results import SubsetFinding
from tndpq.kernel.judgments import Ruling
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
