"""One list of patterns, as a Pygments lexer and as a TextMate grammar.

`python -m tndpq.editor.highlighting FILE` writes the TextMate grammar.
"""

import json
import sys
from pathlib import Path
from typing import ClassVar

from pygments import token
from pygments.lexer import RegexLexer, bygroups

from tndpq.syntax.keywords import keywords, statement_keywords

# Python and Oniguruma read these alike. A letter is whatever the grammar does not take for a symbol.
_LETTER = r"[^\s!-/:-@\[-^`{-~¬×→↔⇒∣∼≈≠≤≥⊢⊥▶▷◁◇♢]"
_WORD, _STRING, _END = f"{_LETTER}+", r'"(?:[^"\\\n]|\\.)*"?', f"(?!{_LETTER})"
_NUMBER = rf"-?(?:[0-9]*\.[0-9]+|[0-9]+)(?:[eE][+-]?[0-9]+)?{_END}"
_STYLES = {
    "comment": (token.Comment.Single, "comment.line.number-sign"),
    "keyword": (token.Keyword, "keyword.control"),
    "label": (token.Name.Label, "entity.name.function"),
    "rule": (token.Name.Builtin, "support.function"),
    "variable": (token.Name, "variable.other"),
    "value": (token.String.Symbol, "string.unquoted"),
    "string": (token.String.Double, "string.quoted.double"),
    "number": (token.Number, "constant.numeric"),
    "symbol": (token.Operator, "keyword.operator"),
    "punctuation": (token.Punctuation, "punctuation.separator"),
    "": (token.Text, ""),
}


def patterns() -> list[tuple[str, tuple[str, ...]]]:
    """Each with the style of each group. A keyword is one only where it could stand."""
    leading = "|".join(statement_keywords())
    inner = "|".join(word for word in sorted(keywords().values()) if word not in statement_keywords())
    return [
        (r"(#.*)", ("comment",)),
        (rf"^(theorem|assume|suppose)([ \t]+)({_WORD})(\.)", ("keyword", "", "label", "punctuation")),
        (rf"^({_WORD})(\.)(?![0-9])", ("label", "punctuation")),
        (rf"({_WORD}|{_STRING})(?=[ \t]*:)", ("variable",)),
        (rf"^({leading}){_END}", ("keyword",)),
        (rf"(by)([ \t]+)({_WORD})", ("keyword", "", "rule")),
        (
            rf"([:+])([ \t]*)(?!{_NUMBER}|(?:not|missing){_END})({_WORD})",
            ("punctuation", "", "value"),
        ),
        (rf"({inner}|missing){_END}", ("keyword",)),
        (f"({_STRING})", ("string",)),
        (f"({_NUMBER}%?)", ("number",)),
        (f"({_WORD})", ("variable",)),
        (r"([,.:(){}\[\]])", ("punctuation",)),
        (r"(\S)", ("symbol",)),
    ]


class TndpqLexer(RegexLexer):
    name, aliases, filenames = "TNDPQ", ["tndpq"], ["*.tndpq"]
    tokens: ClassVar = {
        "root": [
            *(
                (pattern, bygroups(*(_STYLES[style][0] for style in styles)))
                for pattern, styles in patterns()
            ),
            (r"\s", token.Text),
        ]
    }


def textmate() -> str:
    rules = [
        {
            "match": pattern,
            "captures": {
                str(group): {"name": f"{_STYLES[style][1]}.tndpq"}
                for group, style in enumerate(styles, 1)
                if style
            },
        }
        for pattern, styles in patterns()
    ]
    grammar = {"name": "TNDPQ", "scopeName": "source.tndpq", "fileTypes": ["tndpq"], "patterns": rules}
    return json.dumps(grammar, indent=2, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(textmate(), encoding="utf-8")
