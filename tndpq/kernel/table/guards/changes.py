"""What a `no worse` can leave unseen: a gap that changes sides, or one in several values together."""

from collections.abc import Iterator
from fractions import Fraction

from tndpq.kernel import reservations as doubt
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import Change
from tndpq.kernel.reservation import Reservation
from tndpq.kernel.table.guards.shares import rare_values, widest_sets
from tndpq.kernel.table.pairs import GapAt, Paired
from tndpq.kernel.table.ranking import Points
from tndpq.kernel.table.source import Data
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import Key, Value


def reservations_of_change(claim: Change, data: Data, alpha: Fraction) -> Iterator[Reservation]:
    scope = Scope(claim.protected, (claim.old, claim.new), claim.given, claim.among)
    pairs, of_new = Paired(data, scope, claim.cutoffs), scope._replace(about=(claim.new,))
    if turned := next(pairs.reversals(claim.tolerance, alpha), None):
        gap, place = turned
        olds = (side.shares()[0] for side in pairs.sides(place))
        (low, behind), (high, ahead) = sorted(zip(olds, (place.one, place.other), strict=True))
        yield doubt.ChangedSides(
            scope.cell(place.stratum, ahead), scope.cell(place.stratum, behind), high - low, gap
        )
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
            yield doubt.JointChange((claim.old, claim.new), values, change)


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
