"""`audit`, `init` and `--config`, as a user meets them."""

import itertools
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pandas
import pytest

import tndpq

EXAMPLES = Path(__file__).parents[2] / "examples"
LOANS = pandas.read_csv(EXAMPLES / "loans-synthetic.csv")
ROLES = 'data = "loans-synthetic.csv"\ntarget = "approved"\nfavourable = "yes"\noutcome = "repaid"\n'
BLIND = ROLES + 'model = "loans-blind.model.json"\n'
CUTOFF = 'data = "loans-synthetic.csv"\nmodel = "loans%s.model.json"\n'
CUTOFF += 'score = "p"\nlet = "ok = %s"\ntarget = "ok"\n'
EXIT = {"fair": 0, "unfair": 1, "undecided": 3}


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Write an audit's file in a folder with the examples, which is not the current one."""
    shutil.copytree(EXAMPLES, tmp_path / "in")
    monkeypatch.chdir(tmp_path)

    def write(keys, *required, protected='["gender"]'):
        text = f"{keys}protected = {protected}\n[require]\n" + "\n".join(required)
        (file := Path("in", "own.toml")).write_text(text)
        return file

    return write


@pytest.mark.parametrize(
    ("keys", "required", "verdicts"),
    [
        (ROLES, ["impact_ratio = 0.8", "separation = 0.15"], ["fair", "fair"]),
        (ROLES, ["impact_ratio = 0.8", "independence = 0.01"], ["fair", "unfair"]),
        (ROLES, ["impact_ratio = 0.89", "equal_fnr = 0.2"], ["undecided", "fair"]),
        (BLIND, ["twins = 0", "impact_ratio = 0.8"], ["fair", "unfair"]),
        (BLIND, ["twins = 0", "impact_ratio = 0.72", "independence = 0.3"], ["fair", "undecided", "fair"]),
        (BLIND, ["twins = 0", "impact_ratio = 0.6", "independence = 0.3"], ["fair", "fair", "fair"]),
        (ROLES + 'model = "loans.model.json"\n', ["impact_ratio = 0.6", "twins = 0.01"], ["fair", "unfair"]),
    ],
)
def test_the_worst_requirement_is_the_verdict_and_check_agrees(written, cli, keys, required, verdicts):
    ran = cli("audit", written(keys, *required), "--json", "--certificate", "proof.tndpq")
    verdict = min(verdicts, key=["unfair", "undecided", "fair"].index)
    assert (ran.json["verdict"], ran.status) == (verdict, EXIT[verdict])
    found = [(own["name"], own["protected"], own["verdict"]) for own in ran.json["requirements"]]
    assert found == [(line.split()[0], ["gender"], own) for line, own in zip(required, verdicts, strict=True)]
    assert cli("check", "proof.tndpq", "--expect", "fair").status == EXIT[verdict]


@pytest.mark.parametrize(("points", "verdict"), [(20, "fair"), (20_000, "unfair")])
def test_twins_may_be_required_in_points(written, cli, points, verdict):
    file = written(ROLES + f'model = "loans.model.json"\npoints = {points}\n', "twins = 100")
    assert cli("audit", file, "--certificate", "proof.tndpq").status == EXIT[verdict]
    assert cli("check", "proof.tndpq", "--expect", "fair").status == EXIT[verdict]


def test_only_the_requirements_share_alpha_and_check_holds_them_to_it(written, cli):
    required = "impact_ratio = 0.99", "independence = 0.01", "twins = 0"
    file = written(BLIND + "alpha = 0.01\n", *required, protected='["gender", "ethnicity"]')
    result = tndpq.audit(file, certificate="proof.tndpq").to_dict()
    assert len(result["requirements"]) == 9 and (result["basis"]["alpha"], result["basis"]["tests"]) == (
        0.01,
        6,
    )
    assert "shares α = 0.01 over 6" in cli("check", "proof.tndpq").out
    # Alone, this ratio is shown. Its share of α beside four more requirements no longer shows it.
    alone = tndpq.audit(written(ROLES, "impact_ratio = 0.84"))
    others = [f"{name} = 0.5" for name in ("separation", "sufficiency", "equal_fpr", "equal_fnr")]
    assert (alone.verdict, tndpq.audit(written(ROLES, "impact_ratio = 0.84", *others)).verdict) == (
        "fair",
        "undecided",
    )


