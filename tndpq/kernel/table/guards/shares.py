"""Signs that a sample is too thin for its `fair`: rare values, or a gap seen that no test confirms."""

from collections.abc import Iterator
from fractions import Fraction

from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import ByRatio, FairnessClaim
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.table import reservations as reserved
from tndpq.kernel.table.bounds import known_groups, paired_tallies
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import PAIRS

_FEW_VALUES, _FEWEST_ROWS = 10, 10


def rare_values(data: Data, target: str) -> reserved.RareValues | None:
    """Return the reservation, if most of a sample's rows have a value too rare for a test to show a shift."""
    if data.exact or target == data.table.probability_variable:
        return None
    counts = data.table.count((target,)).values()
    if len(counts) > _FEW_VALUES and 2 * sum(n for n in counts if n < _FEWEST_ROWS) >= sum(counts):
        return reserved.RareValues(target, len(data.values(target)))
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
            yield reserved.SeenBeyond(high - low, low / high if isinstance(verdict, ByRatio) else None)
            return
