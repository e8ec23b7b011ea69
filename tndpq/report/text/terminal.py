"""Lines for a terminal. Users' text passes through `printable`, so it cannot move the cursor."""

import textwrap
import unicodedata
from collections.abc import Sequence

from tndpq.text import printable

WIDTH, HEIGHT = 100, 25


class Signalled(str):
    """A line that starts with a `signal`, such as a verdict or an error's code, which a terminal colours."""

    signal: str


def signalled(signal: str, line: str) -> Signalled:
    marked = Signalled(line)
    marked.signal = signal
    return marked


def width(text: str) -> int:
    """Return the terminal columns that `text` takes."""
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
    )


def wrapped(text: str, first: str = "", rest: str = "", room: int = WIDTH) -> list[str]:
    """Return the text in lines, with `first` before the first of them and `rest` before the others."""
    wrapper = textwrap.TextWrapper(room, first, rest, break_on_hyphens=False, break_long_words=False)
    return wrapper.wrap(printable(text)) or [""]


def folded(text: str, first: str = "", rest: str = "  ") -> list[str]:
    """Return the text in lines that all fit the width, whatever the length of its words or its letters."""
    for room in range(WIDTH, 0, -10):
        lines = textwrap.TextWrapper(room, first, rest, break_on_hyphens=False).wrap(printable(text)) or [""]
        if max(map(width, lines)) <= WIDTH:
            break
    return [signalled(text.signal, lines[0]), *lines[1:]] if isinstance(text, Signalled) else lines


def bracketed(remarks: Sequence[str]) -> str:
    """Return what follows a judgment on its line, if anything."""
    return f"  [{'; '.join(remarks)}]" if remarks else ""
