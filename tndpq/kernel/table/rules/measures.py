"""Rules that bound a table's gaps: by score bounds, pooled, at cutoffs, on average, or as a ratio."""

from dataclasses import replace
from fractions import Fraction

from tndpq.kernel.evidence import FAR, Evidence
from tndpq.kernel.judgments import AtCutoffs, ByRatio, Fairness, OnAverage
from tndpq.kernel.reasons import NoRows
from tndpq.kernel.refusal import require
from tndpq.kernel.rules.conditions import compares, favoured, rows_of, verdict_of
from tndpq.kernel.step import Step
from tndpq.kernel.table import gap_reasons as no
from tndpq.kernel.table.bounds import Bound, Events, Limit
from tndpq.kernel.table.cutoffs import Cumulative
from tndpq.kernel.table.reasons import SpellingsDiffer
from tndpq.kernel.table.rules.bounding import require_gaps_within, require_within
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import FINE, Strata
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Value

_Measured = AtCutoffs | OnAverage | ByRatio


def margin(step: Step, theory: Theory) -> Fairness:
    """fair A given X within ε, as by `exhaustion`, but with a score bound on each gap in a sample.

    That takes under half the rows. The bound is approximate, where that of `exhaustion` is exact. The
    other conditions are the same: every group in every stratum, blanks at their worst, and no gap among
    merged spellings.
    """
    step.takes(0)
    (claim, scope), data = verdict_of(step, theory, fair=True), rows_of(theory)
    bound = Bound([(data.strata(scope), data.possible(*scope.about))])
    require_gaps_within(step, theory, scope, bound, claim.tolerance)
    return claim


def average(step: Step, theory: Theory) -> Fairness:
    """unfair A given X beyond ε, if two groups' gap, averaged over the strata that hold both, exceeds ε.

    An average cannot exceed ε unless some stratum's gap does. In a sample its lower confidence bound
    must exceed ε, at α divided by the number of pairs of groups and target values.
    """
    step.takes(0)
    (claim, scope), data = verdict_of(step, theory, fair=False), rows_of(theory)
    strata, values = data.strata(scope), data.values(*scope.about)
    values = values[:1] if len(values) == 2 else values  # The second value's gap mirrors the first's.
    least = max(Bound([(strata, values)], aggregate="pooled").lower(theory.level).size, Fraction(0))
    require(least > claim.tolerance, no.SmallBound("average gap", least, claim.tolerance))
    compares(step, theory)
    step.evidence = Evidence(bound=least)
    return claim


def cutoffs(step: Step, theory: Theory) -> AtCutoffs:
    """fair A given X within ε at every cutoff, or unfair A given X beyond ε at some cutoff.

    The target is a number. `fair` says that no gap exceeds ε in the share of any one value, nor in the
    share at or above any cutoff. It has the conditions of `margin`.

    `unfair` needs a gap beyond ε between known groups in the share at or above a cutoff: in one stratum,
    or averaged over strata. A sample is tried at up to 20 cutoffs, which split its rows evenly, and its
    lower confidence bound allows for all of them.
    """
    step.takes(0)
    claim, data = step.claim_of(AtCutoffs), rows_of(theory)
    ordered = data.cumulative(scope := theory.scope(claim))
    if not claim.fair:
        least = _require_beyond(step, theory, claim, ordered)
        step.evidence = Evidence(bound=least.size, cells=least.cells)
        return claim
    require(ordered.cutoffs, NoRows(scope.among))
    bound = Bound([(ordered, None), (data.strata(scope), None)])
    require_gaps_within(step, theory, scope, bound, claim.tolerance)
    _require_undenied(theory, claim)
    return claim


