"""Finds the part of a statement to underline. Only errors need it, so parsing keeps no positions."""

import re
import unicodedata

from tndpq.errors import Place
from tndpq.syntax.statements import Passage

_TOKEN = re.compile(
    r'(?P<comment>#[^\n]*)|"(?:[^"\\\n]|\\.)*"|[0-9]{4}-[0-9WQ][0-9T:.+Z-]*'
    r"|-?[0-9]*\.[0-9]+|[^\s\0-/:-@\[-^`{-~¬×→↔⇒∣∼≈⊢⊥▶▷◁◇♢]+"
    r"|[|∣][~∼-]|<->|->\*?|=>|\S"
)
_AFTER_VALUE = {",", "|~", "∣∼", "|∼", "∣~", "|-", "⊢", "@", "*", "×", "=>", "⇒", "vs", "against"}


def tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token["comment"]]


def place(source: Passage, start: int, end: int) -> Place:
    """Return the place of `source.text[start:end]`, cut at the end of its first line."""
    line_start = source.text.rfind("\n", 0, start) + 1
    line = source.text[line_start:].partition("\n")[0]
    column = start - line_start
    width = max(1, min(end - start, len(line) - column))
    return Place(source.file, source.line + source.text.count("\n", 0, start), column + 1, width, line)


def locate(source: Passage, part: str = "", detail: object = None) -> Place:
    """Return where this part of a statement is, or else the whole statement."""
    matches = tokens(source.text)
    words = [unicodedata.normalize("NFC", token[0]) for token in matches]
    label = words.index(".") + 1 if "." in words[:3] else 1
    by = next((at for at in reversed(range(label, len(words) - 1)) if words[at] == "by"), len(words))
    first, last = (label, by - 1) if part else (0, len(words) - 1)
    if part == "variable":
        named = [at for at in range(label, by) if words[at] in (detail, f'"{detail}"')]
        assigned = [at for at in named if words[at + 1 : at + 2] == [":"]]
        if assigned:
            first = assigned[-1]
            last = next((at for at in range(first + 3, by) if words[at] in _AFTER_VALUE), by) - 1
        elif named:
            first = last = named[-1]
    elif part == "number" and (marks := [at for at in range(label, by - 1) if words[at] in ("@", "against")]):
        first = marks[-1] + 1
    elif part in ("rule", "premise", "premises") and by < len(words):
        first = last = by + 1
        if part == "premises":
            last = len(words) - 1
        elif part == "premise" and isinstance(detail, int):
            first = last = min(by + 2 + 2 * detail, len(words) - 1)
    if not 0 <= first <= last < len(matches):
        return place(source, 0, len(source.text))
    return place(source, matches[first].start(), matches[last].end())
