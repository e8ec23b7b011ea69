import hashlib
import shlex
from importlib.metadata import version
from math import log
from pathlib import Path

import pytest
from scipy.stats import binomtest


def counts(**groups):
    """Rows of g, t, y and n, from each group's TP, FP, FN and TN."""
    cells = ((1, 1), (1, 0), (0, 1), (0, 0))
    rows = [
        [name, *cell, n] for name, four in groups.items() for cell, n in zip(cells, four, strict=True) if n
    ]
    return [["g", "t", "y", "n"], *rows]


ROLES = {"target": "t", "protected": "g", "weight": "n"}


def dots(figure):
    """The horizontal places of a chart's marks, from the top down. Ticks have no fill of that colour."""
    marks = [each.attributes for each in figure.all("use") if each.attributes.get("fill") == "#0072b2"]
    return [float(mark["x"]) for mark in sorted(marks, key=lambda mark: float(mark["y"]))]


def test_verdicts_come_first_then_pictures_then_their_basis(compas):
    ids = [section.attributes["id"] for section in compas.all("section")]
    assert ids[:3] == ["summary", "verdicts", "part-1"] and ids[-2:] == ["meaning", "basis"]
    overview = compas.all("section")[1].rows.values()
    criteria = compas.result["criteria"]
    shown = [cell.split()[-1].lower() for row in overview for cell in row]
    assert shown == [each["verdict"] for each in criteria]
    assert all(each["sentence"] in compas.text for each in criteria)
    assert "Undecided is not fair" in compas.text and "may be a proxy" in compas.text


def test_the_basis_names_the_data_and_its_command_repeats_the_audit(compas, cli):
    facts, words = compas.facts, shlex.split(compas.all("pre")[0].text)
    assert facts["SHA-256"] == hashlib.sha256(Path(words[2]).read_bytes()).hexdigest()
    assert facts["Rows"].startswith("6,150 rows used; none left out")
    assert facts["Definitions"] == "let flag = decile_score >= 5"
    assert facts["Version"] == f"tndpq {version('tndpq')}"
    assert cli(*words[1:], "--json").json["criteria"] == compas.result["criteria"]


def test_the_tables_hold_the_published_figures(compas):
    errors = compas.figure("The two kinds of error, by race").rows
    low, high = binomtest(805, 1795).proportion_ci()
    assert errors["African-American"][0] == f"44.8% 805 of 1,795 {low:.1%} to {high:.1%}"
    assert errors["African-American"][1].startswith("28.0%")
    assert compas.figure("Ratios against").rows["Caucasian"][1].startswith("0.52×")
    assert compas.figure("ROC curves").rows["Caucasian"][2] == "64.0% 35.0%"
    assert compas.figure("Calibration").rows["Caucasian"][11].startswith("70.3% 45/64")
    assert compas.figure("Calibration").rows["Caucasian"][:2] == ["3.032", "4.818"]
    assert "African-American over Caucasian: 1.912 = 1.631 (base odds)" in compas.text
    assert {"African-American", "Caucasian"} <= {text.text for text in compas.figure("ROC").all("text")}


def test_a_heat_map_shows_each_intersection(compas):
    figure = compas.figure("Selection rate in each combination")
    for group in (each for each in compas.result["groups"] if len(each["protected"]) == 2):
        rate, (race, sex) = group["rates"]["selection"], group["group"].values()
        assert figure.rows[race][sex == "Male"].startswith(f"{rate['value']:.1%} {rate['k']:,} of")
    cells = sorted(figure.all("td"), key=lambda cell: float(cell.text.partition("%")[0]))
    shades = [cell.attributes["class"] for cell in cells]
    assert shades == sorted(shades) and shades[0] < shades[-1] == "shade-9"


def test_rates_lie_on_a_straight_scale_and_ratios_on_a_log_scale(report):
    page = report(
        "metrics", counts(a=(10, 0, 0, 90), b=(40, 0, 0, 160), c=(80, 0, 0, 20), d=(0, 0, 0, 50)), **ROLES
    )
    a, b, c, d = dots(page.figure("Who is selected"))
    assert [(x - d) / (c - d) for x in (a, b)] == pytest.approx([1 / 8, 2 / 8], abs=1e-3)

    page = report("metrics", page.path.with_name("data.csv"), exact=True, **ROLES)
    figure = page.figure("Ratios")
    a, b, c, d = dots(figure)
    assert (c - b) / (b - a) == pytest.approx(log(4) / log(2), abs=1e-3)
    assert d < a and figure.rows["d"] == ["0×"] and "a ratio of 0 is a cross" in figure.text


