"""Types the examples of the docs into the REPL, and compares the answers with those shown."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tndpq.repl.commands import Commands
from tndpq.repl.prompt import PROMPT, TypedInput
from tndpq.repl.shell import Shell

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["tutorial.md", "repl.md"])
def test_the_answers_are_those_shown(page, cli, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    answers = []
    typist = TypedInput(Commands(Shell(answers.extend, answers.extend)))
    blocks = re.findall(r"(?ms)^```text\n((?:tndpq>|\$) .*?)^```", (ROOT / "docs" / page).read_text())
    assert blocks
    for block in blocks:
        answers.clear()
        for line in block.splitlines():
            if line.startswith(PROMPT):
                answers.append(line)
                typist.enter(line.removeprefix(PROMPT))
            elif line.startswith("$ tndpq "):
                ran = cli(*shlex.split(line)[2:])
                assert ran.status == 0
                answers += [line, *ran.out.splitlines()]
        assert "\n".join(answers) + "\n" == block
        if ":quit" in block:
            typist = TypedInput(Commands(Shell(answers.extend, answers.extend)))
