"""The stratified test on numbers. Under the null, they are shuffled within each stratum.

Two tests share the level:

- *shift*, with four fifths: van Elteren's. One group ranks higher than the rest, over all strata.
- *shape*: the test on counts, of the fifth of its stratum that a row lies in. It finds differences in
  spread, and shifts that cancel between strata.

A row's score is its mean rank in its stratum of n rows, over n + 1. With more than two groups, the shift's
p-value is multiplied by their number. Its tail is taken half a step early.
"""

import math
from collections.abc import Hashable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from tndpq.kernel.trusted import Stratum
from tndpq.stats.counts import Integers, equal_distributions
from tndpq.stats.exact import Floats
from tndpq.stats.rates import require_size
from tndpq.stats.tails import normal_tail, settled

SHIFT_SHARE = 0.8
_PARTS = 5
_CANDIDATES = 4
"""How many of the largest shifts are tested. Leaving out the rest can only raise the p-value."""


class _Ranked(NamedTuple):
    """One stratum. A value's score is its mean rank over n + 1, less a half."""

    scores: Floats
    counts: Floats
    groups: dict[Hashable, tuple[Integers, Floats]]
    """The places of each group's values, and their counts."""


def ranks(strata: Sequence[Stratum]) -> float:
    """Return the p-value of both tests. Outcomes are places in one order, as whole numbers."""
    ranked = [stratum for stratum in map(_ranked, strata) if stratum]
    if not ranked:
        return 1.0
    require_size(int(sum(stratum.counts.sum() for stratum in ranked)))
    shape = equal_distributions([_in_parts(stratum) for stratum in ranked])
    return settled(min(_shift(ranked) / SHIFT_SHARE, shape / (1 - SHIFT_SHARE)))


def _ranked(stratum: Stratum) -> _Ranked | None:
    rows = {group: row for group, row in stratum.items() if row}
    if len(rows) < 2:
        return None
    values, places = np.unique(np.fromiter(chain(*rows.values()), np.int64), return_inverse=True)
    if len(values) < 2:
        return None
    weights = np.fromiter(chain(*(row.values() for row in rows.values())), np.float64)
    counts = np.bincount(places, weights).astype(np.float64)
    total = counts.sum()
    scores = (2 * counts.cumsum() - counts - total) / (2 * (total + 1))
    ends = np.cumsum([len(row) for row in rows.values()])[:-1]
    cells = zip(np.split(places, ends), np.split(weights, ends), strict=True)
    return _Ranked(scores, counts, dict(zip(rows, cells, strict=True)))


def _in_parts(stratum: _Ranked) -> Stratum:
    # Parts are counted from the middle, so that reversing the order changes nothing.
    part = np.rint(stratum.scores * _PARTS).astype(np.int64) + _PARTS // 2
    return {
        group: dict(enumerate(map(int, np.bincount(part[places], weights))))
        for group, (places, weights) in stratum.groups.items()
    }


def _shift(strata: Sequence[_Ranked]) -> float:
    sums: dict[Hashable, float] = {}
    variances: dict[Hashable, float] = {}
    for scores, counts, groups in strata:
        total, scatter = counts.sum(), counts @ scores**2
        for group, (places, weights) in groups.items():
            rows = weights.sum()
            sums[group] = sums.get(group, 0) + float(weights @ scores[places])
            variances[group] = variances.get(group, 0) + scatter * rows * (total - rows) / total / (total - 1)
    sizes = {group: abs(sums[group]) / math.sqrt(variances[group]) for group in sums}
    cut = max(1.0, sorted(sizes.values())[-_CANDIDATES:][0] * (1 - 1e-9))
    tails = [_tail(strata, group, sums[group]) for group in sums if sizes[group] >= cut]
    return 2 * min(tails, default=1.0) * (1 if len(sums) == 2 else len(sums))


def _tail(strata: Sequence[_Ranked], group: Hashable, seen: float) -> float:
    """Return the saddlepoint tail of a group's sum of scores, were each row to join it independently.

    Unlike the normal tail, it is true to the skew of a small group among many ties.
    """
    own = [(stratum, stratum.counts.sum()) for stratum in strata if group in stratum.groups]
    # Stretched so that the variance is that of shuffling.
    scores = np.concatenate(
        [stratum.scores * math.copysign(math.sqrt(n / (n - 1)), seen) for stratum, n in own]
    )
    counts = np.concatenate([stratum.counts for stratum, _ in own])
    share = np.concatenate(
        [np.full(len(stratum.counts), stratum.groups[group][1].sum() / n) for stratum, n in own]
    )
    excess = abs(seen) - max(np.diff(stratum.scores).max() for stratum, _ in own) / 2  # Half a step early.
    if excess <= 0:
        return 1.0
    odds = np.log(share) - np.log1p(-share)
    low, high, tilt = 0.0, math.inf, excess / float(counts @ (scores**2 * share * (1 - share)))
    for _ in range(200):  # Newton's method, kept within a bracket.
        tilted = (1 + np.tanh((odds + tilt * scores) / 2)) / 2
        short = excess - float(counts @ (scores * (tilted - share)))
        variance = float(counts @ (scores**2 * tilted * (1 - tilted))) + 1e-300
        if abs(short) <= 1e-10 * excess:
            break
        low, high = (tilt, high) if short > 0 else (low, tilt)
        step = tilt + short / variance
        tilt = step if low < step < min(high, 4 * tilt) else (low + min(high, 4 * tilt)) / 2
    push = tilt * scores
    near = np.log1p(share * np.expm1(np.minimum(push, 30)))
    cumulant = float(counts @ (near + np.maximum(push - 30, 0) - share * push))
    root = math.sqrt(2 * max(tilt * excess - cumulant, 0))
    if root < 0.5:
        return 1.0
    return normal_tail(root + min(0.0, math.log(tilt * math.sqrt(variance) / root) / root))
