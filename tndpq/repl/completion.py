"""What Tab offers: commands and files here, and within a statement what an editor would."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from tndpq.editor.completion import Candidate, candidates, fitting, partial
from tndpq.errors import TndpqError
from tndpq.messages.explain.entries import ENTRIES
from tndpq.repl.commands import HELP
from tndpq.repl.work import Work
from tndpq.syntax import printer
from tndpq.syntax.spans import tokens
from tndpq.text import printable

_FILE = re.compile(r'(?:\s*:(?:load|save)!?\s+"?|(?:data|import|model|graph\s+from)\s+")([^"]*)')


class Completions(Completer):
    def __init__(self, work: Work) -> None:
        self._work = work

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        if file := _FILE.fullmatch(text):
            yield from PathCompleter(expanduser=True).get_completions(Document(file[1]), complete_event)
        elif (typed := partial(text)) is not None:
            with suppress(TndpqError):
                for candidate in fitting(self._candidates(text[: len(text) - len(typed)]), typed):
                    yield Completion(candidate.text, -len(typed), printable(candidate.text))

    def _candidates(self, before: str) -> Iterable[Candidate]:
        words = [token[0] for token in tokens(before)]
        if words[:1] == [":"]:
            return (Candidate(word, "keyword") for word in (self._arguments(words[1]) if words[1:] else HELP))
        # A `?` for a value asks for a table, and what follows it reads as after any value.
        return candidates(re.sub(r":\s*\?", ": _", before), self._work.vocabulary(), self._steps(), bare=True)

    def _arguments(self, command: str) -> Iterable[str]:
        if command == "help":
            return ENTRIES
        if command in ("paths", "identify"):
            return [*map(printer.name, self._work.vocabulary().variables()), "given"]
        return self._steps()

    def _steps(self) -> list[str]:
        steps = reversed(self._work.session.steps.items())
        return [name for name, checked in steps if checked.theorem and ":" not in name]
