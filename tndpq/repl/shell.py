"""Takes statements into the work, and says what became of each."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace

from tndpq.api.proofs import summon
from tndpq.checker.file_summary import FileSummary, open_questions, summarise
from tndpq.checker.files import checked_groups
from tndpq.checker.results import CheckedStep
from tndpq.errors import Diagnostic, TndpqError
from tndpq.kernel.model.source import ModelSource
from tndpq.messages.models import inputs_text
from tndpq.messages.reservations import reports
from tndpq.numerals import amount
from tndpq.repl.entries import Entry, is_remark, read_entry
from tndpq.repl.tabulating import table_lines, tabulated, wildcards
from tndpq.repl.work import Stopped, Work
from tndpq.report.text.check import step_lines
from tndpq.report.text.diagnostics import diagnostic
from tndpq.report.text.file_summary import cautions, tests_text
from tndpq.syntax.invisible import invisible_notes
from tndpq.syntax.printer import judgment
from tndpq.syntax.spans import place
from tndpq.syntax.statements import Ground, Import, OpenLine, Passage, StepLine
from tndpq.text import counted, listing, shortened

_WAITS = "It is tried again after each declaration; `:drop` removes a statement in its way."
Show = Callable[[Iterable[str]], None]


class Shell:
    def __init__(self, show: Show, show_notes: Show) -> None:
        self.show, self._show_notes = show, show_notes
        self.work = Work()
        self.latest: CheckedStep | Diagnostic | None = None
        """What `:why` is about."""
        self._bad_input = False
        self._batch: list[Entry] = []
        self._noted: set[str] = set()

    def take(self, source: Passage) -> None:
        """Take a statement. Declarations gather until `settle`, so that a long run is checked once."""
        self.note_invisible(source)
        if is_remark(source.text):
            self._batch.append(Entry(source))
            return
        try:
            if wildcards(source.text):
                self._table(source)
                return
            entry = read_entry(source, self.work.next_name)
            if entry.step and self._batch:
                self.settle()
                entry = read_entry(source, self.work.next_name)  # A refused step may have come to hold.
            if entry.step:
                self._step(entry, entry.step)
            else:
                self._batch.append(entry)
        except TndpqError as problem:
            self.settle()
            self.complain(problem.diagnostic)

    def follow_files(self) -> None:
        """Check again if a table, a graph or an import has changed, so that no answer is stale."""
        if changed := self.work.changed_files():
            self.show([f"changed on disk: {listing([str(path) for path in changed])}"])
            try:
                with self.watching():
                    self.work.check_again()
            except TndpqError as problem:
                self.complain(problem.diagnostic)

    def _table(self, source: Passage) -> None:
        self.settle()
        rows = tabulated(self.work, source)
        self._notes()
        if all(checked.error for _, checked in rows) and (error := rows[0][1].error):
            raise TndpqError.of(replace(error, place=place(source, 0, len(source.text))))
        self.show(table_lines(source, rows))

    def _step(self, entry: Entry, step: StepLine) -> None:
        with self.watching(step.name) if step.name in self.work.session.steps else nullcontext():
            self.latest = checked = self.work.add_step(entry, step)
            self._bad_input |= isinstance(checked, Stopped)
            self._notes()
            self.show(outcome_lines(checked, checked.step.theorem))
            if checked.makes_test and (tests := self._summary().tests).made > tests.over:
                self.show([f"  {tests_text(tests)}"])
            if checked.theorem and checked.theorem.reservations:
                waived = self.work.session.setting.declarations.waived
                self.show(f"  {report.remark()}" for report in reports(checked.theorem.reservations, waived))

    def settle(self) -> None:
        """Take the declarations that have gathered, and say what they changed."""
        batch, self._batch = self._batch, []
        if not self.work.needs_check(batch):
            self.work.declare(batch)
            return
        with self.watching():
            problems = self.work.declare(batch)
            refused = [entry for entry in batch if entry in self.work.refused]
            self.retry(quiet=refused)
            for entry, problem in zip(refused, problems, strict=True):
                if entry in self.work.refused:
                    self.latest = problem.diagnostic
                    self.show([*diagnostic(problem.diagnostic), _WAITS])
            if any(isinstance(entry.statement, Import) and entry not in refused for entry in batch):
                self._show_imported()
            asked = (entry.statement for entry in batch if entry not in self.work.refused)
            self.show(
                f"left open: {judgment(statement.claim)}"
                for statement in asked
                if isinstance(statement, OpenLine)
            )
            if waiting := self.work.waiting().intersection(batch):
                self.show([f"kept until there is a `data` line: {counted(len(waiting), 'declaration')}"])

    @contextmanager
    def foreseeing(self, lines: Iterable[Passage]) -> Iterator[None]:
        """Have these `ground` lines in force already, while the statements around them are taken."""
        self.settle()
        entries = []
        for source in lines:
            with suppress(TndpqError):
                entries.append(read_entry(source, ""))
        try:
            with self.watching():
                self.work.foresee(entry for entry in entries if isinstance(entry.statement, Ground))
                self.retry()
            yield
            self.settle()
        finally:
            self.work.forget_foreseen()

    def _show_imported(self) -> None:
        steps = self.work.session.steps.values()
        for file, text in self.work.whole.texts.items():
            own = [checked for checked in steps if checked.source and checked.source.file == file]
            self.note_invisible(Passage(file, 1, text))
            for checked in own:
                if checked.error or checked.step.theorem:
                    self.show(outcome_lines(checked, in_full=False))
        self.show([f"imported {listing(list(self.work.whole.texts))}: {'; '.join(self.summary())}"])

    def retry(self, quiet: Iterable[Entry] = ()) -> None:
        unannounced = set(quiet)
        admitted = [entry for entry in self.work.retry() if entry not in unannounced]
        self.show(f"now accepted: {brief(entry.source.text)}" for entry in admitted)

    @contextmanager
    def watching(self, but: str = "") -> Iterator[None]:
        """Says which steps a change broke or mended, which got another answer, and what the rows now are."""
        before: dict[str, CheckedStep] = {}
        rows = None
        with suppress(TndpqError):
            before, rows = dict(self.work.session.steps), self._rows()
        yield
        try:
            self._notes()
        except TndpqError:  # A file is still gone or broken, and whatever needed it has said so.
            return
        if (now := self._rows()) and now != rows:
            self.show([now])
        for name, checked in self.work.session.steps.items():
            if name == but or name not in before or checked.step != before[name].step:
                continue
            was, theorem = before[name].theorem, checked.theorem
            if was and not theorem:
                self.latest = checked
                self.show([f"step {name} no longer holds: {_reason(checked)}"])
            elif theorem and (not was or was.judgment != theorem.judgment or was.hole != theorem.hole):
                first, *_ = step_lines(checked)
                self.show([f"{'changed' if was else 'now holds'}: {first}"])

    def _rows(self) -> str | None:
        if isinstance(source := self.work.session.setting.theory.source, ModelSource):
            return inputs_text(source)
        table = self.work.session.setting.table
        return f"{table.name}: {table.rows.sentence()}" if table else None

    def _notes(self) -> None:
        notes = [note for note in self.work.session.setting.notes if note not in self._noted]
        self._noted.update(notes)
        self._show_notes(notes)

    def note_invisible(self, source: Passage) -> None:
        self._show_notes(invisible_notes(source.text, source.file, source.line))

    def complain(self, error: Diagnostic) -> None:
        self.latest, self._bad_input = error, True
        self.show(diagnostic(error))

    def interrupted(self) -> None:
        self._batch = []
        self.show(["interrupted; the work so far is kept"])

    def summary(self) -> list[str]:
        steps = self.work.session.steps
        refused = {entry.source for entry in self.work.refused}
        kept = [checked for checked in steps.values() if checked.source not in refused]
        failing = [checked.name for checked in kept if not checked.theorem]
        parts = [f"{counted(sum(checked.status == 'ok' for checked in kept), 'step')} accepted"]
        if holes := sum(checked.status == "hole" for checked in kept):
            parts.append(f"{amount(holes)} resting on a hole")
        if failing:
            parts.append(f"not holding: {listing(failing)}")
        groups = checked_groups(self.work.session.setting, summon)
        parts += (f"its proof about whole groups fails: {error.message}" for error in groups.errors[:1])
        return [*parts, *cautions(replace(self._summary(), groups=next(iter(groups.summaries), None)))]

    def _summary(self) -> FileSummary:
        session, kept = self.work.session, self.work.kept
        whole = self.work.whole
        lines = [line for line in whole.lines if line.source and line.source.file in whole.texts]
        lines += (line for entry in kept for line in entry.lines())
        questions = open_questions(lines, {**whole.texts, "": "\n".join(entry.source.text for entry in kept)})
        theorems = [checked.theorem for checked in session.steps.values() if checked.theorem]
        return summarise("", theorems, session.setting, questions)

    @property
    def exit_code(self) -> int:
        """The exit code that `check` would give for the same statements."""
        work = self.work
        if self._bad_input or work.waiting() or any(entry.declares for entry in work.refused):
            return 2
        steps = work.session.steps.values()
        if any(isinstance(checked, Stopped) for checked in steps):
            return 2
        if (groups := checked_groups(work.session.setting, summon)).errors:
            return groups.validity
        if work.refused or not all(checked.theorem for checked in steps):
            return 1
        return 3 if any(checked.status == "hole" for checked in steps) else groups.validity


def outcome_lines(checked: CheckedStep, in_full: bool) -> Iterator[str]:
    """Yield what became of a step: any hypothesis or hole that it rests on, and `in_full` the rest."""
    if checked.error:
        yield from diagnostic(checked.error)
    elif checked.theorem is None:
        yield from step_lines(checked)
    else:
        yield from step_lines(checked, supports=in_full)
        kinds = (support.kind for support in checked.theorem.rests_on)
        shaky = sum(kind in ("assume", "suppose", "sorry", "possible") for kind in kinds)
        if not in_full and checked.theorem.premises:
            yield from (f"  rests on {support}" for support in checked.rests_on[:shaky])
        if len(checked.expansion) > 1:
            yield f"  found in {amount(len(checked.expansion))} steps; see `:tree {checked.name}`"


def brief(text: str) -> str:
    return shortened(" ".join(text.split()), 100)


def _reason(checked: CheckedStep) -> str:
    return f"{checked.error.message} [{checked.error.code}]" if checked.error else "a premise does not hold"
