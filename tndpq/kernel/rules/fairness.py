"""Rules that conclude `fair` or `unfair`."""

from dataclasses import replace
from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Evidence, Scope
from tndpq.kernel.judgments import AtCutoffs, ByRatio, Fairness, Judgment, OnAverage, Sequent
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.conditions import (
    compares,
    favoured,
    first_proof,
    require_assumable,
    require_carried,
    require_inheritable,
    require_margin,
    require_within,
    rows_of,
)
from tndpq.kernel.rules.positivity import require_possible
from tndpq.kernel.rules.structural import require_separated
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.table.reasons import (
    NoDifference,
    NoShift,
    NotRejected,
    NotShown,
    PickedStratum,
    SmallAverage,
    TooManyPairs,
    WeakWitness,
)
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import PAIRS
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects

_LISTED = ("ground", "disputed")
_MOST_VALUES = 200
"""The subsets of more values than this are too many for any test to resolve its share of α."""


def _claim(step: Step, theory: Theory, fair: bool) -> tuple[Fairness, Scope]:
    claim = step.claim_of(Fairness)
    require(claim.fair == fair, no.OtherVerdict("fair" if fair else "unfair"))
    return claim, theory.scope(claim)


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
    if isinstance(data := theory.source, Data):
        if isinstance(claim, ByRatio):
            favoured(claim, data, *scope.about)
        if isinstance(claim, AtCutoffs) or (isinstance(claim, OnAverage) and claim.cutoffs):
            require(data.cumulative(scope).cutoffs, no.NoRows(scope.among))
            theory = replace(theory, source=data.ordering(*scope.about))
    require_assumable(step, theory, scope)
    return claim


def exhaustion(step: Step, theory: Theory) -> Fairness:
    """fair A given X within ε, if every stratum of X holds every combination of A and no gap exceeds ε.

    Listed sequents must cover the declared `values`. With data it speaks of the strata that occur,
    and needs two known combinations or more. A sample needs ε > 0, and each gap's upper confidence bound
    within it. No filling of the rows without a target may widen a gap beyond ε, and spellings that
    count as one value may not fare far apart.
    """
    step.takes(0)
    claim, scope = _claim(step, theory, fair=True)
    require_within(step, theory, scope, claim.tolerance)
    return claim


def margin(step: Step, theory: Theory) -> Fairness:
    """fair A given X within ε, as by `exhaustion`, but with a score bound on each gap in a sample.

    That takes under half the rows. The bound is approximate, where that of `exhaustion` is exact. The
    other conditions are the same: every group in every stratum, blanks at their worst, and no gap among
    merged spellings.
    """
    step.takes(0)
    (claim, scope), data = _claim(step, theory, fair=True), rows_of(theory)
    require_margin(step, theory, claim, [(data.strata(scope), data.possible(*scope.about))])
    return claim


def witness(step: Step, theory: Theory) -> Judgment:
    """unfair A given X beyond ε, from two `ground` sequents that agree on X and differ by more than ε.

    They must be about one atomic target value, with atomic values for exactly A and X. A sequent
    that follows from listed lines alone will do too. In a sample the gap's lower confidence bound must
    exceed ε, at α divided by the number of pairs and target values that could have been picked.
    """
    low, high = sorted(step.premises_of(Sequent, 2), key=lambda sequent: sequent.p)
    claim, scope = _claim(step, theory, fair=False)
    for index, premise in enumerate(step.premises):
        implied = not theory.source.tabular and all(each.kind in _LISTED for each in premise.rests_on)
        require(premise.rule == "ground" or implied, no.DerivedWitness(index))
    one_value = low.event == high.event == low.event.atomic and low.event.variables == scope.about
    require(one_value, no.PremiseShape("about one value of the target"))
    for sequent in (low, high):
        cell = sequent.context.only(claim.protected + claim.given).atomic
        whole = len(cell) == len(claim.protected + claim.given)
        inside = all(not values & ~dict(claim.among).get(name, values) for name, values in cell)
        rest = sequent.context.less(cell) == claim.among.without(claim.given)
        require(whole and inside and rest, no.WitnessContext(sequent))
        # Lines that say nothing of who exists are a classifier's answers, which it gives for any input.
        if isinstance(theory.source, Listed) and theory.source.weighs(sequent.context):
            require_possible(step, theory, sequent.context)
    for variable in claim.given:
        require(low.context.only([variable]) == high.context.only([variable]), no.TwoStrata(variable))
    gap = bound = high.p - low.p
    require(gap > claim.tolerance, no.SmallGap(gap, claim.tolerance))
    if theory.source.sampled:
        strata = theory.source.strata(scope)
        choices = strata.pairs * len(theory.source.possible(*scope.about))
        limits = {
            premise.judgment: strata.limits(premise.evidence.tallies[0], theory.level / choices)
            for premise in step.premises
        }
        bound = limits[high][0] - limits[low][1]
        require(bound > claim.tolerance, WeakWitness(gap, bound, choices, claim.tolerance))
    compares(step, theory)
    step.evidence = Evidence(gap=gap, bound=bound)
    return claim


