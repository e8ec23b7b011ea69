"""The rule that shows `unfair` by two answers."""

from fractions import Fraction
from functools import partial

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Evidence
from tndpq.kernel.judgments import Judgment, Sequent
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.conditions import compares, verdict_of
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.theory import Theory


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
    """unfair A given X beyond ε, from two sequents that agree on X and differ by more than ε.

    They must be about one atomic target value, with atomic values for exactly A and X. However they were
    derived, the verdict rests on all that they rest on. Each context must be possible.

    No estimate will do, but for two of a sample's own shares, `by ground`, or two counts. Then the gap's
    lower confidence bound must exceed ε, at α divided by the pairs and target values that could be picked.
    """
    step.takes(2)
    (claim, scope), data = verdict_of(step, theory, fair=False), theory.rows
    if data and all(premise.basis.answered for premise in step.premises):
        shares = [(step.premise(at, Sequent), step.premises[at].evidence.tallies) for at in range(2)]
        choices = data.strata(scope).pairs * len(data.possible(*scope.about)) if data.sampled else 0
        compares(step, theory)
    else:
        from tndpq.kernel.rules.derived import witnesses

        shares, choices = witnesses(step, theory, claim)
    (low, lows), (high, highs) = sorted(shares, key=lambda share: share[0].p)
    one_value = low.event == high.event == low.event.atomic and low.event.variables == scope.about
    require(one_value, no.PremiseShape("about one value of the target"))
    for sequent in (low, high):
        cell = sequent.context.only(claim.protected + claim.given).atomic
        whole = len(cell) == len(claim.protected + claim.given)
        fits = whole and scope.has_stratum(sequent.context.without(claim.protected))
        require(fits, no.PremiseShape("about one value of each protected and given variable alone"))
    alike = low.context.only(claim.given) == high.context.only(claim.given)
    require(alike, no.PremiseShape("alike in what is given"))
    gap = bound = high.p - low.p
    require(gap > claim.tolerance, no.SmallGap(gap, claim.tolerance))
    if step.tests:
        limits = partial(theory.statistics.interval, level=theory.level / max(choices, 1))
        bound = limits(highs[0])[0] - limits(lows[0])[1]
        require(bound > claim.tolerance, WeakWitness(gap, bound, choices, claim.tolerance))
    cited = (premise.judgment for premise in step.premises)
    step.basis = Basis(witnesses=tuple(share.context for share in cited if isinstance(share, Sequent)))
    step.evidence = Evidence(gap=gap, bound=bound)
    return claim