def test_the_rates_are_those_of_the_rows_and_keywords_replace_keys(written):
    frame = LOANS[LOANS["age"] < 50]
    result = tndpq.audit(written(ROLES, "twins = 0"), data=frame, require={"independence": 0.2})
    rates = {group["label"]: group["rates"]["selection"]["value"] for group in result.to_dict()["groups"]}
    assert rates == pytest.approx((frame["approved"] == "yes").groupby(frame["gender"]).mean().to_dict())
    assert result and list(result.to_frame()["name"]) == ["independence"] and result.drivers == []
    with pytest.raises(TypeError, match="protectd"):
        tndpq.audit("in/own.toml", protectd="age")


def test_a_pass_of_twins_alone_gives_the_groups_rates(written):
    result = tndpq.audit(written(BLIND, "twins = 0"))
    assert result.verdict == "fair" and "a ratio of 0.723" in result.headline


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (lambda frame: (frame["club"] == frame["area"]) * 1, "a ratio of 0.267"),
        (lambda frame: 100.5 + 500 * frame["club"], "the mean of ok is 495.2 for"),
    ],
)
def test_a_pass_of_twins_alone_gives_the_gap_of_an_intersection_or_a_regression(written, model, said):
    cells = itertools.product((0, 1), repeat=4)
    rows = [(*cell, 650 if cell[:2] == cell[2:] else 100) for cell in cells]
    frame = pandas.DataFrame(rows, columns=["gender", "ethnicity", "club", "area", "n"])
    keys = 'target = "ok"\nweight = "n"\ninputs = "club,area"\n'
    result = tndpq.audit(
        written(keys, "twins = 0", protected='["gender", "ethnicity"]'), data=frame, model=model
    )
    assert result.verdict == "fair" and said in result.headline


def test_the_models_own_labels_say_nothing_of_another_cutoff(written):
    result = tndpq.audit(written(CUTOFF % ("", "p >= 0.9"), "twins = 0.1"), report="page.html")
    assert result and "not by a decision made from it" in result.headline
    assert not re.search("label (flips|goes)", Path("page.html").read_text())


def test_verify_says_that_it_cannot_take_a_cutoff(written):
    with pytest.raises(tndpq.TndpqError, match="is a cutoff on the score"):
        tndpq.verify(config=written(CUTOFF % ("", "p >= 0.9"), "twins = 0.1"))


def test_a_slice_that_fails_fails_the_audit(written):
    rows = [("x", "f", "yes", 100), ("x", "f", "no", 300), ("y", "f", "yes", 300), ("y", "f", "no", 100)]
    rows += [(site, "m", answer, 200) for site in "xy" for answer in ("yes", "no")]
    frame = pandas.DataFrame(rows, columns=["site", "gender", "approved", "n"])
    file = written('target = "approved"\nfavourable = "yes"\nweight = "n"\n', "impact_ratio = 0.8")
    assert tndpq.audit(file, data=frame).verdict == "fair"
    sliced = tndpq.audit(file, data=frame, by="site")
    assert sliced.verdict == "unfair" and {own.get("slice") for own in sliced.requirements} == {
        None,
        "x",
        "y",
    }


def test_a_score_and_a_query_are_keys_too(written):
    import sqlite3

    with sqlite3.connect("in/loans.db") as database:
        LOANS.to_sql("loans", database, index=False)
    keys = (
        'data = "loans.db"\nquery = "SELECT * FROM loans WHERE age > 30"\nmodel = "loans-blind.model.json"\n'
    )
    required = "banded_score_independence = 0", "twins = 0"
    result = tndpq.audit(written(keys + 'score = "p"\n', *required).resolve())
    assert result.rows == (LOANS["age"] > 30).sum()
    assert [own["verdict"] for own in result.requirements] == ["unfair", "fair"] and result.drivers


