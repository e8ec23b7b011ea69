"""The requests that the server answers."""

import asyncio
import logging
import os
import sys
from contextlib import suppress
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

from lsprotocol import types as t
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import to_fs_path

from tndpq import limits
from tndpq.editor.actions import actions
from tndpq.editor.answers import Problem
from tndpq.editor.completion import MOST, candidates, fitting, partial
from tndpq.editor.document import TOP, Document, Edit, Point, Span, heading
from tndpq.editor.navigation import Project, outline
from tndpq.errors import TndpqError
from tndpq.lsp.buffers import Buffer, Superseded
from tndpq.lsp.wire import Converter, markup
from tndpq.text import printable

_WATCH_SECONDS, _COMPLETION_SECONDS = 0.5, 0.2
_CANDIDATE_KINDS = {
    "keyword": t.CompletionItemKind.Keyword,
    "rule": t.CompletionItemKind.Function,
    "step": t.CompletionItemKind.Reference,
    "variable": t.CompletionItemKind.Variable,
    "value": t.CompletionItemKind.EnumMember,
}
_SYMBOLS = {
    "theorem": t.SymbolKind.Function,
    "assume": t.SymbolKind.Constant,
    "suppose": t.SymbolKind.Constant,
    "step": t.SymbolKind.Field,
    "import": t.SymbolKind.Module,
    "let": t.SymbolKind.Variable,
}


class _Protocol(LanguageServerProtocol):
    """The protocol where pygls departs from it."""

    started = False

    def handle_message(self, message: Any) -> None:
        """Refuse a request before `initialize` or after `shutdown`, and drop a notification."""
        method = getattr(message, "method", None)
        self.started |= method == t.INITIALIZE
        if method == t.EXIT:
            server.status = 0 if self._shutdown else 1
        if method in (None, t.EXIT) or (self.started and not self._shutdown):
            super().handle_message(message)
        elif hasattr(message, "id"):
            code = t.ErrorCodes.InvalidRequest if self.started else t.ErrorCodes.ServerNotInitialized
            state = "has been shut down" if self.started else "is not initialized"
            self._send_response(message.id, error=t.ResponseError(code, f"the server {state}"))

    @lsp_method(t.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: t.DidChangeTextDocumentParams) -> None:
        """pygls would apply a change by lines that the protocol does not know, and alter its range."""
        uri = params.text_document.uri
        document = server.buffers[uri].document
        for change in params.content_changes:
            document = server.wire.changed(document, change)
        server.take(uri, document, params.text_document.version)


