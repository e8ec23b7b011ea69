import hashlib

import pytest

import tndpq

TABLE = "Gen,Age,Loan\nf,20,yes\nf,30,no\nm,20,yes\nm,50,yes\n"
STEP = "1. |~ Loan: yes @ ? by ground\n"


@pytest.fixture
def proof(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)

    def write(text):
        (tmp_path / "p.tndpq").write_text(text, encoding="utf-8")
        return tmp_path / "p.tndpq"

    return write


def test_an_error_shows_its_source_the_facts_and_a_way_forward(proof, cli, monkeypatch):
    path = proof(
        "graph Gen -> Job -> Loan, Age -> Loan\n"
        "ground Age: 27 |~ Loan: yes @ 0.6\n"
        "1. Age: 27 |~ Loan: yes @ 0.6 by ground\n"
        "2. Age: 27, Gen: f |~ Loan: yes @ 0.6 by weakening 1\n"
        "theorem t. Age: 27, Gen: f |~ Loan: not yes @ 0.4 by negation 2\n"
    )
    monkeypatch.chdir(path.parent)
    ran = cli("check", path.name, "--verbose")
    assert ran.status == 1
    assert ran.out.splitlines() == [
        "error[condition-2]: `Gen` may tell us more about `Loan`",
        "  --> p.tndpq:4:13",
        "   |",
        " 4 | 2. Age: 27, Gen: f |~ Loan: yes @ 0.6 by weakening 1",
        "   |             ^^^^^^",
        "   = note: the path Gen -> Job -> Loan is open given {Age}",
        "   = help: a single known value for `Job` would block every path",
        "",
        "theorem t is NOT PROVED (it cites a rejected step): Age: 27, Gen: f |~ Loan: not yes @ 0.4",
        "",
        "p.tndpq: rejected, 1 step accepted, 1 rejected, 1 blocked by a rejected step",
    ]


def test_python_and_json_agree(proof, cli):
    path = proof(
        'data "t.csv"\nwhere Age < 40\nassume h. Gen: f |~ Age: 20 @ 1/3\n'
        + STEP
        + "2. |~ Loan: no @ 1 by sum 1\n"
    )
    result = tndpq.check(path)
    assert result.to_dict() == cli("check", "--json", path).json
    assert not result.ok and not result
    hypothesis, ground, bad = result.steps
    assert (ground["probability"], bad["status"]) == ("2/3", "rejected")
    assert "assume h" in hypothesis["rests_on"][0]
    assert "1 filtered out" in ground["rests_on"][1] and "where Age < 40" in ground["rests_on"]


def test_bad_input_raises_in_python(proof):
    with pytest.raises(tndpq.TndpqError, match=r"p\.tndpq:1: .*cycle"):
        tndpq.check(proof("graph a -> b -> a\n" + STEP))
    with pytest.raises(tndpq.TndpqError, match="path"):
        tndpq.check(None)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("target a\ntarget b\n", 2, "second `target`"),
        ("alpha 0.01\nalpha 0.01\n", 2, "second `alpha`"),
        ("values a = x\nvalues a = y\n", 2, "second `values`"),
        ("alpha 0.5\n", 1, "0.001 to 0.2"),
        ("alpha 0.05 over 0\n", 1, "shared over"),
        ("target a\nprotected a\n", 2, "both protected and the target"),
        ("weight n\n", 1, "there is none"),
        ('ground |~ a: 1 @ 1\ndata "t.csv"\n', 2, "not both"),
        ("graph a -> b\ngraph b -> c\ngraph c -> a\ngraph d\n", 3, "cycle"),
        ("graph a <-> a\n", 1, "itself"),
        ("ground a -> b |~ b: 1 @ 0.5\nground a -> c |~ b: 2 @ 0.5\n", 2, "not the declared graph"),
        ("ground |~ a: 1 + 2 @ 0.5\n", 1, "one value"),
        ("ground |~ a: 1 @ ?\n", 1, "exact"),
        ("observed |- a: 1 @ 3 of 2\n", 1, "k from 0 to n"),
        ("observed |- a: 1 @ 0 of 0\n", 1, "above 0"),
        ("observed |- a: 1 @ 1 of 2\nobserved |- a: 2 @ 1 of 3\n", 2, "contradicts"),
        ("observed |- a: 1 @ 3 of 4\nobserved |- a: 1 + 2 @ 1 of 4\n", 2, "contradict"),
        ("observed |- a: 1 + 2 @ 1 of 4\nobserved |- a: 1 @ 3 of 4\n", 2, "contradict"),
        ('data "t.csv"\ngraph Gen -> Lone\n', 2, "`Loan`"),
        ('data "t.csv"\nprotected Gender\n', 2, "`Gen`"),
        ('data "t.csv"\ntarget Lone\n', 2, "`Loan`"),
        ('data "t.csv"\nweight Gen\n', 2, "f"),
        ('data "t.csv"\nvalues Gen = f\n', 2, "m"),
        ('data "t.csv"\nlet Age = Gen = f\n', 2, "Age"),
        ('data "t.csv"\nlet a = b = true\nlet b = a = true\n', 3, "itself"),
        ('data "t.csv"\ngraph Gen, gen\n', 2, "gen"),
        ('graph from "none.dot"\n', 1, "no file"),
        ('data "."\n', 1, "not a regular file"),
    ],
)
def test_invalid_declarations(text, line, said, proof, cli):
    ran = cli("check", "--json", proof(text + STEP))
    (error,) = (each for each in ran.json["errors"] if each["code"] != "not-ground")
    assert (ran.status, error["line"]) == (2, line)
    assert said in error["message"] + error["help"]


