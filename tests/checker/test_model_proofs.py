"""Proof files whose source is a plain model."""

import hashlib
import json
import math
import re
from fractions import Fraction as F

import pytest

from tests.prover.everywhere.random_models import enumerated, random_model
from tndpq.api.proofs import check_text
from tndpq.checker import model_sources
from tndpq.files import bundled
from tndpq.kernel.model import twins
from tndpq.kernel.model.plain import (
    CategoryInput,
    CategorySplit,
    CategoryTerm,
    Leaf,
    NumberInput,
    NumberTerm,
    PlainModel,
)
from tndpq.plain.writing import model_bytes
from tndpq.prover.auto.spelling import spell_out
from tndpq.syntax import printer
from tndpq.syntax.parser import parse_text
from tndpq.syntax.versions import lowest_version

LENDER = (bundled("proofs") / "lender.model.json").read_text()
HEAD = 'model "m.json"\nprotected sex\ntarget loan\n'
FAIR = "1. fair sex given age, degree"
SEXES = CategoryInput("sex", ("f", "m"))


@pytest.fixture
def checked(tmp_path):
    def check(text, model=LENDER):
        (tmp_path / "m.json").write_bytes(model.encode() if isinstance(model, str) else model_bytes(model))
        return check_text(text, folder=tmp_path)

    return check


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("-0.2, 0.2", "-0.21, 0.2"),
        ('"<": 30', '"<": 51'),
        ('"<": 50, "missing": "left"', '"<": 29, "missing": "left"'),
        ('"<": 30, "missing": "right"', '"<": 30, "missing": "left"'),
        ("0:0-1", "2:0"),
        ("within 0.1", "within 0.099"),
        ("fair sex given age,", "fair sex, age given"),
    ],
)
def test_a_changed_leaf_threshold_split_or_claim_fails(checked, old, new):
    proof = HEAD.replace("sex", "sex, age") + f'{FAIR} within 0.1 by splits "0:0-1 . ."'
    assert checked(proof).ok and old in proof + LENDER
    assert checked(proof.replace(old, new), LENDER.replace(old, new)).exit_code == 1


@pytest.mark.parametrize("seed", range(10))
def test_auto_decides_on_either_side_of_the_gap_and_its_steps_check(seed, tmp_path):
    model = random_model(300 + seed, "logistic" if seed % 2 else "identity")
    gap, unit = enumerated(model, ["sex"])[1], "" if model.classes else " in value"
    (tmp_path / "m.json").write_bytes(model_bytes(model))
    scope = "sex given age, pay, job"
    above = min(gap * 1.001, 1) if model.classes else gap * 1.001
    text = f"{HEAD}1. fair {scope} within {above}{unit} by auto\n"
    text += f"2. unfair {scope} beyond {gap * 0.999}{unit} by auto\n" * (gap > 0)
    (tmp_path / "p.tndpq").write_text(text)
    spelled = spell_out(tmp_path / "p.tndpq").content.decode()
    assert "auto" not in spelled and check_text(spelled, folder=tmp_path).ok
    statements = [line.statement for line in parse_text(spelled, "")[0]]
    again = parse_text("\n".join(map(printer.statement, statements)), "")[0]
    assert [line.statement for line in again] == statements and lowest_version(statements) == 2


def test_long_splits_go_in_a_pinned_file_that_the_repl_finds_too(cli, checked, tmp_path, monkeypatch):
    monkeypatch.setattr(model_sources, "_INLINE", 1)
    digest = hashlib.sha256(LENDER.encode()).hexdigest()
    text = HEAD.replace('json"', f'json" sha256 "{digest}"') + f"{FAIR} within 0.1 by auto\n"
    assert checked(text).ok
    (tmp_path / "p.tndpq").write_text(text)
    out = tmp_path / "q.tndpq"
    assert cli("prove", tmp_path / "p.tndpq", "-o", out).status == 0
    assert re.search(r'by splits from "q.1.splits" sha256 "\w{64}"', out.read_text())
    assert cli("check", out, "--expect", "fair").status == 0
    assert r"\keyword{fair}" in cli("export", out, "--format", "latex").out
    (tmp_path / "far").mkdir()
    monkeypatch.chdir(tmp_path / "far")
    (tmp_path / "typed").write_text(":load ../q.tndpq\n:save r.tndpq\n")
    with (tmp_path / "typed").open() as typed:
        monkeypatch.setattr("sys.stdin", typed)
        assert cli("repl").status == 0
    assert cli("check", "r.tndpq").status == 0
    for name in ("q.1.splits", "m.json"):
        pinned = (tmp_path / name).read_bytes()
        for changed, line_ends in ((pinned.replace(b"\n", b"\r\n"), True), (pinned + b" ", False)):
            (tmp_path / name).write_bytes(changed)
            ran = cli("check", out)
            said = " ".join((ran.out + ran.err).split())
            assert ran.status == 2 and f"{name}` is not the file" in said
            assert ("its line ends" in said) == line_ends


@pytest.mark.parametrize(
    "splits", ["", "x", "0:1- . .", "0:" + "9" * 5000, "0:0-999999999 . .", "0':0 . .", "0:0 " * 9]
)
def test_damaged_splits_are_refused(checked, splits):
    (error,) = checked(f'{HEAD}{FAIR} within 1 by splits "{splits}"').errors
    assert "tree of splits" in error.message


