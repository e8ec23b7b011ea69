"""The page to publish, slices on a page, and the frame's ratios."""

from pathlib import Path

import pandas
import pytest

import tndpq

DRIFT = Path(__file__).parents[2] / "auditing" / "slices" / "drift.csv"
CELLS = [("f", "x", 30, 100), ("m", "x", 100, 200), ("f", "y", 60, 150), ("m", "z", 4, 4), ("", "y", 1, 6)]
ROWS = [(sex, race, t, n) for sex, race, k, of in CELLS for t, n in ((1, k), (0, of - k))]
ROWS = [("sex", "race", "t", "n"), *ROWS, ("f", "x", "", 3)]
ROLES = {"target": "t", "protected": "sex,race", "weight": "n", "favourable": 1}


def test_the_page_to_publish_has_counts_rates_ratios_unknowns_exclusions_and_shortfalls(report):
    page = report("metrics", ROWS, about={"Date": "2025-03-01"}, **ROLES)
    (sheet,) = (each for each in page.all("section") if each.attributes.get("class") == "sheet")
    assert sheet.figure("By sex").rows["f"] == ["250", "90", "36.0%", "▼ 0.706 significant", "37.5"]
    crossed = sheet.figure("By sex × race")
    assert crossed.rows["f, y"] == [
        "150",
        "60",
        "40.0%",
        "▼ 0.400 not significant",
        "0.800 not significant",
        "15.0",
    ]
    assert crossed.rows["m, z"] == ["4", "4", "100.0%", "1.000", "left out", "0.0"]
    assert "in no ratio: 6 of 460" in crossed.text and set(sheet.figure("By race").rows) == set("xyz")
    assert "Date: 2025-03-01" in sheet.text and "3 without a target" in sheet.text


def test_a_score_alone_has_a_page_of_scoring_rates(report):
    rows = [("g", "s"), *(("a", s) for s in (1, 2, 3, 7)), *(("b", s) for s in (4, 5, 6, 8))]
    page = report("metrics", rows, score="s", protected="g", risk="group")
    assert page.figure("By g").rows["a"] == ["4", "1", "25.0%", "▼ 0.333 not significant", "2.0"]
    assert [each.text for each in page.all("section")[0].all("span")] == ["75.0%", "25.0%", "0.333"]
    assert "BRIO's index, and no verdict" in page.text


def test_the_scoring_rate_is_defined_by_the_median_of_every_scored_row(report):
    rows = [("g", "s", "t"), *(("ab"[s % 2], s, "" if s < 20 else s % 3 // 2) for s in range(80))]
    page = report("metrics", rows, target="t", favourable=1, score="s", protected="g")
    assert "The scoring rate is the share with s above its median of 39.5 " in page.text


@pytest.mark.parametrize("backend", ["pandas", "polars"])
def test_the_frame_has_the_ratios(backend):
    result = tndpq.metrics(pandas.DataFrame(ROWS[1:-1], columns=ROWS[0]), **ROLES)
    frame = result.to_frame(backend)
    assert list(frame["impact_ratio"][:2]) == pytest.approx([0.36 / (104 / 204), 1])
    assert list(frame["selection_ratio"][:2]) == pytest.approx([1, 104 / 204 / 0.36])
    by_month = tndpq.metrics(DRIFT, target="ok", protected="sex", weight="n", by="month").to_frame(backend)
    assert (list(by_month["slice"])[2], list(by_month["slice_ratio"])[2]) == ("2025-12", 0.5)


@pytest.mark.parametrize("command", ["verify", "metrics"])
def test_the_worst_slice_leads_and_the_trend_keeps_the_months_in_order(report, command):
    page = report(command, DRIFT, target="ok", protected="sex", weight="n", by="month")
    assert [each.text for each in page.all("section")[0].all("span")] == ["30.0%", "15.0%", "0.500"]
    figure = page.figure("How often ok is 1, by sex, for each month")
    drawn = [each.text for each in figure.all("text")]
    months = [row.children[1].text for row in figure.all("tbody")[0].all("tr")]
    assert [text for text in drawn if "2025" in text] == sorted(months) * 2 and "0.8" in drawn
    assert months[0] == "2025-12"
