"""One-sided bounds on gaps between shares, from each share's score interval (Newcombe's method).

Means of draws in [0, 1] vary less than counts with the same mean, so the bounds hold for them too.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from tndpq.kernel.trusted import Extreme, Shares
from tndpq.stats.exact import Floats
from tndpq.stats.rates import require_level, require_size
from tndpq.stats.tails import normal_quantile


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
    """Wilson's limit with a continuity correction. For a few hits it is too high, and Byar's takes over."""
    early = np.maximum(k - 0.5, 0)
    wilson = early**2 / n / (early + z * z / 2 + z * np.sqrt(early * (1 - early / n) + z * z / 4))
    some = np.maximum(k, 1e-9)
    byar = k / n * np.maximum(1 - 1 / (9 * some) - z * np.sqrt((1 - wilson) / some) / 3, 0) ** 3
    return np.asarray(np.minimum(wilson, byar))


def reach(cells: Sequence[Shares], z: float) -> Reach:
    """A row for each cell, and a column for each event."""
    require_size(max(cell.n + cell.blank for cell in cells))
    hits = np.array([cell.hits for cell in cells], dtype=np.float64)
    blank = np.array([[cell.blank] for cell in cells], dtype=np.float64)
    n = np.array([[cell.n] for cell in cells], dtype=np.float64) + blank
    least, misses = hits / n, np.maximum(n - hits - blank, 0)
    return Reach(least, (hits + blank) / n, least - _lower(hits, n, z), misses / n - _lower(misses, n, z))


def together(up: Reach, down: Reach, factor: float = 1) -> Floats:
    """How far chance may raise factor × one share, less another.

    Two reaches add in squares. But as they use up the room to 0 or 1, that falls short, and they add in full.
    """
    rise, fall = factor * up.above, down.below
    used = (up.above / np.maximum(1 - up.most, 1e-15)) ** 2 + (fall / np.maximum(down.least, 1e-15)) ** 2
    squared = np.hypot(rise, fall)
    return np.asarray(squared + (rise + fall - squared) * np.minimum(used / 2, 1))


def opposite(shares: Reach) -> Reach:
    """Of the rows outside each event."""
    return Reach(1 - shares.most, 1 - shares.least, shares.above, shares.below)


def extreme_gap(cells: Sequence[Shares], factor: Fraction, level: Fraction, surely: bool) -> Extreme:
    """Over events and ordered pairs of cells, the highest bound on factor × one share less the other."""
    every, found, scale = reach(cells, _quantile(level)), [], float(factor)
    for one in range(len(cells)):
        own = Reach(*(part[one] for part in every))
        if surely:
            bounds = scale * own.least - every.most - together(opposite(own), opposite(every), scale)
        else:
            bounds = scale * own.most - every.least + together(own, every, scale)
        bounds[one] = -np.inf
        other, event = divmod(int(bounds.argmax()), bounds.shape[1])
        found.append(Extreme(Fraction(min(1.0, float(bounds[other, event]))), event, one, other))
    return max(found, key=lambda each: each.size)


def mean_gap(
    pairs: Sequence[tuple[Shares, Shares]], alone: Fraction, level: Fraction, surely: bool
) -> tuple[Fraction, int]:
    """Over events, the highest bound on the mean absolute gap, and that event.

    A stratum weighs by the rows of its first cell.
    """
    z = _quantile(level / 3 if surely else level)  # A lower bound is the best of three.
    one, other = (reach(cells, z) for cells in zip(*pairs, strict=True))
    rows = np.array([own.n + own.blank for own, _ in pairs], dtype=np.float64)
    total = rows.sum() + float(alone)
    weights, lone = rows / total, float(alone) / total
    rise, fall = together(one, other), together(other, one)
    either = np.maximum(rise, fall)

    def bound(gaps: Floats, lone_gap: float, noise: Floats, sign: int) -> Floats:
        """The strata's weights are estimates too."""
        mean = weights @ gaps + lone * lone_gap
        spread = weights @ (gaps - mean) ** 2 + lone * (lone_gap - mean) ** 2
        return np.asarray(mean + sign * (np.sqrt(weights**2 @ noise**2 + z * z * spread / total) + z / total))

    if surely:
        # A gap seen is on average too wide, but by less than its standard error.
        gaps = one.least - other.least
        ways = [(gaps, fall), (-gaps, rise), (np.abs(gaps) - either / z, either)]
        bounds = np.max([bound(each, 0, noise, -1) for each, noise in ways], axis=0)
    else:
        bounds = bound(np.maximum(one.most - other.least, other.most - one.least), 1, either, 1)
    return Fraction(float(bounds.max().clip(0, 1))), int(bounds.argmax())
