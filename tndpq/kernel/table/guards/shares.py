"""Gaps that a `fair` about each value's share can leave unseen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import permutations

from tndpq.kernel import reservations as doubt
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import ByRatio, FairnessClaim, OnAverage
from tndpq.kernel.reservation import Reservation
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.table.bounds import known_groups, paired_tallies
from tndpq.kernel.table.ranking import Point, Points, ranked_pairs
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import PAIRS, Strata
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import Key, Value

_FEW_VALUES, _FEWEST_ROWS = 10, 10


def rare_values(data: Data, target: str) -> doubt.RareValues | None:
    """Return the reservation, if most of a sample's rows have a value too rare for a test to show a shift."""
    if data.exact or target == data.table.probability_variable:
        return None
    counts = data.table.count((target,)).values()
    if len(counts) > _FEW_VALUES and 2 * sum(n for n in counts if n < _FEWEST_ROWS) >= sum(counts):
        return doubt.RareValues(target, len(data.values(target)))
    return None


def seen_beyond(verdict: FairnessClaim, data: Data, scope: Scope) -> Iterator[Reservation]:
    """Yield a reservation if two groups' rates, pooled as by Mantel and Haenszel, miss the verdict."""
    if isinstance(verdict, ByRatio):
        strata, values = data.strata(scope), [favoured(verdict, data, *scope.about)]
    elif verdict.tolerance:
        strata, values = data.views(scope)[0]
    else:
        return
    if strata.pairs * len(values) > PAIRS:  # Then the graph is untested already.
        return
    for _, _, tallies in paired_tallies(strata, values, known_groups(strata)):
        weight = sum(Fraction(one.n * other.n, one.n + other.n) for one, other in tallies)
        first = sum(Fraction(one.total * other.n, one.n + other.n) for one, other in tallies)
        second = sum(Fraction(other.total * one.n, one.n + other.n) for one, other in tallies)
        low, high = sorted((Fraction(first, weight), Fraction(second, weight)))
        if low < verdict.ratio * high if isinstance(verdict, ByRatio) else high - low > verdict.tolerance:
            yield doubt.SeenBeyond(high - low, low / high if isinstance(verdict, ByRatio) else None)
            return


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
        yield doubt.JointGap(about, favouring, gap, strata.by_probability)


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
