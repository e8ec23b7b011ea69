"""The rows of one question as arrays, and the outcomes that are compared."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tndpq import limits
from tndpq.kernel.table.adjustment import Control, ManyToAdjust, PosedSample
from tndpq.kernel.values import Key, Value, Verbatim
from tndpq.stats.adjusting.features import Places, midranks
from tndpq.stats.exact import Floats

UNRANKED = 4
"""A target of numbers with more values than this is compared by rank."""


class QuestionRows(NamedTuple):
    """`group` and `outcome` are places in `groups` and `outcomes`. `controls` go by `profile`."""

    stratum: Places
    group: Places
    outcome: Places
    profile: Places
    weights: Floats
    groups: list[Key]
    outcomes: list[Any]
    controls: dict[str, Control]


def rows_of(compared: PosedSample) -> QuestionRows:
    (_, cell, profile, weights, held), roles, _ = compared
    controls = dict(held)
    if None in roles:
        kept = np.array([role is not None for role in roles])[cell]
        profiles, profile = np.unique(profile[kept], return_inverse=True)
        cell, weights = cell[kept], weights[kept]
        controls = {
            name: Control(control.numbers[profiles], control.labels) for name, control in held.items()
        }

    def coded(part: int) -> tuple[Places, list[Any]]:
        keys = sorted({role[part] for role in roles if role})
        places = {key: place for place, key in enumerate(keys)}
        return np.array([places[role[part]] if role else 0 for role in roles], np.intp)[cell], keys

    (stratum, _), (group, groups), (outcome, outcomes) = map(coded, range(3))
    return QuestionRows(stratum, group, outcome, profile, weights, groups, outcomes, controls)


def measures(rows: QuestionRows, probability_values: Key, by_value: bool) -> dict[Value | None, Floats]:
    """Return what is compared, as a number from 0 to 1 for each of the `outcomes`.

    The rank goes under None.
    """
    outcomes = rows.outcomes
    if probability_values:
        shares = np.array([[part / sum(chances) for part in chances] for chances in outcomes])
        return {value: shares[:, probability_values.index(value)] for value in _telling(probability_values)}
    ordered = all(outcome.number is not None and not isinstance(outcome, Verbatim) for outcome in outcomes)
    if len(outcomes) > UNRANKED and ordered and not by_value:
        order = sorted(range(len(outcomes)), key=lambda place: outcomes[place].number)
        ranks = np.empty(len(order))
        ranks[order] = midranks(np.bincount(rows.outcome, rows.weights)[order].astype(np.float64))
        return {None: ranks}
    places = np.arange(len(outcomes))
    return {value: (places == outcomes.index(value)).astype(np.float64) for value in _telling(outcomes)}


def _telling(values: Sequence[Value]) -> Sequence[Value]:
    if len(values) > limits.ADJUSTED_VALUES:
        raise ManyToAdjust("values of the target", limits.ADJUSTED_VALUES)
    return [max(values)] if len(values) == 2 else values  # The second of two mirrors the first.
