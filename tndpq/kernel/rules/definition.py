"""The ways between a verdict with no tolerance and the independence, or dependence, of its target."""

from tndpq.kernel import reasons as no
from tndpq.kernel.judgments import Dependence, Fairness, Independence
from tndpq.kernel.refusal import require
from tndpq.kernel.rules.dependence import inherited, require_witnesses, with_room
from tndpq.kernel.rules.derived import require_room
from tndpq.kernel.rules.fair_conditions import require_inheritable
from tndpq.kernel.rules.independence import of_verdict
from tndpq.kernel.step import Step, lineage
from tndpq.kernel.theory import Theory


def definition(step: Step, theory: Theory) -> Independence | Dependence | Fairness:
    """From independent T of A given X, for the target T and protected A, conclude fair A given X; and back.

    The `fair` has no tolerance and no `among`. Like any other it needs two known groups, and rows without
    a target or spellings that count as one value may hide no gap.

    Likewise between `dependent` and `unfair`. An `unfair` beyond some ε gives the dependence too, and the
    people who witness it must be possible.
    """
    if isinstance(step.claim, Independence | Dependence):
        (verdict,) = step.premises_of(Fairness, 1)
        require(not verdict.among, no.PremiseShape("a verdict with no `among`"))
        if isinstance(step.claim, Independence):
            return of_verdict(theory, verdict)
        require(not verdict.fair, no.PremiseShape("`unfair`"))
        require_witnesses(step, theory, step.premises[0])
        step.basis = inherited(step)
        return with_room(step, theory, Dependence((theory.about(verdict),), verdict.protected, verdict.given))
    claim = step.claim_of(Fairness)
    step.takes(1)
    premise = step.premise(0, Independence) if claim.fair else step.premise(0, Dependence)
    fits = premise.left == (theory.about(claim),) and theory.protected.issuperset(premise.right)
    require(fits, no.PremiseShape("about the target and protected variables, in that order"))
    conclusion = Fairness(claim.fair, premise.right, premise.given, on=claim.on)
    if claim.fair:
        require_inheritable(step, theory, conclusion)
        # Those of a dependence that it was argued from. Any other is found again for this verdict.
        denials = (cited for cited in lineage(step.premises) if isinstance(cited.judgment, Dependence))
        step.basis = step.basis._replace(
            reservations=tuple(one for cited in denials for one in cited.reservations)
        )
        return conclusion
    require_room(step, theory, conclusion)
    step.basis = inherited(step)
    return conclusion
