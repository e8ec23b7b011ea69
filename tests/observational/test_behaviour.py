import json
import shlex
import sys

import narwhals
import pandas
import pytest
from pytest import approx

import tndpq
from tndpq import TndpqError

ALIKE = [(g, flag, y, 4000 if flag == y else 1000) for g in "ab" for flag in (0, 1) for y in (0, 1)]


@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        ({}, "undecided"),
        ({"exact": True}, "holds"),
        ({"tolerance": 0.05}, "holds"),
        ({"tolerance": 0.001}, "undecided"),
    ],
)
def test_holding_needs_exact_data_or_a_tolerance(counted, flags, verdict):
    assert set(counted(*ALIKE, **flags).verdicts().values()) == {verdict}


def test_a_gap_fails_only_beyond_the_tolerance(compas):
    assert [compas(tolerance=e).verdicts()["equal_fpr"] for e in (0.1, 0.21, 0.4)] == [
        "fails",
        "undecided",
        "holds",
    ]


def test_empty_outcomes_are_neither_negative_nor_a_stratum(counted):
    result = counted(*ALIKE, ("a", 1, None, 900), ("b", 0, None, 700), exact=True)
    group = result.group("a")
    assert (result["rows"], result["without_outcome"]) == (21600, 1600)
    assert (group["n"], group["without_outcome"], group["fp"], group["rates"]["base"]["n"]) == (
        10900,
        900,
        1000,
        10000,
    )
    verdicts = result.verdicts()
    assert (verdicts.pop("independence"), set(verdicts.values())) == ("fails", {"undecided"})


def test_empty_scores_are_counted_and_decide_nothing(measure):
    cells = [(g, flag, y, flag + 1, n) for g, flag, y, n in ALIKE] + [
        ("a", 1, 1, None, 800),
        ("b", 1, 0, None, 5),
    ]
    frame = pandas.DataFrame(cells, columns=["g", "f", "y", "s", "n"])
    result = measure(frame, weight="n", exact=True, target="f", outcome="y", score="s", protected="g")
    assert result["score"]["without_score"] == 805
    assert [verdict for name, verdict in result.verdicts().items() if "score" in name] == ["undecided"] * 3
    assert [each["verdict"] for each in result["score"]["cutoffs"]] == ["undecided"]


def test_a_verdict_on_bands_is_not_named_as_one_on_the_score(measure):
    frame = pandas.DataFrame({"g": ["a", "b"] * 100, "s": range(200), "f": [0] * 100 + [1] * 100})
    verdicts = measure(frame, exact=True, target="f", score="s", protected="g").verdicts()
    assert verdicts == {"independence": "holds", "banded_score_independence": "holds"}


@pytest.mark.parametrize("event", ["flag: High + Medium", "flag: not Low", "flag: ¬low"])
def test_an_event_as_the_target(counted, event):
    cells = [
        ("a", "High", "ill", 2),
        ("a", "Medium", "well", 3),
        ("a", "Low", "well", 4),
        ("a", None, "ill", 5),
    ]
    result = counted(*cells, target=event, outcome="y: ill")
    assert [result.group("a")[name] for name in ("tp", "fp", "fn", "tn")] == [2, 3, 0, 4]
    assert result["basis"]["rows"]["without_target"] == 5


def test_an_event_over_two_columns(measure):
    frame = pandas.DataFrame({"g": list("aaaa"), "u": [1, 1, 0, 0], "v": ["x", "y", "x", None]})
    rate = measure(frame, target="u: 1 * v: x", protected="g").group("a")["rates"]["selection"]
    assert (rate["k"], rate["n"]) == (1, 3)


def test_probabilities_give_expected_counts(measure):
    frame = pandas.DataFrame({"g": list("aaab"), "p": [0.9, 0.5, 0.2, 0.4], "y": [1, 1, 0, 1]})
    result = measure(frame, probability="t: yes = p", target="t", outcome="y", protected="g", exact=True)
    group = result.group("a")
    assert [group[name] for name in ("tp", "fn", "fp", "tn")] == approx([1.4, 0.6, 0.2, 0.8])
    assert group["rates"]["ppv"]["value"] == 0.875
    assert (result.verdicts()["equal_fnr"], result.verdicts()["sufficiency"]) == ("fails", "undecided")


def test_weights_stand_for_rows(measure, counted):
    cells = [("a", 1, 1, 7), ("a", 0, 0, 5), ("b", 1, 0, 3), ("b", 0, 1, 2), ("c", 1, 1, 0)]
    rows = pandas.DataFrame([cell[:3] for cell in cells for _ in range(cell[3])], columns=["g", "flag", "y"])
    assert counted(*cells) | {"basis": 0} == measure(rows, target="flag", outcome="y", protected="g") | {
        "basis": 0
    }