@pytest.mark.parametrize(
    ("keys", "required", "said"),
    [
        (ROLES, "", "nothing is required"),
        (ROLES, "twins = 0", "needs `model`"),
        (BLIND, "twins = 1", "could not fail"),
        ('data = "loans-synthetic.csv"\ntarget = "approved"\n', "impact_ratio = 0.8", "needs `favourable`"),
        ('data = "loans-synthetic.csv"\ntarget = "approved"\n', "separation = 0.1", "needs `outcome`"),
        ('target = "approved"\n', "independence = 0.1", "needs a table"),
        (ROLES + 'report = "own.toml"\n', "independence = 0.1", "would overwrite"),
        (ROLES + 'search = "age"\n', "independence = 0.1", "`search` would change nothing"),
        (ROLES + "counterfactual = true\n", "independence = 0.1", "would change nothing"),
        (ROLES + "ratio = 0.95\n", "impact_ratio = 0.8", "write it under [require]"),
        (BLIND + "everywhere = true\n", "impact_ratio = 0.6", "add `twins`"),
        (BLIND + 'by = "job"\n', "twins = 0", "whole groups too"),
        (CUTOFF % ("-blind", "p >= 0.9 or gender = male"), "twins = 0", "itself reads `gender`"),
        (CUTOFF % ("-blind", "score >= 0.5"), "independence = 0.2", "no decision of the model"),
        ('data = "rows\\new.csv"\n', "twins = 0", "single quotes"),
        ('data = "C:\\Users\\rows.csv"\n', "twins = 0", "single quotes"),
    ],
)
def test_a_file_that_cannot_be_audited_says_why_and_leaves_nothing(written, cli, keys, required, said):
    ran = cli("audit", written(keys, required), "--certificate", "proof.tndpq")
    assert ran.status == 2 and said in ran.err and not list(Path().glob("proof*"))


def test_the_terminal_leads_with_the_verdict_and_fits_a_screen(written, cli):
    required = "impact_ratio = 0.8", "separation = 0.1", "sufficiency = 0.1", "twins = 0.01"
    ran = cli(
        "audit", written(BLIND + 'graph = "loans.dot"\n', *required, protected='["gender", "ethnicity"]')
    )
    lines = ran.out.splitlines()
    assert lines[0].startswith("UNFAIR") and len(lines) <= 25 and "tndpq " in lines[-1]
    assert "`graph` in in/own.toml plays no part" in ran.out and "job" in ran.out


def test_the_demo_writes_a_page_for_a_manager_and_a_bundle_that_needs_no_tndpq(cli, tmp_path):
    assert cli("demo", "--bundle", tmp_path / "demo.zip").status == 0
    zipfile.ZipFile(tmp_path / "demo.zip").extractall(tmp_path)
    assert (
        subprocess.run(
            [sys.executable, "-I", "-S", "recheck.py"], cwd=tmp_path, capture_output=True
        ).returncode
        == 0
    )
    page = (tmp_path / "report.html").read_text()
    headings = re.findall("<h[12]>(.*?)</h", page)
    order = [
        headings.index(name)
        for name in ("The requirements", "The groups&#39; rates", "What drives the gap", "Twins")
    ]
    assert order == sorted(order) and headings[0] == "Fairness audit by gender"
    assert "whether job and income may rightly count" in page and "--" not in re.sub(
        "(?s)<(style|svg).*?</\\1>", "", page
    )


def test_a_page_has_no_chart_of_zeros_and_no_path_through_a_made_up_cause(written):
    asked = {"target": "approved", "protected": "gender", "report": "page.html"}
    result = tndpq.verify(LOANS, model="in/loans-blind.model.json", twins_only=True, **asked)
    page = Path("page.html").read_text()
    assert "How twins differ" in page and "<svg" not in page and "hidden -" not in page + str(result)
    result = tndpq.verify(LOANS, inputs="job,zip", **asked)
    assert not re.search("&lt;-|←|<-", Path("page.html").read_text() + str(result))


def test_other_commands_take_the_file_and_flags_replace_its_keys(written, cli):
    file = written(
        ROLES + 'where = ["age < 50"]\nexact = true\nreport = "audit.html"\n', "impact_ratio = 0.8"
    )
    flags = ["in/loans-synthetic.csv", "--target", "approved", "--where", "age < 50", "--exact", "--json"]
    for command, more in (("verify", []), ("metrics", ["--favourable", "yes", "--outcome", "repaid"])):
        taken = cli(command, "--config", file, "--protected", "ethnicity", "--json").json
        typed = cli(command, *flags, *more, "--protected", "ethnicity").json
        assert "`[require]`" in taken["notes"].pop(0) and taken == typed
    assert not Path("in/audit.html").exists()
    assert tndpq.causes(config=file, graph="in/loans.dot").identified
    assert cli("verify", "--config", file, "--report", file).status == 2


