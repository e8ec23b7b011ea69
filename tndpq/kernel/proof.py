"""The one door to a theorem."""

from collections.abc import Sequence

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
from tndpq.kernel.sources.data import Data
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.theory import Theory, join


def _scope(verdict: Fairness) -> tuple[object, ...]:
    return verdict.on, frozenset((*verdict.given, *dict(verdict.among)))


class Proof:
    """The steps accepted so far under one theory."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self._accepted: set[Theorem] = set()
        self._verdicts: dict[tuple[object, ...], dict[Fairness, Theorem]] = {}

    def accept(self, name: str, claim: Claim, rule: str, premises: Sequence[Theorem] = ()) -> Theorem:
        """Apply the rule, and keep its conclusion if that is what was claimed. Raises `Refusal`."""
        require(rule in RULES, "unknown-rule", rule=rule)
        require(self._accepted.issuperset(premises), "premise/foreign")
        step = Step(name, self.theory.normal(claim), tuple(premises))
        derived = RULES[rule](step, self.theory)
        require(agrees(step.claim, derived), "mismatch/conclusion", derived=derived)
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
            require(0 <= p.numerator <= p.denominator, "probability/range", number=p)
        match derived:
            case Sequent(context, event):
                self._refute_share(Interval(context, event, p, p))
            case Conditional(context, condition, event):
                self._refute_share(Interval(join(context, condition), event, p, p))
            case Interval():
                self._refute_share(derived)
            case Expectation(runs=runs):
                require(runs > 0 and 0 <= exact(derived.expected) <= runs, "probability/runs")
            case Frequency():
                self._refute_count(derived)
            case Fairness():
                self._refute_verdict(derived)

    def _refute_share(self, share: Interval) -> None:
        source, low, high = self.theory.source, exact(share.low), exact(share.high)
        if not isinstance(source, Data):
            source.refute(share.context, share.event, low, high)
        elif source.exact and source.answers(share.context, share.event):
            tally = source.tally(share.context, share.event)
            require(tally is None or low <= tally.mean <= high, "refuted/exact", tally=tally)

    def _refute_count(self, frequency: Frequency) -> None:
        (hits, runs), source = frequency.counts, self.theory.source
        require(runs > 0 and 0 <= hits <= runs, "probability/runs")
        if not isinstance(source, Data):
            self.theory.observed.refute(frequency)
        elif source.answers(frequency.context, frequency.event):
            tally = source.tally(frequency.context, frequency.event)
            require(tally and (tally.total, tally.n) == (hits, runs), "refuted/recount", tally=tally)

    def _refute_verdict(self, verdict: Fairness) -> None:
        for earlier, theorem in self._verdicts.get((not verdict.fair, *_scope(verdict)), {}).items():
            fair, unfair = (verdict, earlier) if verdict.fair else (earlier, verdict)
            clash = set(unfair.protected) <= set(fair.protected) and unfair.tolerance >= fair.tolerance
            wide = unfair.widened(fair.given)
            clash &= (wide.given, wide.among) == (fair.given, fair.among)
            require(not clash, "refuted/verdict", earlier=earlier, name=theorem.name)
        if verdict.fair and not isinstance(source := self.theory.source, Data):
            source.refute_fairness(verdict, self.theory.about(verdict))
