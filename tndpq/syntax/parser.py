"""Splits text into statements and parses each with the grammar in `grammar/`."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedInput
from lark.lark import PostLex

from tndpq.errors import Diagnostic, TndpqError
from tndpq.files import bundled, private_folder
from tndpq.progress import working
from tndpq.syntax.builder import Builder
from tndpq.syntax.statements import Line, Passage
from tndpq.syntax.words import Slip

MOST_ERRORS = 100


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


def parse(source: Passage, start: str = "statement") -> Any:
    """One `statement`, or an `event`, or an `inference`: a claim, and its rule and premises or None."""
    try:
        return _parser().parse(source.text, start)
    except (UnexpectedInput, Slip) as problem:
        from tndpq.syntax.slips import explain

        raise explain(problem, source) from None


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
    return lines, errors


def parse_flag(keyword: str, text: str) -> Any:
    """The declaration that a flag such as `--where` stands for."""
    return parse(Passage(f"--{keyword}", 1, f"{keyword} {text}"))
