"""Finds the reservations of a verdict. They depend on what it says and rests on, not on its rule."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from typing import cast

from tndpq.kernel import reservations as doubt
from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.graph import reachable
from tndpq.kernel.judgments import (
    AtCutoffs,
    ByRatio,
    CausalClaim,
    Change,
    Fairness,
    FairnessClaim,
    Judgment,
    OnAverage,
    ValueFairness,
)
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.rules.interventions import given_parents, promised
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.guards.omitted import CLEAR_GAP, incomplete_rows, undrawn_rows
from tndpq.kernel.table.pairs import GapAt, Paired
from tndpq.kernel.table.rules.classifier_comparison import paired
from tndpq.kernel.table.source import FAR, Data
from tndpq.kernel.table.strata import PAIRS, Strata
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import Table, rejects
from tndpq.kernel.values import MISSING, Key, Value

_FEW_VALUES, _FEWEST_ROWS = 10, 10


def reservations_of(theorem: Theorem, theory: Theory) -> Iterable[Reservation]:
    """Of a `FairnessClaim` or a `Change` that holds outright."""
    return dict.fromkeys((*theorem.basis.reservations, *_own(theorem, theory)))


def _own(theorem: Theorem, theory: Theory) -> Iterator[Reservation]:
    said, source = cast(FairnessClaim | Change, theorem.judgment), theory.source
    if isinstance(source, Data) and source.sampled:
        yield from _dependence(said, source.table, theory)
    if not (said.fair if isinstance(said, FairnessClaim) else not said.worse):
        return
    if said.tolerance >= 1 and not isinstance(said, ValueFairness):
        yield doubt.VacuousTolerance()
    if theorem.rests("untested"):
        seen = theorem.evidence.scrutiny
        yield doubt.Untested(seen.coverage, seen.missed) if seen and seen.untested else doubt.Untested()
    if theory.model and not theory.model.plain.read:
        yield doubt.ConstantModel()
    if not isinstance(source, Data):
        return
    yield from source.table.reservations
    about = theory.about(said) if isinstance(said, FairnessClaim) else said.new
    scope = Scope(said.protected, (about,), said.given, said.among)
    if not source.answers(scope.among, EVERYONE) or any(map(source.lacks, (*said.variables, about))):
        return
    yield from incomplete_rows(theorem, scope, theory, source)
    if theory.undrawn is not None:
        for claim, where in _observable(said, scope, theory):
            found = [*undrawn_rows(replace(theorem, judgment=cast(Judgment, claim)), where, theory, source)]
            yield from found or _joint_over_all_rows(claim, where, theory, theory.undrawn)
    if said.protected[1:] and not theorem.rests("untested"):
        yield from _single_groups(source, scope)
    if fixed := _fixed_target(source, scope, theory, theorem.assumed):
        yield fixed
    elif isinstance(said, ByRatio) and not _is_given(source, about, favoured(said, source, about)):
        yield doubt.NobodyFavoured(about, said.favourable)
    elif isinstance(said, FairnessClaim):
        yield from _of_shares(theorem, said, source, scope, theory)
    else:
        yield from _of_change(said, paired(theory, said), scope, theory.alpha)


def _dependence(said: FairnessClaim | Change, table: Table, theory: Theory) -> Iterator[Reservation]:
    about = (theory.about(said),) if isinstance(said, FairnessClaim) else (said.new, said.old)
    held = tuple(name for name in said.variables if name not in said.among.variables)
    yield from table.doubts(said.protected, about, held)
    if (by := table.sliced_by) in said.variables and by not in said.among.single.variables:
        yield doubt.AcrossSlices(str(by))


def _observable(
    said: FairnessClaim | Change, scope: Scope, theory: Theory
) -> list[tuple[FairnessClaim | Change, Scope]]:
    """What the rows can be held to: the claim itself, or the independences that a causal one promises."""
    if not isinstance(said, CausalClaim):
        return [(said, scope)]
    parts = (said.protected, *((name,) for name in said.protected))
    scopes = dict.fromkeys((scope, *(given_parents(theory, part, scope.about) for part in parts)))
    return [
        (Fairness(True, each.groups, each.given, said.tolerance, said.on, each.among), each)
        for each in scopes
        if promised(theory, each)
    ]


def _joint_over_all_rows(
    said: FairnessClaim | Change, scope: Scope, theory: Theory, every: Data
) -> Iterator[Reservation]:
    """Under `unit`, a gap that all the rows show only in several values together, or by changing sides."""
    claim, level = replace(said, tolerance=said.tolerance or CLEAR_GAP), theory.alpha / FAR
    found: Iterable[Reservation] = ()
    if isinstance(claim, Change):
        found = _of_change(claim, paired(replace(theory, source=every), claim), scope, level)
    elif isinstance(claim, Fairness | OnAverage) and scope.about[0] not in every.ordered:
        found = _joint_gap(claim, every, scope, level)
    for each in found:
        match each:
            case doubt.JointGap(gap=gap) | doubt.JointChange(change=gap) | doubt.ChangedSides(new_gap=gap):
                yield doubt.GapOverAllRows(gap)


def _single_groups(data: Data, scope: Scope) -> Iterator[Reservation]:
    groups = data.strata(scope).group_rows
    for at, name in enumerate(scope.groups):
        if len({group[at] for group in groups} - {MISSING}) < 2:
            yield doubt.SingleGroup(name)


def _is_given(data: Data, variable: str, value: Value) -> bool:
    tally = data.tally(EVERYONE, Context.of([variable], [value]))
    return bool(tally and tally.total)


def _fixed_target(data: Data, scope: Scope, theory: Theory, assumed: bool) -> Reservation | None:
    """The reservation, if no two people who are compared could have had different results."""
    (about,) = scope.about
    if _is_constant(data, about):
        return doubt.ConstantTarget(about)
    behind = set(reachable(theory.defined, [about]))
    held: Names = (*scope.given, *scope.among.variables)
    if assumed:  # A rule that a `let` writes out may be shown by the graph to read only what is given.
        held = tuple(name for name in held if name not in behind)
    sharing = next((name for name in held if behind.intersection(reachable(theory.defined, [name]))), None)
    if sharing is None:
        return None
    strata = data.strata(scope)
    for key in strata.compared:
        if len({outcome for group in strata.groups(key) for outcome in strata.outcomes(key, group)}) > 1:
            return None
    return doubt.TargetGiven(about, sharing)


def _is_constant(data: Data, variable: str) -> bool:
    """Probabilities are told by their variance, since they may be too many to list."""
    if variable != data.table.probability_variable:
        results = data.table.count((variable,))
        return len(results) <= 2 and sum(cell != MISSING for (cell,) in results) < 2
    tallies = (data.tally(EVERYONE, Context.of([variable], [value])) for value in data.values(variable))
    return all(each is None or each.n * (each.squares or 0) == each.total**2 for each in tallies)


def _of_shares(
    theorem: Theorem, said: FairnessClaim, data: Data, scope: Scope, theory: Theory
) -> Iterator[Reservation]:
    (about,) = scope.about
    at_cutoffs = isinstance(said, AtCutoffs) or (isinstance(said, OnAverage) and said.cutoffs)
    by_value = theorem.rests("strata")  # Some step bounded each value's share, and nothing else.
    in_order = at_cutoffs or (theorem.assumed and not by_value and about in data.ordered)
    if not (in_order or isinstance(said, ByRatio)) and seldom_repeats(data, about):
        yield doubt.RareValues(about, len(data.values(about)))
        return
    if theorem.assumed and data.sampled and not theorem.rests("untested"):
        yield from _seen_beyond(said, data, scope)
    bounded = by_value or not theorem.assumed
    if bounded and said.tolerance and not in_order and isinstance(said, Fairness | OnAverage):
        widest = theorem.evidence.widest
        # Half of the values, or fewer, make up the widest gap in any set of them.
        if widest is None or widest * (len(data.values(about)) // 2) > said.tolerance:
            yield from _joint_gap(said, data, scope, theory.alpha)


def seldom_repeats(data: Data, target: str) -> bool:
    """Whether most of a sample's rows have a target value that is too rare for any test to show a shift."""
    if data.exact or target == data.table.probability_variable:
        return False
    counts = data.table.count((target,)).values()
    return len(counts) > _FEW_VALUES and 2 * sum(n for n in counts if n < _FEWEST_ROWS) >= sum(counts)


