"""`--by`, for `verify` and `metrics` alike."""

import re
from pathlib import Path

import networkx
import numpy
import pandas
import pytest
from scipy.stats import fisher_exact

import tndpq
from tndpq.auditing.slices.order import in_sequence
from tndpq.kernel.values import Value
from tndpq.testing import assert_fair

DRIFT = Path(__file__).with_name("drift.csv")
BAD, GOOD = {"verify": "unfair", "metrics": "fails"}, {"verify": "fair", "metrics": "holds"}
both = pytest.mark.parametrize("command", ["verify", "metrics"])


def frame(*cells):
    """From (slice, group, hits, rows)."""
    rows = [(s, g, t, n) for s, g, hits, of in cells for t, n in ((1, hits), (0, of - hits)) if n]
    return pandas.DataFrame(rows, columns=["s", "g", "t", "n"], dtype=object)


def sliced(command, data, **flags):
    return getattr(tndpq, command)(
        data, **{"target": "t", "protected": "g", "weight": "n", "by": "s"} | flags
    )


def verdicts(result):
    return {each["slice"]: each["verdict"] for each in result.slices}


@both
def test_drift_names_december_and_no_other_month(cli, tmp_path, command):
    flags = ["--weight", "n", "--target", "ok", "--protected", "sex", "--by", "month"]
    ran = cli(command, DRIFT, *flags, "--json", "--certificate", tmp_path / "c.tndpq")
    first, *others = ran.json["slices"]
    assert (first["slice"], first["verdict"], first["ratio"], first["place"]) == (
        "2025-12",
        BAD[command],
        0.5,
        12,
    )
    assert [each["verdict"] for each in others] == ["undecided"] * 11
    assert ran.status == (1 if command == "verify" else 0) and ran.json["basis"]["tests"] == 13
    (found,) = first.get("findings") or first["criteria"]
    assert found["p_value"] == pytest.approx(fisher_exact([[120, 280], [60, 340]]).pvalue)
    assert re.findall(r"2025-\d\d", ran.json.get("headline") or ran.json["slices_summary"]) == ["2025-12"]
    checked = cli("check", tmp_path / "c.tndpq", "--expect", "fair", "--json")
    assert checked.status == 1 and not checked.json["errors"] and len(checked.json["open"]) == 12
    assert re.findall(r"^(?:UNFAIR|FAILS) +(\S+)", cli(command, DRIFT, *flags, "-v").out, re.MULTILINE) == [
        "2025-12"
    ]


@both
def test_a_gap_that_alone_would_pass_for_unfair_pays_for_the_other_slices(command):
    odd = [("odd", "a", 60, 100), ("odd", "b", 42, 100)]
    assert verdicts(sliced(command, frame(*odd)))["odd"] == BAD[command]
    even = [(f"s{at}", g, 50, 100) for at in range(20) for g in "ab"]
    assert verdicts(sliced(command, frame(*odd, *even)))["odd"] == "undecided"


def test_equal_groups_seldom_give_any_unfair_slice():
    chance = numpy.random.default_rng(0)
    runs = [[(s, g, chance.binomial(200, 0.3), 200) for s in range(12) for g in "ab"] for _ in range(30)]
    assert sum(sliced("verify", frame(*cells)).verdict == "unfair" for cells in runs) <= 3


@both
def test_empty_cells_are_a_slice_and_one_that_lacks_a_group_is_never_fair(command, tmp_path):
    data = frame(
        *((s, g, 5, 10) for s in ("all", "missing") for g in "abc"),
        *((None, g, 5, 10) for g in "abc"),
        *(("two", g, 5, 10) for g in "ab"),
        ("one", "a", 5, 10),
    )
    data.loc[len(data)] = ["blank", "a", None, 1]
    result = sliced(command, data, exact=True, tolerance=0.1, certificate=tmp_path / "c.tndpq")
    found = {(each["slice"], each["missing"]): (each["verdict"], each["lacks"]) for each in result.slices}
    assert found == {
        **dict.fromkeys([("all", False), ("missing", False), ("missing", True)], (GOOD[command], [])),
        ("two", False): ("undecided", ["c"]),
        ("one", False): ("undecided", ["b", "c"]),
        ("blank", False): ("undecided", ["a", "b", "c"]),
    }
    checked = tndpq.check(tmp_path / "c.tndpq")
    assert checked.ok and checked.verdict == "undecided"


def test_not_even_a_graph_makes_a_slice_without_a_group_fair(tmp_path):
    data = frame(*(("all", g, 50, 100) for g in "abc"), *(("two", g, 50, 100) for g in "ab"))
    result = sliced(
        "verify", data, graph=networkx.DiGraph({"s": ["t"], "g": []}), certificate=tmp_path / "c.tndpq"
    )
    assert verdicts(result) == {"all": "fair", "two": "undecided"} and not result
    assert "open fair g among s: two" in (text := (tmp_path / "c.tndpq").read_text())
    assert text.count("among s: two") == 1 and tndpq.check(tmp_path / "c.tndpq").ok
    with pytest.raises(AssertionError, match="only on an assumption"):
        assert_fair(result, allow_undecided=True, allow_assumed=False)


