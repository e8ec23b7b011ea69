"""What a `fair` must meet, whichever rule gives it."""

from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import Fairness, Judgment
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.conditions import compares, parts_of
from tndpq.kernel.rules.structural import record_scrutiny, require_unrefuted
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.theory import Theory


class AgainstHypothesis(Refusal, code="refuted"):
    message = "the classifier has no gap that would make it `{verdict}`"
    help = "correct the hypothesis, or what this rests on"
    verdict: Judgment


def require_unrefuted_in_parts(step: Step, theory: Theory, scope: Scope) -> None:
    if theory.source.sampled:  # The test of the whole has less power, and must not overrule that of a part.
        for part in parts_of(scope.groups):
            require_unrefuted(step, theory, scope._replace(groups=part), hidden=True)
    require_unrefuted(step, theory, scope, hidden=True)


def require_assumable(step: Step, theory: Theory, scope: Scope, tolerance: Fraction = Fraction(0)) -> None:
    """Refuse a `fair` that the classifier does not itself show, unless it allows it."""
    if tolerance:
        if data := theory.rows:  # Lines are held against every `fair`, by whatever rule.
            data.require_no_wider(scope, tolerance, theory.alpha)
        return
    require_unrefuted_in_parts(step, theory, scope)
    if data := theory.rows:
        data.require_unmerged(scope, Fraction(0), theory.alpha)
        data.require_even_blanks(scope, theory.alpha)
    if theory.source.tabular or step.rests("graph"):
        record_scrutiny(step, theory, _least_tested(theory, scope))


def _least_tested(theory: Theory, scope: Scope) -> Scope:
    """Return a member's scope if it is untested: rows that differ in one variable test nothing of another."""
    members = (scope._replace(groups=(name,)) for name in scope.groups) if theory.source.tabular else ()
    scopes = (scope, *members) if scope.groups[1:] else ()
    return next((part for part in scopes if theory.population.scrutiny(part, theory.alpha).untested), scope)


def require_inheritable(step: Step, theory: Theory, verdict: Fairness) -> Fairness:
    """Return a `fair` that follows from other judgments, if it meets the conditions of one proved outright.

    They are those of `separation` if it takes anything on trust, and else those of `exhaustion`.
    """
    source, scope = theory.source, theory.scope(verdict)
    step.basis = Basis(for_subset=require_inheritable)
    if step.rests("suppose"):
        return verdict
    trusting = step.rests("graph") or step.rests("assume") or step.rests("sorry")
    if source.tabular or not trusting or theory.ranges.keys() >= {*scope.groups, *scope.given}:
        source.require_groups(scope)
    if trusting:
        require_assumable(step, theory, scope, verdict.tolerance)
        if verdict.tolerance and step.rests("graph"):  # A tolerance makes the graph no better tested.
            if source.sampled:  # No number of a sample is exact, so the graph gave an independence.
                require_unrefuted_in_parts(step, theory, scope)
            record_scrutiny(step, theory, _least_tested(theory, scope))
    elif source.tabular:
        require_within(step, theory, scope, verdict.tolerance)
    return verdict


def require_carried(step: Step, theory: Theory, verdict: Fairness) -> None:
    """Refuse a `fair` from another classifier's that the rows deny. The copy has allowed for the blanks."""
    scope = theory.scope(verdict)
    theory.source.require_groups(scope)
    if data := theory.rows:
        data.require_unmerged(scope, verdict.tolerance, theory.alpha)
        if step.rests("graph") or step.rests("assume"):
            data.require_no_wider(scope, verdict.tolerance, theory.alpha)
    step.basis = Basis(for_subset=require_carried)


def require_within(step: Step, theory: Theory, scope: Scope, tolerance: Fraction) -> None:
    """Refuse unless the answers meet the conditions of `exhaustion`."""
    if theory.rows:
        from tndpq.kernel.table.rules.bounding import require_exhausted

        return require_exhausted(step, theory, scope, tolerance)
    theory.source.require_groups(scope)
    if theory.lines is None:
        raise no.NoDistribution()
    for gap in theory.lines.gaps(scope):
        require(gap.size <= tolerance, no.WideGap(scope, gap, tolerance))
    compares(step, theory)


def may_differ(theory: Theory, scope: Scope, tolerance: Fraction) -> bool:
    """Return False only if exact rows, or lines for every cell, have no gap beyond the tolerance."""
    if (data := theory.rows) and data.exact:
        from tndpq.kernel.table.bounds import gap_beyond

        return gap_beyond(data.strata(scope), data.values(*scope.about), tolerance) is not None
    return theory.lines is None or theory.lines.may_differ(scope, tolerance)