class ProofServer(LanguageServer):
    def __init__(self) -> None:
        super().__init__("tndpq", version("tndpq"), protocol_cls=_Protocol)
        self.status = 0
        self.buffers: dict[str, Buffer] = {}
        self._watching: asyncio.Task[None] | None = None

    @property
    def wire(self) -> Converter:
        return Converter(
            self.workspace.position_codec, {buffer.document: uri for uri, buffer in self.buffers.items()}
        )

    @property
    def project(self) -> Project:
        return Project(buffer.document for buffer in self.buffers.values())

    def buffer(self, named: t.TextDocumentIdentifier) -> Buffer:
        if named.uri not in self.buffers:
            raise JsonRpcException(f"{named.uri} is not open", t.LSPErrorCodes.RequestFailed)
        return self.buffers[named.uri]

    def at(self, named: t.TextDocumentIdentifier, position: t.Position) -> tuple[Document, Point]:
        document = self.buffer(named).document
        return document, self.wire.point(document, position)

    def take(self, uri: str, document: Document, number: int) -> None:
        buffer = self.buffers[uri] = self.buffers.get(uri) or Buffer(document, number)
        buffer.document, buffer.version = document, number
        buffer.checking = asyncio.create_task(self._check(uri, buffer))
        self._watching = self._watching or asyncio.create_task(self._watch())

    async def _check(self, uri: str, buffer: Buffer) -> None:
        document, number = buffer.document, buffer.version
        try:
            if len(document.text) > limits.TEXT_BYTES:
                raise TndpqError("limit", f"this is larger than the limit of {limits.TEXT_BYTES >> 20} MiB")
            problems = await buffer.check()
        except Superseded:
            return
        except Exception as problem:  # Silence would look like a proof that holds.
            logging.getLogger(__name__).exception("checking %s failed", uri)
            problems = [Problem("error", TOP, "unchecked", f"this file could not be checked: {problem}")]
        wire = self.wire
        diagnostics = [wire.diagnostic(document, problem) for problem in problems]
        self.text_document_publish_diagnostics(t.PublishDiagnosticsParams(uri, diagnostics, number))

    async def _watch(self) -> None:
        """Not every client can watch files, and a table may lie outside its workspace."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            for uri, buffer in list(self.buffers.items()):
                if buffer.stale():
                    buffer.checking = asyncio.create_task(self._check(uri, buffer))
                    workspace = self.client_capabilities.workspace
                    if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
                        self.workspace_inlay_hint_refresh(None)


server = ProofServer()


def serve() -> int:
    """Serve until the client leaves, and return the exit code."""
    try:
        server.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))  # pygls closes what it is given.
    finally:
        for buffer in server.buffers.values():
            buffer.close()
    return server.status


@server.feature(t.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: t.DidOpenTextDocumentParams) -> None:
    item = params.text_document  # One that is no file looks for others in the working folder.
    server.take(item.uri, Document(item.text, Path(to_fs_path(item.uri) or "untitled")), item.version)


@server.feature(t.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: t.DidCloseTextDocumentParams) -> None:
    if buffer := server.buffers.pop(params.text_document.uri, None):
        buffer.close()
        server.text_document_publish_diagnostics(t.PublishDiagnosticsParams(params.text_document.uri, []))


@server.feature(t.TEXT_DOCUMENT_HOVER)
async def _hover(params: t.HoverParams) -> t.Hover | None:
    buffer = server.buffer(params.text_document)
    if not (answers := await buffer.current()):
        return None
    point = server.wire.point(answers.document, params.position)
    lines = await asyncio.to_thread(answers.hover, point, buffer.vocabulary())
    able = server.client_capabilities.text_document
    markdown = able and able.hover and t.MarkupKind.Markdown in (able.hover.content_format or ())
    return t.Hover(markup(lines, bool(markdown))) if lines else None


@server.feature(t.TEXT_DOCUMENT_INLAY_HINT)
async def _hints(params: t.InlayHintParams) -> list[t.InlayHint]:
    if not (answers := await server.buffer(params.text_document).current()):
        return []
    hints, wire = answers.hints(params.range.start.line, params.range.end.line), server.wire
    return [
        t.InlayHint(wire.position(answers.document, hint.point), printable(hint.text), padding_left=True)
        for hint in await asyncio.to_thread(list, hints)
    ]


@server.feature(t.TEXT_DOCUMENT_COMPLETION, t.CompletionOptions(trigger_characters=[":", '"']))
async def _complete(params: t.CompletionParams) -> t.CompletionList:
    buffer, project = server.buffer(params.text_document), server.project
    document, point = server.at(params.text_document, params.position)
    before = document.statement_before(point)
    if (typed := partial(before)) is None:
        return t.CompletionList(False, [])
    with suppress(TimeoutError):  # The last check knows nearly the same names.
        await asyncio.wait_for(buffer.current(), _COMPLETION_SECONDS if buffer.answers else None)
    first = point.line + 1 - before.count("\n")
    above = (heading(source) for source in reversed(document.passages) if source.line < first)
    steps = chain((step.name for step in above if step), project.theorems(document))
    every = candidates(before[: len(before) - len(typed)], buffer.vocabulary(), steps)
    fitted, wire = await asyncio.to_thread(fitting, every, typed), server.wire
    # An editor may have closed the string already.
    closed = typed.startswith('"') and document.row(point.line)[point.column :].startswith('"')
    span = Span(Point(point.line, point.column - len(typed)), Point(point.line, point.column + closed))
    gap = " " if before.endswith(":") else ""
    items = [
        t.CompletionItem(
            printable(text),
            kind=_CANDIDATE_KINDS[kind],
            sort_text=f"{index:04}",
            filter_text=('"' if typed.startswith('"') else "") + text.lstrip('"'),
            text_edit=wire.text_edit(document, Edit(span, gap + text)),
        )
        for index, (text, kind) in enumerate(fitted)
    ]
    return t.CompletionList(len(items) == MOST, items)


@server.feature(t.TEXT_DOCUMENT_DEFINITION)
async def _definition(params: t.DefinitionParams) -> t.Location | None:
    where, wire = server.at(params.text_document, params.position), server.wire
    place = await asyncio.to_thread(server.project.definition, *where)
    return wire.location(*place) if place else None


@server.feature(t.TEXT_DOCUMENT_REFERENCES)
async def _references(params: t.ReferenceParams) -> list[t.Location]:
    where, wire = server.at(params.text_document, params.position), server.wire
    mentions = await asyncio.to_thread(server.project.references, *where)
    wanted = (mention for mention in mentions if params.context.include_declaration or not mention.defines)
    return [wire.location(mention.document, mention.span) for mention in wanted]


@server.feature(t.TEXT_DOCUMENT_PREPARE_RENAME)
def _renamable(params: t.PrepareRenameParams) -> t.Range | None:
    document, point = server.at(params.text_document, params.position)
    if (word := document.mention_at(point)) and word.mark.role in ("variable", "label", "premise"):
        return server.wire.range(document, word.span)
    return None


@server.feature(t.TEXT_DOCUMENT_RENAME)
async def _rename(params: t.RenameParams) -> t.WorkspaceEdit:
    where, wire = server.at(params.text_document, params.position), server.wire
    try:
        return wire.edits(await asyncio.to_thread(server.project.rename, *where, params.new_name))
    except TndpqError as problem:
        raise JsonRpcException(str(problem), t.LSPErrorCodes.RequestFailed) from None


@server.feature(t.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
async def _outline(params: t.DocumentSymbolParams) -> list[t.DocumentSymbol]:
    document, wire = server.buffer(params.text_document).document, server.wire
    symbols = (
        t.DocumentSymbol(
            printable(item.name),
            _SYMBOLS.get(item.kind, t.SymbolKind.Property),
            wire.range(document, item.span),
            wire.range(document, item.name_span),
            printable(item.detail),
        )
        for item in outline(document)
    )
    return await asyncio.to_thread(list, symbols)


@server.feature(t.TEXT_DOCUMENT_CODE_ACTION)
async def _actions(params: t.CodeActionParams) -> list[t.CodeAction]:
    buffer = server.buffer(params.text_document)
    if not (answers := await buffer.current()):
        return []
    document, wire = answers.document, server.wire
    possible = actions(answers, params.range.start.line, params.range.end.line, buffer.checker)
    try:
        offered = await buffer.run(document, lambda: list(possible))
    except Superseded:
        return []
    return [
        t.CodeAction(
            printable(action.title),
            t.CodeActionKind.QuickFix if action.mends else t.CodeActionKind.RefactorRewrite,
            [wire.diagnostic(document, action.mends)] if action.mends else None,
            edit=wire.edits({document: action.edits}),
        )
        for action in offered
    ]
