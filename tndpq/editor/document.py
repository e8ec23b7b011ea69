"""A text as it stands in an editor: its statements, and the place of each word."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tndpq.editor.marks import Tag, marks
from tndpq.errors import Place, TndpqError
from tndpq.syntax.parser import parse, split
from tndpq.syntax.statements import Import, Passage

_STEP = re.compile(r"\s*(?:(theorem|assume)\s+)?([^\s.:,\"#]+)\.")


class Caret(NamedTuple):
    """Both count from 0, and a column counts code points."""

    line: int
    column: int


class Stretch(NamedTuple):
    start: Caret
    end: Caret

    @staticmethod
    def of(source: Passage, start: int = 0, end: int | None = None) -> "Stretch":
        def point(offset: int) -> Caret:
            before = source.text[:offset]
            return Caret(source.line - 1 + before.count("\n"), len(before) - before.rfind("\n") - 1)

        return Stretch(point(start), point(len(source.text) if end is None else end))

    @staticmethod
    def at(place: Place) -> "Stretch":
        start = Caret(place.line - 1, place.column - 1)
        return Stretch(start, Caret(start.line, start.column + place.width))


class Edit(NamedTuple):
    span: Stretch
    text: str


class Heading(NamedTuple):
    """A step's name, its `theorem` or `assume` if it has one, and where the name stands."""

    name: str
    lead: str
    span: Stretch


def heading(source: Passage) -> Heading | None:
    if found := _STEP.match(source.text):
        return Heading(
            unicodedata.normalize("NFC", found[2]), found[1] or "", Stretch.of(source, *found.span(2))
        )
    return None


class Document:
    def __init__(self, text: str, path: Path) -> None:
        # A space stands in for a byte-order mark, so that the columns stay.
        self.text = re.sub("^\ufeff", " ", text.replace("\r\n", "\n").replace("\r", "\n"))
        self.path, self.file = path, str(path)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def passages(self) -> list[Passage]:
        return list(split(self.text, self.file))

    def row(self, line: int) -> str:
        return self.lines[line] if 0 <= line < len(self.lines) else ""

    def passage_above(self, line: int) -> Passage | None:
        """The last statement that starts on this line or before it."""
        index = bisect_right(self.passages, line + 1, key=lambda source: source.line)
        return self.passages[index - 1] if index else None

    def passage_at(self, line: int) -> Passage | None:
        source = self.passage_above(line)
        return source if source and line + 1 in source.lines else None

    def mark_at(self, point: Caret) -> tuple[Passage, Tag] | None:
        """The word that the point is in, or at the end of."""
        if source := self.passage_at(point.line):
            for mark in reversed(marks(source.text)):
                span = Stretch.of(source, mark.start, mark.end)
                if span.start <= point <= span.end:
                    return source, mark
        return None

    def statement_before(self, point: Caret) -> str:
        """The text of the statement being typed, up to this point."""
        row, source = self.row(point.line), self.passage_above(point.line)
        first = source.line - 1 if source and row[:1].isspace() else point.line
        return "\n".join([*self.lines[first : point.line], row[: point.column]])

    def mentions(self, name: str) -> Iterator[tuple[Passage, Tag]]:
        for source in self.passages:
            if name in unicodedata.normalize("NFC", source.text) or "\\" in source.text:
                yield from ((source, mark) for mark in marks(source.text) if mark.name == name)

    def imports(self) -> Iterator[tuple[Passage, Import]]:
        if "import" in self.text:
            for source in self.passages:
                if source.text.lstrip().startswith("import"):
                    with suppress(TndpqError):
                        if isinstance(said := parse(source), Import) and "\0" not in said.path:
                            yield source, said

    def edited(self, edit: Edit) -> "Document":
        start, end = edit.span
        middle = self.row(start.line)[: start.column] + edit.text + self.row(end.line)[end.column :]
        return Document(
            "\n".join([*self.lines[: start.line], middle, *self.lines[end.line + 1 :]]), self.path
        )
