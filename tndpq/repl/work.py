"""The statements so far, and what the checker makes of them. A change happens whole or not at all."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from tndpq.api.proofs import summon
from tndpq.checker.declarations import ABOUT_A_TABLE, version_fault
from tndpq.checker.imports import developed
from tndpq.checker.inputs import Development
from tndpq.checker.results import CheckedStep
from tndpq.checker.session import Session
from tndpq.editor.caching import CachingChecker
from tndpq.editor.vocabulary import Vocabulary
from tndpq.errors import TndpqError
from tndpq.file_changes import file_state
from tndpq.progress import working
from tndpq.repl.entries import Entry
from tndpq.syntax import statements as s
from tndpq.syntax.parser import respelt, under_distinct
from tndpq.table_spec import Where


class Checkpoint(NamedTuple):
    """An earlier state: the first `length` of these entries. A list only ever grows, so this is cheap."""

    entries: list[Entry]
    length: int
    change: str


class _Opened(NamedTuple):
    """A session that has taken no step yet, and the statements that its setting was made from."""

    session: Session
    whole: Development


class Work:
    """The entries and their session. A `refused` one is tried after each declaration, and never saved."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.refused: dict[Entry, None] = {}
        self.undo_stack: list[Checkpoint] = []
        self.whole = Development([])
        """The statements at the last whole check, with all that they import."""
        self._checker = CachingChecker()
        self._session: Session | None = None
        self._named: dict[str, Entry] = {}
        self._foreseen: dict[s.Passage, Entry] = {}
        """`ground` lines that are still to be taken, and that the session has already."""
        self._number = 0
        self._states: dict[Path, object] = {}

    @property
    def session(self) -> Session:
        """The checked steps, made again after an undo or an interruption. Raises if the table has gone."""
        if self._session is None:
            self.check_again()
        return self._session or self.session

    def changed_files(self) -> list[Path]:
        """Return the files that were written to since they were read, or since this was last asked."""
        before, self._states = self._states, {path: file_state(path) for path in self._states}
        return [path for path in before if before[path] != self._states[path]]

    def check_again(self) -> None:
        self._session = None
        self._adopt(self.entries, self._opened(self.entries))

    @property
    def kept(self) -> list[Entry]:
        return [entry for entry in self.entries if entry not in self.refused]

    @property
    def next_name(self) -> str:
        return str(self._number + 1)

    def vocabulary(self) -> Vocabulary:
        setting = self.session.setting
        return Vocabulary(
            setting, [*self.whole.lines, *(line for entry in self.kept for line in entry.lines())]
        )

    def holding(self) -> set[str]:
        return {name for name, checked in self.session.steps.items() if checked.theorem}

    def waiting(self, entries: Sequence[Entry] | None = None) -> set[Entry]:
        """Return the declarations about a table, while there is none."""
        kept = self.kept if entries is None else entries
        if any(isinstance(entry.statement, s.DataLine) for entry in kept):
            return set()
        about = {entry for entry in kept if isinstance(entry.statement, ABOUT_A_TABLE)}
        if any(isinstance(entry.statement, s.ModelLine) for entry in kept):
            return {entry for entry in about if not isinstance(entry.statement, Where)}
        return about

    def add_step(self, entry: Entry, step: s.StepLine) -> CheckedStep:
        """Check and keep a step. It may take only the name of one that does not hold."""
        session, before = self.session, self._named.get(step.name)
        if not before and step.name in session.steps:
            raise TndpqError(
                "declaration", f"a theorem named `{step.name}` is imported", "choose another name"
            )
        if before and session.steps[step.name].theorem:
            advice = f"choose another name, or remove that one with `:drop {step.name}`"
            raise TndpqError("declaration", f"there is already a step named `{step.name}`", advice)
        if before and before not in self.refused:
            return self._repair(before, entry, step)
        self._session = None  # Until the step is both checked and recorded.
        session.steps.pop(step.name, None)
        checked = checked_in(session, entry, step)
        entries = [other for other in self.entries if other is not before] if before else self.entries
        if checked.theorem:
            self._checkpoint(entry)
            self._count(step.name)
        else:
            self.refused[entry] = None
        entries.append(entry)
        self._named[step.name] = entry
        self.entries, self._session = entries, session
        return checked

    def _repair(self, before: Entry, entry: Entry, step: s.StepLine) -> CheckedStep:
        """Put a step in the place of one that no longer holds, so that the steps that cite it follow."""
        entries = [entry if other is before else other for other in self.entries]
        session = _replayed(entries, self._opened(entries))
        if (checked := session.steps[step.name]).theorem:
            self.change(entries, entry.source.text)
        else:
            self.refused[entry] = None
        return checked

    @property
    def step_count(self) -> int:
        return len(self._named)

    def foresee(self, coming: Iterable[Entry]) -> None:
        """Check the steps once under `ground` lines that are still to come, and not again at each of them.

        A line that is invalid is left to be refused in its turn.
        """
        self._foreseen = {entry.source: entry for entry in coming}
        while self._foreseen:
            try:
                self._adopt(self.entries, self._opened(self.entries))
                return
            except TndpqError as problem:
                place = problem.diagnostic.place
                blamed = [source for source in self._foreseen if place and place.line in source.lines]
                for source in blamed or list(self._foreseen):
                    del self._foreseen[source]

    def forget_foreseen(self) -> None:
        """Leave out the lines that never came, as after an interruption."""
        if self._foreseen:
            self._session, self._foreseen = None, {}

    def declare(self, batch: Sequence[Entry]) -> list[TndpqError]:
        """Add declarations and remarks, in one go if they allow it. Those that are invalid are refused."""
        if not self.needs_check(batch):
            self._append(batch)
            return []
        try:
            opened = self._opened([*self.entries, *batch])
        except TndpqError as problem:
            if len(batch) > 1:
                return self.declare(batch[: len(batch) // 2]) + self.declare(batch[len(batch) // 2 :])
            self.refused[batch[0]] = None
            self.entries += batch
            return [problem]
        self._session = None
        self._append(batch)
        self._adopt(self.entries, opened)
        return []

    def needs_check(self, batch: Sequence[Entry]) -> bool:
        """Return whether these entries declare something that the session lacks."""
        return any(entry.declares and entry.source not in self._foreseen for entry in batch)

    def _append(self, batch: Sequence[Entry]) -> None:
        for entry in batch:
            if entry.declares:
                self._checkpoint(entry)
            self.entries.append(entry)
            self._foreseen.pop(entry.source, None)

    def scratch_session(self) -> Session:
        """Return a session with the same steps, whose further steps the work never sees."""
        session = Session(self.session.setting, summon)
        return _replayed(self.entries, _Opened(session, self.whole))

    def retry(self) -> list[Entry]:
        """Take in the refused declarations that later ones have made valid, and return them."""
        admitted: list[Entry] = []
        while refused := [entry for entry in self.entries if entry.declares and entry in self.refused]:
            for group in (refused, *([entry] for entry in refused)):
                with suppress(TndpqError):
                    opened = self._opened(self.entries, group)
                    self._session = None
                    for entry in group:
                        del self.refused[entry]
                    self._adopt(self.entries, opened)
                    admitted += group
                    break
            else:
                break
        return admitted

    def change(self, entries: list[Entry], what: str) -> None:
        """Replace the entries, as one thing to undo. Raises `TndpqError` if they are invalid."""
        opened = self._opened(entries)
        checkpoint = Checkpoint(self.entries, len(self.entries), what)
        self._adopt(entries, opened)
        self.undo_stack.append(checkpoint)

    def back_to(self, checkpoint: Checkpoint) -> None:
        self._session = None
        self.entries = checkpoint.entries[: checkpoint.length]

    def _checkpoint(self, entry: Entry) -> None:
        self.undo_stack.append(Checkpoint(self.entries, len(self.entries), entry.source.text))

    def _count(self, name: str) -> None:
        if name.isascii() and name.isdigit() and len(name) < 20:
            self._number = max(self._number, int(name))

    def _opened(self, entries: Sequence[Entry], admitted: Iterable[Entry] = ()) -> _Opened:
        refused = self.refused.keys() - set(admitted)
        kept = [entry for entry in entries if entry not in refused]
        present = {entry.source for entry in entries}
        kept += (entry for entry in self._foreseen.values() if entry.source not in present)
        waiting = self.waiting(kept)
        lines = [line for entry in kept if entry not in waiting for line in entry.lines()]
        whole = developed(under_distinct(lines), "", Path(), self._checker.parse)
        if whole.broken:
            raise TndpqError.of(whole.broken[0].error)
        return _Opened(self._checker.session(whole.lines, Path()), whole)

    def _adopt(self, entries: list[Entry], opened: _Opened) -> None:
        kept = {entry.step.name for entry in entries if entry.step and entry not in self.refused}
        if any(entry.step.name in kept for entry in entries if entry.step and entry in self.refused):
            entries = [e for e in entries if not (e.step and e.step.name in kept and e in self.refused)]
        self._states = {path: file_state(path) for path in opened.whole.inputs(Path())}
        session = _replayed(entries, opened)
        self._session, self._number, self.whole = None, 0, opened.whole
        self.entries, self._named = entries, {entry.step.name: entry for entry in entries if entry.step}
        for name, entry in self._named.items():
            if session.steps[name].theorem:
                self.refused.pop(entry, None)
            if entry not in self.refused:
                self._count(name)
        for name in session.steps.keys() - self._named.keys():
            self._count(name)
        self._session = session


def _replayed(entries: Sequence[Entry], opened: _Opened) -> Session:
    session, whole = opened
    imported = (line for line in whole.lines if line.source and line.source.file in whole.texts)
    first = [Entry(line.source, line.statement) for line in imported if line.source]
    steps = [(entry, entry.step) for entry in (*first, *entries) if entry.step]
    session.names, session.imported = frozenset(step.name for _, step in steps), whole.texts.keys()
    with working("Checking steps", len(steps)) as task:
        for entry, step in steps:
            checked_in(session, entry, step)
            task.done += 1
    return session


def checked_in(session: Session, entry: Entry, step: s.StepLine) -> CheckedStep:
    """Add a step to a session. What would make a file invalid, such as a limit passed, stops only it."""
    line = s.Line(step, entry.source)
    if entry.source.file not in session.imported:
        line = respelt(line, set(session.setting.declarations.distinct))
        step = cast(s.StepLine, s.relocated(line.statement, entry.folder))
    try:
        version = session.setting.declarations.version
        if version and (fault := version_fault([s.Line(s.Version(version)), line])):
            raise fault
        if table := session.setting.table:
            from tndpq.checker.table_sources import bind_columns

            bind_columns(table, step.claim.variables, line)
        return session.add(step, entry.source)
    except TndpqError as problem:
        session.steps[step.name] = Stopped(step, entry.source, "rejected", error=problem.diagnostic)
        return session.steps[step.name]


class Stopped(CheckedStep):
    """A step at which `check` would stop, with exit code 2."""