def test(step: Step, theory: Theory) -> Fairness:
    """unfair A given X, if the stratified test rejects independence; in exact data, if a stratum differs."""
    step.takes(0)
    claim, scope = _claim(step, theory, fair=False)
    p_value, sampled = theory.source.dependence(scope, theory.level), theory.source.sampled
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
    (claim, scope), data = _claim(step, theory, fair=False), rows_of(theory)
    strata = data.cumulative(scope)
    if data.exact:
        require(any(gap.size for gap in strata.gaps(strata.cutoffs, theory.level)), NoDifference())
    else:
        p_value = strata.p_value(theory.level)
        require(rejects(p_value, theory.level), NoShift(p_value, theory.level))
        step.evidence = Evidence(p_value=p_value)
    compares(step, theory)
    return replace(claim, tolerance=Fraction(0))


def average(step: Step, theory: Theory) -> Fairness:
    """unfair A given X beyond ε, if two groups' gap, averaged over the strata that hold both, exceeds ε.

    An average cannot exceed ε unless some stratum's gap does. In a sample its lower confidence bound
    must exceed ε, at α divided by the number of pairs of groups and target values.
    """
    step.takes(0)
    claim, scope = _claim(step, theory, fair=False)
    strata, values = theory.source.strata(scope), theory.source.values(*scope.about)
    values = values[:1] if len(values) == 2 else values  # The second value's gap mirrors the first's.
    require(strata.pairs * len(values) <= PAIRS, TooManyPairs())
    level = theory.level / max(1, len(strata.paired()) * len(values))
    best = max([Fraction(0), *(max(low, -high) for _, low, high in strata.averages(values, level))])
    require(best > claim.tolerance, SmallAverage(best, claim.tolerance))
    compares(step, theory)
    step.evidence = Evidence(bound=best)
    return claim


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
        rows_of(theory).strata(theory.scope(larger_set))  # It refuses what the table cannot be asked.
        return replace(part, protected=larger_set.protected)
    (premise,) = step.premises_of(Fairness, 1)
    claim, scope = _claim(step, theory, premise.fair)
    smaller, larger = (claim, premise) if premise.fair else (premise, claim)
    require(set(smaller.protected) <= set(larger.protected), no.WrongDirection())
    conclusion = replace(premise if premise.fair else premise.widened(claim.given), protected=claim.protected)
    first = first_proof(step.premises[0])
    if theory.source.tabular:
        theory.source.strata(scope)  # It refuses what the table cannot be asked.
    if first.rule == "separation":
        again = _again(first, conclusion, theory)
        step.evidence = again.evidence
        if theory.source.tabular and again.rests("untested"):
            step.rest_on("untested")
    elif first.rule in ("exhaustion", "margin") and theory.source.tabular:
        _again(first, conclusion, theory)
    elif first.rule == "exhaustion":  # Lines about finer groups are no ground sequents of the subset's own.
        theory.source.require_groups(scope)
    elif first.rule == "transfer":
        require_carried(step, theory, conclusion)
    elif premise.fair and first.rule in ("assume", "definition", "union", "contraction"):
        require_inheritable(step, theory, conclusion)
    elif not premise.fair:
        pay_for_picking(step, theory, first, conclusion.among)
    return conclusion


def _again(theorem: Theorem, claim: Judgment, theory: Theory) -> Step:
    """Apply a theorem's rule once more, to another claim or at another level."""
    rules = {rule.__name__: rule for rule in (separation, exhaustion, margin, witness, test, ranks, average)}
    step = Step(theorem.name, claim, theorem.premises)
    rules[theorem.rule](step, theory)
    return step


def pay_for_picking(step: Step, theory: Theory, first: Theorem, kept: Context) -> Theory:
    """Of many strata some will pass by luck, so one that the conclusion does not name takes its share of α.

    `first` gave the `unfair`, and `kept` is what remains of its `among`. It returns the theory at that level.
    """
    verdict = first.judgment
    if not (theory.source.sampled and isinstance(verdict, Fairness)) or first.rule in ("sorry", "assume"):
        return theory
    freed, about = verdict.among.less(kept), (theory.about(verdict),)
    choices = len(theory.source.strata(Scope((), about, freed.single.variables, kept)))
    for name, values in freed.less(freed.single):  # Any set of its values could have been named.
        occurring = theory.source.values(name)
        if not all(value in values for value in occurring):
            choices *= 2 ** min(len(occurring), _MOST_VALUES) - 2
    if choices <= 1:
        return theory
    stricter = replace(theory, family=max(theory.family, choices))
    try:
        require(choices < 2**_MOST_VALUES - 2, NotShown())
        _again(first, verdict, stricter)
    except Refusal:
        raise PickedStratum(freed.variables, choices) from None
    step.rest_on("picked", choices)
    step.tests = choices - 1
    return stricter
