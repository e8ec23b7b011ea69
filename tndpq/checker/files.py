"""Checks a whole proof file. A broken statement makes it invalid, but does not silence the others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tndpq.checker.blame import placed
from tndpq.checker.declarations import repeated_steps
from tndpq.checker.file_summary import FileSummary, open_questions, standing
from tndpq.checker.inputs import Development
from tndpq.checker.results import CheckedFile, CheckedStep
from tndpq.checker.session import ProverFactory, Session
from tndpq.checker.setting import Setting
from tndpq.errors import Diagnostic, Place, TndpqError
from tndpq.files import read_text
from tndpq.progress import working
from tndpq.syntax.invisible import invisible_lines, invisible_notes
from tndpq.syntax.parser import parse_all
from tndpq.syntax.statements import Broken, GroupsLine, Import, Line, StepLine


class Checker:
    """Does everything afresh. An editor's subclass remembers what it has parsed and read."""

    def __init__(self, summon: ProverFactory) -> None:
        self.summon = summon

    def parse(self, text: str, file: str) -> tuple[list[Line], list[Broken]]:
        return parse_all(text, file)

    def session(self, lines: Sequence[Line], folder: Path, data: Path | None = None) -> Session:
        """One that has taken no step yet. Raises `TndpqError` if the declarations are invalid."""
        return Session(Setting(lines, folder, data), self.summon)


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

    def standing(self) -> FileSummary | None:
        if self.faults or self.stopped or self.session is None:
            return None
        invisible = [
            line if file == self.file else f"{line} of {file}"
            for file, text in self.texts.items()
            for line in invisible_lines(text)
        ]
        theorems = [step.theorem for step in self.steps if step.theorem]
        questions = open_questions(self.whole.lines, self.texts)
        return standing(self.file, theorems, self.session.setting, questions, invisible, self.texts.values())


def check_file(path: Path, data: Path | None = None, *, summon: ProverFactory) -> CheckedFile:
    """Bad input does not raise: the result is then `invalid`."""
    try:
        text = read_text(path)
    except TndpqError as problem:
        found = replace(problem.diagnostic, place=problem.diagnostic.place or Place(str(path), 1))
        return CheckedFile(errors=[found], fault=found)
    return check_text(text, str(path), path.parent, data, summon=summon)


def check_text(
    text: str, file: str = "<text>", folder: Path = Path(), data: Path | None = None, *, summon: ProverFactory
) -> CheckedFile:
    found = examined(text, file, folder, data, Checker(summon))
    checked = _outcome(found, folder)
    if not (found.session and checked.standings and found.session.setting.declarations.groups):
        return checked
    groups = checked_groups(found.session.setting, summon)
    standings = [replace(checked.standings[0], groups=each) for each in groups.standings]
    return replace(checked + groups, steps=checked.steps, standings=standings)


def checked_groups(setting: Setting, summon: ProverFactory) -> CheckedFile:
    """The file that a `groups` line names, under its own declarations. Empty if there is no such line."""
    if (said := setting.declarations.groups) is None:
        return CheckedFile()
    from tndpq.checker.groups import covering, pinned_text, screened

    path = setting.folder / said.path
    try:
        found = examined(pinned_text(said, path), str(path), path.parent, None, Checker(summon))
        if any(isinstance(line.statement, GroupsLine) for line in found.whole.lines):
            raise TndpqError("declaration", f"`{path}` has a `groups` line of its own", "run the audit again")
        checked = _outcome(found, path.parent)
        asked = (covering(each, setting.theory.protected) for each in checked.standings)
        return replace(checked, standings=[screened(each, said) for each in asked])
    except TndpqError as problem:
        fault = placed(problem, setting.declarations.line_of(said)).diagnostic
        return CheckedFile(errors=[fault], fault=fault)


def _outcome(found: Inspected, folder: Path) -> CheckedFile:
    errors, whole = found.errors, found.standing()
    return CheckedFile(
        found.steps,
        errors,
        found.notes,
        fault=None if whole else errors[0 if found.faults else -1],
        standings=[whole] if whole else [],
        inputs=found.whole.inputs(folder),
    )


def examined(text: str, file: str, folder: Path, data: Path | None, checker: Checker) -> Inspected:
    lines, broken = checker.parse(text, file)
    whole = Development(lines)
    if any(type(line.statement) is Import for line in lines):
        from tndpq.checker.imports import developed

        whole = developed(lines, file, folder, checker.parse)
    broken, lines = [*whole.broken, *broken], whole.lines
    found = Inspected(text, file, whole, [each.error for each in broken])
    if any(each.last for each in broken):
        return found
    if repeated := repeated_steps(lines):
        found.faults += (problem.diagnostic for problem in repeated.values())
        lines = [line for index, line in enumerate(lines) if index not in repeated]
    start = partial(checker.session, folder=folder, data=data)
    try:
        found.session, fault = start(lines), None
    except TndpqError as problem:
        fault = problem.diagnostic
    salvage = None
    if broken or fault:
        from tndpq.checker.salvage import Salvage

        salvage = Salvage(lines, broken)
        found.session = salvage.session(start, fault) if fault else found.session
        found.faults, lines, broken = found.faults + salvage.faults, salvage.lines, salvage.broken
    if found.session:
        found.session.broken = frozenset(statement.step for statement in broken if statement.step)
        found.session.imported = whole.texts.keys()
        _take_steps(found, found.session, lines)
        if salvage and salvage.lost:
            found.steps = list(map(salvage.unvouched, found.steps))
            found.stopped = found.stopped and salvage.despite(found.stopped)
    if not (found.faults or found.steps or found.stopped):
        advice = "add one, such as `1. Age: 27 |~ Loan: yes @ ? by ground`"
        found.faults.append(Diagnostic("declaration", "this file has no step, so it proves nothing", advice))
    return found


def _take_steps(found: Inspected, session: Session, lines: Sequence[Line]) -> None:
    steps = [(line.statement, line.source) for line in lines if isinstance(line.statement, StepLine)]
    session.names = frozenset([step.name for step, _ in steps])
    with working("Checking steps", len(steps)) as task:
        try:
            for step, source in steps:
                found.steps.append(session.add(step, source))
                task.done += 1
        except TndpqError as problem:
            found.stopped = problem.diagnostic
