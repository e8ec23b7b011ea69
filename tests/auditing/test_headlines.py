"""What could change a reader's mind stands in every headline."""

import html
import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

import tndpq
from tndpq.testing import assert_fair

TABLES = Path(__file__).parent / "tables"


def counts(columns, *rows):
    return pd.DataFrame(rows, columns=[*columns.split(), "n"])


def audit(data, target="t", protected="sex", **keywords):
    data = TABLES / data if isinstance(data, str) else data
    return tndpq.verify(data, target=target, protected=protected, weight="n", **keywords)


def headlines(result):
    """Of the JSON, the text and a notebook."""
    text = " ".join(repr(result).split()).rpartition("Verdict:")[2]
    return [result.to_dict()["headline"], text, html.unescape(result._repr_html_().partition("</h4>")[0])]


def says(result, *phrases):
    return all(phrase in said for said in headlines(result) for phrase in phrases)


EVEN = counts("sex job t", *((sex, job, t, 500) for sex in "fm" for job in "xy" for t in (0, 1)))
APART = counts("sex job t", ("f", "x", 0, 900), ("m", "y", 1, 900), ("f", "z", 1, 1), ("m", "z", 1, 1))


def test_a_fair_from_inputs_says_what_it_assumes_everywhere(tmp_path, capsys):
    result = audit(EVEN, given="job", inputs="job", report=tmp_path / "r.html")
    on = "assuming that the classifier reads only job (--inputs)"
    assert result.assumed and result.findings[0].assumed and result.to_frame("pandas").assumed.all()
    assert says(result, on, "100% of the rows could test it", "could have missed an average gap")
    plain = result.headline.replace(" (--inputs)", "")
    assert f"<strong>{plain}</strong>" in html.unescape((tmp_path / "r.html").read_text())
    assert 0.03 < result.findings[0].assumption["missed"] < 0.04  # 1.96 × √(2 × 0.25 / 2000) is 0.031.
    assert_fair(result)
    assert on in capsys.readouterr().out
    with pytest.raises(AssertionError, match="reads only job"):
        assert_fair(result, allow_assumed=False)


def test_a_fair_from_a_graph_names_the_causes(tmp_path):
    (tmp_path / "g.dot").write_text("digraph { sex -> job -> t }")
    assert says(audit(EVEN, given="job", graph=tmp_path / "g.dot"), "the only cause of t is job")


def test_a_fair_from_the_rows_is_not_assumed():
    result = audit(EVEN, exact=True)
    assert (result.verdict, result.assumed, result.findings[0].assumption) == ("fair", False, None)
    assert result.text(verbose=True).endswith("\nVerdict: fair")


def test_an_assumption_that_few_rows_could_test_is_untested():
    result = audit(APART, given="job", inputs="job")
    assert says(result, "is untested") and result.findings[0].assumption["untested"]
    assert "p = 1" not in repr(result) and "not refuted" not in json.dumps(result.to_dict())


def test_the_headline_takes_the_least_tested_finding():
    frame = pd.concat([APART.assign(race=race) for race in "ab"])
    result = audit(frame, protected="race,sex", given="job", inputs="job")
    assert not result.findings[0].assumption["untested"]
    assert says(result, "is untested")


def test_blank_targets_leave_it_undecided_until_the_advice_is_taken(cli):
    flags = ["--weight", "n", "--target", "approved", "--protected", "g", "--tolerance", "0.05"]
    ran = cli("verify", TABLES / "blank-refusals.csv", *flags, "--verbose")
    text = " ".join(ran.out.split())
    assert ran.status == 3 and "4,000 of 20,000 for b" in text and "shared by 1 test" in text
    assert "rows without a target" in text.rpartition("Verdict:")[2]
    where = shlex.split(text.partition("leave them out with ")[2].partition(". If")[0])
    assert cli("verify", TABLES / "blank-refusals.csv", *flags, *where).status == 0


