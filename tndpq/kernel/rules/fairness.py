"""Rules that conclude `fair` of a table or of listed lines, and that pass a verdict to other variables."""

from dataclasses import replace
from math import prod

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import AtCutoffs, ByRatio, Fairness, OnAverage
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules import reapplied
from tndpq.kernel.rules.conditions import favoured, rows_of, verdict_of
from tndpq.kernel.rules.fair_conditions import require_assumable, require_inheritable, require_within
from tndpq.kernel.rules.structural import require_separated
from tndpq.kernel.step import Basis, Step, Theorem
from tndpq.kernel.theory import Theory

_MOST_VALUES = 200
"""The subsets of more values than this are too many for any test to resolve its share of α."""


class PickedStratum(Refusal, code="no-evidence", at="premises"):
    message = (
        "this stratum of {variables} is one of {choices}, and its test does not survive having been picked"
    )
    help = "prove it directly, without `among`, `by test` or `by witness`"
    variables: Names
    choices: int


def separation(step: Step, theory: Theory) -> Fairness | AtCutoffs | OnAverage | ByRatio:
    """fair A given X, if Weakening by each variable of A is admissible at every value of X.

    A variable that is `missing` in some row blocks nothing. The classifier is tested against the
    independence of A as a whole and, in a sample, of each part of A. Where under 80% of a sample's rows
    have a counterpart in another group, it must also pass the test of `adjusted`, with X as the controls.
    A target that is declared `ordered` must pass the rank test too.

    It also gives `fair` at every cutoff, on average, or for a ratio. A claim about cutoffs reads the target
    in order, whether or not that is declared.
    """
    step.takes(0)
    claim = step.claim if isinstance(step.claim, AtCutoffs | OnAverage | ByRatio) else step.claim_of(Fairness)
    require(claim.fair, no.OtherVerdict("fair"))
    scope = theory.scope(claim)
    require_separated(step, theory, scope, theory.known(scope)[1])
    if data := theory.rows:
        if isinstance(claim, ByRatio):
            favoured(claim, data, *scope.about)
        if isinstance(claim, AtCutoffs) or (isinstance(claim, OnAverage) and claim.cutoffs):
            require(data.cumulative(scope).cutoffs, no.NoRows(scope.among))
            theory = replace(theory, source=data.ordering(*scope.about))
    require_assumable(step, theory, scope)
    step.basis = Basis(no_gap=True, for_subset=_separate_subset)
    return claim


def _separate_subset(step: Step, theory: Theory, verdict: Fairness) -> None:
    again = Step(step.name, verdict, ())
    separation(again, theory)
    step.evidence = again.evidence
    if theory.source.tabular and again.rests("untested"):
        step.rest_on("untested")


def exhaustion(step: Step, theory: Theory) -> Fairness:
    """fair A given X within ε, if every stratum of X holds every combination of A and no gap exceeds ε.

    Listed sequents must cover the declared `values`. With data it speaks of the strata that occur,
    and needs two known combinations or more. A sample needs ε > 0, and each gap's upper confidence bound
    within it. No filling of the rows without a target may widen a gap beyond ε, and spellings that
    count as one value may not fare far apart.

    With premises it compares their numbers instead, however they were derived, and rests on all that they
    rest on. They must give the target's whole distribution for every group, in every stratum that the lines
    or rows do not rule out. None may be an estimate, or about an impossible context.
    """
    claim, scope = verdict_of(step, theory, fair=True)
    if step.premises:
        from tndpq.kernel.rules.derived import require_cells_within

        require_cells_within(step, theory, scope, claim.tolerance)
        return require_inheritable(step, theory, claim)
    require_within(step, theory, scope, claim.tolerance)
    step.basis = Basis(every_cell=True, for_subset=_require_groups if theory.lines else None)
    return claim


def _require_groups(step: Step, theory: Theory, verdict: Fairness) -> None:
    """Lines about finer groups are no ground sequents of a subset's own, so they are not compared again."""
    theory.source.require_groups(theory.scope(verdict))


def subset(step: Step, theory: Theory) -> Fairness | AtCutoffs | ByRatio:
    """Fairness for a set gives it for a subset, and unfairness for a superset, with the same X and ε.

    Unfairness `among y: v`, for one value v, is a gap in one stratum, and so gives it `given y` too.
    In a sample, its test must then pass at α divided by the number of y's values, if that is stricter.
    `fair` for the subset must meet the conditions of the rule that first gave it. Unfairness at some cutoff,
    or for a ratio, also passes to a superset.

    No rule joins `fair a` and `fair b` into `fair a, b`: that is the paper's Observation 2.1.
    """
    if isinstance(larger_set := step.claim, AtCutoffs | ByRatio):
        step.takes(1)
        part: AtCutoffs | ByRatio = step.premise(0, type(larger_set))
        require(not part.fair, no.OtherVerdict("unfair"))
        require(set(part.protected) <= set(larger_set.protected), no.WrongDirection())
        rows_of(theory).require_askable(theory.scope(larger_set))
        step.basis = Basis(passed_on=step.premises[0].origin)
        return replace(part, protected=larger_set.protected)
    (premise,) = step.premises_of(Fairness, 1)
    claim, scope = verdict_of(step, theory, premise.fair)
    smaller, larger = (claim, premise) if premise.fair else (premise, claim)
    require(set(smaller.protected) <= set(larger.protected), no.WrongDirection())
    conclusion = replace(premise if premise.fair else premise.widened(claim.given), protected=claim.protected)
    origin = step.premises[0].origin
    if data := theory.rows:
        data.require_askable(scope)
    if not premise.fair:
        pay_for_picking(step, theory, origin, conclusion.among)
    elif origin.basis.for_subset:
        origin.basis.for_subset(step, theory, conclusion)
    elif not origin.stated:
        reapplied(origin, conclusion, theory)
    step.basis = Basis(passed_on=origin)
    return conclusion


def pay_for_picking(step: Step, theory: Theory, first: Theorem, kept: Context) -> Theory:
    """Return the theory at the level that a stratum picked from many must pass, which the `unfair` does.

    `first` gave the `unfair`, and `kept` is what remains of its `among`. Of many strata some will pass by
    luck, so one that the conclusion does not name takes its share of α.
    """
    verdict, data, lines = first.judgment, theory.rows, theory.lines
    if not (isinstance(verdict, Fairness) and first.rests("test")):
        return theory
    freed, about = verdict.among.less(kept), (theory.about(verdict),)
    values_of = lines.observed.values if lines else theory.source.values
    if data:
        choices = len(data.strata(Scope((), about, freed.single.variables, kept)))
    else:
        choices = prod(len(values_of(name)) for name in freed.single.variables)
    for name, values in freed.less(freed.single):  # Any set of its values could have been named.
        occurring = values_of(name)
        if not all(value in values for value in occurring):
            choices *= 2 ** min(len(occurring), _MOST_VALUES) - 2
    if choices <= 1:
        return theory
    stricter = replace(theory, family=max(theory.family, choices))
    require(choices < 2**_MOST_VALUES - 2, PickedStratum(freed.variables, choices))
    try:
        reapplied(first, verdict, stricter)
    except Refusal:
        raise PickedStratum(freed.variables, choices) from None
    step.rest_on("picked", choices)
    step.tests = choices - 1
    return stricter
