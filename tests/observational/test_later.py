"""What `metrics` leaves until it is read is what the long way gives."""

import pickle
from fractions import Fraction

import numpy
import pandas
import pytest

import tndpq
from tests.tables.helpers import take_as_continuous
from tndpq import limits
from tndpq.observational.measures import comparisons, distances


@pytest.fixture(scope="module")
def frame():
    rng, sizes = numpy.random.default_rng(0), {"a": 2, "b": 3, "x": 10, "flag": 2, "y": 2, "grade": 3}
    columns = {name: rng.integers(size, size=150) for name, size in sizes.items()}
    return (
        pandas.DataFrame(columns).astype(str).mask(lambda rows: (rows == "2") & (rng.random((150, 6)) < 0.3))
    )


def test_the_text_runs_no_test_of_a_stratum_and_measures_no_distance(frame, monkeypatch):
    result = tndpq.metrics(frame, target="flag", protected="a,b", given="x")
    with monkeypatch.context() as patch:
        patch.delattr(comparisons, "_compared")
        patch.delattr(distances, "total_variation")
        assert "disparity" in result.text(verbose=True)
    found = result.to_dict()
    assert found["distances"][0]["pairs"][0]["total_variation"] > 0
    assert found["strata"][0]["comparisons"][0]["rates"]["selection"]["p_value"] > 0


def test_a_result_outlives_its_file_and_is_pickled_whole(frame, tmp_path):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    flags = {"target": "flag", "protected": "a,b", "given": "x", "every_subset": True}
    whole, result = tndpq.metrics(path, **flags).to_dict(), tndpq.metrics(path, **flags)
    path.unlink()
    assert pickle.loads(pickle.dumps(result)).to_dict() == whole


@pytest.mark.parametrize("pairs", [1, distances.MOST_PAIRS])
def test_the_furthest_pairs_are_those_of_sorting_them_all(frame, monkeypatch, pairs):
    monkeypatch.setattr(distances, "MOST_PAIRS", pairs)
    result = tndpq.metrics(frame, target="grade", protected="a,b", given="x,y", codes="grade")._result
    every = [(each.value.stratum, each.protected, each.value.furthest) for each in result.distances]
    every = [each for each in every if each[2]]
    every.sort(key=lambda each: (bool(each[0]), len(each[1]), -each[2].total_variation))
    for most in (1, 3, 12, 1000):
        assert result.furthest(most) == ([(stratum, pair) for stratum, _, pair in every[:most]], len(every))


def test_disparity_is_the_weighted_mean_over_strata(frame):
    rows, total, covered = frame.dropna(subset="x"), Fraction(0), 0
    for _, part in rows.groupby("x"):
        bad, good = (part.a[part.flag == value] for value in "01")
        total += len(part) * (Fraction(sum(bad == "0"), len(bad)) - Fraction(sum(good == "0"), len(good)))
        covered += len(part)
    (found,) = tndpq.metrics(rows, target="flag", protected="a", given="x").to_dict()["disparity"]
    assert found["groups"][0]["conditional"] == float(total / covered)


def test_slices_leave_summed_probabilities_summed(monkeypatch, tmp_path):
    rng = numpy.random.default_rng(0)
    rows = pandas.DataFrame({"a": rng.integers(2, size=200), "x": rng.integers(10, size=200)})
    rows.assign(p=rng.random(200)).to_csv(path := tmp_path / "rows.csv", index=False)
    take_as_continuous(monkeypatch, 50)
    monkeypatch.setattr(limits, "CELLS", 100)
    assert len(tndpq.verify(path, target="t", probability="t: 1 = p", protected="a", by="x").slices) == 10
