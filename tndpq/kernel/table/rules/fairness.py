"""Rules that show a plain `fair` or `unfair` from a table's rows."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Evidence
from tndpq.kernel.judgments import Fairness, FairnessClaim
from tndpq.kernel.refusal import require
from tndpq.kernel.rules.conditions import (
    compares,
    rows_of,
    verdict_of,
)
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.table.bounds import widest
from tndpq.kernel.table.reasons import (
    BlankGap,
    NeverExactlyEqual,
    NoDifference,
    NoShift,
    NotRejected,
    SmallAverage,
    TooManyPairs,
    WideBound,
)
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import PAIRS, Strata
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import Value


def _counted(theory: Theory) -> Data:
    require(not theory.model, no.NoDistribution())
    return rows_of(theory)


def require_margin(
    step: Step, theory: Theory, claim: FairnessClaim, views: Sequence[tuple[Strata, Sequence[Value] | None]]
) -> None:
    """The conditions of `margin`, on the gaps in these events."""
    data, scope, most = rows_of(theory), theory.scope(claim), Fraction(0)
    data.require_groups(scope)
    require(claim.tolerance > 0 or data.exact, NeverExactlyEqual())
    data.require_every_group(scope)
    for blanks in data.fillings(scope):
        gap = max((widest(*view, blanks, theory.level) for view in views), key=lambda gap: gap.size)
        refusal = BlankGap if blanks else WideBound if data.sampled else no.WideGap
        require(gap.size <= claim.tolerance, refusal(scope, gap, claim.tolerance))
        most = max(most, gap.size)
    data.require_unmerged(scope, claim.tolerance, theory.alpha)
    compares(step, theory)
    step.evidence = Evidence(widest=most)
    step.rest_on("strata")


def margin(step: Step, theory: Theory) -> Fairness:
    """fair A given X within ε, as by `exhaustion`, but with a score bound on each gap in a sample.

    That takes under half the rows. The bound is approximate, where that of `exhaustion` is exact. The
    other conditions are the same: every group in every stratum, blanks at their worst, and no gap among
    merged spellings.
    """
    step.takes(0)
    (claim, scope), data = verdict_of(step, theory, fair=True), rows_of(theory)
    require_margin(step, theory, claim, [(data.strata(scope), data.possible(*scope.about))])
    return claim


def test(step: Step, theory: Theory) -> Fairness:
    """unfair A given X, if the stratified test rejects independence; in exact data, if a stratum differs."""
    step.takes(0)
    claim, scope = verdict_of(step, theory, fair=False)
    data = _counted(theory)
    p_value, sampled = data.dependence(scope, theory.level), data.sampled
    require(
        rejects(p_value, theory.level),
        NotRejected(p_value, theory.level) if sampled else NoDifference(),
    )
    compares(step, theory)
    step.evidence = Evidence(p_value=p_value if sampled else None)
    return replace(claim, tolerance=Fraction(0))


def ranks(step: Step, theory: Theory) -> Fairness:
    """unfair A given X, if the target is a number and the stratified rank test rejects independence.

    It finds a shift that is too thinly spread over the values for `test`, so it serves continuous
    targets too. In exact data, some stratum must differ at some cutoff.
    """
    step.takes(0)
    (claim, scope), data = verdict_of(step, theory, fair=False), rows_of(theory)
    strata = data.cumulative(scope)
    if data.exact:
        require(any(gap.size for gap in strata.gaps(strata.cutoffs, theory.level)), NoDifference())
    else:
        p_value = strata.p_value(theory.level)
        require(rejects(p_value, theory.level), NoShift(p_value, theory.level))
        step.evidence = Evidence(p_value=p_value)
    compares(step, theory)
    step.basis = Basis(in_order=True)
    return replace(claim, tolerance=Fraction(0))


def average(step: Step, theory: Theory) -> Fairness:
    """unfair A given X beyond ε, if two groups' gap, averaged over the strata that hold both, exceeds ε.

    An average cannot exceed ε unless some stratum's gap does. In a sample its lower confidence bound
    must exceed ε, at α divided by the number of pairs of groups and target values.
    """
    step.takes(0)
    claim, scope = verdict_of(step, theory, fair=False)
    data = _counted(theory)
    strata, values = data.strata(scope), data.values(*scope.about)
    values = values[:1] if len(values) == 2 else values  # The second value's gap mirrors the first's.
    require(strata.pairs * len(values) <= PAIRS, TooManyPairs())
    level = theory.level / max(1, len(strata.paired()) * len(values))
    best = max([Fraction(0), *(max(low, -high) for _, low, high in strata.averages(values, level))])
    require(best > claim.tolerance, SmallAverage(best, claim.tolerance))
    compares(step, theory)
    step.evidence = Evidence(bound=best)
    return claim
