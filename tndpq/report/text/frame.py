"""Fits a result to one screen. Its findings give way first, and only then the sentences around them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tndpq.report.text.terminal import HEIGHT, WIDTH, Signalled, folded, signalled, width
from tndpq.text import counted

Lines = list[str]

_ROWS = (12, 9, 7, 6, 5, 4, 3, 2, 1)
_FOR_WARNINGS = 3


@dataclass(frozen=True, kw_only=True)
class Frame:
    """The sentences around the findings: the `notes` as texts to `fold`, and the others as their lines.

    The `ending` is never cut, so it is the place for the next step and for files with individuals' rows.
    """

    verdict: Lines
    caveats: Sequence[Lines] = ()
    notes: Sequence[str] = ()
    fold: Callable[[str], Lines] = folded
    closing: Sequence[Lines] = ()
    ending: Sequence[Lines]

    def around(self, findings: Lines, gap: Sequence[str] = ("",)) -> Lines:
        above = [line for lines in (self.verdict, *self.caveats) for line in lines]
        below = [
            line for lines in (*map(self.fold, self.notes), *self.closing, *self.ending) for line in lines
        ]
        return [*above, *gap, *findings, *(gap if findings else ()), *below]

    def room(self, findings: Lines) -> int:
        """Return how many lines are still free beside these."""
        return HEIGHT - len(self.around(findings))

    def rows(self, findings: Callable[[int], Lines]) -> int:
        """Return the most rows with which the findings fit. With none, `findings` only counts them."""
        return next((rows for rows in _ROWS if self.room(findings(rows)) >= 0), 0)

    def with_notes_joined(self) -> "Frame":
        """Return it with its notes in one paragraph, which takes fewer lines."""
        return replace(
            self, notes=[". ".join(note.removesuffix(".") for note in self.notes)] if self.notes else []
        )

    def filled(self, findings: Lines) -> Lines:
        """Return the screen. If it is too tall, it has the warnings that fit whole, and counts the others."""
        if self.room(findings) >= 0:
            return self.around(findings)
        findings = _cut([*filter(None, findings)], 2)

        def room(frame: Frame) -> int:
            return HEIGHT - len(frame.with_notes_joined().around(findings, ()))

        if room(self) >= 0:
            return self.with_notes_joined().around(findings, ())
        for most in range(HEIGHT, 0, -1):  # Only very long names, paths or filters make this cut anything.
            frame = replace(
                self,
                verdict=_cut(self.verdict, 3 * most),
                caveats=[_cut(lines, most) for lines in self.caveats[:1]],
                notes=[],
                closing=[_cut(lines, most + 2) for lines in self.closing],
            )
            if room(frame) > _FOR_WARNINGS * bool(self.notes or self.caveats[1:]):
                break
        kept = _FOR_WARNINGS * bool(self.notes)  # The first notes say how the file was read.
        for caveat in self.caveats[1:]:
            frame = tried if room(tried := replace(frame, caveats=[*frame.caveats, caveat])) > kept else frame
        for note in self.notes:
            frame = tried if room(tried := replace(frame, notes=[*frame.notes, note])) > 0 else frame
        if left := len(self.caveats) + len(self.notes) - len(frame.caveats) - len(frame.notes):
            count = f"… and {counted(left, 'more warning')}, which --verbose shows."
            frame = replace(frame, closing=[[count], *frame.closing])
        return frame.with_notes_joined().around(findings, ())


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
