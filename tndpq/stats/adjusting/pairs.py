"""People of two groups who are closely alike in the controls. They illustrate a gap, and prove nothing."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from tndpq.kernel.table.adjustment import AdjustedGap, Control, PosedSample
from tndpq.kernel.values import MISSING, Value
from tndpq.stats.adjusting.features import Places, midranks
from tndpq.stats.adjusting.rows import QuestionRows, measures, rows_of
from tndpq.stats.exact import Floats

MATCHED = 100
_SOUGHT, _AMONG = 500, 4_000


class MatchedRow(NamedTuple):
    controls: dict[str, Value | float]
    outcome: Any
    measure: float


def close_pairs(compared: PosedSample, gap: AdjustedGap) -> list[tuple[MatchedRow, MatchedRow]]:
    """Return the group's row and the baseline's, the closest first.

    They are matched blind to their outcomes.
    """
    rows = rows_of(compared)
    measure = measures(rows, compared.probability_values, gap.value is not None)[gap.value]
    ours, theirs = (
        _one_of_each_profile(rows, rows.groups.index(key))[:most]
        for key, most in ((gap.group, _SOUGHT), (gap.baseline, _AMONG))
    )
    both = rows.profile[np.r_[ours, theirs]]
    placed = np.column_stack([_placed(control, both) for control in rows.controls.values()])
    ranked = np.array([control.labels is None for control in rows.controls.values()])
    first, second = placed[: len(ours)], placed[len(ours) :]
    distances = cdist(first[:, ranked], second[:, ranked], "sqeuclidean")
    for column in (~ranked).nonzero()[0]:
        distances += first[:, column, None] != second[:, column]
    distances[rows.stratum[ours][:, None] != rows.stratum[theirs]] = np.inf
    nearest, least = distances.argmin(axis=1), distances.min(axis=1)
    partners: dict[int, int] = {}
    for own in np.argsort(least, kind="stable")[: np.isfinite(least).sum()]:
        partners.setdefault(theirs[nearest[own]], ours[own])

    def described(row: int) -> MatchedRow:
        controls = {name: _value(control, rows.profile[row]) for name, control in rows.controls.items()}
        return MatchedRow(controls, rows.outcomes[rows.outcome[row]], float(measure[rows.outcome[row]]))

    return [(described(own), described(other)) for other, own in list(partners.items())[:MATCHED]]


def _one_of_each_profile(rows: QuestionRows, group: int) -> Places:
    """Return one row of each profile, by lot and weight, since its rows are in the order of outcomes."""
    (own,) = (rows.group == group).nonzero()
    profiles, reached = rows.profile[own], np.cumsum(rows.weights[own])
    ends = reached[np.r_[np.diff(profiles) != 0, True]]
    lots = ends - np.diff(ends, prepend=0) * np.random.default_rng(group).random(len(ends))
    chosen: Places = own[np.searchsorted(reached, lots)]
    return chosen


def _placed(control: Control, profiles: Places) -> Floats:
    """Return a number's rank among these profiles, with an empty cell far from all; a category's code."""
    numbers: Floats = control.numbers[profiles]
    if control.labels is not None:
        return numbers
    _, codes, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    return np.where(np.isnan(numbers), 2.0, midranks(sizes.astype(np.float64))[codes])


def _value(control: Control, profile: int) -> Value | float:
    number = float(control.numbers[profile])
    if control.labels is not None:
        return control.labels[int(number)]
    return MISSING if np.isnan(number) else number