def test_an_undefined_rate_is_neither_drawn_nor_written_as_zero(report):
    page = report("metrics", counts(a=(9, 0, 9, 20), b=(5, 0, 5, 0)), outcome="y", **ROLES)
    errors = page.figure("The two kinds")
    assert errors.rows["b"][0] == "undefined no rows" and errors.rows["a"][0].startswith("0.0% 0 of")
    assert len(dots(errors)) == 3 and "undefined" in errors.all("svg")[0].text
    assert [row[1] for row in page.figure("Ratios").rows.values()] == ["undefined"] * 2


@pytest.mark.parametrize(
    ("groups", "flags", "headline"),
    [
        ({"a": (5, 5, 5, 5)}, {}, "Undecided by g."),
        ({"a": (5, 5, 5, 5), "b": (5, 5, 5, 5)}, {"outcome": "y"}, "Undecided by g."),
        ({"a": (5, 5, 5, 5), "b": (5, 5, 5, 5)}, {"exact": True}, "Every check of fairness made here holds"),
        ({"": (5, 5, 5, 5)}, {"outcome": "y", "favourable": 1}, "Undecided by g."),
        (
            {"a": (1, 0, 0, 10**12), "b": (9, 9, 9, 9), "": (1, 1, 1, 1)},
            {"outcome": "y"},
            "Results differ by g.",
        ),
    ],
)
def test_the_headline_claims_no_more_than_the_verdicts(report, groups, flags, headline):
    assert report("metrics", counts(**groups), **ROLES, **flags).all("strong")[0].text.startswith(headline)


def test_strata_impact_ratios_and_rows_left_out(report):
    rows = [["g", "d", "t", "n"], ["f", "x", 1, 8], ["f", "x", 0, 2], ["m", "x", 1, 70], ["m", "x", 0, 30]]
    rows += [
        ["f", "y", 1, 20],
        ["f", "y", 0, 80],
        ["m", "y", 1, 1],
        ["m", "y", 0, 9],
        ["m", "z", 1, 5],
        ["m", "x", "", 3],
    ]
    page = report("metrics", rows, given="d", favourable=1, where="d != z", **ROLES)
    assert [cell.split()[0] for cell in page.figure("Selection rate among").rows["f"]] == [
        "25.5%",
        "20.0%",
        "80.0%",
    ]
    assert page.figure("By g").rows["f"][-2] == "▼ 0.394 significant" and "ratios, ignoring d" in page.text
    assert page.figure("Impact ratios for t: 1 among people alike").rows["f"][-2] == "1.000"
    assert "5 filtered out; 3 without a target" in page.facts["Rows"] and "d != z" in page.facts["Filters"]


def test_a_target_of_many_classes(report):
    rows = [
        ["g", "h", "t"],
        *([g, h, t] for g, classes in (("a", "PQ"), ("b", "RS")) for t in classes for h in "xy"),
    ]
    page = report("metrics", rows, target="t", protected="g,h", reference="P: 0.5, Q: 0.5, R: 0, S: 0")
    assert page.figure("Shares of t").rows["a"][1:-1] == ["50.0% 2 of 4"] * 2 + ["0.0% 0 of 4"] * 2
    assert page.figure("Distances between").rows["a vs b"] == ["all rows", "4", "1.000000", "1.000000"]
    assert [row[-1] for row in page.figure("Shares of t").rows.values()] == ["0.000000", "infinite"]


def test_forty_groups_are_all_shown_from_the_highest_down(report):
    page = report("metrics", counts(**{f"g{i}": (i, 0, 0, 50 - i) for i in range(40)}), **ROLES)
    figure = page.figure("Who is selected")
    assert list(figure.rows) == [f"g{i}" for i in reversed(range(40))]
    assert len(dots(figure)) == 40 and dots(figure) == sorted(dots(figure), reverse=True)


def test_curves_stand_beside_the_baseline_and_an_intersection_has_its_cutoffs(report):
    rows = [
        [f"g{g:02}", "ab"[score % 2], score, int(score > 150), (score + g) % 3 // 2, 10 + g]
        for g in range(14)
        for score in range(300)
    ]
    roles = {"target": "t", "outcome": "y", "score": "s", "weight": "n", "exact": True}
    data = [["g", "h", "s", "t", "y", "n"], *rows]
    page = report("metrics", data, protected="g,h", baseline="g: g00", **roles)
    figure = page.figure("ROC curves of s, by g")
    named = [{text.text for text in chart.all("text") if text.text[0] == "g"} for chart in figure.all("svg")]
    assert set.intersection(*named) == {"g00"} and len(set.union(*named)) == 13
    assert "Of 14 groups, the chart shows the 13 largest" in figure.text
    assert {len(cells) for cells in page.figure("ROC curves of s, by g × h").rows.values()} == {9}
