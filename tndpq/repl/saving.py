"""The work as a proof file, and the files that it may overwrite."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tndpq.errors import TndpqError
from tndpq.file_changes import refuse_overwrite, write_whole
from tndpq.files import read_text
from tndpq.repl.entries import Entry
from tndpq.repl.work import Work
from tndpq.syntax.spans import tokens
from tndpq.syntax.statements import file_named
from tndpq.syntax.words import quoted, unquoted


def set_aside(work: Work) -> dict[Entry, str]:
    """Return the entries that a file can hold only as comments, each with the reason."""
    reasons = dict.fromkeys(work.waiting(), "This waits for a `data` line:")
    with suppress(TndpqError):  # With the table gone nothing can be checked, and all is kept as it is.
        holding = work.holding()
        stale = (entry for entry in work.kept if entry.step and entry.step.name not in holding)
        reasons |= dict.fromkeys(stale, "This step does not hold:")
    return reasons


def file_lines(work: Work, folder: Path) -> Iterator[str]:
    """Yield the work as the lines of a file in that folder."""
    reasons = set_aside(work)
    for entry in work.kept:
        lines = _relocated(entry, folder).split("\n")
        yield from (f"# {line}" for line in (reasons[entry], *lines)) if entry in reasons else lines


def _relocated(entry: Entry, folder: Path) -> str:
    text, named = entry.source.text, file_named(entry.statement)
    if named is None or entry.file is None:
        return text
    if os.path.isabs(named) or os.path.realpath(folder) == os.path.realpath(entry.folder):
        return text
    path = Path(os.path.realpath(entry.file.parent), entry.file.name)
    with suppress(ValueError):  # No relative path leads to another drive.
        path = Path(os.path.relpath(path, os.path.realpath(folder)))
    strings = [token for token in tokens(text) if token[0].startswith('"') and unquoted(token[0]) == named]
    string = strings[-1 if entry.step else 0]
    return text[: string.start()] + quoted(path.as_posix()) + text[string.end() :]


class SavedFiles:
    """What was loaded and saved. A file is the work's own while it is unchanged and shares a statement."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._known: dict[str, tuple[str, frozenset[Entry]]] = {}
        self.last: Path | None = None

    def note(self, path: Path, text: str, entries: list[Entry]) -> None:
        self._known[os.path.realpath(path)] = text, frozenset(entry for entry in entries if entry.statement)
        self.last = path

    def holds_the_work(self, path: Path) -> bool:
        return self._known.get(os.path.realpath(path), ("", None))[1] == self._statements()

    @property
    def unsaved(self) -> bool:
        statements = self._statements()
        return bool(statements) and not any(statements <= saved for _, saved in self._known.values())

    def save(self, path: Path, force: bool = False) -> None:
        inputs = [entry.file for entry in self._work.entries if entry.file]
        inputs += self._work.whole.inputs(Path())
        refuse_overwrite([path], inputs)
        if not force and os.path.lexists(path) and not self._own(path):
            changed = os.path.realpath(path) in self._known
            state = "is not as this work left it" if changed else "exists already"
            advice = f"choose another name, or overwrite it with `:save! {path}`"
            raise TndpqError("file", f"`{path}` {state}", advice)
        text = "\n".join(file_lines(self._work, path.parent)).strip("\n") + "\n"
        write_whole({path: text}, inputs)
        self.note(path, text, self._work.kept)

    def _own(self, path: Path) -> bool:
        text, statements = self._known.get(os.path.realpath(path), ("", frozenset()))
        with suppress(TndpqError):
            now = read_text(path)
            return not now.strip() or (now == text and not statements.isdisjoint(self._work.entries))
        return False

    def _statements(self) -> frozenset[Entry]:
        return frozenset(entry for entry in self._work.kept if entry.statement)
