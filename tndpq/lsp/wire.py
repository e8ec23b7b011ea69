"""Points, edits and problems in the protocol's types, and in the client's unit of columns."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from tndpq.editor.answers import Problem
from tndpq.editor.document import Document, Edit, Point, Span
from tndpq.text import printable

_SEVERITIES = {severity.name.lower(): severity for severity in types.DiagnosticSeverity}


class Converter:
    """Converts to and from the protocol. pygls also ends a line at a form feed, so it only counts units."""

    def __init__(self, codec: PositionCodec, uris: Mapping[Document, str]) -> None:
        self._units, self._uris = codec.client_num_units, uris

    def point(self, document: Document, position: types.Position) -> Point:
        if position.line >= len(document.lines):
            return Point(len(document.lines) - 1, len(document.lines[-1]))
        row, units = document.row(position.line), 0
        for column, char in enumerate(row):
            if (units := units + self._width(char)) > position.character:
                return Point(position.line, column)
        return Point(position.line, len(row))

    def changed(self, document: Document, change: types.TextDocumentContentChangeEvent) -> Document:
        if isinstance(change, types.TextDocumentContentChangeWholeDocument):
            return Document(change.text, document.path)
        span = Span(self.point(document, change.range.start), self.point(document, change.range.end))
        return document.edited(Edit(span, change.text))

    def _width(self, text: str) -> int:
        return len(text) if text.isascii() else int(self._units(text))

    def _position(self, row: str, point: Point) -> types.Position:
        return types.Position(point.line, self._width(row[: point.column]))

    def position(self, document: Document, point: Point) -> types.Position:
        return self._position(document.row(point.line), point)

    def range(self, document: Document, span: Span) -> types.Range:
        return types.Range(self.position(document, span.start), self.position(document, span.end))

    def uri(self, document: Document) -> str:
        return self._uris.get(document) or Path(os.path.abspath(document.path)).as_uri()

    def location(self, document: Document, span: Span) -> types.Location:
        return types.Location(self.uri(document), self.range(document, span))

    def text_edit(self, document: Document, edit: Edit) -> types.TextEdit:
        return types.TextEdit(self.range(document, edit.span), edit.text)

    def edits(self, changes: Mapping[Document, Iterable[Edit]]) -> types.WorkspaceEdit:
        return types.WorkspaceEdit(
            {
                self.uri(document): [self.text_edit(document, edit) for edit in changes[document]]
                for document in changes
            }
        )

    def diagnostic(self, document: Document, problem: Problem) -> types.Diagnostic:
        related = None
        if place := problem.elsewhere:
            span = types.Range(*(self._position(place.source, point) for point in Span.at(place)))
            there = types.Location(Path(os.path.abspath(place.file)).as_uri(), span)
            related = [types.DiagnosticRelatedInformation(there, "in this imported file")]
        return types.Diagnostic(
            self.range(document, problem.span),
            "\n".join(map(printable, problem.text.split("\n"))),
            _SEVERITIES[problem.severity],
            problem.code,
            source="tndpq",
            related_information=related,
        )


def markup(lines: Iterable[str], markdown: bool) -> types.MarkupContent:
    """Return the lines in a fence that nothing within it can close, so that users' text stays text."""
    text = "\n".join(map(printable, lines))
    if not markdown:
        return types.MarkupContent(types.MarkupKind.PlainText, text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return types.MarkupContent(types.MarkupKind.Markdown, f"{fence}text\n{text}\n{fence}")
