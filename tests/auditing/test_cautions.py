"""What `verify` says when a true verdict covers less than it seems to, and how it refuses."""

import shlex
import subprocess
import sys

import pandas as pd
import pytest

import tndpq

AMOUNTS = pd.DataFrame({"sex": ["f"] * 300 + ["m"] * 300, "job": "x", "amount": range(600)})


@pytest.mark.parametrize("grounds", [{"inputs": "job", "given": "job"}, {"tolerance": 0.1}])
def test_a_target_that_seldom_repeats_is_not_called_fair_in_silence(grounds):
    assert tndpq.verify(AMOUNTS, target="amount", protected="sex", **grounds).verdict == "unfair"
    result = tndpq.verify(AMOUNTS, target="amount", protected="sex", codes="amount", **grounds)
    assert "seldom repeat" in result.headline
    words = shlex.split(result.findings[0].advice[0].partition("as in ")[2].partition(", or")[0])
    cut = tndpq.verify(AMOUNTS, let=words[1], target=words[3], protected="sex", **grounds)
    assert (cut.verdict, cut.notes) == ("unfair", [])


def test_text_that_seldom_repeats_gets_the_caution_too():
    frame = AMOUNTS.assign(amount=[f"letter {n}" for n in range(600)])
    assert "flag = amount in" in tndpq.verify(frame, target="amount", protected="sex").findings[0].advice[0]


def test_a_group_or_an_answer_with_no_target_is_named():
    frame = pd.DataFrame({"race": list("aabbcc"), "hired": [1, 1, 1, 1, None, None]})
    _, one, other = tndpq.verify(frame, target="hired", protected="race", exact=True).notes
    assert "no row of `c` has a target" in other
    let = shlex.split(one.partition("give ")[2])[1]
    assert tndpq.verify(frame, let=let, target="decided", protected="race", exact=True).verdict == "unfair"


@pytest.mark.parametrize(
    ("keywords", "code"),
    [({"weight": "n"}, "limit"), ({"probability": "n"}, "usage"), ({"inputs": []}, "usage")],
)
def test_refusals(keywords, code):
    frame = pd.DataFrame({"a": list("xy"), "t": [0, 1], "n": 10**18})
    with pytest.raises(tndpq.TndpqError) as caught:
        tndpq.verify(frame, target="t", protected="a", **keywords)
    assert caught.value.code == code


def test_a_missing_report_extra_is_found_before_the_table_is_read(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(tndpq.TndpqError, match="--report"):
        tndpq.verify(tmp_path / "absent.csv", target="t", protected="a", report=tmp_path / "page.html")


def test_a_certificate_from_dev_stdin_checks_by_the_command_shown(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("a,t\nx,1\ny,0\n")
    command = "-m tndpq verify /dev/stdin --target t --protected a --exact --certificate=-c.tndpq"
    with open("t.csv") as table:
        ran = subprocess.run([sys.executable, *command.split()], stdin=table, capture_output=True, text=True)
    shown = ran.stdout.partition("the certificate: tndpq ")[2].splitlines()[0]
    assert cli(*shlex.split(shown)).status == 0


def test_the_basis_names_a_graph_that_is_declared_beside_the_inputs(tmp_path):
    (graph := tmp_path / "g.dot").write_text("digraph { sex -> job }")
    frame, asked = AMOUNTS.assign(t=[0, 1] * 300), {"protected": "sex", "inputs": "job", "given": "job"}
    for declared in (None, graph):
        said = " ".join(tndpq.verify(frame, target="t", graph=declared, **asked).text(verbose=True).split())
        assert "the assumption about the inputs" in said
        assert ("the causal graph;" in said) == bool(declared)
