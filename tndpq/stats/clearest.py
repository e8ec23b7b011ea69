"""Which of many pairs of groups has the clearest pooled gap. It only picks: `average_gap` gives the bound.

The level still pays for every pair.
"""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Key
from tndpq.stats.rates import require_level, require_size
from tndpq.stats.tails import normal_quantile


def clearest_pair(
    strata: Sequence[Mapping[Key, Tally]], factor: Fraction, level: Fraction
) -> tuple[Key, Key]:
    """Return the two groups for which factor × one's mean less the other's has the highest lower limit."""
    require_level(level)
    groups = sorted({group for stratum in strata for group in stratum})
    places = {group: place for place, group in enumerate(groups)}
    group = np.array([places[group] for stratum in strata for group in stratum])
    n, mean, variance = np.array([_moments(tally) for stratum in strata for tally in stratum.values()]).T
    sizes = np.array([len(stratum) for stratum in strata])
    starts, sizes = np.repeat(sizes.cumsum() - sizes, sizes), np.repeat(sizes, sizes)
    scale, z, unseen = float(factor), normal_quantile(level / 2), -math.log(level / 2)
    best = -math.inf, groups[0], groups[1]
    for one, cells in enumerate(np.split(group.argsort(), np.bincount(group).cumsum()[:-1])):
        # Each of its cells, against every cell of the same stratum.
        own = np.repeat(cells, sizes[cells])
        other = np.arange(len(own)) + np.repeat(
            starts[cells] + sizes[cells] - sizes[cells].cumsum(), sizes[cells]
        )
        partners, partner = np.unique(group[other], return_inverse=True)
        first, second, both = n[own], n[other], n[own] + n[other]
        weights, gaps = first * second / both, scale * mean[own] - mean[other]
        weight = np.bincount(partner, weights)
        pooled = np.bincount(partner, weights * gaps) / weight
        stand_in = (gaps - pooled[partner]) ** 2 * (np.minimum(first, second) < 2)
        noise = np.bincount(
            partner, weights**2 * np.maximum(scale**2 * variance[own] + variance[other], stand_in)
        )
        pull = np.zeros(len(partners))
        np.maximum.at(pull, partner, np.maximum(second * scale * mean[own], first * (1 - mean[other])) / both)
        lows = np.where(partners == one, -math.inf, pooled - (z * np.sqrt(noise) + unseen * pull) / weight)
        if lows.max() > best[0]:
            best = lows.max(), groups[one], groups[partners[lows.argmax()]]
    return best[1:]


def _moments(tally: Tally) -> tuple[float, float, float]:
    """Return the number of draws, their mean, and the variance of that mean."""
    n, total, _ = tally
    require_size(n)
    scatter = n * tally.sum_of_squares - total * total
    return float(n), float(total / n), float(scatter / (n * n * (n - 1))) if n >= 2 else 0.0
