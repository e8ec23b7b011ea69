"""BRIO's index, against the figures that BRIO's own source gives."""

import pandas
import pytest
from pytest import approx

import tndpq


def table(*cells):
    """From (job, group, positives, rows)."""
    rows = [(job, g, t, n) for job, g, hits, of in cells for t, n in ((1, hits), (0, of - hits))]
    return pandas.DataFrame(rows, columns=["job", "g", "t", "n"])


def run(cells, **flags):
    return tndpq.metrics(table(*cells), target="t", protected="g", weight="n", **{"given": "job"} | flags)


def hazards(cells, **flags):
    return [each["hazard"] for each in run(cells, **flags).to_dict()["risk"]["hazards"]]


JOBS = [("x", "a", 60, 100), ("x", "b", 40, 100), ("y", "a", 50, 100), ("y", "b", 50, 100)]


@pytest.mark.parametrize(
    ("weights", "figures"),
    [("group", [0.07417819, 0.00736581, 0.01454735]), ("individual", [0.05158631, 0.01178530, 0.02327575])],
)
def test_the_six_figures(weights, figures):
    result = run(JOBS, risk=weights, reference="0: 1/2, 1: 1/2")
    found = result.to_dict()["risk"]
    assert [each["hazard"] for each in found["hazards"]] == approx(figures, abs=5e-9)
    assert found["risk"] == approx(sum(figures) / 3, abs=5e-9)
    assert "BRIO's index, and no verdict" in str(result) and result.verdict is None


def test_unknown_groups_and_small_cells_are_no_lines():
    assert hazards([*JOBS, ("x", None, 0, 500)], risk="group") == hazards(JOBS, risk="group")
    small = [("x", "a", 14, 14), ("x", "b", 0, 15)]
    assert hazards(small, risk="individual") == hazards(small, risk="individual", given=None)
    large = [("x", "a", 15, 15), ("x", "b", 0, 15), ("y", "a", 0, 1)]
    assert hazards(large, risk="individual") != hazards(large, risk="individual", given=None)


def test_one_group_has_no_hazard_and_an_infinite_divergence_counts_as_one():
    threshold = 0.0275  # With one group, s is 0.
    found = hazards([("x", "a", 50, 50)], risk="group", reference="0: 1/2, 1: 1/2")
    assert found == [None, None, approx(((1 - threshold) * threshold) ** (1 / 3))]


def test_other_weights_are_refused():
    with pytest.raises(tndpq.TndpqError, match="group or individual"):
        run(JOBS, risk="both")
