"""Lines for a terminal. Users' text passes through `printable`, so it cannot move the cursor."""

import textwrap
import unicodedata
from collections.abc import Sequence

from tndpq.errors import Diagnostic
from tndpq.text import printable

WIDTH = 100
_SOURCE_WIDTH = 160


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


def bracketed(remarks: Sequence[str]) -> str:
    """Return what follows a judgment on its line, if anything."""
    return f"  [{'; '.join(remarks)}]" if remarks else ""


def table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Return aligned columns: the first `left` flush left, the rest flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]

    def padded(index: int, cell: str) -> str:
        gap = " " * (widths[index] - width(cell))
        return cell + gap if index < left else gap + cell

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells]


def diagnostic(problem: Diagnostic) -> list[str]:
    """Return an error with its source underlined."""
    signal, lines, margin = f"error[{problem.code}]", list[str](), "  "
    if place := problem.place:
        margin = " " * (len(str(place.line)) + 2)
        lines.append(f"{margin[1:]}--> {place.file}:{place.line}:{place.column}")
        if place.source:
            source, start = place.source.replace("\t", " "), place.column - 1
            cut = max(0, start - _SOURCE_WIDTH // 2) if len(source) > _SOURCE_WIDTH else 0
            end = cut + _SOURCE_WIDTH
            before = ("…" if cut else "") + source[cut:start]
            marked = source[start : min(start + place.width, end)]
            lines += [
                f"{margin}|",
                f" {place.line} | {before}{source[start:end]}{'…' if len(source) > end else ''}",
                f"{margin}| {' ' * width(printable(before))}{'^' * max(1, width(printable(marked)))}",
            ]
    lines += [f"{margin}= note: {note}" for note in problem.notes]
    if problem.help:
        lines.append(f"{margin}= help: {problem.help}")
    return [signalled(signal, printable(f"{signal}: {problem.message}")), *map(printable, lines)]