def test_a_file_with_no_step_is_invalid(proof, cli):
    assert cli("check", proof("target t\n")).status == 2


def test_a_let_is_a_child_of_its_columns_and_does_not_block_them(proof, cli):
    text = 'data "t.csv" exact\nlet old = Age > 25\ngraph Gen -> Age -> Loan\n1. Age -> old by edge\n'
    text += (
        "2. old: false |~ Loan: yes @ 1 by ground\n3. old: false, Gen: f |~ Loan: yes @ 1 by weakening 2\n"
    )
    ran = cli("check", "--json", proof(text))
    assert [(error["line"], error["code"]) for error in ran.json["errors"]] == [(6, "condition-2")]


def test_data_may_move_but_not_change(proof, cli, tmp_path):
    digest = hashlib.sha256(TABLE.encode()).hexdigest()
    path = proof(f'data "gone.csv" sha256 "{digest}"\n' + STEP)
    assert cli("check", path).status == 2
    assert cli("check", path, "--data", tmp_path / "t.csv").status == 0
    (tmp_path / "t.csv").write_text(TABLE.replace("50", "51"))
    assert cli("check", path, "--data", tmp_path / "t.csv").status == 2


def test_several_files_give_the_worst_exit_code(tmp_path, cli):
    texts = {"ok": "assume a. |~ t: 1 @ 1", "hole": "a. |~ t: 1 @ 1 by sorry", "bad": STEP, "invalid": "?"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    paths = [tmp_path / name for name in texts]
    assert [cli("check", *paths[:count]).status for count in (1, 2, 3, 4)] == [0, 3, 1, 2]


def test_a_thousand_ground_steps_read_the_table_once(proof, monkeypatch):
    from tndpq.tables.counts.scanning import Scanner

    scans, scan = [], Scanner.scan
    monkeypatch.setattr(Scanner, "scan", lambda *args, **more: scans.append(1) or scan(*args, **more))
    contexts = ["Gen: f", "Age: 20", "Gen: m, Age: 50", "Age: not 30"]
    steps = "".join(f"{n}. {contexts[n % 4]} |~ Loan: yes @ ? by ground\n" for n in range(1000))
    assert tndpq.check(proof('data "t.csv"\nwhere Age > 0\n' + steps)).ok
    assert len(scans) == 1


def test_control_characters_never_reach_the_terminal(proof, cli):
    ran = cli("check", proof('theorem t. "\\u001b[2J": "[red]\x1b]0;x\x07" |~ t: y @ 1 by ground\n'))
    assert ran.status == 1
    assert "[red]" in ran.out and "\x1b" not in ran.out and "\x07" not in ran.out


@pytest.mark.parametrize(
    "declarations",
    [
        "ground a -> t, a: x |~ t: y @ 0.5\ngraph t -> b",
        "ground |~ t: y @ 0.5\nground |~ t: n @ 0.3\nvalues t = y, n",
        "ground a: z |~ t: y @ 0.5\nvalues t = y, n\nvalues a = x, y",
        "values t = y, n\ngraph a\nground |~ t: z @ 0.5",
        'data "t.csv"\nprotected G\ngraph g -> t',
    ],
)
def test_of_two_declarations_that_clash_the_later_is_blamed(tmp_path, declarations):
    (tmp_path / "t.csv").write_text("g,t\nf,y\n")
    (path := tmp_path / "p.tndpq").write_text(f"{declarations}\n1. |~ t: y @ ? by ground\n")
    with pytest.raises(tndpq.TndpqError) as raised:
        tndpq.check(path)
    assert raised.value.diagnostic.place.line == len(declarations.splitlines())


def test_auto_widens_a_gap_in_one_stratum(tmp_path):
    (tmp_path / "t.csv").write_text("g,y,t\nf,0,0\nm,0,1\n")
    (path := tmp_path / "p.tndpq").write_text(
        'data "t.csv"\nprotected g\ntarget t\n1. unfair g among y: 0 by sorry\n2. unfair g given y by auto\n'
    )
    assert [step["status"] for step in tndpq.check(path).steps] == ["hole", "hole"]


def test_a_frame_is_named_in_what_a_verdict_rests_on():
    frame = pytest.importorskip("polars").DataFrame({"g": ["f", "m"], "t": [0, 1]})
    (finding,) = tndpq.verify(frame, target="t", protected="g", exact=True).to_dict()["findings"]
    assert finding["rests_on"][0].startswith("the data in a Polars frame (")
