"""The tests of one gap. Each is valid if its own fit is right, so a gap must pass them all."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tndpq import limits
from tndpq.kernel.table.adjustment import Control
from tndpq.kernel.values import MISSING, Value
from tndpq.stats.adjusting.features import FEW_VALUES, Places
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


REPEATS = 5
"""Whole numbers repeat often if there are so many rows to a value."""
CLUSTERED = 3.0
"""The standard errors by which rows that share a value must be more alike than others."""


def read_as_codes(controls: Mapping[str, Control], rows: float) -> dict[str, Control]:
    """Return the controls of whole numbers that repeat often, as categories: as many as one fit can hold."""
    room, whole = limits.CONTROL_LEVELS, {}
    for name, (numbers, labels) in controls.items():
        if labels is None and (numbers % 1 > 0).any():
            room -= FEW_VALUES + 1
            continue
        values = np.unique(numbers)
        if labels is None and np.count_nonzero(~np.isnan(values)) > FEW_VALUES:
            whole[name], room = values, room - 1
        else:
            room -= len(values)
    room, codes = min(room, int(rows) // REPEATS), {}
    for name, values in sorted(whole.items(), key=lambda control: (len(control[1]), control[0])):
        if (room := room - len(values)) < 0:
            break
        labels = tuple(MISSING if np.isnan(number) else Value(f"{number:.0f}") for number in values)
        codes[name] = Control(np.searchsorted(values, controls[name].numbers).astype(np.float64), labels)
    return codes


def within_values(numbers: Floats, member: Floats, outcome: Floats, weights: Floats) -> Tested | None:
    """Return the test of two residuals among rows that share a number, if the group's cluster by that number.

    It serves codes that are too many for a fit, or are not whole.
    """
    if len(np.unique(numbers)) > weights.sum() * 0.8:  # Too few repeat, and this is quick to see.
        return None
    values, codes = np.unique(numbers, return_inverse=True)
    rows = np.bincount(codes, weights)
    # A few heaps, such as an income of 0, make no code of a column, and would leave few rows to test.
    if (rows > 1).sum() <= max(FEW_VALUES, len(values) / 4) or not _clustered(codes, member, weights):
        return None
    member, outcome = (
        residuals - (np.bincount(codes, weights * residuals) / rows)[codes] for residuals in (member, outcome)
    )
    # Each value's mean uses up one of its rows.
    return of_residuals(member, outcome, weights * ((rows - 1) / rows)[codes])


def _clustered(codes: Places, residuals: Floats, weights: Floats) -> bool:
    """Return whether the products of residuals that share a code add up to more than chance gives."""
    sums, squares, fourths = (np.bincount(codes, weights * residuals**power) for power in (1, 2, 4))
    variance = 2 * (squares**2 - fourths).sum()
    return bool(variance > 1e-9 and (sums**2 - squares).sum() > CLUSTERED * np.sqrt(variance))
