"""A question with controls to adjust for. It ends `unfair` or undecided."""

from dataclasses import replace

from tndpq.kernel.judgments import Adjusted
from tndpq.prover.decision import Attempts, Decision, Strategy


class AdjustedStrategy(Strategy[Adjusted]):
    def seek_unfair(self, attempts: Attempts, question: Adjusted, decision: Decision) -> None:
        if attempts.attempt(decision, False, "adjusted"):
            return
        for theorem in list(attempts.proved):
            part = theorem.judgment
            if not (isinstance(part, Adjusted) and set(part.protected) < set(question.protected)):
                continue
            if replace(part, fair=True, protected=question.protected) == question:
                attempts.attempt(decision, False, "adjusted", [theorem])
                return
