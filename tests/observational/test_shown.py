"""A verdict is shown with what decided it, and with whatever would change the reader's mind."""

import html
import re
from fractions import Fraction

import pandas
import pytest
from pytest import approx


def cells(*rates):
    """Rows from (…, hits, n): a target of 1 and of 0 for each."""
    return [(*key, t, n) for *key, hits, of in rates for t, n in ((1, hits), (0, of - hits)) if n]


@pytest.fixture
def shown(tmp_path, cli):
    """The text, JSON, headline of the page and whole page, each on one line."""

    def run(columns, rows, *flags):
        data, page = tmp_path / "t.csv", tmp_path / "r.html"
        pandas.DataFrame(rows, columns=[*columns.split(), "t", "n"], dtype=object).to_csv(data, index=False)
        arguments = ["metrics", data, "--weight", "n", "--target", "t", "--protected", "g", *flags]
        ran = cli(*arguments, "--report", page)
        assert ran.status == 0, ran.err
        source = page.read_text(encoding="utf-8")
        headline = re.search(r'<div class="headline.*?</div>', source, re.DOTALL)[0]
        words = [" ".join(html.unescape(re.sub("<[^>]*>", " ", each)).split()) for each in (headline, source)]
        return " ".join(ran.out.split()), cli(*arguments, "--json").json, *words

    return run


DRIFT = cells(
    *((f"m{month:02}", g, 300, 1000) for month in range(1, 12) for g in "MF"),
    ("m12", "M", 120, 400),
    ("m12", "F", 60, 400),
)
LOW = cells(("M", 400, 10000), ("F", 50, 10000))


def test_one_stark_stratum_among_many_fails_the_test(shown):
    (criterion,) = shown("month g", DRIFT, "--given", "month")[1]["criteria"]
    assert (criterion["rule"], criterion["p_value"] < 0.005) == ("test", True)


def test_a_witness_is_shown_with_its_bound_and_not_with_a_test(shown):
    text, result, _, page = shown("month g", DRIFT, "--given", "month", "--tolerance", "0.01")
    (criterion,) = result["criteria"]
    assert criterion["rule"] == "witness"
    assert 0.011 <= criterion["gap_at_least"] < 0.012
    assert "0.300 (M) vs 0.150 (F) in month: m12; gap at least 0.011" in text and "p =" not in text
    assert "gap at least 0.011" in page


def test_the_worst_stratum_comes_first_and_has_its_own_impact_ratio(shown):
    text, result, _, page = shown("month g", DRIFT, "--given", "month", "--favourable", "1", "-v")
    assert "selection rate in F M month: m12" in text and "F month: m12 0.500 <4/5 *" in text
    assert page.index("month m12") < page.index("month m01")
    worst = result["impact_given"][0]["categories"][0]["worst"]
    assert (worst["stratum"], worst["ratio"], worst["significant"]) == ({"month": "m12"}, 0.5, True)


@pytest.mark.parametrize("ratio", [1, Fraction(1, 2)])
def test_a_ratio_that_is_the_same_in_every_stratum_is_the_ratio_over_all(shown, ratio):
    rows = cells(
        ("x", "a", 80, 100),
        ("x", "b", int(800 * ratio), 1000),
        ("y", "a", 200, 1000),
        ("y", "b", int(20 * ratio), 100),
    )
    _, result, _, _ = shown("job g", rows, "--given", "job", "--favourable", "1")
    assert result["impact"][0]["highest"]["label"] == "b"
    ratios = [each["impact"]["ratio"] for each in result["impact_given"][0]["categories"]]
    assert ratios == approx([1, float(ratio)])


def test_a_failure_beyond_a_tolerance_has_a_bound_beyond_it_and_no_p_value(shown):
    text, result, _, _ = shown("g", cells(("a", 600, 1000), ("b", 300, 1000)), "--tolerance", "0.1")
    bound = float(re.search(r"gap at least (\S+)", text)[1])
    assert 0.1 < bound <= result["criteria"][0]["gap_at_least"] < 0.3 and "p =" not in text


