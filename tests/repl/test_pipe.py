import io
import random
import sys
from pathlib import Path

import pytest

from tndpq.checker.session import Session
from tndpq.repl.commands import Commands
from tndpq.repl.prompt import TypedInput
from tndpq.repl.shell import Shell

ROOT = Path(__file__).parents[2]
LOAN = "graph Age -> MS, Age -> Loan\nground Age: 27 |~ Loan: yes @ 0.6\n"
TABLE = 'data "t.csv" exact\nprotected g\ntarget t\n'


def test_names_and_rules_may_be_left_out(repl):
    ran = repl(
        LOAN + "Age: 27, MS: m |~ Loan: yes @ ? # asked\nAge -> MS by edge\n7. Age -> Loan\n"
        "theorem MS <> Loan via {Age}\nassume target: x |~ Loan: yes @ 1\n"
        "target: x |~ Loan: not yes @ ?\n:show\n"
    )
    assert ran.status == 0
    assert "step 1: Age: 27, MS: m |~ Loan: yes @ 0.6\n" in ran.out
    assert ran.out.endswith(
        "1. Age: 27, MS: m |~ Loan: yes @ ? by auto # asked\n2. Age -> MS by edge\n7. Age -> Loan by auto\n"
        "theorem 8. MS <> Loan via {Age} by auto\nassume 9. target: x |~ Loan: yes @ 1\n"
        "10. target: x |~ Loan: not yes @ ? by auto\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        LOAN + "1. Age: 27\n# between\n\n   |~ Loan: yes @ 0.6\n\tby ground",
        "1. Age: 27 |~ Loan: yes @ 0.6 by ground\n" + LOAN,
        LOAN + "1. Age: 27 |~ Loan: yes @ 0.7 by ground\n2. Age -> MS by edge",
        LOAN + "1. Age: 28 |~ Loan: yes @ 0.7 by sorry",
        LOAN + "1. Age -> MS by edge\n1. Age -> Loan by edge",
        LOAN + "1. Age -> MS by edge\ngraph MS -> Age",
        LOAN + "1. Age -> MS by edge\nwhere Age > 3",
        LOAN + "1. Age -> MS by edge\n2. Age |~",
        LOAN + "1. Age: 27 |~ Loan: not yes @ ? by negation 2\n2. Age: 27 |~ Loan: yes @ ? by ground",
        LOAN + "1. Age: 27, MS: m |~ Loan: yes @ 0.6 by auto\ngraph MS -> Loan",
    ],
)
def test_the_exit_code_follows_check(text, repl, cli):
    Path("p.tndpq").write_text(text)
    assert repl(text).status == cli("check", "p.tndpq").status


@pytest.mark.parametrize("path", sorted((ROOT / "proofs").glob("*.tndpq")), ids=lambda path: path.stem)
def test_an_example_can_be_piped_and_saved_elsewhere(path, repl, cli, monkeypatch, tmp_path):
    monkeypatch.chdir(path.parent)
    status = repl(f"{path.read_text()}\n:save {tmp_path / 'p.tndpq'}\n").status
    assert status == cli("check", path).status
    assert cli("check", tmp_path / "p.tndpq").status in (0, status) and status != 2


@pytest.mark.parametrize("seed", range(6))
def test_declarations_may_come_in_any_order(seed, repl, cli):
    lines = ["where ok = true", "let ok = job = a", "let out = t = y", "target out", "protected g"]
    lines += ['data "t.csv" exact', "graph u -> g, u -> job", "latent u", "1. fair g by exhaustion"]
    random.Random(seed).shuffle(lines)
    assert repl("\n".join([*lines, ":save p.tndpq"])).status == 0
    assert sorted(Path("p.tndpq").read_text().splitlines()) == sorted(lines)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_as_editors_save_it(encoding, repl):
    ran = repl("graph é -> b\r\né\r\n  -> b\r\n".encode(encoding))
    assert (ran.status, ran.out) == (0, "step 1: é -> b\n  by edge\n")


def test_bad_bytes_and_bad_commands_cost_only_their_line(repl):
    bad = b"graph \xff\n:sav x\n:paths a\n:tree 9\n:load no\n:undo 2\n"
    bad += b":\n:drop x y\n:graph\n:why 4\n:help weakning\n"
    ran = repl(bad + b"graph a -> b\na -> b\n:quit\nb -> a\n")
    assert (ran.status, ran.out.count("error[")) == (2, 11)
    assert "did you mean `:save`?" in ran.out and ran.out.endswith("step 1: a -> b\n  by edge\n")


def test_a_step_that_no_longer_holds_is_named_kept_and_mended(repl, cli):
    ran = repl(
        LOAN + "# Why.\nAge -> MS\nAge: 27, MS: m\n  |~ Loan: yes @ ?\ngraph MS -> Loan\nAge -> Zip\n"
        ":save p.tndpq\n:drop graph MS->Loan\n:undo\n:undo\n"
    )
    assert ran.out.count("step 2 no longer holds") == ran.out.count("now holds: step 2") == 2
    assert "1 statement kept in comments; 1 refused statement left out" in ran.out
    assert Path("p.tndpq").read_text() == (
        LOAN + "# Why.\n1. Age -> MS by auto\n# This step does not hold:\n"
        "# 2. Age: 27, MS: m\n#   |~ Loan: yes @ ? by auto\ngraph MS -> Loan\n"
    )
    assert cli("check", "p.tndpq").status == 0


