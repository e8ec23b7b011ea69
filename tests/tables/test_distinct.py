"""`distinct` keeps a column's spellings apart, in every command and in what they write."""

import io
import json

import pandas as pd
import pytest

import tndpq
from tndpq.cli import run
from tndpq.errors import TndpqError

PAIRS = [("AA", "aa"), ("1.1", "1.10"), ("\u00e9", "e\u0301"), ("=A", "=a")]


def frame(high="AA", low="aa"):
    rates = {high: 90, low: 10, "2": 50}
    rows = [(g, t, n) for g, rate in rates.items() for t, n in (("yes", rate), ("no", 100 - rate))]
    return pd.DataFrame(rows, columns=["g", "t", "n"])


def audit(data, **more):
    return tndpq.verify(data, **{"target": "t", "protected": "g", "weight": "n", "exact": True, **more})


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame().to_csv("rows.csv", index=False)
    return "rows.csv"


def checked(tmp_path, capsys, *lines):
    (tmp_path / "proof.tndpq").write_text("\n".join(['data "rows.csv" exact', "weight n", *lines]) + "\n")
    code = run(["check", "proof.tndpq"])
    return code, "".join(capsys.readouterr())


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("kind", ["csv", "parquet", "frame"])
def test_undecided_without_it_and_unfair_with_it(tmp_path, pair, kind):
    data, proof = frame(*pair), tmp_path / "proof.tndpq"
    if kind != "frame":
        getattr(data, f"to_{kind}")(data := tmp_path / f"rows.{kind}", index=False)
    assert audit(data).verdict == "undecided"
    result = audit(data, distinct="g", certificate=proof)
    assert result.verdict == "unfair" and result.to_dict()["basis"]["distinct"] == ["g"]
    assert {"tndpq 2", "distinct g"} <= set(proof.read_text().splitlines())
    assert run(["check", str(proof)]) == 0


def test_every_line_names_one_spelling_wherever_the_declaration_stands(table, tmp_path, capsys):
    steps = [
        "1. g: AA |~ t: yes @ 0.9 by ground",
        "2. g: aa |~ t: yes @ 0.1 by ground",
        "3. |~ g: AA + aa @ 2/3 by ground",
        "4. g: not aa |~ t: YES @ 0.7 by ground",
        "5. big: true |~ t: yes @ 0.9 by ground",
    ]
    lines = ["values g = AA, aa, 2", "let big = g = AA", *steps]
    assert checked(tmp_path, capsys, *lines, "distinct g")[0] == 0
    assert checked(tmp_path, capsys, *lines)[0] == 1
    assert checked(tmp_path, capsys, "distinct g", "1. g: Aa |~ t: yes @ ? by ground")[0] != 0


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["tndpq 1", "distinct g"], "needs format version 2"),
        (["distinct gg"], "no column `gg`"),
        (["let k = g = AA", "distinct k"], "is a `let`"),
        (["distinct n"], "weights or probabilities"),
    ],
)
def test_a_line_that_cannot_apply_is_an_error(table, tmp_path, capsys, lines, words):
    code, said = checked(tmp_path, capsys, *lines)
    assert code == 2 and words in said


def test_the_word_is_still_a_name(tmp_path):
    data, proof = frame().rename(columns={"g": "distinct"}), tmp_path / "proof.tndpq"
    assert audit(data, protected="distinct", distinct="distinct", certificate=proof).verdict == "unfair"
    assert run(["check", str(proof)]) == 0


def test_conditions_and_missing_go_by_the_spelling(tmp_path):
    frame("1.1", "1.10").to_csv(path := tmp_path / "rows.csv", index=False)
    assert audit(path, distinct="g", where="g != 1.10").rows == 200
    assert audit(path, distinct="g", where="g < 2").rows == 200
    assert audit(path, distinct="g", missing="1.1", where="g != missing").rows == 200
    assert audit(path, distinct="g", let="k = g = 1.10", protected="k").verdict == "unfair"
    with pytest.raises(TndpqError, match="does not list"):
        audit(path, distinct="g", values="g = 1.1, 2")


@pytest.mark.parametrize(
    "flags",
    [
        ["verify", "--target", "t", "--protected", "g"],
        ["metrics", "--target", "t", "--protected", "g", "--baseline", "g: aa", "--favourable", "yes"],
        ["metrics", "--target", "g: AA", "--protected", "t", "--favourable", "AA", "--where", "g != 2"],
        ["metrics", "--target", "g", "--protected", "t", "--reference", "AA: 0.2, aa: 0.3, 2: 0.5"],
    ],
)
def test_each_audit_shows_and_writes_the_spellings(table, tmp_path, capsys, flags):
    command = [flags[0], table, *flags[1:], "--weight", "n", "--distinct", "g", "--distinct", "t"]
    assert run([*command, "--certificate", "proof.tndpq", "--report", "page.html"]) == (flags[0] == "verify")
    text = capsys.readouterr().out
    run([*command, "--json"])
    for shown in (text, capsys.readouterr().out, (tmp_path / "page.html").read_text()):
        assert "AA" in shown and "\0" not in shown and "\\u0000" not in shown and "\\x00" not in shown
    assert run(["check", "proof.tndpq", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["steps"]


def test_the_repl_reads_earlier_lines_again(table, monkeypatch, capsys):
    lines = ['data "rows.csv" exact', "weight n", "let big = g = AA", "distinct g"]
    lines += ["g: aa |~ t: yes @ 0.1 by ground", "big: true |~ t: yes @ 0.9 by ground"]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines).encode())))
    assert run(["repl"]) == 0, capsys.readouterr()


def test_a_model_is_audited_and_its_certificate_checks(tmp_path):
    proof = tmp_path / "proof.tndpq"
    people = pd.DataFrame({"g": ["AA", "aa", None, "AA"], "x": [1, 2, 3, 4]})

    def model(rows):
        return (rows["g"] == "AA").astype(int)

    result = tndpq.verify(
        people, target="t", protected="g", inputs="g,x", model=model, distinct="g", certificate=proof
    )
    assert result.verdict == "unfair" and run(["check", str(proof)]) == 0
