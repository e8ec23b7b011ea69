"""The one door to a theorem."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.evidence import Promise, Scope
from tndpq.kernel.judgments import (
    CausalRuling,
    Change,
    Claim,
    Conditional,
    Counterfactual,
    Expectation,
    Fairness,
    Frequency,
    Independence,
    Interval,
    Judgment,
    Ruling,
    Searched,
    Sequent,
    agrees,
    exact,
    plainly,
)
from tndpq.kernel.model.splits import Splits
from tndpq.kernel.refusal import bounded, require
from tndpq.kernel.reserving import reservations_of
from tndpq.kernel.rules import RULES, UNDER_DO, VARIANTS
from tndpq.kernel.sources.listed import Listed
from tndpq.kernel.sources.source import Source
from tndpq.kernel.step import Step, Support, Theorem
from tndpq.kernel.theory import Theory, require_observed


def _scope(verdict: Fairness) -> tuple[object, ...]:
    return verdict.on, frozenset((*verdict.given, *verdict.among.variables))


def _covers(fair: Fairness, among: Context) -> bool:
    """Whether these rows are the verdict's own, or some of its strata."""
    held = dict(among)
    strata = all(name in held and not held[name] & ~values for name, values in fair.among.only(fair.given))
    return strata and among.without(fair.given) == fair.among.without(fair.given)


def _excludes(fair: CausalRuling, unfair: CausalRuling) -> bool:
    if not fair.fair or unfair.fair or (fair.protected, fair.on) != (unfair.protected, unfair.on):
        return False
    alike = type(fair) is type(unfair) and (fair.given, fair.among) == (unfair.given, unfair.among)
    return isinstance(fair, Counterfactual) or (alike and unfair.tolerance >= fair.tolerance)


def _risked(said: Judgment) -> Judgment:
    """An `unfair` that is proved again, or another subgroup of one search, adds no chance of error."""
    return replace(said, subgroup=()) if isinstance(said, Searched) else said


class Proof:
    """The steps accepted so far under one theory."""

    def __init__(self, theory: Theory) -> None:
        self.theory = replace(theory, source=theory.source.for_proof())
        self._accepted: set[Theorem] = set()
        self.remembered: list[Theorem] = []
        """The steps that later ones are held to."""
        self._paid: set[Judgment] = set()
        self._verdicts: dict[tuple[object, ...], dict[Fairness, Theorem]] = {}
        self._causal: dict[CausalRuling, Theorem] = {}
        self._worlds: dict[Context, Source] = {}

    def accept(
        self,
        name: str,
        claim: Claim,
        rule: str,
        premises: Sequence[Theorem] = (),
        trial: bool = False,
        splits: Splits | None = None,
    ) -> Theorem:
        """Apply the rule, and keep its conclusion if that is what was claimed. Raises `Refusal`.

        A `trial` is held to the earlier steps like any other, but no later step is held to it.
        """
        require(rule in RULES, no.UnknownRule(rule))
        require(self._accepted.issuperset(premises), no.ForeignPremise())
        step = Step(name, self.theory.normal(claim), tuple(premises), splits=splits)
        if rule not in UNDER_DO:
            require_observed(step.imposed)
        derived = VARIANTS.get((rule, type(step.claim)), RULES[rule])(step, self.theory)
        require(agrees(step.claim, derived), no.OtherConclusion(derived))
        self._refute(derived)
        rests_on = frozenset(step.rests_on).union(*(premise.rests_on for premise in premises))
        if isinstance(derived, Ruling):  # A verdict has no number, and its test allows for the sample.
            rests_on -= {Support("estimate")}
        hole = rule == "sorry" or any(premise.hole for premise in premises)
        tests = 0 if _risked(derived) in self._paid else step.tests
        theorem = Theorem(name, derived, rule, step.premises, rests_on, step.evidence, hole, tests, splits)
        supposed = hole or theorem.rests("assume") or theorem.rests("possible")
        if isinstance(derived, Sequent) and theorem.estimated and premises and not supposed:
            self._refute_estimate(derived)
        if not supposed and isinstance(derived, Ruling | Change):
            theorem = replace(theorem, reservations=tuple(reservations_of(theorem, self.theory)))
        if not (trial or supposed):
            self._remember(theorem)
            self.remembered.append(theorem)
        self._accepted.add(theorem)
        return theorem

    def rewound(self) -> "Proof":
        """A proof under the same theory, which may cite this one's theorems and is held to none so far."""
        proof = Proof(self.theory)
        proof._accepted = self._accepted
        return proof

    def recall(self, theorem: Theorem) -> None:
        """Hold later steps to a theorem from before the proof was rewound."""
        require(theorem in self._accepted, no.ForeignPremise())
        self._remember(theorem)

    def _source(self, context: Context) -> Source:
        """The classifier speaks of no world with `do`. There, steps are held only against one another."""
        if not (imposed := context.imposed):
            return self.theory.source
        if imposed not in self._worlds:
            self._worlds[imposed] = Listed(self.theory.ranges, self.theory.statistics).for_proof()
        return self._worlds[imposed]

    def _remember(self, theorem: Theorem) -> None:
        if isinstance(theorem.judgment, Ruling) and not theorem.judgment.fair:
            self._paid.add(_risked(theorem.judgment))
        match said := theorem.judgment:
            case Sequent(context) | Conditional(context) if context.imposed:
                if not theorem.estimated:
                    self._source(context).remember(said)
                return
            case Independence(left, right, given):
                for name in left:
                    self.theory.source.remember(Promise(Scope(right, (name,), given), Fraction(0)))
            case CausalRuling():
                self._causal.setdefault(said, theorem)
        if not (isinstance(theorem.judgment, Ruling) and (verdict := plainly(theorem.judgment))):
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
        self._source(sequent.context).refute_estimate(sequent, self.theory.alpha)

    def _refute(self, derived: Judgment) -> None:
        """Whatever the rule: no number out of range, nothing against the classifier or an earlier verdict."""
        if hasattr(derived, "probability"):
            p = bounded(exact(derived.probability))
            require(0 <= p.numerator <= p.denominator, no.NotAProbability(p))
        source = self._source(getattr(derived, "context", EVERYONE))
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
            case Ruling() if verdict := plainly(derived):
                self._refute_verdict(verdict)
            case CausalRuling():
                for earlier, theorem in self._causal.items():
                    clash = _excludes(derived, earlier) or _excludes(earlier, derived)
                    require(not clash, no.AgainstStep(theorem.name, theorem.judgment))

    def _refute_verdict(self, verdict: Fairness) -> None:
        for earlier, theorem in self._verdicts.get((not verdict.fair, *_scope(verdict)), {}).items():
            fair, unfair = (verdict, earlier) if verdict.fair else (earlier, verdict)
            clash = set(unfair.protected) <= set(fair.protected) and unfair.tolerance >= fair.tolerance
            wide = unfair.widened(fair.given)
            clash &= wide.given == fair.given and _covers(fair, wide.among)
            require(not clash, no.AgainstStep(theorem.name, theorem.judgment))
        if verdict.fair:
            theory = self.theory
            theory.source.refute_fairness(theory.scope(verdict), verdict.tolerance, theory.alpha)
