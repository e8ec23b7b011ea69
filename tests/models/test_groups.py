"""With a table, `verify --model` compares whole groups as well as twins."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import tndpq
from tndpq.api.proofs import summon
from tndpq.checker.files import Checker
from tndpq.editor.answers import CheckedDocument
from tndpq.editor.document import Document
from tndpq.syntax.statements import OpenLine
from tndpq.testing import assert_fair

LOANS = ["examples/loans-synthetic.csv", "--model", "examples/loans.model.json", "--target", "approved"]


def town(n=2000, seed=0):
    """`zone` goes with race, and `income` with nothing."""
    rng = np.random.default_rng(seed)
    race = rng.choice(["b", "w"], n)
    return pd.DataFrame(
        {
            "race": race,
            "sex": rng.choice(["f", "m"], n),
            "zone": (rng.random(n) < np.where(race == "b", 0.8, 0.2)) * 1,
            "income": rng.integers(20, 120, n),
            "site": rng.choice(["east", "west"], n),
        }
    )


def by_zone(frame):
    return ((frame["zone"] == 0) | (frame["income"] > 100)) * 1


def by_income(frame):
    return (frame["income"] > 70) * 1


def flat(result):
    return " ".join(str(result).split())


@pytest.fixture
def run(tmp_path):
    """Every run's certificate must give its verdict, with the model and without."""

    def verified(data, model, **keywords):
        keywords = {"target": "ok", "protected": "race", **keywords}
        if callable(model):
            keywords.setdefault("inputs", "zone,income")
        proof = tmp_path / "run.tndpq"
        result = tndpq.verify(data, model=model, certificate=proof, **keywords)
        for given in (None, model):
            checked = tndpq.check(proof, model=given, expect="fair")
            assert (checked.verdict, checked.ok) == (result.verdict, result.verdict == "fair"), checked
        assert repr(result) and result._repr_html_() and len(result.to_frame())
        return result

    return verified


def test_a_few_odd_labels_do_not_hide_a_gap_in_probabilities(run):
    people = town()
    chances = np.random.default_rng(1).random(len(people)) < 0.05 + 0.3 * people["zone"]
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    people.loc[people.index[people["zone"] == 0][:2], "income"] = 900
    tree.fit(people[["zone", "income"]], chances | (people["income"] == 900))
    assert 0 < tree.predict(people[["zone", "income"]]).sum() < 5
    result = run(people, tree)
    assert result.verdict == "unfair" and "nearly every row the same label" in result.headline


def test_unknown_values_are_named_once():
    people = town()
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["site"]))
    model = make_pipeline(encode, DecisionTreeClassifier()).fit(people[["site"]], people["site"] == "east")
    people.loc[:99, "site"] = "north"
    result = tndpq.verify(people, model=model, target="ok", protected="race")
    assert result.verdict == "undecided" and result.headline.count("does not know site") == 1


def test_a_caveat_on_twins_follows_the_sentence_on_twins():
    def known_only(frame):
        return by_income(frame) * frame["sex"].isin(["f", "m"])

    for twins_only in (False, True):
        result = tndpq.verify(town(), model=known_only, target="ok", protected="sex", twins_only=twins_only)
        assert "does not change with sex. That leaves out a missing sex" in result.headline


def test_a_blind_model_that_redlines_is_unfair(run):
    people = town()
    tree = DecisionTreeClassifier(random_state=0).fit(people[["zone", "income"]], by_zone(people))
    result = run(people, tree)
    assert (result.verdict, result.twins, result.findings[0].verdict) == ("unfair", "fair", "fair")
    assert result.headline.startswith("Unfair between whole groups: ok differs by race.")
    rates = by_zone(people).groupby(people["race"]).mean()
    assert result.groups.findings[0].witness["gap"] == pytest.approx(rates["w"] - rates["b"])
    assert result.text(verbose=True).index("UNFAIR    race (whole groups)") < result.text(verbose=True).index(
        "FAIR      race (twins)"
    )
    assert result.to_frame()[["between", "verdict"]].values.tolist() == [
        ["twins", "fair"],
        ["groups", "unfair"],
    ]
    assert result.to_dict()["groups"] == result.groups.to_dict() and not result.groups
    with pytest.raises(AssertionError, match="whole groups"):
        assert_fair(result)


