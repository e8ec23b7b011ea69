"""Numbers that may be codes, such as zip codes. A curve through those explains next to nothing."""

from collections.abc import Mapping

import numpy as np

from tndpq import limits
from tndpq.kernel.adjustment import Control
from tndpq.kernel.values import MISSING, Value
from tndpq.stats.adjusting.features import FEW_VALUES, Places
from tndpq.stats.adjusting.tests import Tested, of_residuals
from tndpq.stats.exact import Floats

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
