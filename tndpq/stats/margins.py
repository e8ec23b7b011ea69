"""One-sided bounds on gaps between shares, from each share's score interval (Newcombe's method).

Means of draws in [0, 1] vary less than counts with the same mean, so the bounds hold for them too.

Each share gets Wilson's limits with a continuity correction, or Byar's Poisson limit where that is wider,
as it is for a few hits. A ratio is below r when r times one share less the other is positive, so the same
bound serves it.

The mean absolute gap weights each stratum by one group's rows, and each group has its own. Its bound adds
the strata's weighted reaches in squares, with a term for the chance in the weights. Noise only widens an
absolute gap, which is safe for `fair`. For `unfair`, each gap is first shrunk by its standard error, or the
signed mean is used.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from tndpq.kernel.trusted import Extreme, Shares, Weight
from tndpq.kernel.values import Key
from tndpq.stats.exact import Floats
from tndpq.stats.rates import require_level, require_size
from tndpq.stats.tails import normal_quantile

_ROUNDING = 1e-9


class Reach(NamedTuple):
    """Each share at its least and at its most, and how far chance may carry it `below` and `above`."""

    least: Floats
    most: Floats
    below: Floats
    above: Floats


def _quantile(level: Fraction) -> float:
    require_level(level)
    return normal_quantile(level)


def _lower(k: Floats, n: Floats, z: float) -> Floats:
    """Return Wilson's limit with a continuity correction, or Byar's for a few hits, where that is lower."""
    early = np.maximum(k - 0.5, 0)
    wilson = early**2 / n / (early + z * z / 2 + z * np.sqrt(early * (1 - early / n) + z * z / 4))
    some = np.maximum(k, 1e-9)
    byar = k / n * np.maximum(1 - 1 / (9 * some) - z * np.sqrt((1 - wilson) / some) / 3, 0) ** 3
    return np.asarray(np.minimum(wilson, byar))


def reach(cells: Sequence[Shares], z: float) -> Reach:
    """Return the reach of each share, with a row for each cell and a column for each event."""
    require_size(max(cell.n + cell.blank for cell in cells))
    hits = np.array([cell.hits for cell in cells], dtype=np.float64)
    blank = np.array([[cell.blank] for cell in cells], dtype=np.float64)
    n = np.array([[cell.n] for cell in cells], dtype=np.float64) + blank
    least, misses = hits / n, np.maximum(n - hits - blank, 0)
    return Reach(least, (hits + blank) / n, least - _lower(hits, n, z), misses / n - _lower(misses, n, z))


def together(up: Reach, down: Reach, factor: float = 1) -> Floats:
    """Return how far chance may raise factor × one share, less another.

    Two reaches add in squares. But as they use up the room to 0 or 1, that falls short, and they add in full.
    """
    rise, fall = factor * up.above, down.below
    used = (up.above / np.maximum(1 - up.most, 1e-15)) ** 2 + (fall / np.maximum(down.least, 1e-15)) ** 2
    squared = np.hypot(rise, fall)
    return np.asarray(squared + (rise + fall - squared) * np.minimum(used / 2, 1))


def opposite(shares: Reach) -> Reach:
    """Return the reach of the shares outside each event."""
    return Reach(1 - shares.most, 1 - shares.least, shares.above, shares.below)


def extreme_gap(cells: Sequence[Shares], factor: Fraction, level: Fraction, surely: bool) -> Extreme:
    """Return the highest bound on factor × one share less another, over events and ordered pairs of cells."""
    every, scale = reach(cells, _quantile(level)), float(factor)
    # Two reaches together are at most their sum, and at least that over √2. So each cell has a ceiling.
    if surely:
        highs, lows = every.least - every.below / sqrt(2), every.most + every.above / sqrt(2)
    else:
        highs, lows = every.most + every.above, every.least - every.below
    ceilings = (scale * highs - lows.min(axis=0)).max(axis=1) + _ROUNDING
    best = (-inf, 0, 0, 0)
    for one in (-ceilings).argsort().tolist():
        if ceilings[one] < best[0]:
            break
        own = Reach(*(part[one] for part in every))
        if surely:
            bounds = scale * own.least - every.most - together(opposite(own), opposite(every), scale)
        else:
            bounds = scale * own.most - every.least + together(own, every, scale)
        bounds[one] = -inf
        other, event = divmod(int(bounds.argmax()), bounds.shape[1])
        best = max(best, (min(1.0, float(bounds[other, event])), -one, other, event))
    size, negated, other, event = best
    return Extreme(Fraction(size), event, -negated, other)


def ordered_gap(cells: Sequence[Shares], factor: Fraction, level: Fraction) -> Fraction:
    """Return the highest upper bound on factor × one cell's share less that of a later cell."""
    every, scale, most = reach(cells, _quantile(level)), float(factor), -1.0
    for one in range(len(cells) - 1):
        own, later = Reach(*(part[one] for part in every)), Reach(*(part[one + 1 :] for part in every))
        most = max(most, float((scale * own.most - later.least + together(own, later, scale)).max()))
    return Fraction(min(1.0, most))