def test_an_advised_tolerance_allows_for_blank_targets():
    advice = audit("blank-refusals.csv", "approved", "g").findings[0].advice[0]
    enough = advice.partition("--tolerance ")[2].partition(";")[0]
    assert audit("blank-refusals.csv", "approved", "g", tolerance=enough).verdict == "fair"


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("file", "target", "name"), [("geno", "insured", "genotype"), ("codes", "t", "eth")])
def test_merged_spellings_that_fare_apart_leave_it_undecided(file, target, name, exact):
    result = audit(f"{file}.csv", target, name, exact=exact)
    assert result.verdict == "undecided" and says(result, f"Spellings of {name}")
    assert f"--distinct {name}" in result.findings[0].advice[0]
    assert f"Note: in `{name}`, these spellings count as one" in repr(result)
    assert audit(f"{file}.csv", target, name, exact=exact, distinct=name).verdict == "unfair"


def test_a_filter_on_the_target_may_hide_a_gap():
    result = audit("lowrate.csv", "hired", exact=True, where="hired = 1")
    assert result.verdict == "undecided" and says(result, "no gap could have shown")


def test_rare_rates_are_told_apart():
    assert "0.045% (45 of 100,000) for g b, against 0.004% (4 of" in repr(audit("rare.csv", "t", "g"))


def test_a_tolerance_does_not_hide_a_ratio():
    result = audit("lowrate.csv", "hired", tolerance=0.05)
    assert result.verdict == "fair" and says(result, "4.0%", "0.5%", "a ratio of 0.125")
    flipped = pd.read_csv(TABLES / "lowrate.csv").assign(hired=lambda frame: 1 - frame.hired)
    assert says(audit(flipped, "hired", tolerance=0.05, exact=True), "hired is 0", "a ratio of 0.125")


@pytest.mark.parametrize("more", [{}, {"exact": True}, {"tolerance": 0.05}])
def test_only_the_unknown_group_differs(more):
    result = audit("unknown.csv", "hired", **more)
    assert result.verdict == "unfair" and says(result, "only the unknown one")
    assert "differs by sex" not in result.headline


def test_known_groups_that_differ_are_not_put_down_to_the_unknown():
    frame = pd.read_csv(TABLES / "unknown.csv").assign(n=[300, 700, 200, 800, 10, 190])
    assert audit(frame, "hired").headline == "Unfair: hired differs by sex."


AGES = counts("sex age t", ("f", 21, 0, 90), ("m", 21, 0, 10), ("f", 29, 1, 10), ("m", 29, 1, 90))


@pytest.mark.parametrize("let", ["band = bins age at 30", "band = age < 30"])
def test_a_gap_that_bins_cause_names_the_raw_column(let):
    result = audit(AGES, let=let, given="band")
    assert result.verdict == "undecided" and says(result, "those still differ in age")


@pytest.mark.parametrize(
    ("band", "binned"), [("20-29", True), ("(20.0, 30.0]", True), ("2020-01", False), ("2020-01-31", False)]
)
def test_a_column_of_ranges_is_bins(band, binned):
    assert bool(audit(AGES.assign(band=band), given="band").findings[0].binned) == binned


def test_bins_are_not_advised():
    frame = counts("sex age t", *(("fm"[age % 2], age, age % 3 == 0, 1) for age in range(60)))
    said = audit(frame, given="age").text(verbose=True)
    assert "Coverage is low" in said and "bins" not in said


def test_invisible_characters_get_a_note():
    result = audit(EVEN.replace("f", "f\u202e"), exact=True)
    assert "\u202e" not in repr(result) and "Note: invisible or direction-changing" in repr(result)


def test_advice_and_pictures_see_the_path_that_where_opens(tmp_path):
    (tmp_path / "g.dot").write_text("digraph { sex -> seen; job -> seen }")
    asked = {"graph": tmp_path / "g.dot", "inputs": "job", "where": "seen = 1"}
    result = audit(EVEN.assign(seen=1), report=tmp_path / "r.html", **asked)
    assert result.verdict == "undecided" and result.to_dict()["add_to_given"] == ["job"]
    assert "From sex, a path is open" in (tmp_path / "r.html").read_text()
