"""What a bound on each value's gap leaves unseen: several values together, a change of sides, or no room."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, permutations
from typing import cast

from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import Change, FairnessClaim, OnAverage
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.table import reservations as reserved
from tndpq.kernel.table.guards.shares import rare_values
from tndpq.kernel.table.pairs import GapAt, Paired
from tndpq.kernel.table.ranking import Point, Points, ranked_pairs
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.trusted import Weight, rejects
from tndpq.kernel.values import MISSING, Key, Value

_FEW = Fraction(1, 10)


def joint_gap(verdict: FairnessClaim, data: Data, scope: Scope, alpha: Fraction) -> Iterator[Reservation]:
    """Yield a reservation if the gap in some set of values exceeds the tolerance."""
    (about,), strata = scope.about, data.strata(scope)
    if len(values := data.values(about)) < 4:  # Then several together have the gap of the one that is left.
        return
    # Noise alone adds up over many values, so the groups must also be shown to differ at all.
    if data.sampled and not rejects(data.dependence(scope, alpha), alpha):
        return
    shares = {key: _shares(strata, key, values) for key in strata.compared}
    gap, key, *pair = next(widest_sets(shares.items()), (Fraction(0), (), (), ()))
    if gap > verdict.tolerance and isinstance(verdict, OnAverage):  # No mean exceeds the widest gap.
        gap, key, *pair = max(
            _mean_variation(strata, shares, *pair) for pair in permutations(strata.group_rows, 2)
        )
    if gap > verdict.tolerance:
        first, second = (shares[key][group] for group in sorted(pair))
        favouring = tuple(
            value for value, one, other in zip(values, first, second, strict=True) if one > other
        )
        yield reserved.JointGap(about, favouring, gap, strata.by_probability)


def widest_sets(strata: Iterable[tuple[Key, Points]]) -> Iterator[tuple[Fraction, Key, Key, Key]]:
    """Yield each two groups' total variation in each stratum, from their shares, the widest first."""
    searches = (
        (key, shares, {group: _negated(own) for group, own in shares.items()}) for key, shares in strata
    )
    return ranked_pairs(searches, _total_excess)


def _negated(shares: Point) -> Point:
    return tuple(-share for share in shares)


def _total_excess(shares: Point, negated: Point) -> Fraction:
    return sum(
        (max(one + other, Fraction(0)) for one, other in zip(shares, negated, strict=True)), Fraction(0)
    )


def _shares(strata: Strata, key: Key, values: Sequence[Value]) -> Points:
    return {
        group: tuple(Fraction(hits, strata.rows(key, group)) for hits in strata.hits(key, group, [*values]))
        for group in strata.groups(key)
    }


def _mean_variation(
    strata: Strata, shares: Mapping[Key, Points], own: Key, other: Key
) -> tuple[Fraction, Key, Key, Key]:
    """Return two groups' total variation, averaged over the first one's rows, and where it is widest."""
    both = (key for key, groups in shares.items() if own in groups and other in groups)
    gaps = {key: _total_excess(shares[key][own], _negated(shares[key][other])) for key in both}
    mean = Fraction(sum(strata.rows(key, own) * gap for key, gap in gaps.items()), strata.group_rows[own])
    return mean, max(gaps, key=gaps.__getitem__, default=()), own, other


def reservations_of_change(claim: Change, data: Data, alpha: Fraction) -> Iterator[Reservation]:
    scope = Scope(claim.protected, (claim.old, claim.new), claim.given, claim.among)
    pairs, of_new = Paired(data, scope, claim.cutoffs), scope._replace(about=(claim.new,))
    if turned := next(pairs.reversals(claim.tolerance, alpha), None):
        gap, place = turned
        olds = (side.shares()[0] for side in pairs.sides(place))
        (low, behind), (high, ahead) = sorted(zip(olds, (place.one, place.other), strict=True))
        yield reserved.ChangedSides(
            scope.cell(place.stratum, ahead), scope.cell(place.stratum, behind), high - low, gap
        )
    elif constant := _nearly_constant(claim, pairs):
        yield constant
    elif claim.cutoffs:
        return
    elif rare := rare_values(data, claim.new):
        yield rare
    elif len(pairs.values) > 3 and (data.exact or rejects(data.dependence(of_new, alpha), alpha)):
        change, values = claim.tolerance, tuple[Value, ...]()
        for ceiling, key, one, other in widest_sets(
            (key, _moves(pairs, key)) for key in pairs.strata.compared
        ):
            if ceiling <= change:
                break
            if one < other:
                change, values = max((change, values), _joint_change(pairs, key, one, other))
        if change > claim.tolerance:
            yield reserved.JointChange((claim.old, claim.new), values, change)


def _nearly_constant(claim: Change, pairs: Paired) -> Reservation | None:
    """Return a reservation if the rows that do not get the commonest new decision have become too few.

    They are counted in the whole table, since a good classifier does give nearly all positives one decision.
    """
    every = cast(Mapping[Key, Weight], pairs.data.table.count(pairs.scope.about))
    counts = {both: n for both, n in every.items() if MISSING not in both}
    old, new = defaultdict[Value, Weight](int), defaultdict[Value, Weight](int)
    for (before, after), n in counts.items():
        old[before] += n
        new[after] += n
    if not (rows := sum(counts.values())):
        return None
    value = max(sorted(new), key=new.__getitem__)
    if claim.ratio and value != claim.favourable:  # A ratio of rare results can still fall.
        return None
    was, rest = (1 - Fraction(own[value], rows) for own in (old, new))
    if rest < min(_FEW, was / 4) or (rest < was / 2 and not (claim.ratio or _has_room(claim, pairs, value))):
        return reserved.NearlyConstant(claim.new, value, 1 - was, 1 - rest)
    return None


def _has_room(claim: Change, pairs: Paired, value: Value) -> bool:
    """Return whether a gap would have widened, had two groups' other decisions all gone to the smaller."""
    for key in pairs.strata.compared:
        sides = [pairs.crossing(key, group, value) for group in pairs.strata.groups(key)]
        for one, other in combinations(sides, 2):
            rest = sum(side.n - side.both - side.new for side in (one, other))
            if (
                Fraction(rest, min(one.n, other.n))
                > abs(one.shares()[0] - other.shares()[0]) + claim.tolerance
            ):
                return True
    return False


def _moves(pairs: Paired, stratum: Key) -> Points:
    """Return how far each group's share of each value has moved. That bounds `_joint_change`, as k = 1."""
    shares = {
        group: [pairs.crossing(stratum, group, value).shares() for value in pairs.values]
        for group in pairs.strata.groups(stratum)
    }
    return {group: tuple(new - old for old, new in both) for group, both in shares.items()}


def _joint_change(pairs: Paired, stratum: Key, one: Key, other: Key) -> tuple[Fraction, tuple[Value, ...]]:
    """Return an upper bound on how far the gap in any set of values has widened or changed sides, and a set.

    For any k from 0 to 1, the total variation of (new gaps - k · old gaps) is such a bound.
    """
    gaps = {}
    for value in pairs.values:
        first, second = (side.shares() for side in pairs.sides(GapAt(stratum, one, other, value)))
        gaps[value] = first[0] - second[0], first[1] - second[1]
    before, after = (sum(map(abs, sizes), Fraction(0)) for sizes in zip(*gaps.values(), strict=True))
    bounds = []
    for kept in {after / before if after < before else 1, *(Fraction(quarters, 4) for quarters in range(5))}:
        excess = {value: new - kept * old for value, (old, new) in gaps.items() if new > kept * old}
        bounds.append((sum(excess.values(), Fraction(0)), tuple(excess)))
    return min(bounds)
