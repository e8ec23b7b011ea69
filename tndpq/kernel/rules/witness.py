"""The rule that shows `unfair` by two answers."""

from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Evidence
from tndpq.kernel.judgments import Judgment, Sequent
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.conditions import compares, verdict_of
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.theory import Theory

_LISTED = ("ground", "disputed")


class WeakWitness(Refusal, code="no-evidence", at="premises"):
    message = "this sample does not show that the true gap exceeds {tolerance}"
    note = (
        "the gap seen is {size}, and its lower bound {bound}, allowing for the {choices} comparisons that "
        "could have been picked"
    )
    help = "`test` and `average` pool the strata, and need fewer rows"
    size: Fraction
    bound: Fraction
    choices: int
    tolerance: Fraction


def witness(step: Step, theory: Theory) -> Judgment:
    """unfair A given X beyond ε, from two `ground` sequents that agree on X and differ by more than ε.

    They must be about one atomic target value, with atomic values for exactly A and X. A sequent
    that follows from listed lines alone will do too. In a sample the gap's lower confidence bound must
    exceed ε, at α divided by the number of pairs and target values that could have been picked.
    """
    low, high = sorted(step.premises_of(Sequent, 2), key=lambda sequent: sequent.p)
    claim, scope = verdict_of(step, theory, fair=False)
    for premise in step.premises:
        implied = not theory.source.tabular and premise.kinds.issubset(_LISTED)
        require(
            premise.basis.answered or implied, no.PremiseShape("the classifier's own answers, `by ground`")
        )
    one_value = low.event == high.event == low.event.atomic and low.event.variables == scope.about
    require(one_value, no.PremiseShape("about one value of the target"))
    for sequent in (low, high):
        cell = sequent.context.only(claim.protected + claim.given).atomic
        whole = len(cell) == len(claim.protected + claim.given)
        inside = all(not values & ~dict(claim.among).get(name, values) for name, values in cell)
        rest = sequent.context.less(cell) == claim.among.without(claim.given)
        require(
            whole and inside and rest,
            no.PremiseShape("about one value of each protected and given variable alone"),
        )
        # Lines that say nothing of who exists are a classifier's answers, which it gives for any input.
        if theory.lines and theory.lines.weighs(sequent.context):
            from tndpq.kernel.rules.positivity import require_possible

            require_possible(step, theory, sequent.context)
    alike = low.context.only(claim.given) == high.context.only(claim.given)
    require(alike, no.PremiseShape("alike in what is given"))
    gap = bound = high.p - low.p
    require(gap > claim.tolerance, no.SmallGap(gap, claim.tolerance))
    if (data := theory.rows) and data.sampled:
        strata = data.strata(scope)
        choices = strata.pairs * len(theory.source.possible(*scope.about))
        limits = {
            premise.judgment: strata.limits(premise.evidence.tallies[0], theory.level / choices)
            for premise in step.premises
        }
        bound = limits[high][0] - limits[low][1]
        require(bound > claim.tolerance, WeakWitness(gap, bound, choices, claim.tolerance))
    compares(step, theory)
    step.basis = Basis(witnesses=tuple(cited.judgment.contexts["context"] for cited in step.premises))
    step.evidence = Evidence(gap=gap, bound=bound)
    return claim
