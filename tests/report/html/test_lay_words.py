"""No page shows a flag or a backtick of ours, whatever the advice, the caveats and the notes say."""

import re
import shlex
from pathlib import Path
from random import Random

import pytest

TYPED = re.compile(r".{0,60}(?:(?<![\w-])--[a-z]|`).{0,40}")
EXAMPLES = Path(__file__).parents[3] / "examples"
MODEL = f"{EXAMPLES / 'loans-synthetic.csv'} --model {EXAMPLES / 'loans.model.json'} --target granted"
QUESTIONS = [
    "",
    "--tolerance 0.3",
    "--tolerance 0.01 --given job",
    "--target gappy --tolerance 0.1",
    "--protected spelt --exact",
    "--protected odd --where 'job != c'",
    "--let 'rich = pay >= 50' --given rich",
    "--given pay",
    "--target grade",
    "--ratio 0.9 --favourable 1",
    "--by job",
    "--unit person --tolerance 0.5",
    "--tolerance 1 --independent",
]
COMMANDS = [
    *(f"{command} t.csv {question}" for command in ("verify", "metrics") for question in QUESTIONS),
    "verify t.csv --graph g.dot --given job",
    "verify t.csv --graph g.dot --counterfactual",
    "verify t.csv --inputs job,pay",
    "verify t.csv --inputs job,pay --given job,pay",
    "verify t.csv --search job,pay",
    "verify t.csv --given job --tolerance 0.05 --on-average",
    "metrics t.csv --outcome gappy --score grade --require independence",
    "compare t.csv --target t,gappy --tolerance 0.01",
    "causes t.csv --graph g.dot --protected spelt --independent",
    f"verify {MODEL} --protected gender",
    f"verify {MODEL} --protected ethnicity --twins-only",
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A table with blanks, a repeated id, merged spellings and odd cells, and a graph. Nothing is drawn."""
    chance, rows = Random(0), ["person,g,spelt,odd,job,pay,grade,t,gappy"]
    for at in range(400):
        choices = (
            "ab",
            ("AA", "aa", "u"),
            ("x", "NA", "Total"),
            "abc",
            range(999),
            range(8),
            "01",
            ("0", "1", ""),
        )
        rows.append(",".join([f"p{at // 2}", *(str(chance.choice(cells)) for cells in choices)]))
    (tmp_path / "t.csv").write_text("\n".join(rows))
    (tmp_path / "g.dot").write_text("digraph { g -> job -> t; spelt -> job; pay -> t }")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tndpq.report.html.page.svg", lambda *_: "")
    return tmp_path


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_has_no_flag_or_backtick(cli, parsed, folder, command):
    words = shlex.split(command)
    for flag, default in (("--target", "t"), ("--protected", "g")):
        words += [] if flag in words else [flag, default]
    ran = cli(*words, "--report", "page.html")
    assert ran.status != 2, ran.err
    (body,) = parsed((folder / "page.html").read_text(encoding="utf-8")).all("body")
    for repeat in body.all("pre"):
        repeat.children.clear()
    assert TYPED.findall(body.text) == []
