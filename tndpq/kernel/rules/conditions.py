"""The conditions on a verdict that several rules share."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Names
from tndpq.kernel.evidence import Evidence, Scope
from tndpq.kernel.judgments import ByRatio, Fairness, FairnessClaim
from tndpq.kernel.refusal import require
from tndpq.kernel.rules.structural import record_scrutiny, require_unrefuted
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.table.bounds import widest
from tndpq.kernel.table.reasons import AgainstTolerance, BlankGap, NeverExactlyEqual, WideBound
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Value, Verbatim

_PARTED = 12


def parts_of(protected: Names) -> Iterator[Names]:
    """The proper subsets, the smallest first. Of very many variables, only each alone."""
    for size in range(1, len(protected) if len(protected) <= _PARTED else 2):
        yield from combinations(protected, size)


def first_proof(verdict: Theorem) -> Theorem:
    """The step that gave a verdict, before `subset` passed it on."""
    while verdict.rule == "subset":
        verdict = verdict.premises[0]
    return verdict


def compares(step: Step, theory: Theory) -> None:
    """Note that the step rests on the classifier's answers and, in a sample, on a test."""
    step.rest_on("ground")
    if theory.source.sampled:
        step.tested(theory.level)


def rows_of(theory: Theory) -> Data:
    if not isinstance(theory.source, Data):
        raise no.NoTable()
    return theory.source


def favoured(claim: ByRatio, data: Data, variable: str) -> Value:
    """The favourable value as the table has it. Only a `distinct` column tells its spellings apart."""
    known, spelling = data.possible(variable), claim.favourable.spelling
    for value in (Verbatim(spelling), Value(spelling)):
        if value in known:
            return known[known.index(value)]
    raise no.UnseenValue(variable, claim.favourable, set(known))


def require_unrefuted_in_parts(step: Step, theory: Theory, scope: Scope) -> None:
    if theory.source.sampled:  # The test of the whole has less power, and must not overrule that of a part.
        for part in parts_of(scope.groups):
            require_unrefuted(step, theory, scope._replace(groups=part), hidden=True)
    require_unrefuted(step, theory, scope, hidden=True)


def require_assumable(step: Step, theory: Theory, scope: Scope, tolerance: Fraction = Fraction(0)) -> None:
    """What the classifier must allow of a `fair` that it does not itself show."""
    if tolerance:
        _require_no_wider(theory, scope, tolerance)
        return
    require_unrefuted_in_parts(step, theory, scope)
    theory.source.require_unmerged(scope, Fraction(0), theory.alpha)
    theory.source.require_even_blanks(scope, theory.alpha)
    if theory.source.tabular or step.rests("graph"):
        record_scrutiny(step, theory, _least_tested(theory, scope))


def _least_tested(theory: Theory, scope: Scope) -> Scope:
    """Rows that differ in one variable test nothing of another, so a set is untested if a member is."""
    members = (scope._replace(groups=(name,)) for name in scope.groups) if theory.source.tabular else ()
    scopes = (scope, *members) if scope.groups[1:] else ()
    return next((each for each in scopes if theory.source.scrutiny(each, theory.alpha).untested), scope)


def _require_no_wider(theory: Theory, scope: Scope, tolerance: Fraction) -> None:
    source = theory.source
    if source.tabular:  # Lines are held against every `fair`, by whatever rule.
        strata, values = source.strata(scope), source.values(*scope.about)
        if source.sampled:
            wider = strata.stark(values, tolerance, theory.alpha)
        else:
            wider = any(gap.size > tolerance for gap in strata.gaps(values, theory.alpha))
        require(not wider, AgainstTolerance(tolerance))
    source.require_unmerged(scope, tolerance, theory.alpha)
    source.require_even_blanks(scope, theory.alpha)


def require_inheritable(step: Step, theory: Theory, verdict: Fairness) -> Fairness:
    """A `fair` that follows from other judgments meets the conditions of one that is proved outright.

    They are those of `separation` if it takes anything on trust, and else those of `exhaustion`.
    """
    source, scope = theory.source, theory.scope(verdict)
    trusting = step.rests("graph") or step.rests("assume") or step.rests("sorry")
    if source.tabular or not trusting or theory.ranges.keys() >= {*scope.groups, *scope.given}:
        source.require_groups(scope)
    if trusting:
        require_assumable(step, theory, scope, verdict.tolerance)
    elif source.tabular:
        require_within(step, theory, scope, verdict.tolerance)
    return verdict


def require_carried(step: Step, theory: Theory, verdict: Fairness) -> None:
    """A `fair` that comes from another classifier's. The copy has allowed for the blanks."""
    scope = theory.scope(verdict)
    theory.source.require_groups(scope)
    theory.source.require_unmerged(scope, verdict.tolerance, theory.alpha)
    if step.rests("graph") or step.rests("assume"):
        _require_no_wider(theory, scope, verdict.tolerance)


def require_within(step: Step, theory: Theory, scope: Scope, tolerance: Fraction) -> None:
    """The conditions of `exhaustion`."""
    source, most = theory.source, Fraction(0)
    source.require_groups(scope)
    require(tolerance > 0 or not source.sampled, NeverExactlyEqual())
    # The claim is false only if some one gap exceeds ε, so the bounds need not share the level.
    for gap in source.gaps(scope, theory.level):
        if gap.size > tolerance:
            refusal = BlankGap if any(gap.blanks) else WideBound if source.sampled else no.WideGap
            raise refusal(scope, gap, tolerance)
        most = max(most, gap.size)
    source.require_unmerged(scope, tolerance, theory.alpha)
    compares(step, theory)
    if source.tabular:
        step.evidence = Evidence(widest=most)
        step.rest_on("strata")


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
