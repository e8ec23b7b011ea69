"""Two tests of one gap. Each is valid if its own fit is right, so a gap must pass both."""

import math
from typing import NamedTuple

import numpy as np

from tndpq.stats.adjusting.features import Places
from tndpq.stats.counts import EXACT_VARIANCE
from tndpq.stats.exact import Floats, sum_law
from tndpq.stats.tails import count_tail, normal_tail

STRATUM = 20


class Tested(NamedTuple):
    gap: float
    error: float
    p_value: float


def cut_strata(given: Places, scores: Floats, weights: Floats) -> Places:
    """Return each row's stratum: about 20 neighbours by score, alike in `given`, with ties together."""
    scores = scores.round(6)
    order = np.lexsort((scores, given))
    fresh = np.r_[True, np.diff(given[order]) != 0]
    starts = fresh | np.r_[True, np.diff(scores[order]) != 0]
    tie = np.cumsum(starts) - 1
    sizes, fresh = np.bincount(tie, weights[order]), fresh[starts]
    full = sizes >= STRATUM
    fresh |= full | np.r_[False, full[:-1]]  # A tie that fills a stratum has it to itself.
    before = np.cumsum(sizes) - sizes
    place = (before - np.maximum.accumulate(np.where(fresh, before, 0))) // STRATUM
    strata = np.empty(len(order), np.intp)
    strata[order] = (np.cumsum(fresh | np.r_[False, np.diff(place) != 0]) - 1)[tie]
    return strata


def within_strata(strata: Places, member: Floats, outcome: Floats, weights: Floats) -> Tested:
    """Test Mantel and Haenszel's gap against outcomes shuffled in each stratum, exactly for small counts."""
    total, own = np.bincount(strata, weights), np.bincount(strata, weights * member)
    hits = np.bincount(strata, weights * outcome)
    centred, weight = outcome - (hits / total)[strata], own * (total - own) / total
    excess = float(weights * member @ centred)
    spread = weight * np.bincount(strata, weights * centred**2) / np.maximum(total - 1, 1)
    variance, useful = float(spread.sum()), spread > 1e-20
    if not useful.any():
        return Tested(0.0, 0.0, 1.0)
    if variance <= EXACT_VARIANCE and np.isin(outcome, (0, 1)).all():
        margins = (part[useful].astype(np.int64).tolist() for part in (total, own, hits))
        observed = int((weights * member * outcome)[useful[strata]].sum())
        p_value = sum_law(zip(*margins, strict=True)).as_rare_as(observed)
    else:
        reach = float(np.abs(centred[useful[strata]]).max())
        p_value = min(1.0, 2 * count_tail(abs(excess) / reach, variance / reach**2))
    return Tested(excess / weight.sum(), math.sqrt(variance) / weight.sum(), p_value)


def of_residuals(member: Floats, outcome: Floats, weights: Floats) -> Tested:
    """Test Shah and Peters's generalised covariance measure, on what the two fits leave unexplained."""
    products, scale = member * outcome, float(weights @ member**2)
    covariance, squares = float(weights @ products), float(weights @ products**2)
    if not (scale and squares):
        return Tested(0.0, 0.0, 1.0)
    gap = covariance / scale
    error = math.sqrt(weights @ (products - gap * member**2) ** 2) / scale
    return Tested(gap, error, 2 * normal_tail(abs(covariance) / math.sqrt(squares)))
