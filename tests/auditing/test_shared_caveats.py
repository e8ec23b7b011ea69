"""`verify`, `metrics` and `compare` give a verdict on the same rows the same caveats."""

import numpy as np
import pandas as pd
import pytest

import tndpq

ROWS = 2000


def caveats(frame, **asked):
    """Return the first finding's caveats from each command, with `old` as the earlier classifier."""
    verify = tndpq.verify(frame, target="t", protected="g", **asked).to_dict()["findings"]
    metrics = tndpq.metrics(frame, target="t", protected="g", **asked).to_dict()["criteria"]
    compare = tndpq.compare(frame, target="old,t", protected="g", **asked).to_dict()["findings"]
    return [findings[0]["caveats"] for findings in (verify, metrics, compare)]


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    columns = {"g": ["a", "b"], "band": ["18-29", "30-44"], "old": [0, 1]}
    return pd.DataFrame({name: random.choice(values, ROWS) for name, values in columns.items()})


def test_bins_without_their_column(frame):
    frame["t"] = frame.old | (frame.g == "a")
    bins = "The bins of band may be the cause: people who share a bin can still differ."
    assert caveats(frame.astype({"t": int}), given="band") == [[bins]] * 3


def test_a_group_that_a_filter_removed(frame):
    frame["t"] = frame.old
    frame.loc[:99, "g"] = "c"
    for own in caveats(frame, where="g != c", tolerance=0.2):
        assert "No row of g c is left to compare." in own


def test_a_filter_on_the_column_of_probabilities(frame):
    frame["p"] = np.where(
        frame.old, np.where(frame.band == "18-29", 0.5, 0.4), np.where(frame.g == "a", 0.9, 0.6)
    )
    asked = {
        "target": "t",
        "protected": "g",
        "probability": "t: yes = p",
        "where": "p < 0.55",
        "tolerance": 0.2,
    }
    filtered = "A filter reads the column behind t, so it may hide a gap."
    assert filtered in tndpq.verify(frame, **asked).headline
    assert filtered in tndpq.metrics(frame, **asked).to_dict()["criteria"][0]["caveats"]


def test_an_undecided_adjusted_test_speaks_of_no_graph(frame):
    frame["x"] = np.arange(ROWS) % 97
    result = tndpq.verify(frame, target="old", protected="g", adjust="x")
    assert result.verdict == "undecided" and result.findings[0].caveats == []


def test_slices_name_a_value_that_holds_a_colon(frame):
    frame["t"] = np.where(frame.old, "risk: high", "other")
    result = tndpq.metrics(frame, target='t: "risk: high"', protected="g", by="band").to_dict()
    assert result["slices"][0]["rates"][0]["of"] == 't is "risk: high"'