def mean_gap(
    groups: Sequence[Mapping[Key, Shares]],
    rows: Sequence[Weight],
    both_ways: bool,
    level: Fraction,
    surely: bool,
) -> Extreme:
    """Return the highest bound on one group's mean absolute gap to another, over pairs and events."""
    if not (cells := [cell for strata in groups for cell in strata.values()]):
        return Extreme(Fraction(not surely), 0, 0, 1)
    z = _quantile(level / 3 if surely else level)  # A lower bound is the best of three.
    places: dict[Key, int] = {}
    index = (
        [group for group, strata in enumerate(groups) for _ in strata],
        [places.setdefault(key, len(places)) for strata in groups for key in strata],
    )
    # By group, stratum and event. A cell without rows weighs nothing.
    sizes = np.zeros((len(groups), len(places)))
    shares = np.zeros((len(Reach._fields), *sizes.shape, len(cells[0].hits)))
    sizes[index], shares[:, *index] = [cell.n + cell.blank for cell in cells], reach(cells, z)
    extremes = []
    for one in range(len(groups) if both_ways else len(groups) - 1):
        others = np.r_[: one if both_ways else 0, one + 1 : len(groups)]
        matched = sizes[one] * (sizes[others] > 0)
        own, other = Reach(*shares[:, one]), Reach(*shares[:, others])
        bounds = _mean_bounds(own, other, matched, float(rows[one]) or 1, z, surely)
        place, event = divmod(int(bounds.argmax()), bounds.shape[1])
        extremes.append(Extreme(Fraction(float(bounds.max().clip(0, 1))), event, one, int(others[place])))
    return max(extremes, key=lambda extreme: extreme.size)


def _mean_bounds(own: Reach, others: Reach, matched: Floats, rows: float, z: float, surely: bool) -> Floats:
    """Return a bound for each other group and event. `matched` has the rows that meet it, by stratum."""
    weights, lone = matched[:, None] / rows, (rows - matched.sum(axis=1))[:, None, None] / rows
    rise, fall = together(own, others), together(others, own)
    either = np.maximum(rise, fall)

    def bound(gaps: Floats, lone_gap: float, noise: Floats, sign: int) -> Floats:
        mean = weights @ gaps + lone * lone_gap
        spread = (
            weights @ (gaps - mean) ** 2 + lone * (lone_gap - mean) ** 2
        )  # The weights are estimates too.
        margin = np.sqrt(weights**2 @ noise**2 + z * z * spread / rows) + z / rows
        return np.asarray(mean + sign * margin)[:, 0]

    if not surely:
        return bound(np.maximum(own.most - others.least, others.most - own.least), 1, either, 1)
    # A gap seen is on average too wide, but by less than its standard error.
    gaps = own.least - others.least
    ways = [(gaps, fall), (-gaps, rise), (np.abs(gaps) - either / z, either)]
    return np.asarray(np.max([bound(signed, 0, noise, -1) for signed, noise in ways], axis=0))
