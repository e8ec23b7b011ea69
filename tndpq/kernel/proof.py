"""The one door to a theorem."""

from collections.abc import Sequence
from dataclasses import replace

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Promise
from tndpq.kernel.judgments import (
    Claim,
    Conditional,
    Expectation,
    Fairness,
    Frequency,
    Interval,
    Judgment,
    Ruling,
    Sequent,
    agrees,
    exact,
)
from tndpq.kernel.refusal import bounded, require
from tndpq.kernel.rules import RULES
from tndpq.kernel.step import Step, Support, Theorem
from tndpq.kernel.theory import Theory


def _scope(verdict: Fairness) -> tuple[object, ...]:
    return verdict.on, frozenset((*verdict.given, *verdict.among.variables))


class Proof:
    """The steps accepted so far under one theory."""

    def __init__(self, theory: Theory) -> None:
        self.theory = replace(theory, source=theory.source.for_proof())
        self._accepted: set[Theorem] = set()
        self._verdicts: dict[tuple[object, ...], dict[Fairness, Theorem]] = {}

    def accept(
        self, name: str, claim: Claim, rule: str, premises: Sequence[Theorem] = (), trial: bool = False
    ) -> Theorem:
        """Apply the rule, and keep its conclusion if that is what was claimed. Raises `Refusal`.

        A `trial` is held to the earlier steps like any other, but no later step is held to it.
        """
        require(rule in RULES, no.UnknownRule(rule))
        require(self._accepted.issuperset(premises), no.ForeignPremise())
        step = Step(name, self.theory.normal(claim), tuple(premises))
        derived = RULES[rule](step, self.theory)
        require(agrees(step.claim, derived), no.OtherConclusion(derived))
        self._refute(derived)
        rests_on = frozenset(step.rests_on).union(*(premise.rests_on for premise in premises))
        if isinstance(derived, Ruling):  # A verdict has no number, and its test allows for the sample.
            rests_on -= {Support("estimate")}
        hole = rule == "sorry" or any(premise.hole for premise in premises)
        theorem = Theorem(name, derived, rule, step.premises, rests_on, step.evidence, hole, step.tests)
        supposed = hole or theorem.rests("assume")
        if isinstance(derived, Sequent) and theorem.estimated and premises and not supposed:
            self._refute_estimate(derived)
        if not (trial or supposed):
            self._remember(theorem)
        self._accepted.add(theorem)
        return theorem

    def _remember(self, theorem: Theorem) -> None:
        if not isinstance(verdict := theorem.judgment, Fairness):
            self.theory.source.remember(theorem.judgment)
            return
        self._verdicts.setdefault((verdict.fair, *_scope(verdict)), {}).setdefault(verdict, theorem)
        if verdict.fair:
            self.theory.source.remember(Promise(self.theory.scope(verdict), verdict.tolerance))

    def _refute_estimate(self, sequent: Sequent) -> None:
        """Estimates from different rows need not fit together, but may not add up to the impossible."""
        source = self.theory.source
        known = {name: source.possible(name) for name in sequent.event.variables if not source.lacks(name)}
        certain = all(
            name in known and all(each in values for each in known[name]) for name, values in sequent.event
        )
        require(sequent.p == 1 or not certain, no.NotCertain(sequent.p))
        source.refute_estimate(sequent, self.theory.alpha)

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
            theory = self.theory
            theory.source.refute_fairness(theory.scope(verdict), verdict.tolerance, theory.alpha)
