"""Deciding a search: the most promising subgroups are put to the kernel, which pays for them all."""

from dataclasses import replace

from tndpq.kernel.judgments import Searched
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.conditions import rows_of
from tndpq.kernel.table.subgroups import Candidates
from tndpq.prover.decision import Attempts, Decision
from tndpq.prover.strategies.scanning import SubgroupScan

_NAMED = 3


def seek_unfair(attempts: Attempts, question: Searched, decision: Decision) -> None:
    claim = replace(question, fair=False)
    if not question.subgroup:
        try:
            _name_subgroups(attempts, claim, decision)
        except Refusal as refusal:
            attempts.missed(decision, claim, "search", refusal)
            return
    attempts.propose(decision, claim, "search", decision.named[:1])


def _name_subgroups(attempts: Attempts, claim: Searched, decision: Decision) -> None:
    """Prove up to three subgroups unfair. Each must stand out among the rows that the earlier ones leave."""
    data = rows_of(attempts.theory)
    scan = SubgroupScan(data, attempts.theory, claim, Candidates.of(data, claim.searching))
    while len(decision.named) < _NAMED:
        for subgroup in scan.promising():
            if not subgroup:  # No part stands out from the whole.
                return
            if attempts.propose(decision, replace(claim, subgroup=subgroup), "search"):
                decision.named.append(attempts.proved[-1])
                scan.leave_out(subgroup)
                break
        else:
            return
