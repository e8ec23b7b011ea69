"""The parsers that Lark makes of `grammar/tndpq.lark`."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from lark import Lark, Token
from lark.lark import PostLex

from tndpq.files import bundled, private_folder
from tndpq.syntax.builder import Builder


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
    """Return a parser. Lark's cache is a pickle, so it may only lie where nobody else can write."""
    folder = private_folder("XDG_CACHE_HOME", ".cache")
    place = str(folder / f"{name}-{sys.implementation.cache_tag}.pickle") if folder else False
    try:
        return build(cache=place, **options)
    except OSError:  # A full disk only costs the cache.
        return build(**options)


@cache
def statement_parser() -> Lark:
    """Return the parser that builds statements, and keeps no positions."""
    return _cached("grammar")


@cache
def tree_parser() -> Lark:
    """Return the parser whose trees keep every token, and so every position."""
    return _cached("trees", transformer=None, keep_all_tokens=True)
