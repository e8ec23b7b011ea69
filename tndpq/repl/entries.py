"""Input, cut into statements, comments and commands, and written out as a file would have it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tndpq.errors import TndpqError
from tndpq.syntax.keywords import STEP_KEYWORDS, judgment_keywords, statement_keywords
from tndpq.syntax.parser import parse
from tndpq.syntax.spans import tokens
from tndpq.syntax.statements import Line, Passage, Statement, StepLine, file_named, relocated
from tndpq.syntax.words import is_word
from tndpq.text import nearest


@dataclass(frozen=True, eq=False)
class Entry:
    """A statement or, without one, a comment or a blank line. Its paths start from `folder`."""

    source: Passage
    statement: Statement | None = None
    folder: Path = Path()

    @property
    def step(self) -> StepLine | None:
        return self.statement if isinstance(self.statement, StepLine) else None

    @property
    def declares(self) -> bool:
        return self.statement is not None and self.step is None

    @property
    def file(self) -> Path | None:
        """The file that it names."""
        path = file_named(self.statement)
        return None if path is None else self.folder / path

    def lines(self) -> Iterator[Line]:
        """Its statement, if any, with a path that starts from the working folder."""
        if self.statement is not None:
            yield Line(relocated(self.statement, self.folder), self.source)


def is_command(text: str) -> bool:
    """Return whether it is a command. An indented `:` may continue a statement, so a letter must follow."""
    return text.startswith(":") or (text.lstrip()[:1] == ":" and text.lstrip()[1:2].isalpha())


def is_remark(text: str) -> bool:
    return text.lstrip()[:1] in ("", "#")


def chunks(lines: Iterable[str], file: str, first: int = 1, commands: bool = True) -> Iterator[Passage]:
    """Yield each command, remark and statement. A statement is whole only once the next one begins."""
    held: list[str] = []
    remarks: list[Passage] = []

    def finished() -> Iterator[Passage]:
        if held:
            yield Passage(file, start, "\n".join(held))
        yield from remarks
        held.clear()
        remarks.clear()

    start = first
    for number, line in enumerate(lines, first):
        if is_remark(line):
            remarks.append(Passage(file, number, line))
        elif commands and is_command(line):
            yield from finished()
            yield Passage(file, number, line)
        elif held and line[0].isspace():
            held += [*(remark.text for remark in remarks), line]
            remarks.clear()
        else:
            yield from finished()
            held.append(line)
            start = number
    yield from finished()


def read_entry(source: Passage, name: str) -> Entry:
    """Parse a statement. A step without a name gets `name`, and one without a rule gets `by auto`."""
    text, words = source.text, tokens(source.text)
    first, second, third = (words[at][0] if at < len(words) else "" for at in range(3))
    failure = None
    if first in statement_keywords() or second != ":":  # Wording a slip costs many parses.
        try:
            return Entry(source, parse(source))
        except TndpqError as problem:
            failure = problem
    led = first in STEP_KEYWORDS and second not in (":", "->", "<>", "->*")
    if (third if led else second) == ".":
        start, label = words[2 if led else 1].end(), ""
    elif led:
        start, label = words[0].end(), f" {name}."
    else:
        start, label = len(text) - len(text.lstrip()), f"{name}. "
    try:
        # Blanking the label keeps the columns of an error.
        blank = "".join(char if char == "\n" else " " for char in text[:start])
        _, justification = parse(replace(source, text=blank + text[start:]), "inference")
    except TndpqError as problem:
        if failure and (not label or (not led and _meant_as_declaration(first, second))):
            raise _hinted(failure, text) from None
        if led and label and second and parses(f"{text[: words[1].end()]}.{text[words[1].end() :]}"):
            advice = f"put a full stop after the step's name: `{first} {second}.`"
            problem.diagnostic = replace(problem.diagnostic, help=advice)
        if place := problem.diagnostic.place:
            shown = text.split("\n")[place.line - source.line]
            problem.diagnostic = replace(problem.diagnostic, place=replace(place, source=shown))
        raise _hinted(problem, text) from None
    rule = "" if justification or (led and first != "theorem") else " by auto"
    end = words[-1].end()
    whole = replace(source, text=(text[:start] + label + text[start:end] + rule + text[end:]).lstrip())
    return Entry(whole, parse(whole))


def parses(text: str) -> bool:
    with suppress(TndpqError):
        return bool(read_entry(Passage("", 1, text), "1"))
    return False


def _meant_as_declaration(first: str, second: str) -> bool:
    if first in statement_keywords():
        return second != ":"
    misspelt = first not in judgment_keywords()
    return misspelt and (is_word(second) or second[:1] == '"') and bool(nearest(first, statement_keywords()))


def _hinted(problem: TndpqError, text: str) -> TndpqError:
    if (word := text.strip().partition(" ")[0]) in ("help", "quit", "exit", "undo", "save", "load", "show"):
        command = "quit" if word == "exit" else word
        problem.diagnostic = replace(problem.diagnostic, help=f"a command starts with a colon: `:{command}`")
    return problem
