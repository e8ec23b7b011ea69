"""Definitions, references, renaming and the outline. They read the text, and wait for no check."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tndpq import limits
from tndpq.editor.document import Document, Edit, Mention, Point, Span, heading
from tndpq.editor.marks import Role, marks
from tndpq.errors import TndpqError
from tndpq.files import read_text
from tndpq.syntax import printer
from tndpq.syntax.spans import tokens
from tndpq.syntax.words import is_letter


class Project:
    """The open documents and all that they import. One that is not open is read from its file."""

    def __init__(self, opened: Iterable[Document]) -> None:
        self._opened = list(opened)
        self._known: dict[str, Document | None] = {
            os.path.realpath(document.path): document for document in self._opened
        }

    def read(self, path: Path) -> Document | None:
        if (real := os.path.realpath(path)) not in self._known:
            self._known[real] = None
            with suppress(TndpqError):
                self._known[real] = Document(read_text(path), Path(os.path.normpath(path)))
        return self._known[real]

    def closure(self, document: Document) -> list[Document]:
        """Return the document, and then those that it imports, directly or not."""
        documents = [document]
        for importer in documents:
            if len(documents) <= limits.IMPORTS:
                for _, statement in importer.imports():
                    if (
                        imported := self.read(importer.path.parent / statement.path)
                    ) and imported not in documents:
                        documents.append(imported)
        return documents

    def _around(self, document: Document) -> list[Document]:
        """Return all the documents that are checked together with it, from any open one."""
        closures = (self.closure(other) for other in (document, *self._opened))
        return list(dict.fromkeys(other for closure in closures if document in closure for other in closure))

    def theorems(self, document: Document) -> list[str]:
        """Return the names of the theorems that it imports."""
        headings = (
            heading(source) for imported in self.closure(document)[1:] for source in imported.passages
        )
        return [step.name for step in headings if step and step.lead == "theorem"]

    def _step(self, document: Document, name: str) -> Mention | None:
        """Return the label of the document's own step of that name, or of an imported theorem."""
        labels = _mentions(self.closure(document), name, "label")
        return next(
            (label for label in labels if label.document is document or label.keyword == "theorem"), None
        )

    def definition(self, document: Document, point: Point) -> tuple[Document, Span] | None:
        """Return the place of a step, a file, or a variable's `let`, `values` or first declaration."""
        if not (word := document.mention_at(point)):
            return None
        if (mark := word.mark).role == "file":
            path, top = document.path.parent / mark.name, Point(0, 0)
            return (Document("", path), Span(top, top)) if os.path.isfile(path) else None
        every = self.references(document, point)
        best = min(
            every, key=lambda mention: (not mention.defines, bool(heading(mention.source))), default=None
        )
        return (best.document, best.span) if best and (mark.role == "variable" or best.defines) else None

    def references(self, document: Document, point: Point) -> list[Mention]:
        if not (word := document.mention_at(point)):
            return []
        name = word.mark.name
        if word.mark.role == "variable":
            return _mentions(self._around(document), name, "variable")
        if word.mark.role not in ("label", "premise") or not (step := self._step(document, name)):
            return []
        citing = (other for other in self._around(step.document) if self._step(other, name) == step)
        return _mentions(citing, name, "label", "premise")

    def rename(self, document: Document, point: Point, new: str) -> dict[Document, list[Edit]]:
        """Return the edits. Raises `TndpqError` where the proof would no longer say the same."""
        if not (mentions := self.references(document, point)):
            raise TndpqError("usage", "only a step or a variable can be renamed")
        new, old = unicodedata.normalize("NFC", new.strip()), mentions[0].mark
        around = list(dict.fromkeys(other for one in mentions for other in self._around(one.document)))
        if old.role == "variable":
            new = new[1:-1] if len(new) > 2 and new[0] == new[-1] == '"' else new
            _require_own(mentions, around)
            taken, written = bool(_mentions(around, new, "variable")), printer.name(new)
        else:
            citing = dict.fromkeys(mention.document for mention in mentions)
            exported = any(mention.keyword == "theorem" for mention in mentions if mention.defines)
            taken, written = any(self._step(other, new) for other in (around if exported else citing)), new
        if not new or (old.role != "variable" and not all(map(is_letter, new))):
            raise TndpqError("usage", f"`{new}` cannot be the name", "write a word or a whole number")
        if taken and new != old.name:
            raise TndpqError("usage", f"the name `{new}` is taken")
        edits: dict[Document, list[Edit]] = {}
        for mention in mentions:
            edits.setdefault(mention.document, []).append(Edit(mention.span, written))
        for other in around:
            for _, statement in other.imports():
                if statement.sha256 is not None and self.read(other.path.parent / statement.path) in edits:
                    raise TndpqError("usage", f"`{statement.path}` is pinned by its sha256, and would change")
        return edits


def _mentions(documents: Iterable[Document], name: str, *roles: Role) -> list[Mention]:
    return [mention for document in documents for mention in document.mentions(name, *roles)]


def _require_own(mentions: list[Mention], around: list[Document]) -> None:
    """Refuse a variable that a table, a model or a graph file may name, since those would not follow."""
    if any(mention.defines and mention.keyword != "values" for mention in mentions):
        kinds = ["graph"]
    else:
        kinds = ["graph", "data", "model"]
    for source in (source for document in around for source in document.passages):
        if source.text.lstrip().startswith(tuple(kinds)):
            for file in (mark for mark in marks(source.text) if mark.role == "file"):
                message = f"`{mentions[0].mark.name}` may be named in `{file.name}`, which would not follow"
                raise TndpqError("usage", message)


class Item(NamedTuple):
    """One statement of the outline. Its `kind` is its keyword, or `step`."""

    name: str
    kind: str
    detail: str
    span: Span
    name_span: Span


def outline(document: Document) -> Iterator[Item]:
    for source in document.passages:
        matches, whole = tokens(source.text), Span.of(source)
        words = " ".join(source.text[: matches[-1].end()].split())
        if step := heading(source):
            yield Item(
                step.name, step.lead or "step", words.partition(".")[2].strip()[:100], whole, step.span
            )
        else:
            yield Item(words[:60] or "?", matches[0][0], "", whole, Span.of(source, *matches[0].span()))