def _seen_beyond(said: FairnessClaim, data: Data, scope: Scope) -> Iterator[Reservation]:
    """Two groups' rates are pooled over their strata with Mantel and Haenszel's weights."""
    if isinstance(said, ByRatio):
        strata, values = data.strata(scope), [favoured(said, data, *scope.about)]
    elif said.tolerance:
        strata, values = data.views(scope)[0]
    else:
        return
    if strata.pairs * len(values) > PAIRS:  # Then the graph is untested already.
        return
    for pair, keys in strata.paired(lambda group: MISSING not in group).items():
        for value in values:
            tallies = strata.tallies(pair, keys, value)
            weight = sum(Fraction(one.n * other.n, one.n + other.n) for one, other in tallies)
            first = sum(Fraction(one.total * other.n, one.n + other.n) for one, other in tallies)
            second = sum(Fraction(other.total * one.n, one.n + other.n) for one, other in tallies)
            low, high = sorted((Fraction(first, weight), Fraction(second, weight)))
            if low < said.ratio * high if isinstance(said, ByRatio) else high - low > said.tolerance:
                yield doubt.SeenBeyond(high - low, low / high if isinstance(said, ByRatio) else None)
                return


def _joint_gap(said: FairnessClaim, data: Data, scope: Scope, alpha: Fraction) -> Iterator[Reservation]:
    """Among three values or fewer, several together have the gap of the one that is left."""
    (about,), strata = scope.about, data.strata(scope)
    if len(values := data.values(about)) < 4:
        return
    # Noise alone adds up over many values, so the groups must also be shown to differ at all.
    if data.sampled and not rejects(data.dependence(scope, alpha), alpha):
        return
    widest: tuple[Fraction, tuple[Value, ...]] = (Fraction(0), ())
    for pair in combinations(sorted(strata.group_rows), 2):
        gaps = {key: _total_variation(strata, key, pair, values) for key in strata.compared}
        gap, favouring = max(gaps.values(), default=widest)
        if isinstance(said, OnAverage):
            gap = max(
                Fraction(sum(strata.rows(key, group) * each for key, (each, _) in gaps.items() if each), rows)
                for group in pair
                if (rows := strata.group_rows[group])
            )
        widest = max(widest, (gap, favouring))
    if widest[0] > said.tolerance:
        yield doubt.JointGap(about, widest[1], widest[0], strata.by_probability)


