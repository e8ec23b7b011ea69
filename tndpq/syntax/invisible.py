"""Finds the characters by which a proof file could look other than it reads."""

import unicodedata
from contextlib import suppress

from tndpq.syntax.words import Slip, unquoted
from tndpq.text import is_visible, listing, printable, shortened

_MOST_NOTES, _LONGEST = 10, 120


def invisible_lines(text: str, first: int = 1) -> dict[int, str]:
    """Return for each line that has any, its invisible and direction-changing characters."""
    if text.isascii() and "\\u" not in text and text.replace("\n", "").replace("\t", "").isprintable():
        return {}
    by_line = {number: _invisible(line) for number, line in enumerate(text.split("\n"), first)}
    return {number: chars for number, chars in by_line.items() if chars}


def _invisible(line: str) -> str:
    from tndpq.syntax.spans import tokens

    # An odd space only parts words, unless it stands in a string.
    chars = [char for char in line if char != "\t" and unicodedata.category(char) != "Zs"]
    for token in tokens(line):
        if token[0].startswith('"'):
            with suppress(Slip):
                chars += unquoted(token[0])
    return "".join(char for char in dict.fromkeys(chars) if not is_visible(char))


def invisible_notes(text: str, file: str, first: int = 1) -> list[str]:
    """Return notes that name the characters, and show each line with them escaped."""
    by_line = invisible_lines(text, first)
    lines, notes = text.split("\n") if by_line else [], []
    for number, chars in list(by_line.items())[:_MOST_NOTES]:
        names = [f"U+{ord(char):04X} ({unicodedata.name(char, 'unnamed').lower()})" for char in chars]
        shown = shortened(printable(lines[number - first].strip()), _LONGEST)
        notes.append(
            f"{file}:{number} holds the invisible or direction-changing {listing(names, 3)}: {shown}"
        )
    if len(by_line) > _MOST_NOTES:
        notes.append(f"{file} has such characters on {len(by_line):,} lines in all")
    return notes