def test_a_tiny_group_does_not_set_the_ratio_of_a_sample():
    data = frame(("x", "a", 500, 1000), ("x", "b", 300, 1000), ("x", "c", 0, 2))
    assert [sliced("verify", data, exact=exact).slices[0]["ratio"] for exact in (False, True)] == [0.6, 0]


def test_a_target_of_many_numbers_is_counted_from_its_median():
    rows = [("x", g, t, 1) for g, start in (("a", 0), ("b", 10)) for t in range(start, start + 20)]
    (rates,) = sliced("verify", pandas.DataFrame(rows, columns=[*"sgtn"]), exact=True).slices[0]["rates"]
    assert (rates["of"], [each["rate"] for each in rates["groups"]]) == ("t is 15 or more", [0.25, 0.75])


def test_gaps_that_cancel_over_all_rows_are_not_fair():
    data = frame(("x", "a", 8, 10), ("x", "b", 2, 10), ("y", "a", 2, 10), ("y", "b", 8, 10))
    result = sliced("verify", data, exact=True)
    assert (result.findings[0].verdict, result.verdict) == ("fair", "unfair")
    assert result.to_frame("pandas")["slice_ratio"].tolist()[1:] == [0.25, 0.25]
    assert sliced("metrics", data, exact=True, require="independence").verdict == "fails"


def test_fair_slices_do_not_excuse_a_gap_over_all_rows():
    data = frame(("x", "a", 80, 100), ("x", "b", 8, 10), ("y", "a", 2, 10), ("y", "b", 20, 100))
    result = sliced("verify", data, exact=True)
    assert result.verdict == "unfair" and "it is fair in every slice" in result.headline


@both
def test_slices_cut_from_the_target_say_so(command):
    result = sliced(command, frame(("x", "a", 8, 10), ("x", "b", 2, 10)), let="c = t = 1", by="c", exact=True)
    for each in result.slices:
        assert each["verdict"] == "undecided" and "settles t by definition" in each["summary"]


def test_each_slice_has_the_rates_and_ratios_of_a_run_on_its_rows_alone():
    loans = Path(__file__).parents[3] / "examples" / "loans-synthetic.csv"
    flags = {"target": "approved", "protected": "gender,ethnicity", "outcome": "repaid", "favourable": "yes"}
    for found in tndpq.metrics(loans, by="job", **flags).slices:
        alone = tndpq.metrics(loans, where=f"job = {found['slice']}", **flags).to_dict()
        assert (found["rows"], found["groups"], found["impact"]) == (
            alone["rows"],
            alone["groups"],
            alone["impact"],
        )
        lowest = [min(each["impact"]["ratio"] for each in part["categories"]) for part in alone["impact"]]
        assert [min(g["ratio"] for g in each["groups"]) for each in found["rates"]] == lowest


@pytest.mark.parametrize(
    "sequence",
    [
        ["2", "10", "10.5"],
        ["01", "02", "10"],
        ["2024-12-31", "2025-1-9", "2025-01-10"],
        ["January", "feb", "Sept.", "DEC"],
        ["Dec 2024", "Jan 2025"],
        ["Q4 2024", "2025-Q1"],
    ],
)
def test_what_has_a_sequence(sequence):
    assert list(map(str, in_sequence([Value(each) for each in ["", *sequence[::-1]]]))) == sequence


@pytest.mark.parametrize("values", [["May", "Leeds"], ["01/02/2025", "02/01/2025"], [""]])
def test_what_has_none(values):
    assert in_sequence([Value(each) for each in values]) is None


@both
@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"by": "g"}, "--protected"),
        ({"by": "t"}, "--target"),
        ({"given": "s"}, "--given"),
        ({}, "limit of 500"),
    ],
)
def test_what_cannot_be_sliced_is_refused(command, flags, said):
    with pytest.raises(tndpq.TndpqError, match=said):
        sliced(command, frame(*((at, "a", 1, 2) for at in range(501))), **flags)


@both
def test_bins_of_dates_are_in_the_order_of_time(command):
    days = pandas.date_range("2024-01-01", periods=120).strftime("%Y-%m-%d")
    frame = pandas.DataFrame({"d": days, "g": ["a", "b"] * 60, "t": [0, 1, 1] * 40})
    let = "spell = bins d at 2024-02-01, 2024-03-01, 2024-04-01"
    slices = getattr(tndpq, command)(frame, target="t", protected="g", let=let, by="spell").slices
    assert {each["place"]: each["slice"] for each in slices} == {
        1: "<2024-02-01",
        2: "[2024-02-01,2024-03-01)",
        3: "[2024-03-01,2024-04-01)",
        4: ">=2024-04-01",
    }
