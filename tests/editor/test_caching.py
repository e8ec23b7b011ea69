"""A fresh check is the oracle: after any edit, the one that caches says exactly the same."""

import random
from pathlib import Path

import pytest

from tndpq.api.proofs import summon
from tndpq.checker.files import Checker, examined
from tndpq.checker.session import Session
from tndpq.editor.caching import CachingChecker
from tndpq.repl.commands import Commands
from tndpq.repl.shell import Shell
from tndpq.report.text.tree import tree_lines
from tndpq.syntax.statements import Passage
from tndpq.tables.counts import counting

HEAD = ["protected b", "target t", "values t = y, n", "values b = 1, 2", "graph a -> t, a -> b, c"]
TABLE = "a,b,c,t\n" + "".join(f"{k % 3},{1 + k % 2},{1 + k // 6 % 2},{'yn'[k % 5 < 2]}\n" for k in range(60))


def outcome(steps):
    return [
        (
            *(each.step, each.source, each.status, each.error, each.rests_on, each.expansion),
            each.theorem and tree_lines(each.theorem, each.theory),
        )
        for each in steps
    ]


def context(draw, wide=3):
    parts = [f"a: {draw.randrange(wide)}"] * (draw.random() < 0.95)
    parts += [f"{name}: {draw.choice(['1', '2', '1', '2', '1 + 2'])}" for name in "bc" if draw.random() < 0.3]
    return ", ".join(parts)


def ground(draw, wide=3):
    event = draw.choice(["t: y"] * 12 + ["t: n", "b: 1"])
    return f"ground {context(draw, wide)} |~ {event} @ {draw.choice(['0.5'] * 7 + ['0.25'])}"


def step(draw, name, earlier):
    """Most steps fit what stands before them, so that many hold and depend on one another."""
    listed = [line[7:].partition(" |~")[0] for line in earlier if line.startswith("ground ")]
    steps = [(line.partition(". ")[0], line.partition(". ")[2].partition(" |~")[0]) for line in earlier]
    cited, left = draw.choice([each for each in steps if each[0].isdigit() and ":" in each[1]] or [("0", "")])
    own = draw.choice(listed or [context(draw)])
    return draw.choice(
        [
            *[f"{name}. {own} |~ t: y @ ? by ground"] * 4,
            *[f"{name}. {left}, {draw.choice('bc')}: {draw.choice('12')} |~ t: y @ ? by weakening {cited}"]
            * 3,
            f"{name}. {left.rpartition(',')[0]} |~ t: y @ ? by strengthening {cited}",
            f"{name}. {left} |~ t: n @ ? by negation {cited}",
            f"{name}. {context(draw)} |~ t: {draw.choice('yn')} @ ? by auto",
            f"{name}. {own} |~ t: {draw.choice('yn')} @ ? by auto",
            f"{name}. {context(draw)} |~ t: y @ 0.25 by sorry",
            f"assume {name}. {context(draw)} |~ t: y @ 0.75",
            f"{name}. {draw.choice(['fair', 'unfair'])} b given a by auto",
        ]
    )


@pytest.mark.parametrize("seed", range(7))
def test_edits_give_what_a_fresh_check_gives(seed, tmp_path):
    draw, checker, tabular = random.Random(seed), CachingChecker(), seed % 7 == 6
    (tmp_path / "t.csv").write_text(TABLE)
    sources = dict(ground(draw).split(" @") for _ in range(5))
    listed = [f"{left} @{number}" for left, number in sources.items() if left.endswith("t: y")]
    lines, versions = [*HEAD, *(['data "t.csv" exact'] if tabular else listed)], []
    start = len(lines)
    for name in range(12):
        lines.append(step(draw, name, lines))
    for turn in range(12, 30):
        text = "\n".join(lines)
        again, fresh = (examined(text, "f", tmp_path, None, each) for each in (checker, Checker(summon)))
        assert (outcome(again.steps), again.errors) == (outcome(fresh.steps), fresh.errors), text
        versions.append(lines)
        lines, at = list(lines), draw.randrange(start, len(lines))
        match draw.randrange(8):
            case 0:
                del lines[at]
            case 1:
                lines[at] = lines[at][: draw.randrange(len(lines[at]) + 1)]
            case 2:
                lines[at] = lines[at].replace("?", draw.choice(["0.5", "0.1"]))
            case 3:
                lines.insert(draw.randrange(start, len(lines)), lines.pop(at))
            case 4:
                lines = draw.choice(versions)
            case 5:
                lines.insert(at, draw.choice(["# a remark", "graph c -> t", "protected c", ground(draw)]))
            case _:
                lines.insert(at, step(draw, turn, lines[:at]))


@pytest.mark.parametrize("seed", range(7))
def test_the_repl_agrees_with_a_fresh_check_after_each_line(seed):
    draw, commands, lines = random.Random(seed), Commands(Shell(list, list)), []
    work = commands.work
    for number in range(32):
        later = ground(draw, 9) if draw.random() < 0.6 else step(draw, number, lines)
        lines.append(HEAD[number] if number < len(HEAD) else later)
        commands.take(Passage("f", number + 1, lines[-1]))
        commands.shell.settle()
        if work.refused and seed % 2:
            commands.take(Passage("f", 0, f":drop {number}" if lines[-1][0] != "g" else ":show"))
        taken = {
            entry.source.line: entry for entry in work.entries if entry.step or entry not in work.refused
        }
        text = "\n".join(taken[at].source.text if at in taken else "" for at in range(1, number + 2))
        fresh = examined(text, "f", Path(), None, Checker(summon))
        assert outcome(work.session.steps.values()) == outcome(fresh.steps), text