def test_retyping_a_broken_step_mends_those_that_cite_it(repl):
    Path("p.tndpq").write_text(
        LOAN + "1. Age: 27 |~ Loan: yes @ 0.7 by ground\n2. Age: 27 |~ Loan: not yes @ ? by negation 1\n"
    )
    ran = repl("1. Age: 27 |~ Loan: yes @ 0.6\n:save\n", "p.tndpq")
    assert (ran.status, ran.out.splitlines()[-1]) == (0, "saved p.tndpq: 2 steps accepted")


def test_an_undone_verdict_refutes_nothing(repl):
    ran = repl("protected g\ntarget t\ngraph g, t\nfair g\n:undo\nunfair g by sorry\n")
    assert ran.status == 3


def test_a_saved_file_checks_from_wherever_it_lies(repl, cli):
    Path("a/b").mkdir(parents=True)
    repl(TABLE + 'graph from "g.dot" # here\nunfair g\n:save "a/b/my proof.tndpq"\n')
    assert 'graph from "../../g.dot" # here' in Path("a/b/my proof.tndpq").read_text()
    assert repl(":load a/b/my proof.tndpq\n:load a/b/my proof.tndpq\ng -> job\n:save a/q.tndpq\n").status == 0
    assert cli("check", "a/b/my proof.tndpq", "a/q.tndpq").status == 0


def test_save_overwrites_only_its_own_file(repl):
    Path("notes").write_text("mine")
    table = Path("t.csv").read_text()
    ran = repl(
        TABLE + 'graph from "g.dot"\nunfair g\n:save! t.csv\n:save! ./g.dot\n:save notes\n:save no/p\n'
    )
    assert ran.out.count("error[file]") == 4
    assert (Path("t.csv").read_text(), Path("notes").read_text()) == (table, "mine")
    assert repl(LOAN + "Age -> MS\n:save! notes\nAge -> Loan\n:save notes\n").status == 0
    assert Path("notes").read_text().endswith("2. Age -> Loan by auto\n")
    assert repl(":load notes\n:undo\ngraph a -> b\na -> b\n:save\n").status == 2


def test_load_adds_or_replaces_and_can_be_undone(repl):
    Path("p.tndpq").write_text("# Kept.\ntarget b\n\ngraph a -> b\n1. a -> b by edge\n")
    ran = repl("target c\n:load p.tndpq\n:load! p.tndpq\n:show\n:undo\n:show\n")
    assert "p.tndpq was not loaded" in ran.out and "`:undo` brings it back" in ran.out
    assert ran.out.endswith(Path("p.tndpq").read_text() + "undone: :load p.tndpq\ntarget c\n")


def test_the_commands_that_explain(repl):
    ran = repl(
        LOAN + "Age: 27, MS: m |~ Loan: yes @ ?\n:tree 1\n:paths MS Loan given Age\n:graph\n:help sum\n"
    )
    for words in ("1_1. Age: 27 |~ Loan: yes", "MS and Loan are separated", "3 nodes, 2 edges", "by sum"):
        assert words in ran.out
    assert repl(LOAN + "fair MS\n:why\n").out.count("ill-formed") >= 3


def typist():
    shown = []
    return TypedInput(Commands(Shell(shown.extend, shown.extend))), shown


def test_a_line_typed_on_its_own_continues_the_statement_before():
    typing, shown = typist()
    for line in ("graph a -> b", "  , b -> c", "x. a -> b", "  by edge", " b -> c", "  by fork", "  ? ?"):
        typing.enter(line)
    shown.clear()
    typing.enter(":show")
    assert shown == ["graph a -> b", "  , b -> c", "x. a -> b", "  by edge", "1. b -> c by auto"]


def test_an_interruption_keeps_the_work_and_leaves_no_half_step(monkeypatch):
    typing, shown = typist()
    typing.enter("protected g\ntarget t\ngraph g, t")

    def interrupt(*arguments, add=Session.add):
        add(*arguments)  # By now the kernel has accepted the verdict.
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Session, "add", interrupt)
        typing.enter("fair g")
    typing.enter("unfair g by sorry")
    assert shown[0] == "step 1 is NOT PROVED (a hole): unfair g  [target t]"


def test_a_program_that_sends_a_line_at_a_time_is_answered_before_more_is_read(cli, capsys, monkeypatch):
    class Driver(io.RawIOBase):
        def __init__(self):
            self.lines, self.answers = self.converse(), ""

        def readable(self):
            return True

        def readinto(self, buffer):
            self.answers += capsys.readouterr().out
            line = next(self.lines, "").encode()
            buffer[: len(line)] = line
            return len(line)

        def converse(self):
            for at in range(1, 50):
                yield f"ground a: {at} |~ t: y @ {at}/100\n"
                assert at == 1 or f"step {at - 1}:" in self.answers
                yield f"a: {at} |~ t: y @ ?\n"

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Driver())))
    assert cli("repl").status == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_block_may_end_anywhere(encoding, repl, monkeypatch):
    raw = "ground é: 1 |~ t: y\r\n  @ 0.5\r\n\r\né: 1 |~ t: y @ ?\r:show".encode(encoding)
    whole = repl(raw)
    monkeypatch.setattr("tndpq.repl.pipe._BLOCK_BYTES", 1)
    assert repl(raw) == whole and whole.status == 0 and "1. é: 1" in whole.out
