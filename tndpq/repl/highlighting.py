"""Colours for the line being typed."""

from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style

from tndpq.editor.highlighting import TndpqLexer

LEXER = PygmentsLexer(TndpqLexer)
STYLE = Style.from_dict(
    {
        "pygments.keyword": "bold ansiblue",
        "pygments.name.builtin": "ansimagenta",
        "pygments.literal": "ansigreen",
        "pygments.operator": "ansiyellow",
        "pygments.comment": "italic ansibrightblack",
    }
)
