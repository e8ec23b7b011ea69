"""What each word of a statement is, by the grammar, even in a statement that is half typed."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

from lark import Token, Tree, UnexpectedInput

from tndpq.syntax.grammar import tree_parser
from tndpq.syntax.spans import tokens
from tndpq.syntax.words import Slip, is_word, unquoted

Role = Literal["variable", "value", "label", "premise", "rule", "file"]
_ROLES: dict[str, Role] = {"name": "variable", "atom": "value"}
_FORMS = {
    **dict.fromkeys(("fairness", "independence", "trust", "versus"), ""),
    **{name: name for name in ("sequent", "interval", "prediction", "frequency", "mediate", "path")},
    **{name: name for name in ("narrower", "copy", "excess", "positive", "posterior")},
    **{"implication": "conditional", "uncounted": "frequency", "relation": "cause", "expectation": "expect"},
    **{"change": "worse", "ratio_change": "worse", "value_fairness": "value", "between_twins": "twins"},
    **{"adjusted": "adjusting", "at_cutoffs": "cutoff", "on_average": "average", "by_ratio": "ratio"},
    **{"searched": "searching", "imposed": "do", "intervened": "do", "counterfactual": "counterfactually"},
}
"""The entry for each of the grammar's judgments. An empty one is named by the judgment's first word."""


class Mark(NamedTuple):
    """A word and its role. `start` and `end` are offsets in the statement's text."""

    role: Role
    name: str
    start: int
    end: int


@lru_cache(maxsize=20_000)
def marks(text: str) -> tuple[Mark, ...]:
    parser = tree_parser().parse_interactive(text, "statement")
    try:
        return tuple(sorted(_parsed([parser.resume_parse()]), key=lambda mark: mark.start))
    except UnexpectedInput:
        by_start = {mark.start: mark for mark in (*_guessed(text), *_parsed(parser.parser_state.value_stack))}
        return tuple(by_start[start] for start in sorted(by_start))


def form_at(text: str, offset: int) -> str | None:
    """Return the entry of `explain` for the judgment whose keyword or symbol stands at this offset."""
    try:
        waiting: list[tuple[str | None, Tree[Token]]] = [(None, tree_parser().parse(text, "statement"))]
    except UnexpectedInput:
        return None
    for outer, tree in waiting:
        own = [part for part in tree.children if isinstance(part, Token)]
        form = _FORMS.get(tree.data, outer)
        form = str(own[0]) if form == "" else form
        for token in own if tree.data not in _ROLES else ():
            named = token.type != "WORD" and token not in ",:(){}[]"
            if named and (token.start_pos or 0) <= offset < (token.end_pos or 0):
                return form
        waiting += ((form, part) for part in tree.children if isinstance(part, Tree))
    return None


def _mark(role: Role, word: str, start: int) -> Iterator[Mark]:
    with suppress(Slip):
        name = unquoted(word) if role == "file" else unicodedata.normalize("NFC", unquoted(word))
        yield Mark(role, name, start, start + len(word))


def _parsed(parts: list[Tree[Token] | Token]) -> Iterator[Mark]:
    waiting = [("", 0, part) for part in parts]
    while waiting:
        rule, index, part = waiting.pop()
        if isinstance(part, Tree):
            waiting += ((str(part.data), *child) for child in enumerate(part.children))
        elif part is not None:
            start = part.start_pos or 0
            if rule in _ROLES:
                yield from _mark(_ROLES[rule], part, start)
            elif part.type == "LABEL":
                yield from _mark("label", part[:-1], start)
            elif rule == "justification" and part.type == "WORD":
                yield from _mark("rule" if index == 1 else "premise", part, start)
            elif part.type == "STRING" and rule not in ("", "data_option") and index < 3:
                yield from _mark("file", part, start)


def _guessed(text: str) -> Iterator[Mark]:
    """Yield the marks that need no grammar, for a broken statement: a word before `:` or after `by`."""
    matches = tokens(text)
    words = [token[0] for token in matches]
    by = max((at for at, word in enumerate(words) if word == "by"), default=len(words))
    for at, word in enumerate(words):
        if is_word(word) or word.startswith('"'):
            if words[at + 1 : at + 2] == [":"]:
                yield from _mark("variable", word, matches[at].start())
            elif at > by:
                yield from _mark("rule" if at == by + 1 else "premise", word, matches[at].start())