@pytest.mark.parametrize(
    "asked",
    [
        {},
        {"given": "zone"},
        {"given": "site,sex", "every_subset": True},
        {"adjust": "income"},
        {"adjust": "income,zone", "codes": "zone"},
        {"ratio": 0.8, "favourable": 1},
        {"by": "site"},
        {"tolerance": 0.1},
        {"tolerance": 0.1, "given": "site", "on_average": True},
        {"search": "income,site"},
        {"looks": 3, "alpha": 0.01},
        {"exact": True},
        {"unit": "person"},
    ],
    ids=lambda asked: ",".join(asked),
)
@pytest.mark.parametrize("model", [by_zone, by_income])
def test_groups_get_the_verdicts_of_the_recorded_decisions(run, model, asked):
    people = town(seed=1)
    people = people.assign(person=np.arange(len(people)) // 2) if "unit" in asked else people
    result = run(people, model, **asked)
    recorded = tndpq.verify(people.assign(ok=model(people)), target="ok", protected="race", **asked)
    figures = [
        [(found.verdict, found.judgment, found.p_value) for found in each.findings]
        for each in (result.groups, recorded)
    ]
    assert figures[0] == figures[1] and result.groups.verdict == recorded.verdict
    assert result.verdict == ("unfair" if recorded.verdict == "unfair" else "fair")


def test_a_pass_says_what_gap_the_rows_leave_room_for(run):
    people = town()
    result = run(people, by_income, protected="race,sex")
    assert (result.verdict, result.groups.verdict, result.groups.passed) == ("fair", "undecided", True)
    rooms = []
    for name in ("race", "sex"):
        each = by_income(people).groupby(people[name])
        rooms.append(np.ptp(each.mean()) + norm.ppf(0.95) * np.sqrt((each.var() / each.size()).sum()))
    assert result.groups.room == pytest.approx(max(rooms), abs=0.005)
    assert result.headline.startswith("Fair between twins") and "leave room for" in result.headline
    assert "Verdict: fair between twins" in flat(result.text(verbose=True))


def test_a_graph_cannot_pass_the_groups(run, tmp_path):
    (graph := tmp_path / "g.dot").write_text("digraph { race; zone -> ok; income -> ok }")
    assert run(town(), by_zone, graph=graph).verdict == "unfair"
    assert run(town(30), by_income, graph=graph).verdict == "undecided"


@pytest.mark.parametrize(
    ("people", "model", "asked", "why"),
    [
        (town(30), by_income, {}, "too few"),
        (town(), lambda frame: (frame["income"] > 200) * 1, {}, "the same ok"),
        (town(), by_zone, {"tolerance": 0.46}, "not known whether"),
        (town().assign(code=range(2000)), by_zone, {"given": "code"}, "counterpart"),
        (town().query("race == 'w' or site == 'east'"), by_income, {"by": "site"}, "absent"),
        (town().assign(person_id=np.arange(2000) // 4), by_income, {}, "repeated id"),
    ],
    ids=["few", "constant", "near the tolerance", "thin strata", "absent group", "dependent"],
)
def test_groups_that_could_not_have_failed_or_may_have_are_undecided(run, people, model, asked, why):
    result = run(people, model, **asked)
    assert result.verdict == "undecided" and not result.groups.passed
    assert any(why in each["reason"] for each in result.groups.reservations)


def test_weights_that_no_test_takes_leave_the_groups_open(run):
    result = run(town().assign(w=0.5), by_income, weight="w")
    assert (result.verdict, result.twins, result.groups) == ("undecided", "fair", None)
    assert run(town().assign(w=0.5), by_zone, weight="w", exact=True).verdict == "unfair"


def test_independent_waives_a_repeated_id(run):
    result = run(town().assign(person_id=np.arange(2000) // 4), by_income, independent=True)
    assert result.verdict == "fair" and "Waived by --independent" in result.headline


def test_twins_only_is_a_waiver_that_shows(run, tmp_path):
    result = run(town(), by_zone, twins_only=True)
    assert result.verdict == "fair" and result.groups is None and "groups" not in result.to_dict()
    assert result.headline.startswith("Fair between twins") and "--twins-only" in result.headline
    assert "\nwaive groups\n" in (tmp_path / "run.tndpq").read_text()
    said = flat(tndpq.check(tmp_path / "run.tndpq", expect="fair"))
    assert "FAIR as expected, between twins" in said and "whole groups are not compared" in said


@pytest.mark.parametrize(
    "asked", [{"adjust": "income"}, {"by": "site"}, {"ratio": 0.8, "favourable": 1}, {"unit": "site"}]
)
def test_twins_only_refuses_flags_about_groups(asked):
    with pytest.raises(tndpq.TndpqError, match="compares only twins"):
        tndpq.verify(town(50), model=by_zone, target="ok", protected="race", twins_only=True, **asked)


def test_without_a_table_the_headline_says_that_groups_were_not_compared(cli):
    ran = cli("verify", *LOANS[1:], "--protected", "gender", "--tolerance", "0.06", "--json")
    assert ran.status == 0 and ran.json["headline"].startswith("Fair between twins")
    assert "Whole groups were not compared" in ran.json["headline"]


@pytest.mark.parametrize(
    "answer",
    [
        lambda x: 0.05 + 0.3 * x,
        lambda x: 0.2 + 0.6 * x,
        lambda x: 1000.5 + 300 * x,
        lambda x: np.array(["low", "mid", "high"])[np.digitize(x, [0.3, 0.7])],
        lambda x: np.column_stack([0.6 - 0.1 * x, 0.3 - 0.1 * x, 0.1 + 0.2 * x]),
    ],
    ids=["rare probability", "probability", "number", "three labels", "three probabilities"],
)
def test_every_kind_of_answer_is_compared(run, answer):
    people = town(seed=2)
    assert run(people, lambda f: answer(0.8 * f["zone"] + f["income"] / 600)).verdict == "unfair"
    assert run(people, lambda f: answer(f["income"] / 120)).verdict == "fair"


@pytest.mark.parametrize("asked", [{}, {"adjust": "zone"}, {"given": "site"}])
def test_numbers_that_never_repeat_are_compared_in_order(run, asked):
    people = town(seed=2).assign(income=np.random.default_rng(0).normal(70, 20, 2000))
    assert run(people, lambda f: 3 * f["income"], **asked).verdict == "fair"
    people["income"] += 8 * (people["race"] == "w")
    assert run(people, lambda f: 3 * f["income"], **asked).verdict == "unfair"


def test_a_filter_on_empty_cells_cannot_hide_a_gap(run):
    people = town(seed=2)
    telling = (people["race"] == "b") == (people["zone"] == 1)
    people["known"] = np.where(telling & (np.arange(2000) % 4 > 0), np.nan, 1)
    assert run(people, by_zone, where="known > 0").verdict == "undecided"
    assert run(people, by_zone, where="known != missing").verdict == "fair"


def test_probabilities_can_differ_where_the_likeliest_class_does_not(run):
    result = run(town(seed=2), lambda f: np.where(f["income"] > 100, 0.9, 0.05 + 0.4 * f["zone"]))
    assert result.verdict == "unfair" and "mean probabilities" in result.headline


@pytest.mark.parametrize(("tolerance", "verdict"), [(200, "unfair"), (590, "undecided"), (1000, "fair")])
def test_a_regression_s_tolerance_bounds_the_groups_means_in_its_own_units(run, tolerance, verdict):
    people = town()  # The means are about 600 apart.
    model = LinearRegression().fit(
        people[["zone", "income"]], 30_000 + 1000 * people["zone"] + people["income"]
    )
    assert run(people, model, tolerance=tolerance, everywhere=True).verdict == verdict


def test_a_number_of_many_values_is_compared_in_bands(run):
    people = town(600).assign(age=np.random.default_rng(3).uniform(18, 80, 600).round(1))
    assert run(people, by_income, protected="age").verdict == "fair"
    result = run(people.assign(income=people["income"] + people["age"].round()), by_income, protected="age")
    assert result.verdict == "unfair" and result.groups.findings[0].protected == ["age_band"]


def test_bands_do_not_hide_a_gap_between_codes(run):
    code = np.arange(2000) % 20
    people = town().assign(
        nation=code, zone=(np.random.default_rng(1).random(2000) < 0.3 + 0.4 * (code % 2)) * 1
    )
    assert run(people, by_zone, protected="nation").groups.findings[0].judgment == "unfair nation"


def test_a_filter_on_the_target_s_column_keeps_the_same_rows_for_both_questions(run):
    people = town().assign(ok=np.arange(2000) % 2)
    result = run(people, by_zone, where="ok = 1")
    assert result.verdict == "unfair" and result.rows == result.groups.rows == 1000


def test_the_model_is_asked_no_more_for_the_groups():
    asked = []

    def counting(frame):
        asked[-1] += len(frame)
        return by_zone(frame)

    for alone in (True, False):
        asked.append(0)
        tndpq.verify(
            town(), model=counting, inputs="zone,income", target="ok", protected="race", twins_only=alone
        )
    assert asked[0] == asked[1]


def test_standard_input_serves_both_questions(cli, monkeypatch, tmp_path):
    with open(LOANS[0], "rb") as table:
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(table.read())))
    outputs = ["--certificate", str(tmp_path / "c.tndpq"), "--report", str(tmp_path / "c.html")]
    ran = cli("verify", "-", *LOANS[1:], "--protected", "ethnicity", *outputs, "--json")
    assert (ran.status, ran.json["twins"], ran.json["groups"]["rows"]) == (1, "fair", 4000)
    assert sorted(ran.json["written"]) == sorted(map(str, tmp_path.iterdir()))
    page = (tmp_path / "c.html").read_text()
    assert page.index("<h2>Whole groups</h2>") < page.index("<h2>Twins</h2>")


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("run.groups.tndpq", None),
        ("run.groups.counts.csv", None),
        ("run.groups.tndpq", lambda text: text + "# edited\n"),
        ("run.groups.counts.csv", lambda text: text.rstrip() + "0\n"),
        ("run.tndpq", lambda text: re.sub(r"(?m)^groups .*", "", text)),
        ("run.tndpq", lambda text: re.sub(r'(?m)^(groups .*") within .*', r"\1 within 0.01", text)),
    ],
)
def test_a_certificate_does_not_pass_without_its_own_groups(run, cli, tmp_path, name, edit):
    assert run(town(), by_income).verdict == "fair"
    assert (tmp_path / "run.tndpq").read_text().count("\ntndpq 3\n") == 1
    file = tmp_path / name
    file.write_text(edit(file.read_text())) if edit else file.unlink()
    assert cli("check", str(tmp_path / "run.tndpq"), "--expect", "fair").status == 2


@pytest.mark.parametrize(
    ("rows", "model", "asked"), [(30, by_income, {}), (2000, by_zone, {"tolerance": 0.46})]
)
def test_a_claim_that_the_groups_passed_is_tested_again(tmp_path, monkeypatch, rows, model, asked):
    with monkeypatch.context() as patch:
        patch.setattr("tndpq.models.groups.GroupAudit.passed", True)
        forged = tmp_path / "forged.tndpq"
        tndpq.verify(
            town(rows),
            model=model,
            inputs="zone,income",
            target="ok",
            protected="race",
            certificate=forged,
            **asked,
        )
    assert re.search(r"(?m)^groups .* within", forged.read_text())
    assert tndpq.check(forged, expect="fair").verdict == "undecided"


def test_groups_that_were_not_asked_about_do_not_pass(run, tmp_path):
    people = town()
    model = DecisionTreeClassifier(max_depth=1).fit(people[["income"]], by_income(people))
    assert run(people, model).verdict == "fair"
    more = tmp_path / "more.tndpq"
    lines = ["protected zone", "values zone = 0, 1", "1. fair zone given income by splits"]
    more.write_text("\n".join(['import "run.tndpq"', *lines]))
    checked = tndpq.check(more, expect="fair")
    assert checked.verdict == "undecided" and "not asked about zone" in flat(checked)


def test_the_repl_and_the_editor_read_the_groups_line(run, cli, tmp_path, monkeypatch):
    assert run(town(), by_zone).verdict == "unfair"
    proof = tmp_path / "run.tndpq"

    def opened():
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO())))
        problems = CheckedDocument(Document(proof.read_text(), proof), Checker(summon)).problems()
        return cli("repl", proof), [each.text for each in problems if each.severity == "error"]

    ran, errors = opened()
    assert (ran.status, errors) == (0, []) and "proves `unfair race`" in flat(ran.out)
    (tmp_path / "run.groups.tndpq").write_text("# edited")
    ran, (error,) = opened()
    assert ran.status == 2 and all("that this line pins" in flat(each) for each in (ran.out, error))


def test_only_a_question_of_fairness_is_screened(tmp_path):
    """`open unfair` would escape the reservations of a `fair`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "tndpq.auditing.certificate.OpenLine", lambda claim: OpenLine(replace(claim, fair=False))
        )
        proof = tmp_path / "c.tndpq"
        asked = {"inputs": "zone,income", "target": "ok", "protected": "race", "certificate": proof}
        assert tndpq.verify(town(), model=by_income, **asked).verdict == "fair"
    assert tndpq.check(proof).verdict == "undecided"
