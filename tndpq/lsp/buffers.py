"""An open document, and the thread that checks it. The server's own thread never waits for a check."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tndpq.editor.answers import CheckedDocument, Problem
from tndpq.editor.caching import CachingChecker
from tndpq.editor.document import Document
from tndpq.editor.vocabulary import Reading, Vocabulary
from tndpq.file_changes import file_state
from tndpq.kernel.values import Value

T = TypeVar("T")
_PATIENCE = 3
"""Seconds that a list of values waits for the table."""


class Superseded(Exception):
    """The text has changed since the work began."""


class Buffer:
    def __init__(self, document: Document, version: int) -> None:
        self.document, self.version = document, version
        self.answers: CheckedDocument | None = None
        """From the last check that finished, which may be of an earlier text."""
        self.checking: asyncio.Task[None] | None = None
        self.checker = CachingChecker(self._poll)
        self._thread = ThreadPoolExecutor(1)
        self._working_on: Document | None = None
        self._closed = False

    def _poll(self) -> None:
        if self._closed or self._working_on is not self.document:
            raise Superseded

    async def run(self, document: Document, work: Callable[[], T]) -> T:
        """Run work on the checker's thread. Raises `Superseded` once the text is no longer this one."""

        def begun() -> T:
            self._working_on = document
            self._poll()
            return work()

        if self._closed:
            raise Superseded
        result = await asyncio.wrap_future(self._thread.submit(begun))
        if self._closed or document is not self.document:
            raise Superseded
        return result

    async def check(self) -> list[Problem]:
        document, before = self.document, self.answers.inputs if self.answers else {}

        def work() -> tuple[CheckedDocument, list[Problem]]:
            states = {path: file_state(path) for path in before}  # A change during the check must show.
            answers = CheckedDocument(document, self.checker)
            answers.inputs = {path: states.get(path, state) for path, state in answers.inputs.items()}
            return answers, answers.problems()

        self.answers, problems = await self.run(document, work)
        return problems

    async def current(self) -> CheckedDocument | None:
        """Return the check of the present text, once it is ready, or None if it changes meanwhile."""
        document = self.document
        while self.checking and not self.checking.done() and document is self.document:
            await asyncio.wait([self.checking])
        return self.answers if self.answers and self.answers.document is document is self.document else None

    def stale(self) -> bool:
        """Return whether a file that the last check read has changed since."""
        idle = self.checking is not None and self.checking.done()
        if not (idle and self.answers and self.answers.document is self.document):
            return False
        return any(file_state(path) != state for path, state in self.answers.inputs.items())

    def vocabulary(self) -> Vocabulary:
        """Return the vocabulary. It may wait for the table, so it is for use on a third thread."""

        def read(reading: Reading) -> Iterable[Value]:
            try:
                return self._thread.submit(reading).result(_PATIENCE)
            except (TimeoutError, RuntimeError):  # The thread is busy, or the document was closed.
                return ()

        if self.answers is None:
            return Vocabulary(None, ())
        return Vocabulary(self.answers.setting, self.answers.inspected.whole.lines, read)

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown(wait=False)
