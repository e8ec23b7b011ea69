"""Where and by how much groups differ. This only describes a finding."""

from collections.abc import Sequence
from fractions import Fraction
from math import inf, sqrt

from tndpq.auditing.labels import labelled
from tndpq.auditing.results import AverageGap
from tndpq.kernel.table.bounds import paired_tallies
from tndpq.kernel.table.cutoffs import Cumulative
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.values import Value
from tndpq.prover.contrasts import FEWEST_ROWS, Contrast, kernel_limits, ranked, rough_limits, telling_values

COMPARED = 30
"""Of more groups, or values, the rest are left out."""

_FOUR_FIFTHS = 0.8


def telling(data: Data, strata: Strata) -> Sequence[Value]:
    """Return the values worth comparing, or of numbers in order, the cutoffs."""
    return strata.tried if isinstance(strata, Cumulative) else telling_values(data, *strata.scope.about)


def telling_cells(data: Data, strata: Strata, witness: Contrast | None, level: Fraction) -> list[Contrast]:
    """Return the clearest pair of cells in each stratum, the strongest first. A witness is its own's."""
    values = telling(data, strata)
    if data.exact:
        cells = ranked(strata, values, kernel_limits(strata, level))
    else:
        limits = rough_limits(level / max(1, strata.pairs * len(values)))
        cells = ranked(strata, values, limits, FEWEST_ROWS)
    return [witness if witness and pair.known and pair.stratum == witness.stratum else pair for pair in cells]


def lowest_ratio(
    data: Data, strata: Strata, level: Fraction, values: Sequence[Value] = ()
) -> Contrast | None:
    """Return the two cells whose ratio is most surely low, as it may be for a small gap."""
    limits = kernel_limits(strata, level) if data.exact else rough_limits(level)
    usual, pairs = telling(data, strata), []
    if not values and len(usual) == 1 and not isinstance(strata, Cumulative):
        values = data.possible(*strata.scope.about)
    for key in (key for key in strata.compared if not strata.alike(key)):
        for value in values or strata.values(key):
            tallies = {group: strata.tally(key, group, value) for group in sorted(strata.groups(key))}
            ends = {group: limits(tally) for group, tally in tallies.items()}
            higher = max(ends, key=lambda group: ends[group][0])
            if below := [group for group in ends if tallies[group].mean < tallies[higher].mean]:
                lower = min(below, key=lambda group: ends[group][1])
                most = float(ends[lower][1] / ends[higher][0]) if ends[higher][0] > 0 else inf
                pairs.append(Contrast(key, value, higher, lower, (tallies[higher], tallies[lower]), most))
    # Of two values the usual one is named, unless the other shows more.
    return min(
        pairs,
        key=lambda pair: (
            min(pair.score, _FOUR_FIFTHS),
            pair.value not in usual,
            pair.score,
            -pair.gap,
            pair.stratum,
            pair.value,
        ),
        default=None,
    )


def effect(
    data: Data, strata: Strata, level: Fraction, order: Sequence[str], values: Sequence[Value] = ()
) -> AverageGap | None:
    """Return the clearest average gap. Its limits allow for its having been picked."""
    sizes = strata.group_rows
    largest = set(sorted(sizes, key=lambda group: (-sizes[group], group))[:COMPARED])
    values, best, clearest = values or telling(data, strata)[:COMPARED], None, -1.0
    averaged = sorted(paired_tallies(strata, values, largest), key=lambda compared: compared[0])
    for pair, value, tallies in averaged:
        weights = [float(one.n * other.n / (one.n + other.n)) for one, other in tallies]
        gaps = (float(one.total / one.n) - float(other.total / other.n) for one, other in tallies)
        gap = sum(weight * part for weight, part in zip(weights, gaps, strict=True)) / sum(weights)
        if (clarity := round(abs(gap) * (1 if data.exact else sqrt(sum(weights))), 9)) > clearest:
            best, clearest = (value, pair, tallies, Fraction(round(gap, 12))), clarity
    if best is None:
        return None
    value, (first, second), tallies, size = best
    low = high = size
    if not data.exact:
        size, low, high = data.statistics.average_gap(tallies, level / len(averaged))
    if size < 0:
        first, second, size, low, high = second, first, -size, -high, -low
    higher, lower = (labelled(strata.scope.groups, group, order) for group in (first, second))
    return AverageGap(
        str(strata.label(value)), higher, lower, float(size), float(low), float(high), len(tallies)
    )
