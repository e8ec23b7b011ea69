"""The REPL in a real pseudo-terminal."""

import os
import signal
import stat
import sys

import pytest

pexpect = pytest.importorskip("pexpect")
UP, PASTE = "\x1b[A", "\x1b[200~{}\x1b[201~"
READY = "\x1b[?2004h"
"""A new prompt turns bracketed paste on; a redrawn one does not."""


@pytest.fixture
def start(tmp_path):
    children = []

    def spawn():
        settings = {"XDG_STATE_HOME": str(tmp_path / "state"), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        child = pexpect.spawn(
            sys.executable,
            ["-m", "tndpq", "repl"],
            cwd=tmp_path,
            env=os.environ | settings,
            encoding="utf-8",
            timeout=60,
            dimensions=(40, 200),
        )
        children.append(child)
        child.expect_exact(READY)
        return child

    yield spawn
    for child in children:
        child.close(force=True)


def enter(child, keys, answer=""):
    child.send(keys + "\r")
    child.expect_exact(READY)
    assert answer in child.before


def complete(child, keys, rest):
    child.send(keys + "\t")
    child.expect_exact(rest)


def test_completion_an_error_undo_and_save(start, tmp_path, cli):
    child = start()
    enter(child, "graph Age -> Marital,\rAge -> Loan")
    enter(child, PASTE.format("protected Marital\ntarget Loan\nground Age: 27\n  |~ Loan: granted @ 0.6"))
    complete(child, "Age: 27, Mar", "ital")
    complete(child, ": single |~ Loan: g", "ranted")
    enter(child, " @ ?", "step 1: Age: 27, Marital: single |~ Loan: granted @ 0.6")
    enter(child, "fair Marital", "error[condition-2]")
    child.send("half a line\x03")
    child.expect_exact(READY)
    complete(child, "fair Marital given Age by sep", "aration")
    enter(child, "", "step 2: fair Marital given Age")
    enter(child, "graph Marital -> Loan", "step 2 no longer holds")
    enter(child, ":undo", "now holds: step 2")
    enter(child, ":save p.tndpq", "saved p.tndpq: 2 steps accepted")
    child.send(":quit\r")
    child.expect(pexpect.EOF)
    assert child.wait() == 0 and "unsaved" not in child.before
    ran = cli("check", tmp_path / "p.tndpq", "--json")
    assert (ran.status, len(ran.json["steps"])) == (0, 2)


@pytest.mark.parametrize("closed", [False, True])
def test_unsaved_work_and_the_history_are_kept_in_private(closed, start, tmp_path, cli):
    child = start()
    enter(child, "graph a -> b")
    enter(child, "a -> b", "step 1")
    child.kill(signal.SIGHUP) if closed else child.sendeof()
    child.expect(pexpect.EOF)
    (rescued,) = (tmp_path / "state" / "tndpq").glob("unsaved-*.tndpq")
    assert str(rescued) in child.before and cli("check", rescued).status == 0
    assert [stat.S_IMODE(path.stat().st_mode) for path in (rescued.parent, rescued.with_name("history"))] == [
        0o700,
        0o600,
    ]
    child = start()
    child.expect_exact("tndpq>")
    child.send(UP)
    child.expect_exact("->")
    enter(child, "", "error[wrong-graph]")