def alternating(asked, count):
    lines = ["graph a -> t, a -> b"]
    for at in range(count):
        lines += [f"ground a: {at} |~ t: y @ {at}/{count}", asked.format(at)]
    return lines


def piped(lines):
    shown = []
    commands = Commands(Shell(shown.extend, list))
    commands.take_all([Passage("f", number, text) for number, text in enumerate(lines, 1)])
    commands.shell.settle()
    return commands, shown


@pytest.mark.parametrize(
    "asked",
    ["a: {0} |~ t: y @ ? by ground", "a: {0} |~ t: not y @ ?", "a: {0}, b: 1 |~ t: y @ ?"],
)
def test_ground_lines_between_piped_steps_recheck_no_step_in_long_work(asked, monkeypatch):
    checks, add = [], Session.add
    monkeypatch.setattr(Session, "add", lambda self, *step: checks.append(step) or add(self, *step))
    costs = []
    for count in (50, 150):
        checks.clear()
        assert piped(alternating(asked, count))[0].shell.exit_code == 0
        costs.append(len(checks))
    assert costs[1] - costs[0] == 100


def test_reading_ahead_refuses_the_same_lines_and_keeps_the_same_steps(monkeypatch):
    lines = alternating("a: {0} |~ t: not y @ ?", 40)
    lines[75:75] = ["ground a: 36 |~ t: y @ 1", "ground a: |~", "# A remark.", "a: 99 |~ t: y @ ?"]
    lines += ["ground a: 39 |~ t: n @ 1", ":undo", ":show"]
    ahead, shown = piped(lines)
    monkeypatch.setattr("tndpq.repl.commands._READ_AHEAD_FROM", 1_000)
    one_by_one, expected = piped(lines)
    assert shown == expected and ahead.shell.exit_code == one_by_one.shell.exit_code == 2


def test_a_line_that_is_read_ahead_changes_an_earlier_step():
    lines = alternating("a: {0}, b: 1 |~ t: y @ ?", 40)
    commands, shown = piped([*lines, "ground a: 1, b: 1 |~ t: y @ 1", "ground a: 1, b: 2 |~ t: y @ 0"])
    assert any(line.startswith("changed: step 2:") for line in shown) and commands.shell.exit_code == 1


def test_a_table_is_read_again_only_when_it_changes(tmp_path, monkeypatch):
    checker, counts, count = CachingChecker(), [], counting.count
    monkeypatch.setattr(counting, "count", lambda *given: counts.append(given) or count(*given))

    def answer(text):
        found = examined(f'data "t.csv"\n{text} |~ t: y @ ? by ground', "f", tmp_path, None, checker)
        return found.steps[-1].probability

    (tmp_path / "t.csv").write_text("a,t\n1,y\n1,n\n2,y\n")
    assert [answer(text) for text in ("1. a: 1", "1. a: 2", "protected a\n1. a: 1")] == ["1/2", "1", "1/2"]
    assert len(counts) == 1
    assert answer("1. A: 2") == "1"  # The earlier spelling is not held against it.
    (tmp_path / "t.csv").write_text("a,t\n1,y\n1,n\n2,y\n2,n\n")
    assert answer("1. A: 2") == "1/2"


def test_a_table_is_counted_again_for_another_version(tmp_path):
    (tmp_path / "t.csv").write_text("d,t\n2024-06-01,y\n2024-06-01T09:30,n\n")
    text = 'tndpq {}\ndata "t.csv" exact\nwhere d = "2024-06-01"\n1. |~ t: y @ ? by ground'
    checker = CachingChecker()
    found = (examined(text.format(version), "f", tmp_path, None, checker) for version in (1, 2, 1))
    assert [each.steps[0].probability for each in found] == ["1", "1/2", "1"]


def test_the_repl_follows_files_that_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = []
    commands = Commands(Shell(shown.extend, list))

    def answer(*texts):
        shown.clear()
        for text in texts:
            commands.take(Passage("f", 1, text))
            commands.shell.settle()
        return "\n".join(shown)

    Path("t.csv").write_text("t\ny\nn\n")
    Path("l.tndpq").write_text('data "t.csv" exact')
    assert "step 1:" in answer('import "l.tndpq"', "|~ t: y @ 1/2")
    Path("t.csv").write_text("t\ny\nn\nn\nn\n")
    assert "step 1 no longer holds" in (said := answer("|~ t: n @ ?")) and "@ 0.75" in said
    Path("l.tndpq").write_text("data")
    assert "step 3" not in (said := answer("|~ t: n @ ?", "target t", ":show")) and "error[syntax]" in said
    Path("l.tndpq").write_text('data "t.csv" exact\nwhere t = n')
    assert "@ 1" in answer("|~ t: n @ ?")


def test_a_model_is_read_again_only_when_it_changes(tmp_path):
    checker, proofs = CachingChecker(), Path(__file__).parents[2] / "proofs"
    text, model = (proofs / "lender.tndpq").read_text(), (proofs / "lender.model.json").read_text()

    def plain():
        return examined(text, "f", tmp_path, None, checker).session.setting.theory.model.plain

    (tmp_path / "lender.model.json").write_text(model)
    assert (first := plain()) is plain()
    (tmp_path / "lender.model.json").write_text(model + "\n")
    assert plain() is not first
