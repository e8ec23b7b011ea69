"""The parsers that Lark makes of `grammar/tndpq.lark`, and the keywords that it has."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from lark import Lark, Token
from lark.lark import PostLex
from lark.parsers.lalr_analysis import Shift
from lark.parsers.lalr_interactive_parser import InteractiveParser

from tndpq.files import bundled, private_folder
from tndpq.syntax.builder import Builder

STEP_KEYWORDS = ("theorem", "assume")
"""What may stand before a step's name."""


class _WholeWords(PostLex):
    """Lets the lexer see a word everywhere, so that `byground` is never read as `by ground`."""

    always_accept = ("WORD",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


def build(**options: Any) -> Lark:
    grammar = (bundled("grammar") / "tndpq.lark").read_text(encoding="utf-8")
    starts = ["statement", "inference", "event"]
    options = {"transformer": Builder(), **options}
    return Lark(grammar, parser="lalr", start=starts, postlex=_WholeWords(), **options)


def _cached(name: str, **options: Any) -> Lark:
    """Lark's cache is a pickle, so it may only lie where nobody else can write."""
    folder = private_folder("XDG_CACHE_HOME", ".cache")
    place = str(folder / f"{name}-{sys.implementation.cache_tag}.pickle") if folder else False
    try:
        return build(cache=place, **options)
    except OSError:  # A full disk only costs the cache.
        return build(**options)


@cache
def statement_parser() -> Lark:
    """It builds statements, and keeps no positions."""
    return _cached("grammar")


@cache
def tree_parser() -> Lark:
    """It builds trees that keep every token, and so every position."""
    return _cached("trees", transformer=None, keep_all_tokens=True)


@cache
def keywords() -> dict[str, str]:
    """Every keyword, under the name of its terminal."""
    spelt = {
        each.name: each.pattern.value for each in statement_parser().terminals if each.pattern.type == "str"
    }
    return {name: word for name, word in sorted(spelt.items()) if word.isascii() and word[0].isalpha()}


def readings(parser: InteractiveParser, terminal: str) -> set[str]:
    """What this terminal would be if it came next: the rules that end in it, and "" if one goes on."""
    after = parser.copy(deepcopy_values=False)
    after.parser_state.parse_conf = conf = type(parser.parser_state.parse_conf)(
        parser.parser_state.parse_conf.parse_table, {}, parser.parser_state.parse_conf.start
    )
    after.feed_token(Token(terminal, ""))
    actions = conf.states[after.parser_state.position].values()
    return {"" if action is Shift else str(rule.origin.name) for action, rule in actions}


def next_keywords(parser: InteractiveParser) -> list[str]:
    """Those that could come next as keywords, and not merely as names."""
    accepted = parser.accepts()
    named = (name for name in keywords() if name in accepted and readings(parser, name) != {"name"})
    return [keywords()[name] for name in named]


@cache
def statement_keywords() -> tuple[str, ...]:
    """Those that start a statement."""
    return tuple(next_keywords(statement_parser().parse_interactive("", "statement")))


@cache
def judgment_keywords() -> tuple[str, ...]:
    """Those that start a judgment."""
    return tuple(next_keywords(statement_parser().parse_interactive("", "inference")))
