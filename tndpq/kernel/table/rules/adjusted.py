"""Controls too many or too fine for exact strata: the rule `adjusted`, and its test of a graph."""

from dataclasses import replace
from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Evidence, Scope
from tndpq.kernel.judgments import Adjusted
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.step import Step
from tndpq.kernel.table import adjustment as a
from tndpq.kernel.table.gap_reasons import SmallBound
from tndpq.kernel.table.reasons import NotRejected
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects

THIN = Fraction(4, 5)
"""Exact strata are too thin if fewer rows than this have a counterpart in another group."""


def adjustment_of(claim: Adjusted, theory: Theory) -> a.Adjustment:
    source = theory.source
    if not (isinstance(source, Data) and source.sampled):
        raise a.NotASample()
    adjustment = source.adjustment(theory.scope(claim), claim.adjusting, theory.level, bool(claim.tolerance))
    for control in claim.adjusting:
        require(control in adjustment.controls, a.ConstantControl(control))
    return adjustment


def adjusted(step: Step, theory: Theory) -> Adjusted:
    """unfair A given X adjusting Z, if groups differ among people alike in X and in the controls Z.

    The controls may be many, and continuous. The checker fits the group and the target to features that
    the claim fixes. Two tests must both reject: one within strata of the group's fitted score, and one of
    the two fits' residuals. Where most rows have an exact counterpart, so must a test within exact strata.
    Elsewhere the gap must survive boosted trees of the controls, and reading repeated numbers as codes.
    Each group is compared with the largest, and α is shared among them.
    With `beyond ε`, both tests' bounds on the average gap must exceed ε.

    It assumes that these fits capture how the controls go with the group, or with the target.
    No rule gives `fair … adjusting`. From one premise about a part of A, it concludes the same of A.
    """
    claim = step.claim_of(Adjusted)
    require(not claim.fair, no.OtherVerdict("unfair"))
    if step.premises:
        (part,) = step.premises_of(Adjusted, 1)
        require(set(part.protected) <= set(claim.protected), no.WrongDirection())
        if data := theory.rows:
            data.strata(theory.scope(claim))  # It refuses what the table cannot be asked.
        return replace(part, protected=claim.protected)
    gaps = adjustment_of(claim, theory).gaps
    shown = [gap for gap in gaps if rejects(gap.p_value, theory.level)]
    require(shown, NotRejected("stratified", gaps[0].p_value, theory.level))
    best = max(shown, key=lambda gap: gap.least) if claim.tolerance else shown[0]
    bound = Fraction(best.least)
    require(
        bound > claim.tolerance or not claim.tolerance, SmallBound("adjusted gap", bound, claim.tolerance)
    )
    step.rest_on("ground")
    step.rest_on("fitted", ", ".join(claim.adjusting))
    step.tested(theory.level)
    step.evidence = Evidence(p_value=best.p_value, gap=Fraction(abs(best.size)), bound=bound or None)
    return claim


def where_thin(scope: Scope, theory: Theory) -> a.Adjustment | Refusal | None:
    """Return, if strata are thin, the adjusted test with the given variables as controls, or its refusal."""
    source = theory.source
    if not (isinstance(source, Data) and source.sampled and scope.given and len(scope.about) == 1):
        return None
    if source.strata(scope).coverage >= THIN:
        return None
    try:
        return source.adjustment(scope._replace(given=()), tuple(sorted(scope.given)), theory.alpha, False)
    except Refusal as refusal:
        return refusal


def require_unrefuted_where_thin(scope: Scope, theory: Theory) -> None:
    if isinstance(adjustment := where_thin(scope, theory), a.Adjustment):
        p_value = adjustment.gaps[0].p_value
        require(not rejects(p_value, theory.alpha), a.DependentAdjusted(*scope[:3], p_value))
