"""Fits a result to one screen. Its findings give way first, and only then the sentences around them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tndpq.report.text.terminal import HEIGHT, WIDTH, Signalled, signalled, width
from tndpq.text import counted

Lines = list[str]

_ROWS = (12, 9, 7, 6, 5, 4, 3, 2, 1)


@dataclass(frozen=True, kw_only=True)
class Frame:
    """The sentences around the findings, each as its lines.

    The `ending` says what the verdict rests on, which files were written, and what to do next.
    """

    verdict: Lines
    caveats: Sequence[Lines] = ()
    notes: Sequence[Lines] = ()
    ending: Sequence[Lines]

    def around(self, findings: Lines, gap: Sequence[str] = ("",)) -> Lines:
        above = [line for lines in (self.verdict, *self.caveats) for line in lines]
        below = [line for lines in (*self.notes, *self.ending) for line in lines]
        return [*above, *gap, *findings, *(gap if findings else ()), *below]

    def room(self, findings: Lines) -> int:
        """Return how many lines are still free beside these."""
        return HEIGHT - len(self.around(findings))

    def rows(self, findings: Callable[[int], Lines]) -> int:
        """Return the most rows with which the findings fit. With none, `findings` only counts them."""
        return next((rows for rows in _ROWS if self.room(findings(rows)) >= 0), 0)

    def with_short_notes(self) -> "Frame":
        return replace(self, notes=[_cut(lines, 3) for lines in self.notes])

    def filled(self, findings: Lines) -> Lines:
        """Return the screen. If it is too tall, the longest sentences lose their ends, and then notes go."""
        if self.room(findings) >= 0:
            return self.around(findings)
        findings = _cut([*filter(None, findings)], 2)
        for most in range(HEIGHT, 0, -1):
            frame = Frame(
                verdict=_cut(self.verdict, 3 * most),
                caveats=[_cut(lines, most) for lines in self.caveats],
                notes=[_cut(lines, most) for lines in self.notes],
                ending=[_cut(lines, most + 3) for lines in self.ending],
            )
            if (excess := len(frame.around(findings, ())) - HEIGHT) <= 0:
                return frame.around(findings, ())
        caveats, notes = [*frame.caveats], [*frame.notes]
        for _ in range(excess + 1):
            max(notes, caveats, key=len).pop()
        left = f"… and {counted(excess + 1, 'more warning')}, which --verbose shows."
        return replace(frame, caveats=caveats, notes=[*notes, [left]]).around(findings, ())


def _cut(lines: Lines, most: int) -> Lines:
    return lines if len(lines) <= most else [*lines[: most - 1], narrowed(f"{lines[most - 1]} …")]


def narrowed(line: str, most: int = WIDTH) -> str:
    """Return the line, without its end if it is wider than so many columns."""
    if width(line) <= most:
        return line
    kept = line[:most]
    while width(kept) >= most:
        kept = kept[:-1]
    return signalled(line.signal, f"{kept}…") if isinstance(line, Signalled) else f"{kept}…"
