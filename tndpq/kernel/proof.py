"""The one door to a theorem."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from tndpq.kernel import judgments as j
from tndpq.kernel import reasons as no
from tndpq.kernel.consistency import Established
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.evidence import Promise, Scope
from tndpq.kernel.guards import reservations_of
from tndpq.kernel.refusal import Refusal, bounded, require
from tndpq.kernel.rules import RULES, UNDER_DO, derive
from tndpq.kernel.source import Source
from tndpq.kernel.step import Splits, Step, Theorem
from tndpq.kernel.theory import Theory, require_observed


class UnknownRule(Refusal, code="unknown-rule", at="rule"):
    message = "there is no rule `{rule}`"
    rule: str


class OtherConclusion(Refusal, code="mismatch"):
    message = "this is not what `{rule}` concludes"
    note = "it concludes: {derived}"
    help = "correct the claim, or cite other premises"
    derived: j.Judgment


class ForeignPremise(Refusal, code="premise", at="premises"):
    message = "a premise was not accepted in this proof"


def _promises(judgment: j.Judgment, theory: Theory) -> Iterator[Promise]:
    """Yield what a `fair` or an `independent` says of the classifier, one variable at a time."""
    if isinstance(judgment, j.FairnessClaim) and judgment.fair and (verdict := j.implied_fairness(judgment)):
        yield Promise(theory.scope(verdict), verdict.tolerance)
    if isinstance(judgment, j.Independence):
        for one, other in ((judgment.left, judgment.right), (judgment.right, judgment.left)):
            yield from (Promise(Scope(other, (name,), judgment.given), Fraction(0)) for name in one)


def _risked(judgment: j.Judgment) -> j.Judgment:
    """Return the error that it risks. All the subgroups of one search risk the same one."""
    return replace(judgment, subgroup=()) if isinstance(judgment, j.Searched) else judgment


class Proof:
    """The steps accepted so far under one theory."""

    def __init__(self, theory: Theory) -> None:
        self.theory = replace(theory, source=theory.source.for_proof())
        self._accepted: set[Theorem] = set()
        self.remembered: list[Theorem] = []
        """The steps that later ones are held to."""
        self._paid: set[j.Judgment] = set()
        self._established = Established(self.theory)
        self._worlds: dict[Context, Theory] = {}

    def accept(
        self,
        name: str,
        claim: j.Claim,
        rule: str,
        premises: Sequence[Theorem] = (),
        trial: bool = False,
        splits: Splits | None = None,
    ) -> Theorem:
        """Apply the rule, and keep its conclusion if that is what was claimed. Raises `Refusal`.

        A `trial` is held to the earlier steps like any other, but no later step is held to it.
        """
        require(rule in RULES, UnknownRule(rule))
        self.theory.source.require_rule(rule)
        require(self._accepted.issuperset(premises), ForeignPremise())
        step = Step(name, self.theory.normal(claim), tuple(premises), splits=splits)
        if rule not in UNDER_DO:
            require_observed(step.imposed)
        derived = derive(rule, step, self.theory)
        require(j.agrees(step.claim, derived), OtherConclusion(derived))
        inherited = () if step.basis.discharged else (one.kinds for one in premises)
        kinds = frozenset(support.kind for support in step.rests_on).union(*inherited)
        if "suppose" in kinds:  # A supposition is a hypothesis too.
            kinds |= {"assume"}
        if isinstance(derived, j.FairnessClaim):  # It has no number, and its test allows for the sample.
            kinds -= {"estimate"}
        own, hole = frozenset(step.rests_on), "sorry" in kinds
        tests = 0 if _risked(derived) in self._paid else step.tests
        theorem = Theorem(
            name, derived, rule, step.premises, own, step.evidence, hole, tests, splits, (), step.basis, kinds
        )
        self._refute(theorem)
        supposed = theorem.supposed
        if isinstance(derived, j.Sequent) and theorem.estimated and premises and not supposed:
            from tndpq.kernel.estimates import refute_estimate

            refute_estimate(derived, self.theory, self._source(derived.context))
        if not supposed and isinstance(derived, j.FairnessClaim | j.Change):
            theorem = replace(theorem, reservations=tuple(reservations_of(theorem, self.theory)))
        elif isinstance(derived, j.Dependence | j.Narrower):
            theorem = replace(theorem, reservations=step.basis.reservations)
        if not (trial or hole) and (not supposed or theorem.presumes):
            self._remember(theorem)
            self.remembered.append(theorem)
        self._accepted.add(theorem)
        return theorem

    def _world(self, context: Context) -> Theory:
        """Return the theory of this context's world. Under `do`, steps are held only against one another."""
        if not (imposed := context.imposed):
            return self.theory
        if imposed not in self._worlds:
            from tndpq.kernel.listed.source import Listed
            from tndpq.kernel.split import ranges_of_copies

            ranges, statistics = ranges_of_copies(self.theory.ranges, imposed), self.theory.statistics
            self._worlds[imposed] = Theory(Listed(ranges, statistics).for_proof(), statistics, ranges)
        return self._worlds[imposed]

    def _source(self, context: Context) -> Source:
        return self._world(context).source

    def _remember(self, theorem: Theorem) -> None:
        if not theorem.supposed:
            self._establish(theorem)
        # A step that rests on a hypothesis still says nothing if its context turns out to be impossible.
        for needed in theorem.presumes:
            if lines := self._world(needed if isinstance(needed, Context) else EVERYONE).lines:
                lines.presume(theorem.name, needed)

    def _establish(self, theorem: Theorem) -> None:
        judgment = theorem.judgment
        source = self._source(getattr(judgment, "context", EVERYONE))
        if not (judgment.imposed and theorem.estimated):
            source.remember(judgment)
        for promise in _promises(judgment, self.theory):
            source.remember(promise)
        if isinstance(judgment, j.FairnessClaim) and not judgment.fair:
            self._paid.add(_risked(judgment))
        self._established.add(theorem)

    def _refute_presumed(self, theorem: Theorem) -> None:
        for needed in theorem.presumes:
            if isinstance(needed, Context):
                self._source(needed).require_possible(needed)
            elif self.theory.lines:
                self.theory.lines.require_overlap(needed)

    def _refute(self, theorem: Theorem) -> None:
        """Refuse, whatever the rule, a number out of range or a clash with the source or an earlier step."""
        derived = theorem.judgment
        if hasattr(derived, "probability"):
            p = bounded(j.exact(derived.probability))
            require(0 <= p.numerator <= p.denominator, no.NotAProbability(p))
        source = self._source(getattr(derived, "context", EVERYONE))
        match derived:
            case j.Sequent(context, event):
                source.refute_share(context, event, p, p)
            case j.Conditional(context, condition, event):
                source.refute_share(context.join(condition), event, p, p)
            case j.Interval(context, event, low, high):
                source.refute_share(context, event, j.exact(low), j.exact(high))
            case j.Expectation(runs=runs):
                require(runs > 0 and 0 <= j.exact(derived.expected) <= runs, no.NotACount())
            case j.Frequency(counts=(hits, runs)):
                require(runs > 0 and 0 <= hits <= runs, no.NotACount())
                source.refute_count(derived)
        self._refute_presumed(theorem)
        if theorem.rests("suppose"):  # It is meant to clash, and binds nothing.
            return
        self._established.refute(theorem)
        for scope, tolerance in _promises(derived, self.theory):
            source.refute_fairness(scope, tolerance, self.theory.alpha)