def test_four_fifths_exactly_is_not_below(counted):
    result = counted(("a", 1, 2), ("a", 0, 1), ("b", 1, 5), ("b", 0, 1), favourable=1)
    impact = result["impact"][0]["categories"][0]["impact"]
    assert (impact["ratio"], impact["below_four_fifths"], impact["significant"]) == (0.8, False, False)


def test_a_stratum_with_one_result_has_no_disparity(measure):
    frame = pandas.DataFrame({"g": list("abab"), "f": [1, 0, 1, 1], "x": [1, 1, 2, 2]})
    (disparity,) = measure(frame, target="f", protected="g", given="x")["disparity"]
    assert (disparity["coverage"], [each["conditional"] for each in disparity["groups"]]) == (0.5, [-1, 1])


def test_a_value_that_the_reference_rules_out(counted):
    result = counted(("a", 1, 1), ("b", 0, 1), reference="1: 100%, 0: 0")
    assert [(each["kl"], each["kl_infinite"]) for each in result["distances"][0]["groups"]] == [
        (0, False),
        (None, True),
    ]


def test_the_baseline_can_be_chosen(compas):
    by_race, _, crossed = compas(protected="race,sex", baseline="race: Caucasian")["comparisons"]
    assert (by_race["baseline"]["label"], crossed["baseline"]["label"]) == ("Caucasian", "Caucasian, Male")
    fpr = by_race["groups"][0]["rates"]["fpr"]
    assert 1.7 < fpr["low"] < fpr["ratio"] == approx(1.912, abs=5e-4) and fpr["ratio"] < fpr["high"] < 2.2


def test_each_hypothesis_of_the_impossibilities_is_checked(counted):
    def applying(*cells):
        return [each["applies"] for each in counted(*cells)["conflicts"][0]["impossibilities"]]

    assert applying(*ALIKE) == [False] * 3
    assert applying(("a", 1, 1, 1), ("a", 0, 0, 3), ("b", 1, 1, 2), ("b", 0, 0, 2)) == [True, True, False]
    coin = [(g, flag, y, 3 if (g, y) == ("a", 1) else 1) for g in "ab" for flag in (0, 1) for y in (0, 1)]
    assert applying(*coin) == [True, False, True]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"target": "flag: Hihg"}, "did you mean `High`"),
        ({"target": "flag: missing"}, "known values"),
        ({"target": "Q1: yes"}, "colon"),
        ({"target": "flag"}, "positive value"),
        ({"outcome": "y: 2"}, "never occurs"),
        ({"outcome": "flag: Low"}, "both --target and --outcome"),
        ({"protected": "y"}, "both --protected and --outcome"),
        ({"protected": []}, "no column"),
        ({"score": "g", "protected": "n"}, "holds the text"),
        ({"favourable": "Lwo"}, "did you mean `Low`"),
        ({"favourable": "Medium"}, "only part of one side"),
        ({"baseline": "g: z"}, "never occurs"),
        ({"baseline": "a"}, "cannot read"),
        ({"reference": "true: 0.5, false: 0.6"}, "add up to 1.1"),
        ({"target": "flag: not Low", "reference": "ture: 0.5, false: 0.5"}, "did you mean `true`"),
        ({"every_subset": True}, "--given"),
    ],
)
def test_bad_requests(counted, flags, said):
    with pytest.raises(TndpqError) as raised:
        counted(
            ("a", "High", 1, 1), ("b", "Low", 0, 1), ("b", "Medium", 0, 1), **{"target": "flag: High"} | flags
        )
    assert said in str(raised.value)


def test_the_default_output_fits_a_screen_and_leads_with_the_findings(cli, compas_arguments):
    ran = cli(*compas_arguments, "--protected", "race")
    lines = ran.out.splitlines()
    assert (ran.status, len(lines) <= 25, max(map(len, lines)) <= 100) == (0, True, True)
    assert [line.split()[0] for line in lines[3:9]] == ["FAILS"] * 5 + ["UNDECIDED"]
    assert "p = 0.0508" in lines[8] and "proxy" in ran.out


def test_several_protected_variables_fit_a_screen(cli, compas_arguments):
    lines = cli(*compas_arguments, "--protected", "race,sex").out.splitlines()
    assert len(lines) <= 25 and max(map(len, lines)) <= 100
    assert lines[0].startswith("FAILS") and any(line.split()[:2] == ["FAILS", "sex"] for line in lines)


