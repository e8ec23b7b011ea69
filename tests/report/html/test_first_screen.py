"""What a reader who runs no command sees: the first screen, the cover, and no flag anywhere."""

import re
from pathlib import Path

import pandas
import pytest

import tndpq

ROOT = Path(__file__).parents[3]
LOANS = ROOT / "examples" / "loans-synthetic.csv"
TYPED = re.compile(r"(?<![\w-])--[a-z]|`")
SMALL = [["g", "t", "score"], *([g, i % 2, i % 4] for g in ("a", "b") for i in range(10)), ["a", "", 1]]


def body(page):
    text = page.all("body")[0].text
    for command in page.all("pre"):
        text = text.replace(command.text, "")
    return text


def test_it_has_the_verdict_the_rates_the_ratio_one_chart_and_steps(report):
    page = report("verify", LOANS, target="approved", protected="ethnicity", given="job")
    first, frame = page.all("section")[0], pandas.read_csv(LOANS)
    job = page.result["findings"][0]["witness"]["stratum"]["job"]
    low, high = sorted((frame[frame.job == job].approved == "yes").groupby(frame.ethnicity).mean())
    assert [each.text for each in first.all("span")] == [f"{high:.1%}", f"{low:.1%}", f"{low / high:.3f}"]
    assert first.all("strong")[0].text.startswith("Unfair") and f"where job is {job}" in first.text
    assert len(first.all("svg")) == 1 and len(first.all("ol")[0].all("li")) == 3
    assert "α" not in first.text and page.result["basis"]["sha256"] in page.all("section")[-1].text


def test_that_of_metrics_has_the_published_rates(compas):
    assert [each.text for each in compas.all("section")[0].all("span")] == ["58.8%", "34.8%", "0.592"]


def test_ratios_are_headed_as_ratios_and_their_charts_mark_four_fifths(compas):
    figure = compas.figure("Ratios against")
    assert all(each.text.startswith("Ratio") for each in figure.all("thead")[0].all("th")[1:])
    assert [each.text for each in figure.all("text")].count("0.8") == 4


@pytest.mark.parametrize(("command", "more"), [("verify", {}), ("metrics", {"score": "score"})])
def test_the_body_has_no_flag_backtick_or_doubled_word(report, compas, command, more):
    page = report(command, SMALL, target="t", protected="g", tolerance=0.1, **more)
    assert not TYPED.search(body(page) + body(compas)) and "score score" not in body(page).lower()


def test_a_value_that_looks_like_a_flag_stays_as_it_is(report):
    rows = [["g", "t"], ["a --where", 1], ["b `c`", 0]]
    page = report("verify", rows, target="t", protected="g", exact=True)
    assert set(page.figure("How often").rows) == {"a --where", "b `c`"}
    assert "a --where" in page.all("article")[0].text and "b `c`" in page.all("article")[0].text


def test_a_cover_is_shown_as_written(cli, parsed, tmp_path):
    flags = ["--title", "Audit <b>--one", "--about", "Tool: `v2`: final", "--about", "Date: 2025-03-01"]
    cli(
        "metrics",
        LOANS,
        "--target",
        "approved",
        "--protected",
        "job",
        "--report",
        tmp_path / "r.html",
        *flags,
    )
    page = parsed((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert page.all("h1")[0].text == page.all("title")[0].text == "Audit <b>--one"
    assert [each.text for each in page.all("header")[0].all("li")] == [
        "Tool: `v2`: final",
        "Date: 2025-03-01",
    ]


@pytest.mark.parametrize(
    ("cover", "said"),
    [
        ({"about": "no colon"}, "a key and a text"),
        ({"about": ["a: b"] * 21}, "limit of 20"),
        ({"title": "x" * 1_001}, "limit of 1,000"),
        ({"title": " "}, "is empty"),
        ({"about": {"Auditor": "x"}}, "head a report"),
    ],
)
def test_a_cover_that_cannot_be_shown_is_refused(cover, said):
    with pytest.raises(tndpq.TndpqError, match=said):
        tndpq.verify(LOANS, target="approved", protected="job", **cover)


def test_a_comparison_charts_the_gap_that_its_headline_names(report):
    lets = ["old = decile_score >= 8", "new = decile_score >= 5"]
    roles = {"target": ["old", "new"], "protected": "race", "outcome": "two_year_recid"}
    page = report("compare", ROOT / "examples" / "compas-counts.csv", weight="n", let=lets, **roles)
    first = page.all("section")[0].text
    assert "false positive rate" in page.result["headline"]
    assert "False positive rate by race" in first and "Selection rate" not in first
    assert "10.4" in first and "21.4" in first


def test_a_page_about_a_model_says_truly_where_its_rows_came_from(report):
    roles = {"model": ROOT / "examples" / "loans.model.json", "target": "granted", "protected": "gender"}
    decided, alone = report("metrics", LOANS, **roles).facts, report("verify", None, **roles).facts
    assert "with their decisions" in decided["SHA-256"] and "a model supplied" in decided["To re-check"]
    assert "model alone" in alone["Data"] and not {"Rows", "SHA-256"} & alone.keys()
