"""The words of DOT and of dagitty.

Stricter than Graphviz, which reads `a → b` as three nodes and `x-1` as two, and so drops edges.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from tndpq.errors import TndpqError
from tndpq.graphs.formats.draft import DIRECT_IT, Draft

BLANK = r"(?:\s++|(?://|\#)[^\n]*+|/\*(?s:.*?)\*/)*+"
_TOKEN = re.compile(
    BLANK
    + r"""(?: (?P<arrow> <-> | -> | <-(?![-@]) )
            | (?P<undirected> [<@-]-+[@>]* | -@ )
            | (?P<word> (?: [\w.] | [^\x00-\x7f\s] | -(?![->@]) )++ )
            | (?P<string> "(?: [^"\\]++ | \\(?s:.) )*+" )
            | (?P<mark> [][{}=;,:+] )
            | (?P<end> \Z )
            | (?P<other> . ) )""",
    re.VERBOSE,
)
_HTML_START = re.compile(BLANK + "<")
_ANGLE = re.compile("[<>]")
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_UNESCAPED = {'\\"': '"', "\\\n": ""}
_NUMBER = re.compile(r"-?(?:\.[0-9]+|[0-9]+\.?[0-9]*)(?:[eE]-?[0-9]+)?")


class Token(NamedTuple):
    kind: str
    """`word`, `string`, `html`, `arrow`, `end`, or the punctuation itself."""
    text: str
    at: int


def tokens(draft: Draft) -> Iterator[Token]:
    text, position, kind = draft.text, 0, ""
    while True:
        if kind == "=" and (start := _HTML_START.match(text, position)):
            kind, position = "html", _html_end(draft, start.end() - 1)
            yield Token(kind, text[start.end() : position - 1], start.end() - 1)
        if not (match := _TOKEN.match(text, position)) or not match.lastgroup:
            raise _stray(draft, position)
        kind, position = match.lastgroup, match.end()
        word, at = match[kind], match.start(kind)
        if kind == "mark":
            kind = word
        elif kind == "string":
            word = _ESCAPE.sub(lambda escape: _UNESCAPED.get(escape[0], escape[0]), word[1:-1])
        elif kind == "word" and not (word.isascii() and word.isidentifier()):
            _check_word(draft, word, at)
        elif kind == "undirected":
            raise draft.error(at, f"`{word}` does not say which way the edge points", DIRECT_IT)
        elif kind == "other":
            raise _stray(draft, at)
        yield Token(kind, word, at)


def _html_end(draft: Draft, start: int) -> int:
    depth = 0
    for angle in _ANGLE.finditer(draft.text, start):
        depth += 1 if angle[0] == "<" else -1
        if not depth:
            return angle.end()
    raise draft.error(start, "this `<` is never closed", "end the label with `>`")


def _check_word(draft: Draft, word: str, at: int) -> None:
    if _NUMBER.fullmatch(word):
        return
    if not word.strip(".-"):
        raise _stray(draft, at)
    for index, char in enumerate(word):
        if char not in "_." and unicodedata.category(char)[0] not in "LMN":
            raise _stray(draft, at + index)


def _stray(draft: Draft, at: int) -> TndpqError:
    char = draft.text[at : at + 1]
    if char == '"':
        return draft.error(at, "this string is never closed", 'end it with `"`')
    if draft.text.startswith("/*", at):
        return draft.error(at, "this comment is never closed", "end it with `*/`")
    if char in "“”„‘’'`":
        return draft.error(at, f"`{char}` does not quote a name", 'use straight double quotes: "a name"')
    advice = 'write an edge as `a -> b`, and put a name that holds such a character in "double quotes"'
    return draft.error(at, f"`{char}` is not understood here", advice)
