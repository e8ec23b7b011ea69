"""The words for plain `fair` and `unfair`. Each other kind overrides what it says differently."""

from collections.abc import Sequence
from dataclasses import dataclass

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.findings import table_finding
from tndpq.auditing.headlines import overall
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding
from tndpq.kernel.judgments import FairnessClaim
from tndpq.numerals import percentage_points
from tndpq.prover.decision import Decision, Verdict


@dataclass(frozen=True)
class Kind:
    auditor: Auditor
    request: Request

    def finding(self, asked: FairnessClaim, decision: Decision, earlier: Sequence[Finding]) -> Finding:
        """`asked` has the variables in the user's order."""
        return table_finding(self.auditor, self.request, asked, decision, earlier)

    def overall(self, verdict: Verdict, found: Sequence[Finding]) -> str:
        """The headline's first sentence, from the findings that have this verdict."""
        return overall(verdict, found, self.request)

    def gap(self) -> str | None:
        """What would be unfair, in words that follow "a", where that is not just a gap in a rate."""
        if self.request.by_probability:
            return f"gap in mean probability{self._wide}"
        if self.request.target in self.request.ordered:
            return f"gap{self._wide}, in any value or at any cutoff,"
        return None

    @property
    def _wide(self) -> str:
        return f" of more than {percentage_points(self.request.tolerance)}" if self.request.tolerance else ""
