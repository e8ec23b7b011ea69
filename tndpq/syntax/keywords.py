"""The grammar's keywords, and which may come next. Only errors and editors need them."""

from functools import cache

from lark import Token
from lark.parsers.lalr_analysis import Shift
from lark.parsers.lalr_interactive_parser import InteractiveParser

from tndpq.syntax.grammar import statement_parser

STEP_KEYWORDS = ("theorem", "assume", "suppose")
"""What may stand before a step's name."""


@cache
def keywords() -> dict[str, str]:
    """Return every keyword, under the name of its terminal."""
    spelt = {
        terminal.name: terminal.pattern.value
        for terminal in statement_parser().terminals
        if terminal.pattern.type == "str"
    }
    return {name: word for name, word in sorted(spelt.items()) if word.isascii() and word[0].isalpha()}


def readings(parser: InteractiveParser, terminal: str) -> set[str]:
    """Return what this terminal would be if it came next: the rules that end in it, and "" if one goes on."""
    after = parser.copy(deepcopy_values=False)
    after.parser_state.parse_conf = conf = type(parser.parser_state.parse_conf)(
        parser.parser_state.parse_conf.parse_table, {}, parser.parser_state.parse_conf.start
    )
    after.feed_token(Token(terminal, ""))
    actions = conf.states[after.parser_state.position].values()
    return {"" if action is Shift else str(rule.origin.name) for action, rule in actions}


def next_keywords(parser: InteractiveParser) -> list[str]:
    """Return the words that could come next as keywords, and not merely as names."""
    accepted = parser.accepts()
    named = (name for name in keywords() if name in accepted and readings(parser, name) != {"name"})
    return [keywords()[name] for name in named]


@cache
def statement_keywords() -> tuple[str, ...]:
    """Return the keywords that start a statement."""
    return tuple(next_keywords(statement_parser().parse_interactive("", "statement")))


@cache
def judgment_keywords() -> tuple[str, ...]:
    """Return the keywords that start a judgment."""
    return tuple(next_keywords(statement_parser().parse_interactive("", "inference")))
