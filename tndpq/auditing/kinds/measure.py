"""What the words for a verdict by a ratio and for one on average share."""

from collections.abc import Sequence
from dataclasses import replace

from tndpq.auditing.advice import advise
from tndpq.auditing.caveats import qualified
from tndpq.auditing.findings import cell_pair, finding_of
from tndpq.auditing.headlines import summary
from tndpq.auditing.kinds.plain import Kind
from tndpq.auditing.order import widest_cutoff
from tndpq.auditing.results import CellPair, Finding
from tndpq.kernel.judgments import FairnessClaim
from tndpq.prover.decision import Decision


class MeasureKind(Kind):
    def _qualified(
        self,
        asked: FairnessClaim,
        decision: Decision,
        cells: Sequence[CellPair],
        earlier: Sequence[Finding],
    ) -> Finding:
        """A verdict on mean probabilities stands beside the widest gap at any cutoff."""
        auditor, question = self.auditor, decision.question
        found, strata = finding_of(auditor, asked, decision, cells), auditor.strata(question)
        if strata.by_probability and (widest := widest_cutoff(auditor.data, strata)):
            found = replace(found, cutoff=cell_pair(asked, question, widest))
        return qualified(found, auditor, self.request, decision, earlier)

    def _worded(self, found: Finding, decision: Decision, said: str, caveats: Sequence[str]) -> Finding:
        """Where the graph decides, or nothing can be compared, the plain words serve."""
        auditor, question = self.auditor, decision.question
        coverage = float(auditor.strata(question).coverage)
        advice = advise(auditor, decision, coverage)
        found = replace(found, caveats=[*caveats, *found.caveats], coverage=coverage, advice=advice)
        if found.assumption or not (coverage and auditor.known_groups(question) > 1):
            return replace(found, summary=summary(found, auditor, decision))
        return replace(found, summary=" ".join([said, *found.caveats]))
