"""Where and by how much groups differ. This only describes a finding."""

from collections.abc import Sequence
from fractions import Fraction
from math import inf

import numpy as np

from tndpq.auditing.labels import labelled
from tndpq.auditing.results import AverageGap
from tndpq.kernel.table.cutoffs import Cumulative
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.values import Value
from tndpq.prover.contrasts import (
    FEWEST_ROWS,
    Contrast,
    cell_moments,
    kernel_limits,
    promising,
    ranked,
    rough_limits,
    telling_values,
)
from tndpq.stats.means import average_of_sums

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
        level /= max(1, strata.pairs * len(values))
        cells = ranked(
            promising(strata, values, level, FEWEST_ROWS), values, rough_limits(level), FEWEST_ROWS
        )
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
    if not strata.pairs or not (values := values or telling(data, strata)[:COMPARED]):
        return None
    sizes, moments = strata.group_rows, [cell_moments(strata, value) for value in values]
    groups, (stratum, group, n, *_) = list(sizes), moments[0]
    largest = sorted(sorted(range(len(groups)), key=lambda code: -sizes[groups[code]])[:COMPARED])
    # A row for each of the largest groups, of its cell in each stratum, or -1 if it has none there.
    places, column = np.full((len(largest), len(strata)), -1), np.isin(group, largest)
    places[np.searchsorted(largest, group[column]), stratum[column]] = np.flatnonzero(column)
    places = places[:, (places >= 0).sum(axis=0) > 1]
    # An exact table's weights may lie beyond the range of floats, and only their ratios matter.
    rows = np.append((n / n.max() if data.exact else n).astype(float), 0)[places]
    means = [np.asarray(cells.total / (cells.n * cells.unit), float)[places] for cells in moments]
    best, clearest, averaged = None, -1.0, 0
    for one in range(len(largest) - 1):
        (others,) = np.nonzero(np.logical_and(rows[one], rows[one + 1 :]).any(axis=1))
        if not len(others := others + one + 1):
            continue
        both = rows[one] + rows[others]
        weights = rows[one] * (rows[others] / np.where(both > 0, both, 1))
        weight = weights.sum(axis=1, keepdims=True)
        gaps = (
            np.column_stack([(weights * (mean[one] - mean[others])).sum(axis=1) for mean in means]) / weight
        )
        clarity = (abs(gaps) * (1 if data.exact else np.sqrt(weight))).round(9)
        averaged += gaps.size
        if clarity.max() > clearest:
            row, at = divmod(int(clarity.argmax()), len(values))
            best, clearest = (
                (at, one, int(others[row]), Fraction(round(float(gaps[row, at]), 12))),
                clarity.max(),
            )
    if best is None:
        return None
    at, one, other, size = best
    value, cells, first, second = values[at], moments[at], groups[largest[one]], groups[largest[other]]
    own, theirs = places[[one, other]][:, (places[[one, other]] >= 0).all(axis=0)]
    low = high = size
    if not data.exact:
        sums = ((cells.n[side], cells.total[side], cells.squares[side]) for side in (own, theirs))
        size, low, high = average_of_sums(next(sums), next(sums), cells.unit, level / averaged)
    if size < 0:
        first, second, size, low, high = second, first, -size, -high, -low
    higher, lower = (labelled(strata.scope.groups, group, order) for group in (first, second))
    return AverageGap(str(strata.label(value)), higher, lower, float(size), float(low), float(high), len(own))
