"""An error, for a terminal."""

from tndpq.errors import Diagnostic
from tndpq.report.text.terminal import WIDTH, folded, signalled, width
from tndpq.text import printable

_SOURCE_WIDTH = 160


def diagnostic(problem: Diagnostic, fold: bool = False) -> list[str]:
    """Return an error with its source underlined. With `fold`, it keeps to the width of a screen."""
    signal, lines, margin = f"error[{problem.code}]", list[str](), "  "
    if place := problem.place:
        margin = " " * (len(str(place.line)) + 2)
        lines.append(f"{margin[1:]}--> {place.file}:{place.line}:{place.column}")
        if place.source:
            source, start = place.source.replace("\t", " "), place.column - 1
            room = WIDTH - len(margin) - len("| ……") if fold else _SOURCE_WIDTH
            cut = max(0, start - room // 2) if len(source) > room else 0
            end = cut + room
            before = ("…" if cut else "") + source[cut:start]
            marked = source[start : min(start + place.width, end)]
            lines += [
                f"{margin}|",
                f" {place.line} | {before}{source[start:end]}{'…' if len(source) > end else ''}",
                f"{margin}| {' ' * width(printable(before))}{'^' * max(1, width(printable(marked)))}",
            ]
    said = [
        *(f"note: {note}" for note in problem.notes),
        *([f"help: {problem.help}"] if problem.help else []),
    ]
    message = signalled(signal, printable(f"{signal}: {problem.message}"))
    lines += (
        line
        for text in said
        for line in (folded(text, f"{margin}= ", f"{margin}  ") if fold else [f"{margin}= {text}"])
    )
    return [*(folded(message) if fold else [message]), *map(printable, lines)]
