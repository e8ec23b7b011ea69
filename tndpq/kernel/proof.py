"""The one door to a theorem."""

from collections.abc import Sequence

from tndpq.kernel import reasons as no
from tndpq.kernel.judgments import (
    Claim,
    Conditional,
    Expectation,
    Fairness,
    Frequency,
    Interval,
    Judgment,
    Sequent,
    agrees,
    exact,
)
from tndpq.kernel.refusal import bounded, require
from tndpq.kernel.rules import RULES
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.theory import Theory


def _scope(verdict: Fairness) -> tuple[object, ...]:
    return verdict.on, frozenset((*verdict.given, *verdict.among.variables))


class Proof:
    """The steps accepted so far under one theory."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self._accepted: set[Theorem] = set()
        self._verdicts: dict[tuple[object, ...], dict[Fairness, Theorem]] = {}

    def accept(self, name: str, claim: Claim, rule: str, premises: Sequence[Theorem] = ()) -> Theorem:
        """Apply the rule, and keep its conclusion if that is what was claimed. Raises `Refusal`."""
        require(rule in RULES, no.UnknownRule(rule))
        require(self._accepted.issuperset(premises), no.ForeignPremise())
        step = Step(name, self.theory.normal(claim), tuple(premises))
        derived = RULES[rule](step, self.theory)
        require(agrees(step.claim, derived), no.OtherConclusion(derived))
        self._refute(derived)
        rests_on = frozenset(step.rests_on).union(*(premise.rests_on for premise in premises))
        hole = rule == "sorry" or any(premise.hole for premise in premises)
        theorem = Theorem(name, derived, rule, step.premises, rests_on, step.evidence, hole)
        self._accepted.add(theorem)
        if isinstance(derived, Fairness) and not hole:
            self._verdicts.setdefault((derived.fair, *_scope(derived)), {}).setdefault(derived, theorem)
        return theorem

    def _refute(self, derived: Judgment) -> None:
        """Whatever the rule: no number out of range, nothing against the classifier or an earlier verdict."""
        if hasattr(derived, "probability"):
            p = bounded(exact(derived.probability))
            require(0 <= p.numerator <= p.denominator, no.NotAProbability(p))
        source = self.theory.source
        match derived:
            case Sequent(context, event):
                source.refute_share(context, event, p, p)
            case Conditional(context, condition, event):
                source.refute_share(context.join(condition), event, p, p)
            case Interval(context, event, low, high):
                source.refute_share(context, event, exact(low), exact(high))
            case Expectation(runs=runs):
                require(runs > 0 and 0 <= exact(derived.expected) <= runs, no.NotACount())
            case Frequency(counts=(hits, runs)):
                require(runs > 0 and 0 <= hits <= runs, no.NotACount())
                source.refute_count(derived)
            case Fairness():
                self._refute_verdict(derived)

    def _refute_verdict(self, verdict: Fairness) -> None:
        for earlier, theorem in self._verdicts.get((not verdict.fair, *_scope(verdict)), {}).items():
            fair, unfair = (verdict, earlier) if verdict.fair else (earlier, verdict)
            clash = set(unfair.protected) <= set(fair.protected) and unfair.tolerance >= fair.tolerance
            wide = unfair.widened(fair.given)
            clash &= (wide.given, wide.among) == (fair.given, fair.among)
            require(not clash, no.AgainstStep(theorem.name, earlier))
        if verdict.fair:
            self.theory.source.refute_fairness(self.theory.scope(verdict), verdict.tolerance)
