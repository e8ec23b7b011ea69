"""How a bound on the gaps becomes a verdict. The rules that count a table differ only in the bound."""

from fractions import Fraction

from tndpq.kernel.evidence import Evidence, Scope
from tndpq.kernel.reasons import WideGap
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.conditions import compares, rows_of
from tndpq.kernel.step import Step
from tndpq.kernel.table import gap_reasons as no
from tndpq.kernel.table.bounds import Bound, Limit
from tndpq.kernel.theory import Theory


def require_within(step: Step, theory: Theory, scope: Scope, bound: Bound, tolerance: Fraction) -> Limit:
    """Return the upper bound, which must be within the tolerance however the blanks are filled."""
    data, by_mean = rows_of(theory), bound.aggregate == "mean"
    data.require_groups(scope)
    require(data.exact or tolerance > 0 or (bound.ratio or 1) < 1, no.NeverExactlyEqual())
    if not by_mean:  # There a row without a counterpart counts as a gap of 1.
        data.require_every_group(scope)
    limits: list[Limit] = []
    for blanks in data.fillings(scope):
        # A blank that could fall in several strata would add to the weight of each.
        require(not (by_mean and blanks) or data.table.outputs.isdisjoint(scope.given), no.BlanksUndecided())
        if (most := bound.upper(theory.level, blanks)).size > tolerance:
            raise _too_wide(scope, bound, most, tolerance, bool(blanks), data.sampled)
        limits.insert(0, most)
    compares(step, theory)
    step.rest_on("strata")
    return max(limits, key=lambda limit: limit.size)


def _too_wide(
    scope: Scope, bound: Bound, most: Limit, tolerance: Fraction, by_blanks: bool, sampled: bool
) -> Refusal:
    if (gap := most.cells) is None:
        return no.BlanksUndecided() if by_blanks else no.WideMean(most.size, tolerance)
    if bound.ratio is not None:
        higher, lower = (scope.cell(gap.stratum, group) for group in (gap.higher, gap.lower))
        return no.BlanksUndecided() if by_blanks else no.LowRatio(bound.ratio, higher, lower, *gap.tallies)
    return (no.BlankGap if by_blanks else no.WideBound if sampled else WideGap)(scope, gap, tolerance)


def require_gaps_within(step: Step, theory: Theory, scope: Scope, bound: Bound, tolerance: Fraction) -> None:
    """Refuse unless every gap is within the tolerance, and merged spellings hide no wider one."""
    step.evidence = Evidence(widest=require_within(step, theory, scope, bound, tolerance).size)
    rows_of(theory).require_unmerged(scope, tolerance, theory.alpha)


def require_exhausted(step: Step, theory: Theory, scope: Scope, tolerance: Fraction) -> None:
    """Refuse unless the rows meet the conditions of `exhaustion`."""
    data = rows_of(theory)
    bound = Bound([(data.strata(scope), data.possible(*scope.about))], interval="exact")
    require_gaps_within(step, theory, scope, bound, tolerance)
