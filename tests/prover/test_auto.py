import re
import shutil
from pathlib import Path

import pytest

from tndpq import limits
from tndpq.api.proofs import check_file, check_text
from tndpq.prover.auto.spelling import spell_out

ROOT = Path(__file__).parents[2]
LOAN = "graph Age -> MS, Age -> Loan, Zip\nprotected MS, Zip\ntarget Loan\n"


def rules(step):
    return [line.rule for line in step.expansion]


@pytest.mark.parametrize("path", sorted((ROOT / "proofs").glob("*.tndpq")), ids=lambda path: path.stem)
def test_auto_finds_every_step_of_the_example_proofs(path, tmp_path):
    for folder in ("proofs", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    copy = tmp_path / "proofs" / path.name
    copy.write_text(re.sub(r"(?m)^([^#\n]*\s)by (?!sorry)\w+[^#\n]*", r"\1by auto ", path.read_text()))
    by_hand, spelled = check_file(path), spell_out(copy)
    copy.write_bytes(spelled.content)
    expected = {step.name: (step.status, step.probability) for step in by_hand.steps if step.theorem}
    for result in (spelled.result, check_file(copy)):
        assert {s.name: (s.status, s.probability) for s in result.steps if s.name in expected} == expected


def test_the_theorem_has_its_real_premises_under_fresh_names(checked):
    steps = checked(
        LOAN + "ground Age: 27, MS: single |~ Loan: yes @ 0.6\n"
        "1. Age: 27, MS: not single |~ Loan: not yes @ ? by auto\n"
        "1_2. Age -> MS by edge\n2. Age -> MS by edge 1_1"
    )
    assert [line.name for line in steps["1"].expansion] == ["1_1", "1_3", "1_4", "1"]
    theorem, chain = steps["1"].theorem, []
    while theorem:
        chain.append((theorem.name, theorem.rule))
        theorem = next(iter(theorem.premises), None)
    assert chain == [("1", "negation"), ("1_4", "weakening"), ("1_3", "strengthening"), ("1_1", "ground")]
    assert steps["2"].error.message == "there is no step `1_1`"


def test_no_other_order_gets_round_what_the_classifier_refutes(checked):
    step = checked("""
        graph a, b, t
        ground a: x |~ t: y @ 0.6
        ground a: z |~ t: y @ 0.7
        1. b: x |~ t: y @ 0.6 by auto
    """)["1"]
    assert step.error.code == "refuted"


def test_what_rests_on_less_is_preferred_unless_a_premise_is_cited(checked):
    steps = checked(
        LOAN + "ground Age: 27 |~ Loan: yes @ 0.6\n"
        "hole. Age: 30, MS: m |~ Loan: yes @ 0.5 by sorry\n"
        "assume near. Age: 27, MS: m |~ Loan: yes @ 0.6\n"
        "assume other. Age: 30 |~ Loan: yes @ 0.5\n"
        "1. Age: 27, MS: m, Zip: 1 |~ Loan: yes @ ? by auto\n"
        "2. Age: 30, MS: m, Zip: 1 |~ Loan: yes @ ? by auto\n"
        "3. Age: 27, MS: m, Zip: 2 |~ Loan: yes @ ? by auto near\n"
        "4. Age: 30, MS: m, Zip: 2 |~ Loan: yes @ ? by auto hole\n"
        "5. Age: 30 |~ Loan: yes @ 0.5 by auto other\n"
    )
    shaky = {name: {support.detail for support in steps[name].theorem.rests_on} - {None} for name in "12345"}
    assert shaky == {"1": set(), "2": {"other"}, "3": {"near"}, "4": {"hole"}, "5": {"other"}}
    assert steps["4"].status == "hole"


def test_a_sample_is_weakened_from_the_context_that_gives_the_claimed_estimate(checked):
    steps = checked(
        """
        data "t.csv"
        weight n
        graph g, z, t
        1. g: f |~ t: y @ 1/2 by auto
        2. g: f |~ t: y @ 21/40 by auto
        3. g: f |~ t: y @ 11/20 by auto
        4. g: f, z: 2 |~ t: y @ ? by auto
        5. g: f |~ t: y @ 0.51 by auto
        """,
        "g,z,t,n\nf,1,y,10\nf,1,n,10\nm,2,y,11\nm,2,n,9\n",
    )
    assert [steps[name].probability for name in "1234"] == ["1/2", "21/40", "11/20", "21/40"]
    assert steps["5"].error.message == "the probability is 0.5, not 0.51"


@pytest.mark.parametrize(
    ("claim", "exact", "expected"),
    [
        ("unfair g", "", ["test"]),
        ("unfair g beyond 0.1", "", ["ground", "ground", "witness"]),
        ("unfair g beyond 0.245", "", ["average"]),
        ("unfair g given z beyond 0.4", "", ["ground", "ground", "witness"]),
        ("unfair g", "exact", ["ground", "ground", "witness"]),
        ("unfair g on z", "exact", None),
        ("fair g among z: 2", "exact", ["exhaustion"]),
        ("fair g among z: 2 within 0.2", "", ["exhaustion"]),
        ("unfair g among z: 1 beyond 0.5", "exact", ["ground", "ground", "witness"]),
        ("fair g within 0.1", "", None),
    ],
)
def test_each_fairness_rule_is_tried(claim, exact, expected, checked):
    table = "g,z,t,n\nf,1,y,100\nf,1,n,400\nm,1,y,400\nm,1,n,100\n" + "".join(
        f"{g},2,{t},250\n" for g in "fm" for t in "yn"
    )
    step = checked(f'data "t.csv" {exact}\nweight n\nprotected g\ntarget t\n1. {claim} by auto', table)["1"]
    assert rules(step) == expected if expected else step.error.code == "no-evidence"


LISTED = "protected a, b\ntarget t\nvalues a = 0, 1\nvalues b = 0, 1\nvalues t = y, n\n"


def test_subset_builds_on_a_verdict_of_its_own(checked):
    same = "".join(f"ground a: {a}, b: {b} |~ t: y @ 0.5\n" for a in "01" for b in "01")
    assert rules(checked(LISTED + same + "1. fair a by auto")["1"]) == ["exhaustion", "subset"]
    apart = "ground a: 0 |~ t: y @ 0.5\nground a: 1 |~ t: y @ 0.6\n"
    assert rules(checked(LISTED + apart + "1. unfair a, b by auto")["1"])[-2:] == ["witness", "subset"]


def test_a_failed_search_leaves_no_verdict_behind(checked):
    # `fair a, b` holds by exhaustion, but the listed sequents refute `fair a`, the next step from it.
    lines = "".join(f"ground a: {a}, b: {b} |~ t: y @ 0.5\n" for a in "01" for b in "01")
    lines += "ground a: 0 |~ t: y @ 0.5\nground a: 1 |~ t: y @ 0.6\n"
    steps = checked(LISTED + lines + "1. fair a by auto\n2. unfair a by auto")
    assert (steps["1"].status, steps["2"].status) == ("rejected", "ok")


DIE = """
observed day: mon |- face: six @ 2 of 5
observed day: mon |- face: one @ 1 of 5
observed day: tue |- face: six @ 10 of 60
observed day: wed |- face: six @ 50 of 60
observed day: mon, face: six |- coin: head @ 1 of 2
assume model. |~ face: six @ 1/6
"""


@pytest.mark.parametrize(
    ("claim", "last"),
    [
        ("day: mon + tue + wed |- face: not six @ 63 of 125", "update"),
        ("day: mon |- face: not (one + six) @ 2 of 5", "negation"),
        ("day: mon |- face: six * coin: head @ 1 of 5", "product"),
        ("trust day: mon + tue |- face: six against 1/6", "trust"),
        ("untrust day: wed |- face: not six against ?", "untrust"),
        ("untrust day: wed vs day: mon + tue |- face: six", "untrust"),
        ("excess day: wed vs day: tue |- face: six", "excess"),
        ("day: tue |~ face: six @ [~0.083, ~0.285]", "interval"),
        ("day: tue |~ face: six @ ?", "interval"),
        ("expect |- face: not six @ 50 of 60", "expectation"),
        ("posterior day: mon |- face: six at 1/2 prior {1/6, 1/3, 1/2} @ 81/208", "posterior"),
    ],
)
def test_statistical_judgments(claim, last, checked):
    step = checked(f"{DIE}1. {claim} by auto")["1"]
    assert step.status == "ok", step.error
    assert rules(step)[-1] == last


@pytest.mark.parametrize(
    ("known", "claim", "last"),
    [
        (["|~ t: a + b + c @ 0.9", "|~ t: b @ 0.2"], "|~ t: a + c @ 0.7", "difference"),
        (["|~ t: a + b @ 0.5", "|~ t: b @ 0.2", "|~ t: c @ 0.1"], "|~ t: not (a + c) @ 0.6", "difference"),
        (["|~ s: a * t: b @ 0.2", "|~ s: a @ 0.5"], "s: a |~ t: b @ 0.4", "quotient"),
        (["|~ s: a * t: b @ 0.2", "s: a |~ t: b @ 0.4"], "|~ s: a @ 0.5", "quotient"),
        (["|~ s: a => t: b @ 0.2"], "s: a |~ t: not b @ 0.8", "negation"),
        (["s: a |~ t: b @ 0.2"], "|~ s: a => t: not b @ 0.8", "abstraction"),
        (["|~ s: a @ 0.5", "|~ t: b @ 0.4"], "|~ s: a * t: b @ 0.2", "product"),
    ],
)
def test_compound_rules(known, claim, last, checked):
    lines = "".join(f"assume h{at}. {sequent}\n" for at, sequent in enumerate(known))
    step = checked(f"graph s, t\n{lines}1. {claim} by auto")["1"]
    assert step.status == "ok", step.error
    assert rules(step)[-1] == last


GROUND = LOAN + "ground Age: 27 |~ Loan: yes @ 0.6\n"


@pytest.mark.parametrize(
    ("declared", "claim", "code", "words"),
    [
        (GROUND, "Age: 27, MS: m |~ Loan: yes @ 0.7", "mismatch", "the probability is 0.6, not 0.7"),
        (GROUND, "Age: 30, MS: m |~ Loan: yes @ ?", "not-ground", "Age: 30, MS: m |~ Loan: yes"),
        (LOAN + "ground |~ Loan: yes @ 0.6\n", "MS: m |~ Loan: yes @ ?", "condition-2", "MS <- Age -> Loan"),
        (GROUND, "|~ Loan: yes @ 0.6", "condition-1", "Age -> Loan"),
        (GROUND, "Age: 27, Zipp: 1 |~ Loan: yes @ 0.6", "wrong-graph", "did you mean `Zip`"),
        (GROUND, "Age: 27 |~ Loan: yes * MS: m @ ?", "not-ground", "MS: m @ ?"),
        (GROUND, "MS <> Loan via {Zip}", "wrong-graph", "no path"),
        (GROUND, "Age ->* Zip via {Age, Zip}", "wrong-graph", "no chain"),
        (GROUND, "MS -> Age", "wrong-graph", "no edge"),
        (GROUND, "fair MS", "condition-2", "MS <- Age -> Loan"),
        (GROUND, "unfair MS", "no-evidence", "no two ground sequents"),
        (GROUND, "fair Age", "ill-formed", "not declared protected"),
        ("ground |~ t: y @ 0.6\n", "a: x |~ t: y @ 0.6", "wrong-graph", "none is declared"),
        (
            GROUND + "ground Age: 27, MS: s |~ Loan: yes @ 0.5\n",
            "Age: 27, MS: m |~ Loan: yes @ 0.6",
            "refuted",
            "0.5",
        ),
        (DIE, "day: thu |- face: six @ ?", "not-ground", "day: thu"),
        (DIE, "trust day: wed |- face: six against 1/6", "no-evidence", "50 of 60"),
        (DIE, "trust day: mon |- face: six against 1/2", "not-ground", "assume model"),
        (DIE, "trust day: mon vs day: mon + tue |- face: six", "premise", "share no run"),
        (DIE, "day: mon |- face: six @ 3 of 5", "mismatch", "2 of 5"),
    ],
)
def test_a_failure_says_why(declared, claim, code, words, checked):
    error = checked(f"{declared}1. {claim} by auto")["1"].error
    assert error.code == code
    assert words in " ".join((error.message, *error.notes, error.help))


def test_passing_the_search_limit_is_said(monkeypatch):
    monkeypatch.setattr(limits, "SEARCH", 40)
    names = [f"v{at}" for at in range(9)]
    context = ", ".join(f"{name}: x" for name in names)
    result = check_text(
        f"graph t, {', '.join(names)}\nground |~ t: y @ 0.5\n1. {context} |~ t: y @ ? by auto"
    )
    assert (result.exit_code, result.errors[0].code, result.errors[0].place.line) == (2, "limit", 3)
    assert "limit of 40 states" in result.errors[0].message


def test_a_chain_too_long_to_take_stepwise_gives_the_same_theorem(monkeypatch, tmp_path):
    nodes = [f"n{at}" for at in range(40)]
    text = f"graph {' -> '.join(nodes)}\n1. n0 ->* n39 via {{{', '.join(nodes)}}} by auto\n"
    (path := tmp_path / "p.tndpq").write_text(text)
    stepwise = spell_out(path)
    monkeypatch.setattr(limits, "SEARCH", 40)
    at_once = spell_out(path)
    one, other = (each.result.steps[0].theorem for each in (stepwise, at_once))
    assert (one.rule, other.rule) == ("transitive", "descent")
    assert (one.judgment, one.rests_on) == (other.judgment, other.rests_on)
    assert check_text(at_once.content.decode()).exit_code == 0
    assert "needs format version 2" in check_text(f"tndpq 1\n{at_once.content.decode()}").errors[0].message
    assert (
        check_text(
            f"graph {' -> '.join(nodes)}\n1. n0 <> n39 via {{{', '.join(nodes[1:-1])}}} by auto"
        ).exit_code
        == 0
    )


def test_a_long_path_and_a_long_file_need_no_recursion(checked):
    nodes = [f"n{at}" for at in range(1200)]
    steps = checked(f"graph {' -> '.join(nodes)}\n1. n0 <> n1199 via {{{', '.join(nodes[1:-1])}}} by auto")
    assert steps["1"].status == "ok"
    many = "".join(f"{at}. Age: 27, Zip: {at} |~ Loan: yes @ 0.6 by auto\n" for at in range(500))
    assert {step.status for step in checked(GROUND + many).values()} == {"ok"}
