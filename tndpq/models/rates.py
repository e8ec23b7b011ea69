"""What a model gives the rows themselves, group by group."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tndpq.auditing.results import LabelRate
from tndpq.kernel.values import Value
from tndpq.models.asking.answers import Answers
from tndpq.models.comparisons import QueriedModel
from tndpq.models.preparation.cells import first_places, joint_codes
from tndpq.text import key_order, value_order

_CLASSES_COMPARED = 20


def favoured_label(answers: Answers) -> Value | None:
    """Return which of two labels the rates are given for: the second class, as in scikit-learn."""
    labels = answers.classes if answers.kind == "probabilities" else answers.label_values
    if not 1 <= len(labels) <= 2:
        return None
    if answers.kind == "probabilities" and set(answers.label_values) <= set(labels):
        return labels[-1]
    return max(answers.label_values, key=value_order) if len(answers.label_values) <= 2 else None


def has_label(answers: Answers, label: Value) -> Any:
    return np.array([value == label for value in answers.label_values])[answers.labels]


def group_rates(queried: QueriedModel, part: Sequence[str]) -> list[LabelRate]:
    """Return each group's mean number, or its share of the favoured label or else of the most uneven."""
    rows, answers = queried.twins.rows, queried.by_row
    group_of = joint_codes([rows.codes[name] for name in part], len(rows.weights))
    sizes = np.bincount(group_of, rows.sizes)

    def means(numbers: Any) -> Any:
        return np.bincount(group_of, rows.sizes * numbers) / sizes

    if answers.labels is None:
        label, rates = None, means(answers.scores[:, 0].astype(float))
    else:
        if (label := favoured_label(answers)) is None:
            common = np.argsort(-np.bincount(answers.labels, rows.sizes), kind="stable")[:_CLASSES_COMPARED]
            uneven = max(common.tolist(), key=lambda code: np.ptp(means(answers.labels == code)))
            label = answers.label_values[uneven]
        rates = means(has_label(answers, label))
    keys = (
        [rows.columns[name].names[rows.codes[name][row]] for name in part] for row in first_places(group_of)
    )
    groups = sorted(
        zip(keys, sizes.tolist(), rates.tolist(), strict=True), key=lambda group: key_order(group[0])
    )
    return [
        LabelRate(dict(zip(part, map(str, key), strict=True)), n, label and str(label), round(rate, 12))
        for key, n, rate in groups
    ]
