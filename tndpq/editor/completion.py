"""What could come next in a statement, as the grammar has it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple, cast

from lark import Token, Tree, UnexpectedInput
from lark.parsers.lalr_interactive_parser import InteractiveParser

from tndpq.editor.vocabulary import Lexicon
from tndpq.kernel.rules import RULES
from tndpq.syntax import printer
from tndpq.syntax.grammar import tree_parser
from tndpq.syntax.keywords import STEP_KEYWORDS, next_keywords, readings
from tndpq.syntax.spans import tokens
from tndpq.syntax.words import Slip, is_letter, unquoted
from tndpq.table_spec import DATA_OPTIONS

MOST = 500
_OPEN_STRING = re.compile(r'(?:"(?:[^"\\]|\\.)*+"|[^"#])*+(?:("(?:[^"\\]|\\.)*+\\?)|(#.*))?')


class Offer(NamedTuple):
    text: str
    kind: Literal["keyword", "rule", "step", "variable", "value"]


def partial(before: str) -> str | None:
    """The word or string that is being typed at the end of this text, or None within a comment."""
    row = before.rpartition("\n")[2]
    if (found := _OPEN_STRING.fullmatch(row)) and (found[1] or found[2]):
        return found[1]
    start = len(row)
    while start and is_letter(row[start - 1]):
        start -= 1
    return row[start:]


def fitting(offers: Iterable[Offer], typed: str) -> list[Offer]:
    start = typed.lstrip('"').casefold()
    fits = {offer.text: offer for offer in offers if offer.text.lstrip('"').casefold().startswith(start)}
    valued = not typed and any(offer.kind == "value" for offer in fits.values())
    return list(islice((offer for offer in fits.values() if offer.kind == "value" or not valued), MOST))


def offers(before: str, vocabulary: Lexicon, steps: Iterable[str], bare: bool = False) -> Iterator[Offer]:
    """What may follow this start of a statement. A `bare` step has no name, as in the REPL."""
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
            yield from (Offer(word, "keyword") for word in next_keywords(parser))


def _words(parser: InteractiveParser, vocabulary: Lexicon, steps: Iterable[str]) -> Iterator[Offer]:
    could_be, stack = readings(parser, "WORD"), parser.parser_state.value_stack
    if "name" in could_be:
        yield from (Offer(printer.name(name), "variable") for name in vocabulary.variables())
    elif "atom" in could_be:
        if (variable := _last_name(parser)) is not None:
            yield from (Offer(printer.value(value), "value") for value in vocabulary.values(variable))
    elif (kinds := [getattr(part, "type", "") for part in stack])[-1:] == ["BY"]:
        yield from (Offer(rule, "rule") for rule in ("auto", *RULES) if rule != "assume")
    elif "BY" in kinds:
        yield from (Offer(name, "step") for name in steps)
    elif kinds[:1] == ["DATA"] and kinds[-1] != "WORD":
        yield from (Offer(option, "keyword") for option in ("sha256", *DATA_OPTIONS))
    elif kinds == ["IMPORT", "STRING"]:
        yield Offer("sha256", "keyword")


def _last_name(parser: InteractiveParser) -> str | None:
    """In every rule, a value belongs to the last name before it."""
    trees = (part for part in parser.parser_state.value_stack if isinstance(part, Tree))
    names = [cast(Token, name.children[0]) for tree in trees for name in tree.find_data("name")]
    return unquoted(max(names, key=lambda token: token.start_pos or 0)) if names else None