def _total_variation(
    strata: Strata, key: Key, pair: tuple[Key, Key], values: list[Value]
) -> tuple[Fraction, tuple[Value, ...]]:
    """Two groups' widest gap in any set of values, in one stratum, and that set."""
    if not strata.groups(key) >= set(pair):
        return Fraction(0), ()
    rows, others = (strata.rows(key, group) for group in pair)
    hits = (strata.hits(key, group, values) for group in pair)
    excess = {value: one * others - other * rows for value, one, other in zip(values, *hits, strict=True)}
    favouring = tuple(value for value in values if excess[value] > 0)
    return Fraction(sum(excess[value] for value in favouring), rows * others), favouring


def _of_change(said: Change, pairs: Paired, of_new: Scope, alpha: Fraction) -> Iterator[Reservation]:
    data, scope = pairs.data, pairs.scope
    turned = [(gap, at) for at in pairs.places() if (gap := pairs.reversal(at, said.tolerance, alpha))]
    if turned:
        gap, place = max(turned)
        olds = (side.shares()[0] for side in pairs.sides(place))
        (low, behind), (high, ahead) = sorted(zip(olds, (place.one, place.other), strict=True))
        cells = (scope.cell(place.stratum, group) for group in (ahead, behind))
        yield doubt.ChangedSides(next(cells), next(cells), high - low, gap)
    elif said.cutoffs:
        return
    elif seldom_repeats(data, said.new):
        yield doubt.RareValues(said.new, len(data.values(said.new)))
    elif len(pairs.values) > 3 and (data.exact or rejects(data.dependence(of_new, alpha), alpha)):
        change, values = max(_joint_change(pairs, *pair) for pair in pairs.group_pairs())
        if change > said.tolerance:
            yield doubt.JointChange((said.old, said.new), values, change)


def _joint_change(pairs: Paired, stratum: Key, one: Key, other: Key) -> tuple[Fraction, tuple[Value, ...]]:
    """An upper bound on how far the gap in any set of values has widened or changed sides, and a set.

    For any k from 0 to 1, the total variation of (new gaps - k · old gaps) is such a bound.
    """
    gaps = {}
    for value in pairs.values:
        first, second = (side.shares() for side in pairs.sides(GapAt(stratum, one, other, value)))
        gaps[value] = first[0] - second[0], first[1] - second[1]
    before, after = (sum(map(abs, each), Fraction(0)) for each in zip(*gaps.values(), strict=True))
    bounds = []
    for kept in {after / before if after < before else 1, *(Fraction(quarters, 4) for quarters in range(5))}:
        excess = {value: new - kept * old for value, (old, new) in gaps.items() if new > kept * old}
        bounds.append((sum(excess.values(), Fraction(0)), tuple(excess)))
    return min(bounds)