def test_long_labels_run_on_and_lose_nothing():
    names = [
        f"{word} or else of some other origin not listed on the form at all" for word in ("This", "That")
    ]
    frame = pandas.DataFrame({"g": names * 4, "flag": [0, 0, 1, 1] * 2, "y": [0] * 4 + [1] * 4})
    text = repr(tndpq.metrics(frame, target="flag", outcome="y", protected="g"))
    assert max(map(len, text.splitlines())) <= 100
    assert text.count("This") == text.count("That") == text.count("all") / 2 > 0


@pytest.mark.parametrize("unknown", [[], [("a", 1, None, 3)]])
def test_separation_fails_with_its_part(counted, tmp_path, unknown):
    negatives = [("a", 1, 0, 30), ("a", 0, 0, 70), ("b", 1, 0, 12), ("b", 0, 0, 88)]
    positives = [(group, flag, 1, 500) for group in "ab" for flag in (0, 1)]
    found = counted(*negatives, *positives, *unknown, certificate=tmp_path / "c.tndpq")
    whole = found.criterion("separation")
    assert whole["p_value"] > 0.05 / found["basis"]["tests"]
    assert (whole["verdict"], whole["rule"], whole["failed_parts"]) == ("fails", "subset", ["equal_fpr"])
    assert tndpq.check(tmp_path / "c.tndpq").ok


def test_a_criterion_does_not_hold_by_leaving_a_group_out(counted):
    alike = [(group, flag, y, 2) for group in "ab" for flag in (0, 1) for y in (0, 1)]
    verdicts = counted(*alike, ("c", 0, 1, 2), ("c", 1, 1, 2), exact=True).verdicts()
    assert (verdicts["equal_fpr"], verdicts["equal_fnr"]) == ("undecided", "holds")


def test_a_missing_extra_is_reported_before_the_table_is_read(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(tndpq.TndpqError, match="report") as raised:
        tndpq.metrics(tmp_path / "absent.csv", target="t", protected="g", report=tmp_path / "r.html")
    assert raised.value.code == "missing-extra"


def test_forty_groups(cli, tmp_path):
    cells = [
        f"group {g},{f},{y},{20 + 30 * (g == 39 and f) + (g < 39) * 99}"
        for g in range(40)
        for f in (0, 1)
        for y in (0, 1)
    ]
    (path := tmp_path / "t.csv").write_text("\n".join(["g,f,y,n", *cells]))
    arguments = ["metrics", path, "--weight", "n", "--target", "f", "--outcome", "y", "--protected", "g"]
    lines = cli(*arguments).out.splitlines()
    assert len(lines) <= 32 and any(line.startswith("group 39") for line in lines)
    assert len(cli(*arguments, "--json").json["groups"]) == 40


def test_the_result_equals_the_json_and_its_command_repeats_it(cli, compas_arguments):
    flags = {
        "protected": "race",
        "score": "decile_score",
        "given": "sex",
        "favourable": "false",
        "tolerance": "0.1",
    }
    flags |= {"baseline": "race: Caucasian", "reference": "true: 1/3, false: 2/3"}
    arguments = [*compas_arguments, *(word for name, value in flags.items() for word in (f"--{name}", value))]
    printed = cli(*arguments, "--json").json
    result = tndpq.metrics(
        arguments[1],
        weight="n",
        let="flag = decile_score >= 5",
        target="flag",
        outcome="two_year_recid",
        **flags,
    )
    assert result.to_dict() == printed == cli(*shlex.split(printed["basis"]["recheck"])[1:], "--json").json
    assert str(result) + "\n" == cli(*arguments).out
    assert "compliant" not in str(result) + json.dumps(printed)
    assert list(result.to_frame("pandas").fp) == [805, 349]


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_a_frame_of_whole_and_fractional_counts(backend):
    frame = pandas.DataFrame({"g": ["a", "b"], "t": [1, 0], "n": [1, 0.5]})
    table = tndpq.metrics(frame, target="t", protected="g", weight="n", exact=True).to_frame(backend)
    assert narwhals.from_native(table)["n"].to_list() == [1, 0.5]


def test_users_text_stays_text():
    frame = pandas.DataFrame({"g": ["<b>x</b>", "\x1b[2J\nFAILS y"], "t": [1, 0], "y": [1, 0], "s": [1, 2]})
    result = tndpq.metrics(frame, target="t", outcome="y", score="s", protected="g", favourable=1)
    assert "<b>" not in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()
    assert "\x1b" not in str(result) and "\nFAILS" not in str(result)
