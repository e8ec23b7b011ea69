"""Definitions, references, renaming and the outline. They read the text, and wait for no check."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tndpq import limits
from tndpq.editor.document import Caret, Document, Edit, Stretch, heading
from tndpq.editor.marks import Tag, marks
from tndpq.errors import TndpqError
from tndpq.files import read_text
from tndpq.syntax import printer
from tndpq.syntax.spans import tokens
from tndpq.syntax.statements import Passage
from tndpq.syntax.words import is_letter


class Mention(NamedTuple):
    document: Document
    source: Passage
    mark: Tag

    @property
    def span(self) -> Stretch:
        return Stretch.of(self.source, self.mark.start, self.mark.end)

    @property
    def keyword(self) -> str:
        """The word that starts its statement."""
        return tokens(self.source.text)[0][0]

    @property
    def defines(self) -> bool:
        first = marks(self.source.text)[0] == self.mark
        return self.mark.role == "label" or (first and self.keyword in ("let", "values", "probability"))


class Project:
    """The open documents and all that they import. One that is not open is read from its file."""

    def __init__(self, opened: Iterable[Document]) -> None:
        self._opened = list(opened)
        self._known: dict[str, Document | None] = {os.path.realpath(each.path): each for each in self._opened}

    def read(self, path: Path) -> Document | None:
        if (real := os.path.realpath(path)) not in self._known:
            self._known[real] = None
            with suppress(TndpqError):
                self._known[real] = Document(read_text(path), Path(os.path.normpath(path)))
        return self._known[real]

    def closure(self, document: Document) -> list[Document]:
        """The document, and then those that it imports, directly or not."""
        found = [document]
        for each in found:
            if len(found) <= limits.IMPORTS:
                for _, said in each.imports():
                    if (imported := self.read(each.path.parent / said.path)) and imported not in found:
                        found.append(imported)
        return found

    def _around(self, document: Document) -> list[Document]:
        """All that is checked together with it, from any open document."""
        closures = (self.closure(each) for each in (document, *self._opened))
        return list(dict.fromkeys(each for closure in closures if document in closure for each in closure))

    def theorems(self, document: Document) -> list[str]:
        """Those that it imports."""
        headings = (heading(source) for each in self.closure(document)[1:] for source in each.passages)
        return [each.name for each in headings if each and each.lead == "theorem"]

    def _step(self, document: Document, name: str) -> Mention | None:
        for each in self.closure(document):
            for mention in _mentions(each, name):
                if mention.mark.role == "label" and (each is document or mention.keyword == "theorem"):
                    return mention
        return None

    def definition(self, document: Document, point: Caret) -> tuple[Document, Stretch] | None:
        """A step, a file, or a variable's `let` or `values` line, or else its first declaration."""
        if not (found := document.mark_at(point)):
            return None
        if (mark := found[1]).role == "file":
            path, top = document.path.parent / mark.name, Caret(0, 0)
            return (Document("", path), Stretch(top, top)) if os.path.isfile(path) else None
        every = self.references(document, point)
        best = min(every, key=lambda each: (not each.defines, bool(heading(each.source))), default=None)
        return (best.document, best.span) if best and (mark.role == "variable" or best.defines) else None

    def references(self, document: Document, point: Caret) -> list[Mention]:
        if not (found := document.mark_at(point)):
            return []
        mark = found[1]
        if mark.role == "variable":
            every = (mention for each in self._around(document) for mention in _mentions(each, mark.name))
            return [mention for mention in every if mention.mark.role == "variable"]
        if mark.role not in ("label", "premise") or not (step := self._step(document, mark.name)):
            return []
        citing = [each for each in self._around(step.document) if self._step(each, mark.name) == step]
        every = (mention for each in citing for mention in _mentions(each, mark.name))
        return [mention for mention in every if mention.mark.role in ("label", "premise")]

    def rename(self, document: Document, point: Caret, new: str) -> dict[Document, list[Edit]]:
        """Raises `TndpqError` where the proof would no longer say the same."""
        if not (mentions := self.references(document, point)):
            raise TndpqError("usage", "only a step or a variable can be renamed")
        new, old = unicodedata.normalize("NFC", new.strip()), mentions[0].mark
        around = list(dict.fromkeys(each for one in mentions for each in self._around(one.document)))
        if old.role == "variable":
            new = new[1:-1] if len(new) > 2 and new[0] == new[-1] == '"' else new
            _require_own(mentions, around)
            others = (mention for each in around for mention in _mentions(each, new))
            taken, written = any(each.mark.role == "variable" for each in others), printer.name(new)
        else:
            citing = dict.fromkeys(each.document for each in mentions)
            exported = any(each.keyword == "theorem" for each in mentions if each.defines)
            taken, written = any(self._step(each, new) for each in (around if exported else citing)), new
        if not new or (old.role != "variable" and not all(map(is_letter, new))):
            raise TndpqError("usage", f"`{new}` cannot be the name", "write a word or a whole number")
        if taken and new != old.name:
            raise TndpqError("usage", f"the name `{new}` is taken")
        edits: dict[Document, list[Edit]] = {}
        for mention in mentions:
            edits.setdefault(mention.document, []).append(Edit(mention.span, written))
        for each in around:
            for _, said in each.imports():
                if said.sha256 is not None and self.read(each.path.parent / said.path) in edits:
                    raise TndpqError("usage", f"`{said.path}` is pinned by its sha256, and would change")
        return edits


def _mentions(document: Document, name: str) -> Iterator[Mention]:
    return (Mention(document, *each) for each in document.mentions(name))


def _require_own(mentions: list[Mention], around: list[Document]) -> None:
    """A table, a model or a graph file names its variables, and knows nothing of a new name."""
    if any(each.defines and each.keyword != "values" for each in mentions):
        kinds = ["graph"]
    else:
        kinds = ["graph", "data", "model"]
    for source in (source for each in around for source in each.passages):
        if source.text.lstrip().startswith(tuple(kinds)):
            for file in (mark for mark in marks(source.text) if mark.role == "file"):
                message = f"`{mentions[0].mark.name}` may be named in `{file.name}`, which would not follow"
                raise TndpqError("usage", message)


class Item(NamedTuple):
    """One statement of the outline. Its `kind` is its keyword, or `step`."""

    name: str
    kind: str
    detail: str
    span: Stretch
    name_span: Stretch


def outline(document: Document) -> Iterator[Item]:
    for source in document.passages:
        found, whole = tokens(source.text), Stretch.of(source)
        words = " ".join(source.text[: found[-1].end()].split())
        if step := heading(source):
            yield Item(
                step.name, step.lead or "step", words.partition(".")[2].strip()[:100], whole, step.span
            )
        else:
            yield Item(words[:60] or "?", found[0][0], "", whole, Stretch.of(source, *found[0].span()))
