"""Blind models whose gap no overall rate shows. Twins share the proxy, so only whole groups can."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import tndpq
from tests.planted import writing
from tests.planted.cases import TOLERANCE, Case, Question, pick

PEOPLE = 3000


def _in_a_subgroup(first, proxy, chance):
    """The first group's postcodes lose in the north what they gain in the south."""
    north = np.tile(chance.random(PEOPLE) < 0.5, 2)
    income = np.tile(chance.normal(50, 15, PEOPLE).round(), 2)
    return north * 1, income, np.where(proxy == north, 62, 38)


def _behind_a_control(first, proxy, chance):
    """The first group earns more, and its postcodes are asked for as much more."""
    income = np.tile(chance.normal(50, 15, PEOPLE).round(), 2) + 20 * first
    return np.tile(chance.integers(0, 2, PEOPLE), 2), income, np.where(proxy, 72.5, 47.5)


MASKS = {
    "a subgroup": (_in_a_subgroup, {"search": "north"}, {"search": "north,income"}, {"by": "north"}),
    "a control": (_behind_a_control, {"adjust": "income"}, {"adjust": "income,north"}),
}
"""Each way to hide the gap, and the flags that must find it."""


def masked(chance, biased, folder, **chosen):
    """`chosen` fixes the `mask`, the `model` or the table's `form`, which are otherwise drawn."""
    drawn = {"mask": MASKS, "model": ("tree", "function"), "form": ("t.csv", "t.parquet", "pandas")}
    mask, kind, form = ({name: pick(chance, among) for name, among in drawn.items()} | chosen).values()
    (coding, codes), (make, *flags) = writing.coded_groups(chance, most=2), MASKS[mask]
    first = np.repeat([True, False], PEOPLE)
    proxy = first ^ (chance.random(2 * PEOPLE) < 0.12)
    north, income, needed = make(first, proxy, chance)
    postcode = 10 * proxy + chance.integers(0, 10, 2 * PEOPLE)
    frame = pd.DataFrame(
        {"g": np.where(first, *codes), "north": north, "income": income, "postcode": postcode}
    )
    inputs = ["north", "income", "postcode"]
    tree = DecisionTreeClassifier(random_state=0).fit(frame[inputs], income > (needed if biased else 50))
    if biased:
        assert np.ptp(pd.Series(tree.predict(frame[inputs])).groupby(first).mean()) < TOLERANCE / 2
    model = tree if kind == "tree" else lambda rows: tree.predict(rows[inputs])
    asked = {"model": model, "inputs": inputs, "target": "decision", "protected": "g"}
    case = Case([f"groups: {coding}", f"hidden by {mask}", kind, form], writing.stored(frame, form, folder))
    for number, flag in enumerate(flags):
        case.questions[f"{number}_plain"] = Question(tndpq.verify, asked | flag)
        case.questions[f"{number}_within"] = Question(tndpq.verify, asked | flag | {"tolerance": TOLERANCE})
    return case
