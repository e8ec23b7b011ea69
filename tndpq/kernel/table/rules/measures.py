"""Rules for gaps that are measured another way: at cutoffs, on average, or as a ratio."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from tndpq.kernel.evidence import Evidence, Gap, Scope
from tndpq.kernel.judgments import AtCutoffs, ByRatio, FairnessClaim, OnAverage
from tndpq.kernel.refusal import require
from tndpq.kernel.rules.conditions import compares, favoured, rows_of
from tndpq.kernel.step import Step
from tndpq.kernel.table.bounds import ONE, mean_bound, surest, widest
from tndpq.kernel.table.cutoffs import FINE, Cumulative
from tndpq.kernel.table.reasons import (
    BlankDoubt,
    LowRatio,
    NeverExactlyEqual,
    NotShown,
    SpellingsDiffer,
    WideMean,
)
from tndpq.kernel.table.rules.fairness import require_margin
from tndpq.kernel.table.source import FAR, Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import MISSING, Value


def _require_unmerged(
    data: Data, scope: Scope, theory: Theory, shows: Callable[[Strata, Fraction], bool]
) -> None:
    """The claim's opposite does not show, far beyond chance, once spellings are kept apart."""
    for variable, apart in data.respelt(scope):
        strata = data.strata(apart)
        require(
            not shows(replace(strata, exact=not strata.whole), theory.alpha / FAR),
            SpellingsDiffer(variable),
        )


def _shown(
    step: Step, theory: Theory, claim: FairnessClaim, bound: Fraction, cells: Gap | None = None
) -> None:
    require(bound > claim.tolerance, NotShown())
    compares(step, theory)
    step.evidence = Evidence(bound=bound, cells=cells)


def tested_cutoffs(strata: Cumulative) -> list[Value]:
    return strata.cutoffs if strata.exact else strata.tried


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
    strata = data.cumulative(scope := theory.scope(claim))
    if not claim.fair:
        _shown(step, theory, claim, *surest(strata, tested_cutoffs(strata), theory.level))
        return claim
    require_margin(step, theory, claim, [(strata, None), (data.strata(scope), None)])

    def shows(apart: Strata, level: Fraction) -> bool:
        ordered = Cumulative.of(apart)
        return surest(ordered, tested_cutoffs(ordered), level)[0] > claim.tolerance

    _require_unmerged(data, scope, theory, shows)
    return claim


def _events(claim: OnAverage, data: Data, strata: Strata) -> Iterator[tuple[Strata, list[Value]]]:
    """What `fair` must hold of, or what is tried for `unfair`."""
    values = list(data.possible(*strata.scope.about))
    if claim.cutoffs:
        ordered = Cumulative.of(strata)
        yield ordered, ordered.cutoffs if claim.fair else tested_cutoffs(ordered)
    if claim.fair or len(values) <= FINE:
        yield strata, values[-1:] if len(values) == 2 else values  # Of two, one mirrors the other.


def _least_mean(claim: OnAverage, data: Data, strata: Strata, level: Fraction) -> Fraction:
    groups = [group for group in strata.group_rows if MISSING not in group]
    views = list(_events(claim, data, strata))
    bounds = (mean_bound(view, groups, values, {}, level / len(views), True) for view, values in views)
    return max((each.size for each in bounds if each), default=Fraction(0))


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
        _shown(step, theory, claim, _least_mean(claim, data, strata, theory.level))
        return claim
    data.require_groups(scope)
    require(claim.tolerance > 0 or data.exact, NeverExactlyEqual())
    groups, most = [*data.groups(scope)], Fraction(0)
    for blanks in data.fillings(scope):
        # A blank that could fall in several strata would add to the weight of each.
        require(not blanks or data.table.outputs.isdisjoint(scope.given), BlankDoubt())
        for view, values in _events(claim, data, strata):
            if found := mean_bound(view, groups, values, blanks, theory.level, surely=False):
                most = max(most, found.size)
        require(most <= claim.tolerance, BlankDoubt() if blanks else WideMean(most, claim.tolerance))
    denial = replace(claim, fair=False)
    _require_unmerged(
        data, scope, theory, lambda apart, level: _least_mean(denial, data, apart, level) > claim.tolerance
    )
    compares(step, theory)
    step.rest_on("strata")
    step.evidence = Evidence(mean=most)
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
    value = favoured(claim, data, *scope.about)
    if not claim.fair:
        bound, cells = surest(strata, [value], theory.level, claim.ratio)
        _shown(step, theory, claim, bound)
        step.evidence = Evidence(cells.tallies if cells else (), cells=cells)
        return claim
    data.require_groups(scope)
    data.require_every_group(scope)
    require(claim.ratio < ONE or data.exact, NeverExactlyEqual())
    for blanks in data.fillings(scope):
        gap = widest(strata, [value], blanks, theory.level, claim.ratio)
        higher, lower = (scope.cell(gap.stratum, group) for group in (gap.higher, gap.lower))
        doubt = BlankDoubt() if blanks else LowRatio(claim.ratio, higher, lower, *gap.tallies)
        require(gap.size <= 0, doubt)

    def shows(apart: Strata, level: Fraction) -> bool:
        spellings = [
            each for each in data.values(*apart.scope.about) if value in (each, Value(each.spelling))
        ]
        return surest(apart, spellings, level, claim.ratio)[0] > 0

    _require_unmerged(data, scope, theory, shows)
    compares(step, theory)
    step.rest_on("strata")
    step.evidence = Evidence(gap.tallies, cells=gap)
    return claim
