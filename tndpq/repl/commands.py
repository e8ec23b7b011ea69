"""The `:commands`."""

import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from pathlib import Path

from tndpq.checker.results import CheckedStep
from tndpq.errors import Diagnostic, Place, TndpqError
from tndpq.files import read_text
from tndpq.graph_tools.effects import identify_effect
from tndpq.graph_tools.formulas import Notation
from tndpq.graph_tools.queries import ask, find_paths, nodes_named
from tndpq.kernel.graph import Graph
from tndpq.messages.explain.entries import explain_lines
from tndpq.repl.entries import Entry, chunks, is_command, is_remark
from tndpq.repl.saving import SavedFiles, file_lines, set_aside
from tndpq.repl.shell import Shell, brief, outcome_lines
from tndpq.repl.tabulating import wildcards
from tndpq.report.latex.notation import effect_notation
from tndpq.report.text.columns import table
from tndpq.report.text.diagnostics import diagnostic
from tndpq.report.text.graph import effect_lines, graph_lines, paths_lines
from tndpq.report.text.tree import tree_lines
from tndpq.syntax.keywords import STEP_KEYWORDS, statement_keywords
from tndpq.syntax.parser import parse, parse_text
from tndpq.syntax.spans import tokens
from tndpq.syntax.statements import Passage
from tndpq.syntax.words import Slip, unquoted
from tndpq.text import counted, suggest

HELP = {
    "help": ("[NAME]", "this list, or a judgment, a rule or an error code explained"),
    "show": ("[NAME]", "the work so far, or one step"),
    "why": ("[NAME]", "what a step rests on, or why it fails; without a name, the last answer"),
    "tree": ("[NAME]", "a step's whole derivation"),
    "graph": ("", "the causal graph"),
    "paths": ("A B [given X, Y]", "the paths between two variables, open or blocked"),
    "identify": ("A B [given X, Y]", "the formula for the effect of A on B; end with `latex` for LaTeX"),
    "undo": ("", "take back the last change"),
    "drop": ("NAME | DECLARATION", "remove one step or declaration"),
    "load": ("FILE", "add a file's statements; :load! replaces the work with them"),
    "save": ("[FILE]", "write a file that checks; :save! overwrites another file"),
    "quit": ("", "leave; so does Ctrl-D"),
}
_READ_AHEAD_FROM = 32
"""Steps. Fewer are checked again in next to no time."""
_ALIASES = {"q": "quit", "exit": "quit", "h": "help", "?": "help"}
_INTRODUCTION = (
    "Type any statement of a proof file. A step may leave out its name, and `by auto`:",
    "",
    "  graph Age -> MS, Age -> Loan",
    "  ground Age: 27 |~ Loan: yes @ 0.6",
    "  Age: 27, MS: married |~ Loan: yes @ ?",
    "  Age: ? |~ Loan: yes @ ?",
    "",
    "An indented line continues the one before. Tab completes, and Ctrl-C abandons a line or a search.",
    "",
)