def test_an_irrational_probability_is_never_exact(checked):
    asked, p = f"{HEAD}1. age: 55, degree: none, sex: f |~ loan: ", 1 / (1 + math.exp(0.6))
    assert checked(f"{asked}yes @ ~{p:.12f} by ground").ok
    assert checked(f"{asked}no @ ~{1 - p:.12f} by auto").ok
    assert checked(f"{asked}yes + no @ 1 by ground").ok
    for wrong in (f"{p!r}", f"~{p + 1e-12:.12f}"):
        assert not checked(f"{asked}yes @ {wrong} by ground").ok


def test_spellings_that_the_model_tells_apart_stay_apart(checked):
    jobs = CategoryInput("job", ("a", "A", " a"))
    model = PlainModel(
        (SEXES, jobs), (), (CategoryTerm("job", {"A": F(1), " a": F(1, 2)}),), classes=("no", "yes")
    )
    lines = "1. sex: f, job: a |~ loan: yes @ 0 by ground\n2. sex: m, job: A |~ loan: yes @ 1 by ground\n"
    lines += '3. job: " a" |~ loan: yes @ 0.5 by ground\n'
    assert checked(HEAD + lines, model).ok
    assert not checked(f"{HEAD}{lines}4. unfair sex given job by witness 1, 2", model).ok
    assert not checked(f"{HEAD}1. job: a + A |~ loan: yes @ ? by ground", model).ok
    narrowed = HEAD.replace("sex", "job") + "values job = a, A\n1. fair job given sex within 0.9 by splits"
    assert checked(narrowed, model).errors[0].code == "no-evidence"


@pytest.mark.parametrize("odd", ["other", "missing"])
def test_missing_and_unlisted_values_are_inside_the_proof(checked, odd):
    first = CategorySplit("job", frozenset(), odd == "other", odd == "missing", 1, 2)
    tree = first, CategorySplit("sex", frozenset("f"), False, False, 3, 4), Leaf(F(1)), Leaf(F(0)), Leaf(F(1))
    model = PlainModel((SEXES, CategoryInput("job", ("a", "b"))), (tree,), classes=("no", "yes"))
    assert not checked(f"{HEAD}1. fair sex given job by auto", model).ok
    assert checked(f"{HEAD}1. unfair sex given job beyond 0.99 by auto", model).ok
    (step,) = checked(f"{HEAD}where job = a or job = b\n1. fair sex given job by auto", model).steps
    assert step.status == "ok" and "only for inputs with job in (a, b)" in step.qualifiers


@pytest.mark.parametrize(
    ("where", "fair"),
    [
        ("age >= 30 and age < 50", True),
        ("not (age < 30 or age >= 50)", True),
        ("age in (30, 49.9)", True),
        ("age = missing", True),
        ("age >= 30 and age <= 50", False),
        ("age != 20", False),
    ],
)
def test_where_narrows_to_the_very_edge(checked, where, fair):
    assert checked(f"{HEAD}where {where}\n{FAIR} by auto").ok == fair


def test_an_answer_that_needs_the_narrowing_shows_it(checked):
    (step,) = checked(f"{HEAD}where degree = none\n1. age: 55, sex: f |~ loan: yes @ ? by ground").steps
    assert step.rests_on[0].endswith("only for inputs with degree in (none)")


def test_no_graph_can_speak_for_a_model(checked):
    assert checked(f"{HEAD}graph sex, age -> loan, degree -> loan\n{FAIR} by separation").invalid


def test_a_subset_cannot_leave_an_input_free(checked):
    whole = HEAD.replace("sex", "sex, age") + "1. fair sex, age given degree within 0.5 by auto\n"
    assert checked(whole).ok
    assert not checked(whole + "2. fair sex given degree within 0.5 by subset 1").ok


def test_a_variable_that_the_model_does_not_read(checked):
    text = HEAD.replace("sex", "race") + "values race = a, b\n1. fair race given age, degree, sex by auto"
    (step,) = checked(text).steps
    assert step.status == "ok" and "others may stand in" in step.qualifiers[-1]
    for old, new in (("a, b", "a"), ("values race = a, b", ""), ("race", "Sex")):
        assert not checked(text.replace(old, new)).ok


def test_a_regression_has_values_and_may_have_no_bound(checked):
    model = PlainModel((NumberInput("age"), SEXES), (), (NumberTerm("age", F(1, 3)),))
    head = HEAD.replace("sex", "age")
    assert checked(
        f"{head}1. age: 100 |~ loan = 100/3 by ground\n2. age: 1 |~ loan = ~0.33 by auto", model
    ).ok
    assert checked(f"{head}1. unfair age given sex beyond 1000000 in value by auto", model).ok
    assert not checked(f"{head}1. fair age given sex within 1e200 in value by splits", model).ok
    assert not checked(f"{head}1. age: not 3 |~ loan = ? by ground", model).ok


def test_a_model_too_large_for_a_proof_still_has_a_witness(checked, monkeypatch):
    monkeypatch.setattr(twins, "WORK", 5)
    assert checked(f"{HEAD}1. unfair sex given age, degree beyond 0.05 by auto").ok
    assert checked(f"{HEAD}{FAIR} within 0.5 by auto").errors[0].code == "limit"


def test_a_deep_tree_needs_no_recursion(checked):
    document = json.loads(LENDER)
    nodes = []
    for at in range(0, 3000, 2):
        nodes += {"input": "age", "<": at, "missing": "left", "left": at + 1, "right": at + 2}, 0
    nodes += (
        {"input": "sex", "in": ["f"], "other": "left", "missing": "left", "left": 3001, "right": 3002},
        0,
        1,
    )
    model = json.dumps(document | {"trees": [nodes]})
    assert checked(f"{HEAD}{FAIR} within 0.24 by auto\n2. unfair sex given age, degree by auto", model).ok