def test_metrics_never_passes_a_lower_ratio_than_the_files_by_default(written, cli):
    asked = "metrics", "--config", written(ROLES, "impact_ratio = 0.99"), "--require", "impact_ratio"
    assert (cli(*asked).status, cli(*asked, "--ratio", "0.99").status) == (2, 1)


def test_compare_takes_the_files_model_as_the_old(written, cli):
    file = written(BLIND, "twins = 0")
    old_and_new = ["in/loans-blind.model.json", "in/loans.model.json"]
    typed = tndpq.compare(LOANS, model=old_and_new, protected="gender", outcome="repaid", favourable="yes")
    assert (
        cli("compare", "--config", file, "--model", old_and_new[1], "--json").json["findings"]
        == typed.findings
    )
    assert "reads only recorded decisions" in cli("causes", "--config", file, "--graph", "in/loans.dot").err


def test_init_writes_a_file_that_audit_runs_and_never_replaces_one(written, cli):
    Path("out").mkdir()
    assert cli("init", "in/loans-synthetic.csv", "--out", "out/a.toml").status == 0
    keys = tomllib.loads(text := Path("out/a.toml").read_text())
    assert keys == tomllib.loads(ROLES) | {
        "data": "../in/loans-synthetic.csv",
        "protected": ["gender", "ethnicity"],
        "require": {"impact_ratio": 0.8, "separation": 0.1},
    }
    assert cli("audit", "out/a.toml").status == 3
    assert cli("init", "in/berkeley-counts.csv", "--out", "out/a.toml").status == 2
    assert Path("out/a.toml").read_text() == text


def test_init_prefers_a_plain_name_and_turns_a_bad_outcome_round(cli, tmp_path):
    (tmp_path / "rows.csv").write_text("sex,pre_approved,approved,default\nf,yes,no,1\nm,no,yes,0\n")
    guessed = cli("init", tmp_path / "rows.csv", "--out", tmp_path / "a.toml", "--json").json["guessed"]
    assert (guessed["target"], guessed["outcome"]) == ("approved", "default: 0")


@pytest.mark.parametrize(
    ("column", "values", "favourable"),
    [
        ("denied", (0, 1), "0"),
        ("not approved", (0, 1), None),
        ('a: "b"\n[x]', ("Reject", "hold"), "hold"),
        ("t", "pq", None),
    ],
)
def test_init_guesses_what_is_favourable_only_from_words(
    column, values, favourable, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    frame = pandas.DataFrame(
        {"name": [f"person {n}" for n in range(40)], "Sex": [*"ffmm"] * 10, column: [*values] * 20}
    )
    frame.to_csv("rows.csv", index=False, sep=";")
    assert cli("init", "rows.csv").status == 0
    text = Path("audit.toml").read_text()
    assert tomllib.loads(text).get("favourable") == favourable and "person" not in text
    assert cli("audit").status == 3


def test_twins_cannot_pass_if_the_cutoff_reads_a_column_that_gives_the_group_away(written):
    rows = LOANS.assign(title=LOANS.gender.map({"male": "Mr", "female": "Ms"}))
    with pytest.raises(tndpq.TndpqError, match="`title`, which gives `gender` away"):
        tndpq.audit(written(CUTOFF % ("-blind", "p >= 0.5 and title = Mr"), "twins = 0"), data=rows)
    assert tndpq.audit(written(CUTOFF % ("-blind", "p >= 0.5 and age >= 25"), "twins = 0"), data=rows)


def test_open_questions_keep_distinct_spellings_apart(tmp_path):
    rows = LOANS.assign(site=["a", "A"] * (len(LOANS) // 2), group=["x", "x", "y", "y"] * (len(LOANS) // 4))
    keys = {"target": "ok", "protected": "group", "by": "site", "distinct": "site"}
    model, file = EXAMPLES / "loans-blind.model.json", tmp_path / "c.tndpq"
    assert tndpq.verify(rows, model=model, certificate=file, **keys).verdict == "fair"
    assert tndpq.check(file, expect="fair").ok
