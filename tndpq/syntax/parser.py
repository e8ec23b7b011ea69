"""Splits text into statements and parses each with the grammar in `grammar/`."""

import sys
from collections.abc import Iterator, Sequence, Set
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedInput
from lark.lark import PostLex

from tndpq.errors import Diagnostic, TndpqError
from tndpq.files import bundled, private_folder
from tndpq.progress import working
from tndpq.recipe import Let, ProbabilityColumn, Where
from tndpq.syntax.builder import NAMING, Builder, Naming
from tndpq.syntax.statements import DistinctLine, Line, Passage, Range, StepLine
from tndpq.syntax.words import Slip

MOST_ERRORS = 100
_WITH_VALUES = (StepLine, Range, Let, Where, ProbabilityColumn)


class _WholeWords(PostLex):
    """Lets the lexer see a word everywhere, so that `byground` is never read as `by ground`."""

    always_accept = ("WORD",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


def _private_cache() -> str | bool:
    """Lark's cache is a pickle, so it may only lie where nobody else can write."""
    folder = private_folder("XDG_CACHE_HOME", ".cache")
    return str(folder / f"grammar-{sys.implementation.cache_tag}.pickle") if folder else False


def build(**options: Any) -> Lark:
    grammar = (bundled("grammar") / "tndpq.lark").read_text(encoding="utf-8")
    starts = ["statement", "inference", "event"]
    return Lark(grammar, parser="lalr", start=starts, transformer=Builder(), postlex=_WholeWords(), **options)


@cache
def _parser() -> Lark:
    try:
        return build(cache=_private_cache())
    except OSError:  # A full disk only costs the cache.
        return build()


def parse(source: Passage, start: str = "statement", distinct: Set[str] = frozenset()) -> Any:
    """One `statement`, or an `event`, or an `inference`: a claim, and its rule and premises or None.

    The values of the `distinct` variables keep their spellings apart.
    """
    before = NAMING.set(Naming(distinct))
    try:
        return _parser().parse(source.text, start)
    except (UnexpectedInput, Slip) as problem:
        from tndpq.syntax.slips import explain

        raise explain(problem, source) from None
    finally:
        NAMING.reset(before)


def respelt(line: Line, distinct: Set[str]) -> Line:
    """The line as it reads once these variables are known to be `distinct`."""
    if distinct and line.source and isinstance(line.statement, _WITH_VALUES):
        return Line(parse(line.source, distinct=distinct), line.source)
    return line


def under_distinct(lines: Sequence[Line]) -> list[Line]:
    """A `distinct` line bears on all the others, wherever it stands."""
    said = (line.statement for line in lines if isinstance(line.statement, DistinctLine))
    distinct = {column for each in said for column in each.columns}
    return [respelt(line, distinct) for line in lines]


def split(text: str, file: str) -> Iterator[Passage]:
    """Each statement's lines, without the comments and blank lines after its last."""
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
    """The statements that parse, and an error for each that does not."""
    lines, errors = list[Line](), list[Diagnostic]()
    with working("Reading the proof", text.count("\n")) as task:
        for source in split(text, file):
            task.done = source.line
            try:
                lines.append(Line(parse(source), source))
            except TndpqError as problem:
                if problem.code == "version":  # The rest is in a language that we do not know.
                    return [], [problem.diagnostic]
                errors.append(problem.diagnostic)
                if len(errors) == MOST_ERRORS:
                    break
    return under_distinct(lines), errors


def parse_flag(keyword: str, text: str, distinct: Set[str] = frozenset()) -> Any:
    """The declaration that a flag such as `--where` stands for."""
    return parse(Passage(f"--{keyword}", 1, f"{keyword} {text}"), distinct=distinct)
