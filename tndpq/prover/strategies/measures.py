"""Deciding a gap at cutoffs, on average, or as a ratio. One rule serves both sides of each."""

from typing import cast

from tndpq.kernel.judgments import Fairness, Measure, plainly
from tndpq.kernel.table.cutoffs import FINE
from tndpq.prover.decision import Attempts, Decision, Strategy


class ByRule(Strategy[Measure]):
    """A verdict can be wrong on only one side, so the two sides take one share of α."""

    def __init__(self, rule: str) -> None:
        self.rule = rule

    def seek_unfair(self, attempts: Attempts, question: Measure, decision: Decision) -> None:
        attempts.attempt(decision, False, self.rule)

    def seek_fair(self, attempts: Attempts, question: Measure, decision: Decision) -> None:
        if not (attempts.theory.graph and attempts.attempt(decision, True, "separation")):
            attempts.attempt(decision, True, self.rule)


class CutoffsAndValues(ByRule):
    """`fair` at every cutoff speaks of each value too, so a gap in one value settles it."""

    def seek_unfair(self, attempts: Attempts, question: Measure, decision: Decision) -> None:
        if attempts.attempt(decision, False, self.rule) or not attempts.source.tabular:
            return
        if len(attempts.source.values(attempts.theory.about(question))) <= FINE:
            attempts.seek_unfair(of_values := Decision(cast(Fairness, plainly(question))))
            decision.theorem, decision.witness = of_values.theorem, of_values.witness
