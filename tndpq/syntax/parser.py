"""Splits text into statements and parses each with the grammar in `grammar/`."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace
from typing import Any

from lark import UnexpectedInput

from tndpq.errors import Diagnostic, TndpqError
from tndpq.progress import working
from tndpq.syntax import statements as s
from tndpq.syntax.builder import NAMING, Naming
from tndpq.syntax.grammar import statement_parser
from tndpq.syntax.statements import Broken, DistinctLine, Line, Passage, Statement
from tndpq.syntax.words import Slip
from tndpq.table_spec import Let, ProbabilityColumn, Where

MOST_ERRORS = 100
_WITH_VALUES = (s.StepLine, s.OpenLine, s.Range, s.Sweep, Let, Where, ProbabilityColumn)


def parse(source: Passage, start: str = "statement", distinct: Set[str] = frozenset()) -> Any:
    """Return one `statement`, or an `event`, or an `inference`: a claim, and its rule and premises or None.

    The values of the `distinct` variables keep their spellings apart.
    """
    before = NAMING.set(Naming(distinct))
    try:
        return statement_parser().parse(source.text, start)
    except (UnexpectedInput, Slip) as problem:
        from tndpq.syntax.slips import explain

        raise explain(problem, source) from None
    finally:
        NAMING.reset(before)


def respelt(line: Line, distinct: Set[str]) -> Line:
    """Return the line as it reads once these variables are known to be `distinct`."""
    if distinct and line.source and isinstance(line.statement, _WITH_VALUES):
        return Line(parse(line.source, distinct=distinct), line.source)
    return line


def under_distinct(lines: Sequence[Line]) -> list[Line]:
    """Return the lines as they read under every `distinct` line among them, wherever it stands."""
    distinct = distinct_in(lines)
    return [respelt(line, distinct) for line in lines]


def distinct_in(lines: Sequence[Line]) -> frozenset[str]:
    statements = [line.statement for line in lines if isinstance(line.statement, DistinctLine)]
    return frozenset(column for statement in statements for column in statement.columns)


def split(text: str, file: str) -> Iterator[Passage]:
    """Yield each statement's lines, without the comments and blank lines after its last."""
    lines = text.split("\n")
    first = last = -1
    for number, line in enumerate(lines):
        content = line.lstrip()
        if content and not content.startswith("#"):
            if first < 0:
                first = number
            elif len(content) == len(line):
                yield Passage(file, first + 1, "\n".join(lines[first : last + 1]))
                first = number
            last = number
    if first >= 0:
        yield Passage(file, first + 1, "\n".join(lines[first : last + 1]))


def parse_text(text: str, file: str) -> tuple[list[Line], list[Diagnostic]]:
    """Return the statements that parse, and an error for each that does not."""
    lines, broken = parse_all(text, file)
    return lines, [statement.error for statement in broken]


def parse_all(
    text: str, file: str, read: Callable[[Passage], Statement] = parse
) -> tuple[list[Line], list[Broken]]:
    lines, broken = list[Line](), list[Broken]()
    with working("Reading the proof", text.count("\n")) as task:
        for source in split(text, file):
            task.done = source.line
            try:
                lines.append(Line(read(source), source))
            except TndpqError as problem:
                if problem.code == "version":  # The rest is in a language that we do not know.
                    return [], [Broken(problem.diagnostic, last=True)]
                from tndpq.syntax.slips import broken_statement

                broken.append(broken_statement(source, problem.diagnostic))
                if len(broken) == MOST_ERRORS:
                    broken[-1] = replace(broken[-1], last=True)
                    break
    return under_distinct(lines), broken


def parse_flag(keyword: str, text: str, distinct: Set[str] = frozenset()) -> Any:
    """Return the declaration that a flag such as `--where` stands for."""
    return parse(Passage(f"--{keyword}", 1, f"{keyword} {text}"), distinct=distinct)
