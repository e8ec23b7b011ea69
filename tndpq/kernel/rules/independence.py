"""Independence as a judgment: the semigraphoid rules, and the moves that it licenses."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import Fairness, Independence, Judgment, Relation, Sequent
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.derived import require_cells_within
from tndpq.kernel.rules.fair_conditions import (
    AgainstHypothesis,
    may_differ,
    require_assumable,
    require_inheritable,
    require_unrefuted_in_parts,
    require_within,
)
from tndpq.kernel.rules.leaves import hypothesis
from tndpq.kernel.rules.positivity import require_possible
from tndpq.kernel.rules.structural import carried_over, moved, require_separated, require_unrefuted
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.theory import Theory, require_observed


class OtherLemma(Refusal, code="premise", at="premises"):
    message = "this step needs `{needed}`"
    help = "derive that by `subset`, `union` and `symmetry`, or `by auto`"
    needed: Judgment


class CompoundStratum(Refusal, code="premise", at="variable"):
    message = (
        "an independence speaks of single known values of `{variable}`, and may fail in a mixture of them"
    )
    help = "take a step for each value"
    variable: str


def in_normal_form(left: Names, right: Names, given: Names) -> Independence:
    return Independence(*(tuple(sorted(names)) for names in (left, right, given)))


def comparisons(theory: Theory, claim: Relation) -> Iterator[Scope]:
    """Yield the claim as comparisons of one variable each, by the chain rule.

    A variable that rows give only by its chances cannot divide them, so it is compared, and last.
    """
    tells = theory.source.tells
    left, right = (claim.left, claim.right) if all(map(tells, claim.right)) else (claim.right, claim.left)
    about = sorted(left, key=lambda name: not tells(name))
    for at, name in enumerate(about):
        yield Scope(right, (name,), tuple(sorted((*claim.given, *about[:at]))))


def unrefuted(step: Step, theory: Theory, claim: Independence) -> Independence:
    """Return the claim, unless the classifier contradicts as much of it as it can speak of."""
    if step.rests("suppose"):
        return claim
    source = theory.source
    left, right = (
        tuple(name for name in side if not source.lacks(name)) for side in (claim.left, claim.right)
    )
    if left and right and all(map(source.tells, claim.given)):
        for scope in comparisons(theory, Independence(left, right, claim.given)):
            require_unrefuted_in_parts(step, theory, scope)
        if not source.tabular:  # Lines need not follow the chain rule's order.
            for name in left:
                require_unrefuted(step, theory, Scope(right, (name,), claim.given), hidden=True)
    return claim


def assume(step: Step, theory: Theory) -> Independence:
    """An independence may be assumed. The classifier refutes it as it refutes a graph."""
    return unrefuted(step, theory, hypothesis(step, theory, Independence))


def assume_verdict(step: Step, theory: Theory) -> Fairness:
    """So may `fair`, under the conditions of `separation`; and `unfair`, unless exact answers have no gap."""
    claim = hypothesis(step, theory, Fairness)
    scope = theory.scope(claim)
    if claim.fair:
        require_assumable(step, theory, scope, claim.tolerance)
        step.basis = Basis(for_subset=require_inheritable)
    else:
        require(may_differ(theory, scope, claim.tolerance), AgainstHypothesis(claim))
    return claim


def separation(step: Step, theory: Theory) -> Independence:
    """It gives independent T of A given X under the same conditions, for any sets of nodes."""
    step.takes(0)
    claim = step.claim_of(Independence)
    compound = tuple(filter(theory.source.hides, claim.given))
    require_separated(step, theory, Scope(claim.right, claim.left, claim.given), compound)
    for scope in comparisons(theory, claim):
        require_assumable(step, theory, scope)
    return claim if theory.source.tabular else unrefuted(step, theory, claim)


def exhaustion(step: Step, theory: Theory) -> Independence:
    """It gives independent T of A given X under the same conditions, with ε = 0."""
    claim = step.claim_of(Independence)
    for scope in comparisons(theory, claim):
        if step.premises:
            require_cells_within(step, theory, scope, Fraction(0))
        else:
            require_within(step, theory, scope, Fraction(0))
    return unrefuted(step, theory, claim) if step.premises else claim


def symmetry(step: Step, theory: Theory) -> Independence:
    """From independent T of A given X conclude independent A of T given X."""
    (premise,) = step.premises_of(Independence, 1)
    return Independence(premise.right, premise.left, premise.given)


def subset(step: Step, theory: Theory) -> Independence:
    """From independent T of A, B given X conclude independent T of A given X."""
    (premise,), claim = step.premises_of(Independence, 1), step.claim_of(Independence)
    require(set(claim.right) <= set(premise.right), no.PremiseShape("T of A, B given X, for T of A given X"))
    return unrefuted(step, theory, replace(premise, right=claim.right))


def of_verdict(theory: Theory, verdict: Fairness) -> Independence:
    require(verdict.fair and not verdict.tolerance, no.PremiseShape("`fair` with no tolerance"))
    return Independence((theory.about(verdict),), verdict.protected, verdict.given)


def _premises(step: Step, theory: Theory, count: int) -> list[Independence]:
    """Return the premises as independences. For a `fair`, they are `fair`s about the same rows."""
    if isinstance(step.claim, Independence):
        return step.premises_of(Independence, count)
    verdicts = step.premises_of(Fairness, count)
    require(len({verdict.among for verdict in verdicts}) == 1, no.PremiseShape("among the same rows"))
    return [of_verdict(theory, verdict) for verdict in verdicts]


def _conclusion(step: Step, theory: Theory, derived: Independence) -> Independence | Fairness:
    if isinstance(step.claim, Independence):
        return unrefuted(step, theory, derived)
    verdict = replace(step.premise(0, Fairness), protected=derived.right, given=derived.given)
    return require_inheritable(step, theory, verdict)


def union(step: Step, theory: Theory) -> Independence | Fairness:
    """From independent T of A, B given X conclude independent T of A given X, B.

    Likewise from fair A, B given X, with no tolerance, conclude fair A given X, B.
    """
    claim = step.claim if isinstance(step.claim, Fairness) else step.claim_of(Independence)
    (premise,) = _premises(step, theory, 1)
    kept = claim.protected if isinstance(claim, Fairness) else claim.right
    require(set(kept) <= set(premise.right), no.PremiseShape("T of A, B given X, for T of A given X, B"))
    given = (*premise.given, *set(premise.right).difference(kept))
    return _conclusion(step, theory, in_normal_form(premise.left, kept, given))


def contraction(step: Step, theory: Theory) -> Independence | Fairness:
    """From independent T of A given X and T of B given X, A conclude independent T of A, B given X.

    Likewise for `fair` with no tolerance: the sound way to intersectional fairness.
    """
    first, second = _premises(step, theory, 2)
    fits = first.left == second.left and set(second.given) == {*first.given, *first.right}
    shape = "fair A given X, then fair B given X, A"
    if isinstance(step.claim, Independence):
        shape = "T of A given X, then T of B given X, A"
    require(fits, no.PremiseShape(shape))
    return _conclusion(step, theory, in_normal_form(first.left, first.right + second.right, first.given))


def move_by_lemma(step: Step, theory: Theory, adding: bool) -> Sequent:
    """Return the weakening or strengthening that an independence licenses."""
    step.takes(2)
    premise, lemma = step.premise(0, Sequent), step.premise(1, Independence)
    conclusion = carried_over(step, premise)
    variable, context, larger = moved(premise, conclusion, adding)
    require_observed(larger.imposed.variables)
    needed = in_normal_form(premise.event.variables, (variable,), context.variables)
    require(lemma == needed, OtherLemma(needed))
    for name, values in context:
        require(values.blocks, CompoundStratum(name))
    _require_occurring(step, theory, larger, adding)
    theory.source.refute_estimate(conclusion, theory.alpha)
    return conclusion


def _require_occurring(step: Step, theory: Theory, context: Context, adding: bool) -> None:
    """Rest on the context's occurring: two true independences can give an empty one two chances."""
    cited = step.premises[0]
    asserted = cited.stated and not cited.hole and cited.judgment.contexts["context"] == context
    if not (theory.source.occurs(context) or asserted):
        step.rest_on("possible", context)
        return
    if adding:  # The conclusion is about that context, and so would be empty but not false.
        theory.source.require_possible(context)
    else:
        require_possible(step, theory, context)
    if theory.source.tabular:
        step.rest_on("ground")
