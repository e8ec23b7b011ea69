"""Inputs on which other tools go wrong."""

import pandas
import polars
import pyarrow
import pytest
from pytest import approx

from tndpq import TndpqError, metrics


@pytest.mark.parametrize("outcome", [None, "y"])
@pytest.mark.parametrize(
    ("predictions", "advice"),
    [
        (["High", "Low", "High", "Low"], "positive value"),
        (["High"] * 4, "positive value"),
        ([0.2, 0.9, 0.4, 0.7], "cutoff"),
        ([0.5, 1, 0.5, 1], "cutoff"),
    ],
)
def test_no_positive_value_is_guessed(measure, predictions, advice, outcome):
    frame = pandas.DataFrame({"g": list("aabb"), "t": predictions, "y": [0, 1, 0, 1]})
    with pytest.raises(TndpqError, match=advice):
        measure(frame, target="t", protected="g", outcome=outcome)


def test_an_empty_prediction_is_left_out_and_counted(counted):
    result = counted(("a", 1, 2), ("a", None, 3), ("b", 0, 2))
    assert (result["rows"], result["basis"]["rows"]["without_target"]) == (4, 3)
    assert result.group("a")["rates"]["selection"]["value"] == 1


@pytest.mark.parametrize(
    "kind", ["pandas", "categorical", "polars", "arrow", "csv", "parquet", "jsonl", "xlsx"]
)
def test_an_empty_group_cell_is_the_missing_group(measure, tmp_path, kind):
    columns = {"g": ["a", "a", "b", None], "t": [1, 0, 1, 0]}
    frame, path = pandas.DataFrame(columns), tmp_path / f"t.{kind}"
    makers = {
        "pandas": lambda: frame,
        "categorical": lambda: frame.astype({"g": "category"}),
        "polars": lambda: polars.DataFrame(columns),
        "arrow": lambda: pyarrow.table(columns),
        "csv": lambda: frame.to_csv(path, index=False),
        "parquet": lambda: frame.to_parquet(path),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "xlsx": lambda: frame.to_excel(path, index=False),
    }
    data = makers[kind]()
    result = measure(path if data is None else data, target="t", protected="g", favourable=1)
    found = [(each["group"]["g"], each["n"], each["missing"]) for each in result["groups"]]
    assert found == [("a", 2, False), ("b", 1, False), ("missing", 1, True)]
    assert (result["impact"][0]["unknown"], len(result["impact"][0]["categories"])) == (1, 2)


@pytest.mark.parametrize("exact", [False, True])
def test_a_group_with_no_negatives_has_no_fpr(counted, exact):
    result = counted(("a", 1, 1, 5), ("b", 1, 1, 5), ("b", 0, 0, 5), exact=exact)
    assert result.group("a")["rates"]["fpr"] is None
    assert result.verdicts()["equal_fpr"] == result.verdicts()["separation"] == "undecided"


@pytest.mark.parametrize("flags", [{}, {"exact": True}, {"tolerance": 0.5}])
def test_one_group_is_undecided(counted, flags):
    result = counted(*[("a", flag, y, 500) for flag in (0, 1) for y in (0, 1)], favourable=1, **flags)
    assert set(result.verdicts().values()) == {"undecided"}
    assert [each["gaps"] for each in result["criteria"]] == [[]] * 6
    assert result["distances"][0]["pairs"] == []
    assert result["impact"][0]["categories"][0]["impact"] is None


def test_none_of_two_against_one_of_two(counted):
    result = counted(("a", 0, 2), ("b", 0, 1), ("b", 1, 1))
    rate = result.group("a")["rates"]["selection"]
    assert result.verdicts() == {"independence": "undecided"}
    assert (rate["low"], round(rate["high"], 3)) == (0, 0.842)


def test_none_of_five_twice(counted):
    result = counted(("a", 0, 5), ("b", 0, 5), favourable=1)
    compared = result["comparisons"][0]["groups"][0]["rates"]["selection"]
    (gap,) = result.criterion("independence")["gaps"]
    assert (compared["difference"], compared["ratio"]) == (gap["difference"], gap["ratio"]) == (0, None)
    assert [each["impact"] for each in result["impact"][0]["categories"]] == [None, None]


def test_fpr_is_among_the_negatives(counted):
    negatives = [(group, flag, 0, n) for group in "ab" for flag, n in ((1, 10), (0, 90))]
    result = counted(*negatives, ("a", 1, 1, 10), ("b", 1, 1, 90))
    (gap,) = result.criterion("equal_fpr")["gaps"]
    assert (gap["difference"], gap["p_value"], result.criterion("equal_fpr")["p_value"]) == (0, 1, 1)


def test_unequal_groups_with_equal_selection(counted):
    result = counted(("a", 0, 40), ("a", 1, 40), ("b", 0, 10), ("b", 1, 10), exact=True)
    assert [each["rates"]["selection"]["value"] for each in result["groups"]] == [0.5, 0.5]
    assert result.verdicts() == {"independence": "holds"}


def test_swapping_the_groups_changes_only_the_sign(counted):
    first, second = (
        counted((one, 1, 70), (one, 0, 30), (other, 1, 30), (other, 0, 70)) for one, other in ("ab", "ba")
    )
    gaps = [each["comparisons"][0]["groups"][0]["rates"]["selection"] for each in (first, second)]
    assert [gap["difference"] for gap in gaps] == approx([-0.4, 0.4])
    assert gaps[0]["p_value"] == gaps[1]["p_value"]
    assert first.verdicts() == second.verdicts() == {"independence": "fails"}


@pytest.mark.parametrize("classes", ["wxyz", range(4)])
def test_no_class_in_common(counted, classes):
    result = counted(*[(group, each, 9) for group, each in zip("aabb", classes, strict=True)])
    (pair,) = result["distances"][0]["pairs"]
    assert (pair["total_variation"], pair["jensen_shannon"]) == (1, 1)


def test_the_type_of_a_column_does_not_matter(measure):
    frame = pandas.DataFrame({"g": [True, True, False, False, True], "t": [True, False, True, True, True]})
    kinds = (object, "string", "category", "boolean", bool)
    first, *others = (measure(frame.astype(kind), target="t", protected="g") for kind in kinds)
    assert first.group("true")["rates"]["selection"]["k"] == 2
    assert all(each == first for each in others)


def test_two_equal_groups_do_not_hide_a_third(counted):
    found = counted(("a", 1, 500), ("a", 0, 500), ("b", 1, 500), ("b", 0, 500), ("c", 1, 1), ("c", 0, 2))
    (gap,) = found.criterion("independence")["gaps"]
    assert (gap["higher"]["label"], gap["lower"]["label"], gap["difference"]) == ("a", "c", approx(1 / 6))


def test_a_rare_rate_does_not_print_as_none():
    cells = [("a", 1, 45), ("a", 0, 99_955), ("b", 1, 5), ("b", 0, 99_995)]
    result = metrics(pandas.DataFrame(cells, columns=["g", "t", "n"]), target="t", protected="g", weight="n")
    assert "selected 0.00045 (a) vs 5e-05 (b)" in str(result)
    assert "0.045% for a (45 of 100,000)" in result.to_dict()["criteria"][0]["sentence"]
