"""What could come next in a statement, as the grammar has it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple, cast

from lark import Token, Tree, UnexpectedInput
from lark.parsers.lalr_interactive_parser import InteractiveParser

from tndpq.editor.vocabulary import Vocabulary
from tndpq.kernel.rules import RULES
from tndpq.syntax import printer
from tndpq.syntax.grammar import tree_parser
from tndpq.syntax.keywords import STEP_KEYWORDS, next_keywords, readings
from tndpq.syntax.spans import tokens
from tndpq.syntax.words import Slip, is_letter, unquoted
from tndpq.table_spec import DATA_OPTIONS

MOST = 500
_OPEN_STRING = re.compile(r'(?:"(?:[^"\\]|\\.)*+"|[^"#])*+(?:("(?:[^"\\]|\\.)*+\\?)|(#.*))?')


class Candidate(NamedTuple):
    text: str
    kind: Literal["keyword", "rule", "step", "variable", "value"]


def partial(before: str) -> str | None:
    """Return the word or string that is being typed at the end of this text, or None within a comment."""
    row = before.rpartition("\n")[2]
    if (match := _OPEN_STRING.fullmatch(row)) and (match[1] or match[2]):
        return match[1]
    start = len(row)
    while start and is_letter(row[start - 1]):
        start -= 1
    return row[start:]


def fitting(candidates: Iterable[Candidate], typed: str) -> list[Candidate]:
    start = typed.lstrip('"').casefold()
    fits = {
        candidate.text: candidate
        for candidate in candidates
        if candidate.text.lstrip('"').casefold().startswith(start)
    }
    valued = not typed and any(candidate.kind == "value" for candidate in fits.values())
    return list(
        islice((candidate for candidate in fits.values() if candidate.kind == "value" or not valued), MOST)
    )


def candidates(
    before: str, vocabulary: Vocabulary, steps: Iterable[str], bare: bool = False
) -> Iterator[Candidate]:
    """Yield what may follow this start of a statement. A `bare` step has no name, as in the REPL."""
    words = [token[0] for token in tokens(before)]
    readable = [(before, "statement")]
    if bare:
        led = words and words[0] in STEP_KEYWORDS
        readable.append((before.lstrip().removeprefix(words[0]) if led else before, "inference"))
    for text, start in readable:
        with suppress(UnexpectedInput, Slip):
            parser = tree_parser().parse_interactive(text, start)
            parser.exhaust_lexer()
            if "WORD" in parser.accepts():
                yield from _words(parser, vocabulary, steps)
            yield from (Candidate(word, "keyword") for word in next_keywords(parser))


def _words(parser: InteractiveParser, vocabulary: Vocabulary, steps: Iterable[str]) -> Iterator[Candidate]:
    could_be, stack = readings(parser, "WORD"), parser.parser_state.value_stack
    if "name" in could_be:
        yield from (Candidate(printer.name(name), "variable") for name in vocabulary.variables())
    elif "atom" in could_be:
        if (variable := _last_name(parser)) is not None:
            yield from (Candidate(printer.value(value), "value") for value in vocabulary.values(variable))
    elif (kinds := [getattr(part, "type", "") for part in stack])[-1:] == ["BY"]:
        yield from (Candidate(rule, "rule") for rule in ("auto", *RULES) if rule not in STEP_KEYWORDS)
    elif "BY" in kinds:
        yield from (Candidate(name, "step") for name in steps)
    elif kinds[:1] == ["DATA"] and kinds[-1] != "WORD":
        yield from (Candidate(option, "keyword") for option in ("sha256", *DATA_OPTIONS))
    elif kinds == ["IMPORT", "STRING"]:
        yield Candidate("sha256", "keyword")


def _last_name(parser: InteractiveParser) -> str | None:
    """Return the last variable so far. In every rule of the grammar, a value belongs to that."""
    trees = (part for part in parser.parser_state.value_stack if isinstance(part, Tree))
    names = [cast(Token, name.children[0]) for tree in trees for name in tree.find_data("name")]
    return unquoted(max(names, key=lambda token: token.start_pos or 0)) if names else None