@pytest.mark.parametrize("outcome", [0, 1])
def test_the_witness_of_separation_is_named_as_the_rate_that_differs(shown, outcome):
    rows = cells((outcome, "a", 7, 10), (outcome, "b", 4, 10), *((1 - outcome, g, 5, 10) for g in "ab"))
    text, _, _, _ = shown("y g", rows, "--outcome", "y", "--exact")
    assert f"separation {'FNR 0.600 (b) vs 0.300 (a)' if outcome else 'FPR 0.700 (a) vs 0.400 (b)'}" in text


def test_an_inherited_failure_names_its_source(shown):
    few = [(h, g, 0, 1) for h in range(30) for g in "ab"]
    rows = cells(*few, *((h, "a", 1, 1) for h in range(14)))
    _, result, _, _ = shown("h g", rows, "--protected", "h")
    both = result["criteria"][-1]
    assert (both["rule"], both["reason"], both["evidence"]) == ("subset", "it fails for g alone", "")


def test_what_holds_within_a_tolerance_shows_its_rates_and_ratio(shown):
    text, result, headline, _ = shown("g", LOW, "--tolerance", "0.05")
    assert "HOLDS independence no gap exceeds 0.05; selected 0.040 (M) vs 0.005 (F), ratio 0.125" in text
    assert all(figure in headline for figure in ("4.0% for M", "0.5% for F", "ratio of 0.125"))
    assert result["criteria"][0]["cited"]["ratio"] == 0.125


def test_that_ratio_is_of_the_favourable_side(shown):
    rows = [(g, 1 - t, n) for g, t, n in LOW]
    text, _, _, _ = shown("g", rows, "--tolerance", "0.05", "--favourable", "0")
    assert "t: 0 in 0.040 (M) vs 0.005 (F), ratio 0.125" in text


def test_a_wider_gap_does_not_hide_a_lower_ratio_nor_a_grid_either(shown):
    rows = cells(("x", "a", 50, 100), ("x", "b", 46, 100), ("y", "a", 2, 100), ("y", "b", 1, 200))
    rows = [(h, y, *row) for h in "uv" for y in (0, 1) for row in rows]
    flags = "--given", "job", "--exact", "--tolerance", "0.05", "--protected", "h", "--outcome", "y"
    text, _, headline, _ = shown("h y job g", rows, *flags)
    assert "in job: y, ratio 0.250" in text and "ratio of 0.250" in headline


def test_an_impossibility_is_about_exact_equality(shown, cli):
    rows = cells((1, "a", 70, 100), (0, "a", 20, 100), (1, "b", 77, 110), (0, "b", 20, 100))
    text, result, _, page = shown("y g", rows, "--outcome", "y", "--exact", "--tolerance", "0.1", "-v")
    assert {each["verdict"] for each in result["criteria"]} == {"holds"}
    assert "can hold exactly" in text and "can hold exactly" in page
    assert "cannot both hold exactly" in cli("tradeoff", "--prevalence", "0.1,0.2").out


@pytest.mark.parametrize("flags", [(), ("--exact",), ("--tolerance", "0.05")])
@pytest.mark.parametrize(("women", "only"), [(300, True), (150, False)])
def test_a_failure_of_the_unknown_group_alone_says_so(shown, flags, women, only):
    rows = cells(("M", 300, 1000), ("F", women, 1000), ("", 10, 200))
    text, result, headline, _ = shown("g", rows, *flags)
    assert (result["criteria"][0]["verdict"], bool(result["criteria"][0]["only_unknown"])) == ("fails", only)
    assert ["known groups of g are not" in text, "Only the group of unknown g" in headline] == [only, only]
    assert ("Results differ by g" in headline) != only


def test_two_rates_that_differ_do_not_look_alike(shown):
    text, _, _, page = shown("g", cells(("a", 30001, 100000), ("b", 30004, 100000)), "--exact")
    assert "0.30004 (b) vs 0.30001 (a)" in text and "a 100,000 0.30001" in text
    assert "30.004% for b" in page


