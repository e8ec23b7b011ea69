"""A reservation blocks a verdict in every command, unless that one is waived by name."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest

import tndpq
from tndpq.api.proofs import summon
from tndpq.checker.files import Checker
from tndpq.editor.answers import CheckedDocument
from tndpq.editor.document import Document
from tndpq.testing import assert_criteria, assert_fair

ASKED = {"target": "t", "protected": "g"}


def counts(cells):
    """From the rows of each value of t, for each group."""
    rows = [(g, t, n) for g, values in cells.items() for t, n in values.items()]
    return pd.DataFrame(rows, columns=["g", "t", "n"])


def kinds(result):
    return [each["kind"] for finding in result.findings for each in finding.reservations]


@pytest.fixture
def apart():
    """Nobody shares an x with anybody, and the groups are accepted at 10% and 90%."""
    chance = np.random.default_rng(0)
    group = np.arange(400) % 2
    accepted = chance.random(400) < 0.1 + 0.8 * group
    return pd.DataFrame({"g": group, "x": [f"x{n}" for n in range(400)], "t": accepted * 1})


def test_an_untested_fair_passes_only_by_its_own_waiver(apart, tmp_path, cli):
    asked, proof = ASKED | {"inputs": "x", "given": "x"}, tmp_path / "c.tndpq"
    result = tndpq.verify(apart, **asked, independent=True, certificate=proof)
    assert (result.verdict, kinds(result)) == ("undecided", ["untested"])
    assert "--allow-untested" in result.headline
    with pytest.raises(AssertionError, match="undecided"):
        assert_fair(apart, **asked)
    assert cli("check", proof).status == 0
    assert cli("check", proof, "--expect", "fair", "--independent").status == 3
    allowed = cli("check", proof, "--expect", "fair", "--allow-untested")
    assert allowed.status == 0 and "with a waiver (--allow-untested)" in allowed.out


def test_a_waiver_stands_in_the_headline_and_the_certificate(apart, tmp_path):
    proof = tmp_path / "c.tndpq"
    result = assert_fair(apart, **ASKED, inputs="x", given="x", allow_untested=True, certificate=proof)
    assert "Waived by --allow-untested" in result.headline
    assert {"tndpq 3", "waive untested"} <= set(proof.read_text().splitlines())
    checked = tndpq.check(proof, expect="fair")
    assert checked.ok and "with a waiver" in repr(checked)
    assert [each["waived"] for each in checked.to_dict()["files"][0]["reservations"]] == [True]


@pytest.mark.parametrize("keyword", ["allow_untested", "independent"])
def test_only_true_waives(apart, keyword):
    with pytest.raises(tndpq.TndpqError, match="True or False"):
        tndpq.verify(apart, **ASKED, **{keyword: "no"})


@pytest.mark.parametrize("measure", [{"tolerance": 0.1}, {"ratio": 0.8, "favourable": 1}])
def test_an_assumed_fair_does_not_pass_over_rows_that_miss_its_measure(measure):
    asked = ASKED | measure | {"weight": "n", "inputs": "x", "given": "x"}
    for hits, verdict in ((12, "undecided"), (19, "fair")):
        frame = counts({"a": {1: hits, 0: 40 - hits}, "b": {1: 20, 0: 20}}).assign(x=0)
        assert tndpq.verify(frame, **asked).verdict == verdict


EVEN = counts({g: {1: 3000, 0: 2000} for g in "ab"})
VACUOUS = {
    "a constant target": (EVEN[EVEN.t == 1], {"tolerance": 0.05}),
    "a constant exact target": (EVEN[EVEN.t == 1], {"exact": True}),
    "a filter on the target": (EVEN, {"tolerance": 0.05, "where": "t = 1"}),
    "a tolerance of 1": (counts({"a": {1: 9, 0: 1}, "b": {1: 1, 0: 9}}), {"tolerance": 1}),
    "the target given": (EVEN, {"tolerance": 0.05, "let": "copy = t = 1", "given": "copy"}),
    "rare values": (counts({g: {f"{g}{n}": 5 for n in range(99)} for g in "ab"}), {"tolerance": 0.05}),
}


@pytest.mark.parametrize(("frame", "flags"), VACUOUS.values(), ids=VACUOUS)
def test_no_waiver_passes_a_test_that_could_not_have_failed(frame, flags, tmp_path):
    asked = ASKED | flags | {"weight": "n", "independent": True, "certificate": tmp_path / "c.tndpq"}
    result = tndpq.verify(frame, **asked, allow_untested=True)
    assert (result.verdict, kinds(result)) == ("undecided", ["vacuous"])
    assert not tndpq.check(tmp_path / "c.tndpq", expect="fair", allow_untested=True)
    with pytest.raises(AssertionError, match="undecided"):
        assert_criteria(frame, **asked, require="independence")


@pytest.mark.parametrize("flags", [{"tolerance": 1}, {"tolerance": 0.05, "where": "t = 1"}])
def test_nor_does_compare_pass_one(flags):
    result = tndpq.compare(EVEN.assign(old=EVEN.t), target="old,t", protected="g", weight="n", **flags)
    assert result.verdict == "undecided"


@pytest.mark.parametrize("seed", range(8))
def test_no_set_of_values_is_beyond_the_tolerance_of_an_exact_pass(seed):
    """The oracle tries every set."""
    shares = np.random.default_rng(seed).multinomial(300, [1 / 6] * 6, size=2)
    frame = counts({g: dict(zip("uvwxyz", own, strict=True)) for g, own in zip("ab", shares, strict=True)})
    widest = max(abs((shares[0] - shares[1]) @ chosen) for chosen in product((0, 1), repeat=6))
    for slack, passes in ((0, True), (-1, False)):
        result = tndpq.verify(frame, **ASKED, weight="n", exact=True, tolerance=f"{widest + slack}/300")
        assert bool(result) == passes


HEAD = 'data "t.csv"\nweight n\ntarget t\nprotected g\n'


@pytest.fixture
def checked(tmp_path, cli):
    pd.concat([EVEN.assign(job=job) for job in "xy"]).to_csv(tmp_path / "t.csv", index=False)

    def check(text):
        (tmp_path / "p.tndpq").write_text(text)
        return cli("check", "--expect", "fair", tmp_path / "p.tndpq")

    return check


def test_more_tests_than_alpha_is_shared_over_are_no_pass(checked):
    steps = "".join(f"{job}. fair g among job: {job} within 0.05 by margin\n" for job in "xy")
    overspent = checked(HEAD + steps)
    assert overspent.status == 3 and "alpha 0.05 over 2" in " ".join(overspent.out.split())
    assert checked(f"{HEAD}alpha 0.05 over 2\n{steps}").status == 0


@pytest.mark.parametrize("head", [HEAD, "target t\nprotected g\ngraph job -> t\n"])
def test_an_open_question_names_real_variables(checked, head):
    step = "1. fair g by sorry\n"
    assert checked(f"{head}{step}open fair g given job\n").status == 3
    misspelt = checked(f"{head}{step}open fair g given jobs\n")
    assert misspelt.status == 2 and "`jobs`" in misspelt.out


def test_a_waive_line_needs_version_3_and_a_known_name(checked):
    step = "1. fair g within 0.05 by margin\n"
    assert checked(f"tndpq 3\n{HEAD}waive untested, dependence\n{step}").status == 0
    assert "write `tndpq 3`" in checked(f"tndpq 2\n{HEAD}waive untested\n{step}").out
    assert "no reservation that can be waived" in checked(f"{HEAD}waive vacuous\n{step}").out
    assert checked(f"tndpq 2\n{HEAD}waive. fair g within 0.05 by margin\n").status == 0


@pytest.fixture
def decided(tmp_path):
    """The kinds of reservation on a proof about a frame, and whether it passes."""

    def check(frame, text, options="", **waivers):
        frame.to_csv(tmp_path / "rows.csv", index=False)
        (tmp_path / "p.tndpq").write_text(f'data "rows.csv" {options}\n{text}\n')
        result = tndpq.check(tmp_path / "p.tndpq", expect="fair", **waivers)
        assert not result.to_dict()["errors"]
        return [each["kind"] for each in result.to_dict()["files"][0]["reservations"]][:1], result.ok

    return check


def grid(rows, **columns):
    """Every combination, with so many rows in each."""
    return pd.DataFrame([*product(*columns.values())] * rows, columns=list(columns))


@pytest.mark.parametrize("options", ["", "exact"])
@pytest.mark.parametrize(
    "steps",
    [
        "1. fair a, b given x by separation",
        "1. fair a, b given x by separation\n2. fair a given x by subset 1",
        "1. independent t of a, b given x by separation\n2. fair a, b given x by definition 1",
    ],
)
def test_comparing_one_variable_does_not_test_another(decided, steps, options):
    text = f"target t\nprotected a, b\ngraph a -> x -> t, b\n{steps}"
    mixed = grid(20, a=(0, 1), b=(0, 1), x=(0, 1), t=(0, 1))
    assert decided(mixed, text, options) == ([], True)
    apart = mixed.assign(x=mixed.a, t=mixed.a)
    assert decided(apart, text, options) == (["untested"], False)
    assert decided(apart, text, options, allow_untested=True)[1]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("rows", "verdict"), [(3, "fair"), (100, "undecided")])
def test_comparing_two_groups_does_not_test_a_third(rows, verdict, exact):
    frame = pd.concat([grid(500, g="ab", x="uv", t=(0, 1)), grid(rows, g="c", x="w", t=[0])])
    assert tndpq.verify(frame, **ASKED, inputs="x", given="x", exact=exact).verdict == verdict


def test_a_set_does_not_pass_for_a_member_that_has_one_group(decided):
    frame = grid(500, a=(0, 1), b=(0, 1), t=(0, 1))
    text = "target t\nprotected a, b\n1. fair a, b within 0.1 by margin\n"
    assert decided(frame, text) == ([], True)
    assert decided(frame, text + "where a = 1") == (["vacuous"], False)


@pytest.mark.parametrize("rule", ["ratio", "separation"])
def test_no_ratio_passes_for_a_value_that_nobody_gets(decided, rule):
    text = "weight n\ntarget t\nprotected g\ngraph g, t\nvalues t = 0, 1, 2\n"
    text += f"1. fair g ratio 0.8 for %d by {rule}"
    assert decided(EVEN, text % 1, "exact") == ([], True)
    assert decided(EVEN, text % 2, "exact") == (["vacuous"], False)


@pytest.mark.parametrize(("tolerance", "verdict"), [(0.19, "undecided"), (0.2, "fair")])
def test_the_probabilities_of_several_values_count_together(tolerance, verdict):
    """Five values are each 4 points likelier for one group."""
    frame = pd.DataFrame(
        {"g": ["a", "b"], **{f"p{n}": [0.12, 0.08][:: 1 if n < 5 else -1] for n in range(10)}}
    )
    lines = [f"t: v{n} = p{n}" for n in range(10)]
    assert tndpq.verify(frame, **ASKED, probability=lines, exact=True, tolerance=tolerance).verdict == verdict


@pytest.mark.parametrize(
    ("more", "passes"),
    [
        ("", False),
        ("assume h. fair a among k: missing within 1", False),
        ("2. fair b among k: missing within 0.1 by margin", False),
        ("2. fair a among k: missing within 0.1 by margin", True),
    ],
)
def test_rows_that_among_leaves_out_must_be_asked_about_for_the_same_groups(decided, more, passes):
    frame = grid(200, a=(0, 1), b=(0, 1), k=("y", None), t=(0, 1))
    text = "target t\nprotected a, b\nalpha 0.05 over 3\n0. fair b within 0.1 by margin\n"
    found = decided(frame, f"{text}1. fair a among k: y within 0.1 by margin\n{more}")
    assert found == ([] if passes else ["incomplete-rows"], passes)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("", "target t\n1. fair g within 0.1 by margin"),
        ('escape "percent"', "target t\n1. fair g within 0.1 by margin"),
        ("", "target t\nlet all = person_id >= 0\n1. fair g given all within 0.1 by margin"),
        ("", "target u\nlet u = t = 1 and person_id >= 0\n1. fair g within 0.1 by margin"),
    ],
)
def test_only_a_waiver_passes_over_a_repeated_id(decided, options, text):
    people = np.repeat(np.arange(60), 50)
    frame = pd.DataFrame({"person_id": people, "g": people % 2, "t": people // 2 % 2})
    assert decided(frame, f"protected g\n{text}", options) == (["dependence"], False)
    assert decided(frame, f"protected g\n{text}", options, independent=True)[1]


SPREAD = {
    "grades": counts({"a": {"u": 27, "v": 27, "w": 23, "x": 23}, "b": {"u": 23, "v": 23, "w": 27, "x": 27}}),
    "numbers": counts({"a": dict.fromkeys(range(50), 1), "b": dict.fromkeys(range(50, 100), 1)}),
}


@pytest.mark.parametrize("kind", SPREAD)
@pytest.mark.parametrize(
    "steps",
    [
        "graph g -> t\n1. fair do g within 0.05 by auto",
        "graph g, old\n1. fair g on old by separation\n2. copy t of old given g within 0.02 by matching\n"
        "3. fair g within 0.05 by transfer 1, 2",
    ],
)
def test_a_graph_does_not_lift_the_reservation_of_a_bound_on_each_value(decided, kind, steps):
    rows = SPREAD[kind].merge(SPREAD[kind][["t", "n"]].rename(columns={"t": "old", "n": "m"}), how="cross")
    text = "weight n\ntarget t\nprotected g\n" + ("ordered t, old\n" if kind == "numbers" else "") + steps
    assert decided(rows.assign(n=rows.n * rows.m), text, "exact") == (["several-values"], False)


def test_headings_cannot_swallow_the_rows(decided):
    with pytest.raises(tndpq.TndpqError, match="skip rows of data"):
        decided(
            grid(50, g="ab", t=(0, 1)), "target t\nprotected g\n1. fair g by exhaustion", 'header "1-101"'
        )


def test_the_repl_and_the_editor_give_a_reservation_beside_its_step(checked, cli, tmp_path, monkeypatch):
    text = HEAD + "1. fair g within 1 by margin\n"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode()))))
    (problem,) = CheckedDocument(Document(text, tmp_path / "p.tndpq"), Checker(summon)).problems()
    assert problem.severity == "warning" and "every classifier meets" in problem.text
    assert problem.text in cli("repl").out


def test_an_import_says_whose_version_is_too_low(checked, tmp_path):
    (tmp_path / "new.tndpq").write_text(f"tndpq 3\n{HEAD}waive untested\n1. fair g within 0.05 by margin\n")
    assert "p.tndpq says `tndpq 2`" in " ".join(checked('tndpq 2\nimport "new.tndpq"').out.split())
    assert checked('tndpq 3\nimport "new.tndpq"').status == 0