def mean(step: Step, theory: Theory) -> OnAverage:
    """fair A given X within ε on average, or unfair A given X beyond ε on average.

    For each two groups and each value, take the absolute gap in each stratum, and average it over the
    rows of one group, and again over those of the other. So gaps of opposite signs do not cancel, and a
    large group cannot drown a small one. `fair` says that no such mean exceeds ε, which is weaker than
    plain `fair`: one stratum's gap may be far wider. With `at every cutoff`, the same holds of the shares
    at or above each cutoff.

    For `fair`, rows without a counterpart count as a gap of 1, rows without a target count at their worst,
    and a sample's upper confidence bound must lie within ε. For `unfair`, rows without a counterpart count
    as no gap, and the lower bound allows for every such mean.
    """
    step.takes(0)
    claim, data = step.claim_of(OnAverage), rows_of(theory)
    strata = data.strata(scope := theory.scope(claim))
    if not claim.fair:
        step.evidence = Evidence(bound=_require_beyond(step, theory, claim, strata).size)
        return claim
    bound = Bound(_averaged_events(claim, data, strata), aggregate="mean", groups=data.groups(scope))
    step.evidence = Evidence(mean=require_within(step, theory, scope, bound, claim.tolerance).size)
    _require_undenied(theory, claim)
    return claim


def ratio(step: Step, theory: Theory) -> ByRatio:
    """fair A given X ratio r for v, or unfair A given X ratio r for v.

    `fair` says that in every stratum, each group gets the value v at least r times as often as any other.
    With r = 0.8 that is the four-fifths rule. Every stratum must hold every group, rows without a target
    count at their worst, and a sample's score bound on each ratio must reach r.

    `unfair` needs a ratio below r between known groups: in one stratum, or pooled over strata. A sample's
    bound allows for every stratum and pair.
    """
    step.takes(0)
    claim, data = step.claim_of(ByRatio), rows_of(theory)
    strata = data.strata(scope := theory.scope(claim))
    if claim.fair:
        bound = Bound([(strata, [favoured(claim, data, *scope.about)])], claim.ratio)
        cells = require_within(step, theory, scope, bound, Fraction(0)).cells
        _require_undenied(theory, claim)
    else:
        cells = _require_beyond(step, theory, claim, strata).cells
    step.evidence = Evidence(cells.tallies if cells else (), cells=cells)
    return claim


def _averaged_events(claim: OnAverage, data: Data, strata: Strata) -> list[Events]:
    """Return what a `fair` must hold of, or what is tried for an `unfair`."""
    values, events = data.possible(*strata.scope.about), list[Events]()
    if claim.cutoffs:
        ordered = Cumulative.of(strata)
        events.append((ordered, ordered.cutoffs if claim.fair else ordered.tested))
    if claim.fair or len(values) <= FINE:
        events.append((strata, values[-1:] if len(values) == 2 else values))  # Of two, one mirrors the other.
    return events


def _least(theory: Theory, claim: _Measured, strata: Strata, level: Fraction) -> Limit:
    """Return the lower bound, between known groups, that could show the claim's `unfair` in these counts."""
    data = rows_of(theory)
    match claim:
        case AtCutoffs():
            ordered = Cumulative.of(strata)
            bound = Bound([(ordered, ordered.tested)])
        case OnAverage():
            bound = Bound(_averaged_events(replace(claim, fair=False), data, strata), aggregate="mean")
        case ByRatio():
            value, values = favoured(claim, data, theory.about(claim)), data.values(*strata.scope.about)
            spellings = [spelt for spelt in values if value in (spelt, Value(spelt.spelling))]
            bound = Bound([(strata, spellings)], claim.ratio)
    return bound.between_known().lower(level)


def _require_beyond(step: Step, theory: Theory, claim: _Measured, strata: Strata) -> Limit:
    least = _least(theory, claim, strata, theory.level)
    require(least.size > claim.tolerance, no.NotShown())
    compares(step, theory)
    return least


def _require_undenied(theory: Theory, claim: _Measured) -> None:
    """Refuse a `fair` whose opposite shows, far beyond chance, once spellings are kept apart."""
    data = rows_of(theory)
    for variable, apart in data.respelt(theory.scope(claim)):
        strata = data.strata(apart)
        least = _least(theory, claim, replace(strata, exact=not strata.whole), theory.alpha / FAR)
        require(least.size <= claim.tolerance, SpellingsDiffer(variable))
