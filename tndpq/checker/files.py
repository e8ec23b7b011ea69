"""Checks a whole proof file. A broken statement makes it invalid, but does not silence the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tndpq.checker.blame import placed
from tndpq.checker.declarations import repeated_steps
from tndpq.checker.file_summary import FileSummary, open_questions, summarise
from tndpq.checker.inputs import Development, Supplier
from tndpq.checker.results import CheckedFile, CheckedStep
from tndpq.checker.session import ProverFactory, Session
from tndpq.checker.setting import Setting
from tndpq.errors import Diagnostic, Place, TndpqError
from tndpq.files import read_text
from tndpq.progress import working
from tndpq.syntax.invisible import invisible_lines, invisible_notes
from tndpq.syntax.parser import parse_all
from tndpq.syntax.statements import Broken, GroupsLine, Import, Line, StepLine


class Checker(Supplier):
    """Does everything afresh. An editor's subclass remembers what it has parsed and read.

    `poll` is called before each step, and may raise to abandon the work.
    """

    def __init__(self, summon: ProverFactory, poll: Callable[[], None] = lambda: None) -> None:
        self.summon, self.poll = summon, poll

    def parse(self, text: str, file: str) -> tuple[list[Line], list[Broken]]:
        return parse_all(text, file)

    def session(self, lines: Sequence[Line], folder: Path, data: Path | None = None) -> Session:
        """Return one that has taken no step yet. Raises `TndpqError` if the declarations are invalid."""
        self.poll()
        return Session(Setting(lines, folder, data, supplier=self), self.summon)


@dataclass
class Inspected:
    """All that became of a text. `faults` make it invalid, and so does a step at which checking `stopped`."""

    text: str
    file: str
    whole: Development
    faults: list[Diagnostic]
    session: Session | None = None
    steps: list[CheckedStep] = field(default_factory=list)
    stopped: Diagnostic | None = None

    @property
    def texts(self) -> dict[str, str]:
        """Those that it imports, and then its own."""
        return {**self.whole.texts, self.file: self.text}

    @property
    def errors(self) -> list[Diagnostic]:
        rejected = [step.error for step in self.steps if step.error]
        errors = [*self.faults, *rejected, *filter(None, [self.stopped])]
        return [error if error.place else replace(error, place=Place(self.file, 1)) for error in errors]

    @property
    def notes(self) -> list[str]:
        unseen = [note for file, text in self.texts.items() for note in invisible_notes(text, file)]
        return [*(self.session.setting.notes if self.session else ()), *unseen]

    def summary(self) -> FileSummary | None:
        if self.faults or self.stopped or self.session is None:
            return None
        invisible = [
            line if file == self.file else f"{line} of {file}"
            for file, text in self.texts.items()
            for line in invisible_lines(text)
        ]
        theorems = [step.theorem for step in self.steps if step.theorem]
        questions = open_questions(self.whole.lines, self.texts)
        return summarise(self.file, theorems, self.session.setting, questions, invisible, self.texts.values())


def check_file(path: Path, data: Path | None = None, *, summon: ProverFactory) -> CheckedFile:
    """Return what became of the file. Bad input does not raise: the result is then `invalid`."""
    try:
        text = read_text(path)
    except TndpqError as problem:
        error = replace(problem.diagnostic, place=problem.diagnostic.place or Place(str(path), 1))
        return CheckedFile(errors=[error], fault=error)
    return check_text(text, str(path), path.parent, data, summon=summon)


def check_text(
    text: str, file: str = "<text>", folder: Path = Path(), data: Path | None = None, *, summon: ProverFactory
) -> CheckedFile:
    inspected = examined(text, file, folder, data, Checker(summon))
    checked = _outcome(inspected, folder)
    if not (inspected.session and checked.summaries and inspected.session.setting.declarations.groups):
        return checked
    groups = checked_groups(inspected.session.setting, summon)
    summaries = [replace(checked.summaries[0], groups=summary) for summary in groups.summaries]
    return replace(checked + groups, steps=checked.steps, summaries=summaries)


def checked_groups(setting: Setting, summon: ProverFactory) -> CheckedFile:
    """Return the file that a `groups` line names, checked by itself. Empty if there is no such line."""
    if (named := setting.declarations.groups) is None:
        return CheckedFile()
    from tndpq.checker.groups import covering, pinned_text, screened

    path = setting.folder / named.path
    try:
        inspected = examined(pinned_text(named, path), str(path), path.parent, None, Checker(summon))
        if any(isinstance(line.statement, GroupsLine) for line in inspected.whole.lines):
            raise TndpqError("declaration", f"`{path}` has a `groups` line of its own", "run the audit again")
        checked = _outcome(inspected, path.parent)
        asked = (covering(summary, setting.theory.protected) for summary in checked.summaries)
        return replace(checked, summaries=[screened(summary, named) for summary in asked])
    except TndpqError as problem:
        fault = placed(problem, setting.declarations.line_of(named)).diagnostic
        return CheckedFile(errors=[fault], fault=fault)


def _outcome(inspected: Inspected, folder: Path) -> CheckedFile:
    errors, whole = inspected.errors, inspected.summary()
    return CheckedFile(
        inspected.steps,
        errors,
        inspected.notes,
        fault=None if whole else errors[0 if inspected.faults else -1],
        summaries=[whole] if whole else [],
        inputs=inspected.whole.inputs(folder),
    )


def examined(text: str, file: str, folder: Path, data: Path | None, checker: Checker) -> Inspected:
    lines, broken = checker.parse(text, file)
    whole = Development(lines)
    if any(type(line.statement) is Import for line in lines):
        from tndpq.checker.imports import developed

        whole = developed(lines, file, folder, checker.parse)
    broken, lines = [*whole.broken, *broken], whole.lines
    inspected = Inspected(text, file, whole, [statement.error for statement in broken])
    if any(statement.last for statement in broken):
        return inspected
    if repeated := repeated_steps(lines):
        inspected.faults += (problem.diagnostic for problem in repeated.values())
        lines = [line for index, line in enumerate(lines) if index not in repeated]
    start = partial(checker.session, folder=folder, data=data)
    try:
        inspected.session, fault = start(lines), None
    except TndpqError as problem:
        fault = problem.diagnostic
    salvage = None
    if broken or fault:
        from tndpq.checker.salvage import Salvage

        salvage = Salvage(lines, broken)
        inspected.session = salvage.session(start, fault) if fault else inspected.session
        inspected.faults, lines, broken = inspected.faults + salvage.faults, salvage.lines, salvage.broken
    if inspected.session:
        inspected.session.broken = frozenset(statement.step for statement in broken if statement.step)
        inspected.session.imported = whole.texts.keys()
        _take_steps(inspected, inspected.session, lines, checker)
        if salvage and salvage.lost:
            inspected.steps = list(map(salvage.unvouched, inspected.steps))
            inspected.stopped = inspected.stopped and salvage.despite(inspected.stopped)
    if not (inspected.faults or inspected.steps or inspected.stopped):
        advice = "add one, such as `1. Age: 27 |~ Loan: yes @ ? by ground`"
        inspected.faults.append(
            Diagnostic("declaration", "this file has no step, so it proves nothing", advice)
        )
    return inspected


def _take_steps(inspected: Inspected, session: Session, lines: Sequence[Line], checker: Checker) -> None:
    steps = [(line.statement, line.source) for line in lines if isinstance(line.statement, StepLine)]
    session.names = frozenset([step.name for step, _ in steps])
    with working("Checking steps", len(steps)) as task:
        try:
            for step, source in steps:
                checker.poll()
                inspected.steps.append(session.add(step, source))
                task.done += 1
        except TndpqError as problem:
            inspected.stopped = problem.diagnostic