@pytest.mark.parametrize("let", ["c = bins age at 40", "c = age >= 40", "c = age = 50"])
def test_a_gap_that_merged_values_may_cause_is_undecided(shown, let):
    rows = cells((20, "a", 10, 100), (30, "b", 50, 100), (50, "a", 5, 10), (50, "b", 5, 10))
    text, result, _, page = shown("age g", rows, "--let", let, "--given", "c")
    assert result["criteria"][0]["verdict"] == "undecided"
    assert all("still differ in age" in each for each in (text, page))


def test_a_failure_that_survives_the_raw_score_does_not_blame_the_bands(shown):
    rows = [(s, s % 2, "ab"[s % 2], int(s > 600), 1) for s in range(1200)]
    _, result, _, _ = shown("s y g", rows, "--outcome", "y", "--score", "s")
    (found,) = (each for each in result["criteria"] if each["name"] == "banded_score_sufficiency")
    assert found["verdict"] == "fails" and not found["binned"]


def test_rows_without_an_outcome_or_a_score_are_counted_by_group(shown):
    rows = cells((1, 3, "a", 5, 10), (0, "", "a", 5, 10), (1, 2, "b", 5, 10), ("", 1, "b", 4, 30))
    text, result, headline, _ = shown("y s g", rows, "--outcome", "y", "--score", "s")
    for said in ("an outcome, by g: 30 of 40 for b and 0 of 20 for a", "a score, by g: 10 of 20 for a and 0"):
        assert said in text and said in headline
    assert [each["what"] for each in result["lacking_by_group"]] == ["outcome"] * 2 + ["score"] * 2


def test_blanks_that_leave_a_criterion_open_are_named_with_their_flag(shown):
    rows = [*cells(("a", 15000, 20000), ("b", 12000, 16000)), ("b", "", 4000)]
    text, result, headline, _ = shown("g", rows, "--tolerance", "0.05")
    assert result["criteria"][0]["verdict"] == "undecided"
    assert "4,000 of 20,000 for b" in text and "4,000 of 20,000 for b" in headline
    assert "--where 't != missing'" in text and "the filter “t != missing”" in headline


def test_spellings_that_leave_a_criterion_open_are_named_with_their_flag(shown):
    text, _, headline, _ = shown("g", cells(("AA", 90, 100), ("aa", 10, 100), ("u", 50, 100)), "--exact")
    assert "UNDECIDED" in text and "--distinct g" in text and "keep them apart in g" in headline


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--where", "t = 0 or z > 0", "--tolerance", "0.95"), "A filter reads the column behind t"),
        (("--where", "z > 0"), "No row of g f is left to compare"),
        (("--where", "z > 0", "--target", "t: 0"), "No row of g f is left to compare"),
        (("--let", "c = g = f", "--given", "c", "--where", "g != f"), "shares a column with g"),
    ],
)
def test_what_holds_by_the_question_asked_says_so(shown, flags, said):
    rows = cells((1, "m", 90, 100), (0, "f", 10, 100), (1, "u", 90, 100))
    text, result, headline, _ = shown("z g", rows, "--exact", *flags)
    (criterion,) = result["criteria"]
    assert criterion["verdict"] == "holds"
    assert all(said in each for each in (text, headline, criterion["sentence"]))
    assert all(where in text for where in result["basis"]["where"])


def test_leaving_out_empty_targets_needs_no_caveat(shown):
    rows = [*cells(("m", 9, 10), ("f", 9, 10)), ("f", "", 5)]
    (criterion,) = shown("g", rows, "--exact", "--where", "t != missing")[1]["criteria"]
    assert (criterion["verdict"], criterion["caveats"]) == ("holds", [])


def test_what_reading_did_is_on_standard_output_and_in_the_report(shown):
    text, _, _, page = shown("g", cells(("AA", 9, 10), ("aa", 1, 10), ("u\u202ev", 5, 10)))
    for said in ("`AA`/`aa`", "direction-changing characters are shown as escapes in `u\\u202ev`"):
        assert said in text and re.sub("`(.*?)`", r"“\1”", said) in page