class Commands:
    def __init__(self, shell: Shell) -> None:
        self.shell, self.work, self.show = shell, shell.work, shell.show
        self.files = SavedFiles(shell.work)
        self.finished = False

    def take_all(self, sources: Sequence[Passage]) -> None:
        """Take what has arrived by a pipe or was pasted, up to a `:quit`.

        Each declaration has every step checked again, which would take quadratic time where `ground` lines
        and steps alternate. So in long work such a run is read ahead, and its lines are declared at once.
        """
        for alternating, run in groupby(sources, _is_step_or_ground):
            for source in run:
                if self.finished:
                    return
                if alternating and self.work.step_count >= _READ_AHEAD_FROM and _keyword(source) == "ground":
                    rest = [source, *run]  # noqa: B031
                    with self.shell.foreseeing(later for later in rest if _keyword(later) == "ground"):
                        for later in rest:
                            self.take(later)
                else:
                    self.take(source)

    def take(self, source: Passage) -> None:
        """Take a command, a statement or a remark."""
        if not source.text.isascii() and any("\ud800" <= char <= "\udfff" for char in source.text):
            self.shell.settle()
            self.shell.complain(
                Diagnostic("file", "this is not UTF-8 text", place=Place(source.file, source.line))
            )
            return
        self.shell.follow_files()
        if not is_command(source.text):
            self.shell.take(source)
            return
        self.shell.settle()
        word, argument, *_ = *source.text.strip()[1:].split(None, 1), "", ""
        name = _ALIASES.get(word.removesuffix("!"), word.removesuffix("!"))
        try:
            if name not in HELP:
                advice = suggest(f":{name}", [f":{known}" for known in HELP], "commands")
                raise TndpqError("usage", f"there is no command `:{word}`", advice)
            if name == "load":
                self._load(_path(argument), word.endswith("!"))
            elif name == "save":
                self._save(_path(argument), word.endswith("!"))
            else:
                argument = argument[: words[-1].end()] if (words := tokens(argument)) else ""
                if bool(argument) != bool(HELP[name][0]) and not HELP[name][0].startswith("["):
                    raise _usage(name)
                run: Callable[[str], None] = getattr(self, f"_{name}")
                run(argument)
        except TndpqError as problem:
            self.shell.complain(problem.diagnostic)

    def start_from(self, path: Path) -> bool:
        self._load(path, True)
        return self.files.last is not None

    def _help(self, name: str) -> None:
        if name and name.lstrip(":") not in HELP:
            self.show(explain_lines(None if name == "rules" else name))
            return
        names = [name.lstrip(":")] if name else list(HELP)
        rows = table([(f"  :{known} {HELP[known][0]}", HELP[known][1]) for known in names], left=2)
        self.show(rows if name else [*_INTRODUCTION, *rows, "", "`:help rules` lists every entry."])

    def _show(self, name: str) -> None:
        if name:
            self.show(outcome_lines(self._step(name), in_full=True))
        else:
            lines = [line.expandtabs() for line in file_lines(self.work, Path())]
            self.show(lines or ["There is nothing yet."])

    def _why(self, name: str) -> None:
        subject = self._step(name) if name else self.shell.latest
        if isinstance(subject, CheckedStep):
            subject = self.work.session.steps.get(subject.name)
        if subject is None:
            raise TndpqError("usage", "there is no last answer to explain", "name a step: `:why 1`")
        if isinstance(subject, Diagnostic):
            self.show(diagnostic(subject))
            topic = subject.code
        else:
            self.show(outcome_lines(subject, in_full=True))
            topic = subject.error.code if subject.error else subject.theorem.rule if subject.theorem else ""
        if topic:
            with suppress(TndpqError):
                self.show(["", *explain_lines(topic)])

    def _tree(self, name: str) -> None:
        proved = (checked for checked in reversed(self.work.session.steps.values()) if checked.theorem)
        checked = self._step(name) if name else next(proved, None)
        if checked is None:
            raise TndpqError("usage", "there is no step yet", "`:help` shows how to begin")
        if checked.theorem is None:
            raise TndpqError("usage", f"step {name} does not hold", f"`:why {name}` says why")
        self.show(tree_lines(checked.theorem, checked.theory))

    def _graph(self, _: str) -> None:
        self.show(graph_lines(self._declared_graph()))

    def _paths(self, argument: str) -> None:
        first, second, given = _two_and_given("paths", argument)
        if len(first) > 1 or len(second) > 1:
            raise _usage("paths")
        graph, lines = self._declared_graph(), self.work.session.setting.declarations.lines
        self.show(paths_lines(find_paths(graph, ask(graph, first[0], second[0], given), lines=lines)))

    def _identify(self, argument: str) -> None:
        graph, last = self._declared_graph(), tokens(argument)[-1]
        latex = last[0] == "latex" and "latex" not in graph.nodes
        asked = _two_and_given("identify", argument[: last.start()] if latex else argument)
        variables = (nodes_named(graph, names) for names in asked)
        notation = effect_notation() if latex else Notation()
        lines = self.work.session.setting.declarations.lines
        self.show(effect_lines(identify_effect(graph, *variables, notation=notation, lines=lines)))

    def _undo(self, _: str) -> None:
        if not self.work.undo_stack:
            self.show(["There is nothing to undo."])
            return
        with self.shell.watching():
            self.work.back_to(checkpoint := self.work.undo_stack.pop())
            self.show([f"undone: {brief(checkpoint.change)}"])

    def _drop(self, what: str) -> None:
        if len(tokens(what)) == 1:
            name = self._step(what).name
            if not (same := [entry for entry in self.work.entries if entry.step and entry.step.name == name]):
                raise TndpqError("usage", f"step {name} is imported", "drop its `import` line")
            entry = same[0]
        else:
            statement = parse(Passage(":drop", 1, what))
            if not (same := [entry for entry in self.work.kept if entry.statement == statement]):
                raise TndpqError("usage", "the work has no such statement", "`:show` lists them")
            entry = same[-1]
        others = [other for other in self.work.entries if other is not entry]
        with self.shell.watching():
            try:
                self.work.change(others, f":drop {what}")
            except TndpqError as problem:
                cause = problem.diagnostic
                message = f"without it, {cause.message}"
                raise TndpqError(cause.code, message, "drop this one first", place=cause.place) from None
            self.show([f"dropped: {brief(entry.source.text)}"])
            self.shell.retry()

    def _load(self, path: Path | None, replacing: bool) -> None:
        if path is None:
            raise _usage("load")
        text = read_text(path)
        lines, errors = parse_text(text, str(path))
        for error in errors:
            self.shell.complain(error)
        if errors:
            self.show([f"{path} was not loaded"])
            return
        statements = (line.statement for line in lines)
        entries = [
            Entry(source, None if is_remark(source.text) else next(statements), path.parent)
            for source in chunks(text.lstrip(" \t").removesuffix("\n").split("\n"), str(path), commands=False)
        ]
        others = [] if replacing or self.files.holds_the_work(path) else self.work.entries
        lost = replacing and self.files.unsaved
        with self.shell.watching():
            try:
                self.work.change([*others, *entries], f":load {path}")
            except TndpqError as problem:
                self.shell.complain(problem.diagnostic)
                clash = f"; `:load! {path}` would replace the work with it" if others else ""
                self.show([f"{path} was not loaded{clash}"])
                return
            self.files.note(path, text, entries)
        self.shell.note_invisible(Passage(str(path), 1, text))
        steps = self.work.session.steps
        for rejection in filter(None, (steps[entry.step.name].error for entry in entries if entry.step)):
            self.show(diagnostic(rejection))
        self.show([f"loaded {path}: {'; '.join(self.shell.summary())}"])
        if lost:
            self.show(["The work before it was not saved; `:undo` brings it back."])

    def _save(self, path: Path | None, force: bool) -> None:
        if (path := path or self.files.last) is None:
            raise TndpqError("usage", "`:save` needs a name the first time", "write `:save proof.tndpq`")
        self.files.save(path, force)
        try:
            parts, holding = self.shell.summary(), self.work.holding()
        except TndpqError as problem:
            self.show([f"saved {path}, unchecked: {problem.diagnostic.message}"])
            return
        if aside := len(set_aside(self.work)):
            parts.append(f"{counted(aside, 'statement')} kept in comments")
        if refused := len(self.work.entries) - len(self.work.kept):
            parts.append(f"{counted(refused, 'refused statement')} left out")
        self.show([f"saved {path}: {'; '.join(parts)}"])
        if not holding:
            self.show(["It will not check until it has a step that holds."])

    def _quit(self, _: str) -> None:
        self.finished = True

    def _step(self, name: str) -> CheckedStep:
        steps, name = self.work.session.steps, unicodedata.normalize("NFC", name.removesuffix("."))
        if name not in steps:
            advice = suggest(name, list(steps)[-200:], "steps")
            raise TndpqError("usage", f"there is no step `{name}`", advice)
        return steps[name]

    def _declared_graph(self) -> Graph:
        if (graph := self.work.session.setting.theory.graph) is None:
            raise TndpqError("usage", "no graph is declared", "add a line such as `graph a -> b -> c`")
        return graph


