"""A text as it stands in an editor: its statements, and the place of each word."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tndpq.editor.marks import Mark, Role, form_at, marks
from tndpq.errors import Place, TndpqError
from tndpq.syntax.parser import parse, split
from tndpq.syntax.spans import tokens
from tndpq.syntax.statements import Import, Passage

_STEP = re.compile(r"\s*(?:(theorem|assume|suppose)\s+)?([^\s.:,\"#]+)\.")


class Point(NamedTuple):
    """A position in a text. Both count from 0, and a column counts code points."""

    line: int
    column: int


class Span(NamedTuple):
    start: Point
    end: Point

    @staticmethod
    def of(source: Passage, start: int = 0, end: int | None = None) -> "Span":
        def point(offset: int) -> Point:
            before = source.text[:offset]
            return Point(source.line - 1 + before.count("\n"), len(before) - before.rfind("\n") - 1)

        return Span(point(start), point(len(source.text) if end is None else end))

    @staticmethod
    def at(place: Place) -> "Span":
        start = Point(place.line - 1, place.column - 1)
        return Span(start, Point(start.line, start.column + place.width))


TOP = Span(Point(0, 0), Point(0, 1))
"""Where a problem of the whole document is shown."""


class Edit(NamedTuple):
    span: Span
    text: str


class Heading(NamedTuple):
    """A step's name, its `theorem`, `assume` or `suppose` if it has one, and where the name stands."""

    name: str
    lead: str
    span: Span


def heading(source: Passage) -> Heading | None:
    if match := _STEP.match(source.text):
        return Heading(
            unicodedata.normalize("NFC", match[2]), match[1] or "", Span.of(source, *match.span(2))
        )
    return None


class Mention(NamedTuple):
    """A word of a statement in a document."""

    document: "Document"
    source: Passage
    mark: Mark

    @property
    def span(self) -> Span:
        return Span.of(self.source, self.mark.start, self.mark.end)

    @property
    def keyword(self) -> str:
        """The word that starts its statement."""
        return tokens(self.source.text)[0][0]

    @property
    def defines(self) -> bool:
        first = marks(self.source.text)[0] == self.mark
        return self.mark.role == "label" or (
            first and self.keyword in ("let", "values", "probability", "membership")
        )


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
        """Return the last statement that starts on this line or before it."""
        index = bisect_right(self.passages, line + 1, key=lambda source: source.line)
        return self.passages[index - 1] if index else None

    def passage_at(self, line: int) -> Passage | None:
        source = self.passage_above(line)
        return source if source and line + 1 in source.lines else None

    def mention_at(self, point: Point) -> Mention | None:
        """Return the word that the point is in, or at the end of."""
        source = self.passage_at(point.line)
        mentions = [Mention(self, source, mark) for mark in marks(source.text)] if source else []
        return next((word for word in reversed(mentions) if word.span.start <= point <= word.span.end), None)

    def form_at(self, point: Point) -> str | None:
        """Return the form of judgment whose keyword or symbol the point is in, or at the end of."""
        if source := self.passage_at(point.line):
            for token in reversed(tokens(source.text)):
                if (span := Span.of(source, *token.span())).start <= point <= span.end:
                    return form_at(source.text, token.start())
        return None

    def statement_before(self, point: Point) -> str:
        """Return the text of the statement being typed, up to this point."""
        row, source = self.row(point.line), self.passage_above(point.line)
        first = source.line - 1 if source and row[:1].isspace() else point.line
        return "\n".join([*self.lines[first : point.line], row[: point.column]])

    def mentions(self, name: str, *roles: Role) -> Iterator[Mention]:
        for source in self.passages:
            if name in unicodedata.normalize("NFC", source.text) or "\\" in source.text:
                named = (mark for mark in marks(source.text) if mark.name == name and mark.role in roles)
                yield from (Mention(self, source, mark) for mark in named)

    def imports(self) -> Iterator[tuple[Passage, Import]]:
        if "import" in self.text:
            for source in self.passages:
                if source.text.lstrip().startswith("import"):
                    with suppress(TndpqError):
                        if isinstance(statement := parse(source), Import) and "\0" not in statement.path:
                            yield source, statement

    def edited(self, edit: Edit) -> "Document":
        start, end = edit.span
        middle = self.row(start.line)[: start.column] + edit.text + self.row(end.line)[end.column :]
        return Document(
            "\n".join([*self.lines[: start.line], middle, *self.lines[end.line + 1 :]]), self.path
        )
