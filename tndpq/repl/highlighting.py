"""Colours for the line being typed."""

from collections.abc import Callable

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from tndpq.repl.completion import LINKS
from tndpq.syntax.grammar import judgment_keywords, statement_keywords
from tndpq.syntax.spans import tokens
from tndpq.syntax.words import NUMBER, is_word

STYLE = Style.from_dict(
    {
        "keyword": "bold ansiblue",
        "rule": "ansimagenta",
        "value": "ansigreen",
        "symbol": "ansiyellow",
        "comment": "italic ansibrightblack",
    }
)


class Highlighter(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: fragments(document.lines[number])


def fragments(line: str) -> StyleAndTextTuples:
    found = tokens(line)
    words = ["", *(token[0] for token in found), ""]
    pieces: StyleAndTextTuples = []
    copied = 0
    for index, token in enumerate(found):
        before, word, after = words[index : index + 3]
        valued = before in (":", "+") and is_word(word) and word != "not"
        if words[1] == ":":
            style = "keyword" if index < 2 else ""
        elif before == "by":
            style = "rule"
        elif valued or word[0] == '"' or NUMBER.fullmatch(word):
            style = "value"
        elif after != ":" and (
            word in LINKS + judgment_keywords() or (not index and word in statement_keywords())
        ):
            style = "keyword"
        else:
            style = "" if is_word(word) or word in ",.:" else "symbol"
        pieces += [("", line[copied : token.start()]), (style and f"class:{style}", word)]
        copied = token.end()
    return [*pieces, ("class:comment", line[copied:])]