def _keyword(source: Passage) -> str:
    """Return the word with which a declaration starts, and otherwise the empty string."""
    first, second, *_ = *(token[0] for token in tokens(source.text)), "", ""
    return first if first in statement_keywords() and first not in STEP_KEYWORDS and second != ":" else ""


def _is_step_or_ground(source: Passage) -> bool:
    """A remark counts too. A table of queries does not, since its rows depend on the lines so far."""
    return _keyword(source) in ("", "ground") and not (is_command(source.text) or wildcards(source.text))


def _two_and_given(command: str, argument: str) -> tuple[list[str], list[str], list[str]]:
    """Return the variables of `A B given X, Y`. A and B may each be several, with commas between."""
    words = [token[0] for token in tokens(argument) if token[0] not in ("{", "}")]
    end = words.index("given", 2) if "given" in words[2:] else len(words)
    parts: list[list[str]] = []
    try:
        for before, word in pairwise(["", *words[:end]]):
            if word != ",":
                parts += [] if before == "," and parts else [[]]
                parts[-1].append(unquoted(word))
        given = [unquoted(word) for word in words[end + 1 :] if word != ","]
    except Slip as slip:
        raise TndpqError("syntax", slip.message, slip.help) from None
    parts = [[name] for name in parts[0]] if len(parts) == 1 else parts
    if len(parts) != 2 or ":" in words:
        raise _usage(command)
    return parts[0], parts[1], given


def _usage(name: str) -> TndpqError:
    return TndpqError("usage", f"write it as `{f':{name} {HELP[name][0]}'.strip()}`", HELP[name][1])


def _path(argument: str) -> Path | None:
    """The rest of the line, with or without quotes."""
    if len(argument) > 1 and argument[0] == argument[-1] and argument[0] in "\"'":
        argument = argument[1:-1]
    if "\0" in argument:
        raise TndpqError("file", "a file's name cannot hold a null character")
    with suppress(RuntimeError):
        return Path(argument).expanduser() if argument else None
    return Path(argument)
