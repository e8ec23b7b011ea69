"""Checks a whole proof file."""

from dataclasses import replace
from pathlib import Path

from tndpq.checker.results import CheckedFile
from tndpq.checker.session import Session, Summons
from tndpq.checker.setting import Setting
from tndpq.checker.standing import open_questions, standing
from tndpq.errors import Diagnostic, Place, TndpqError
from tndpq.files import read_text
from tndpq.progress import working
from tndpq.syntax.invisible import invisible_lines, invisible_notes
from tndpq.syntax.parser import parse_text
from tndpq.syntax.statements import StepLine


def check_file(path: Path, data: Path | None = None, *, summon: Summons) -> CheckedFile:
    """Bad input does not raise: the result is then `invalid`."""
    try:
        text = read_text(path)
    except TndpqError as problem:
        return _invalid(problem.diagnostic, str(path))
    return check_text(text, str(path), path.parent, data, summon=summon)


def check_text(
    text: str, file: str = "<text>", folder: Path = Path(), data: Path | None = None, *, summon: Summons
) -> CheckedFile:
    lines, errors = parse_text(text, file)
    if errors:
        return CheckedFile(errors=errors, invalid=True)
    steps = [(line.statement, line.source) for line in lines if isinstance(line.statement, StepLine)]
    try:
        setting = Setting(lines, folder, data)
    except TndpqError as problem:
        return _invalid(problem.diagnostic, file)
    if not steps:
        advice = "add one, such as `1. Age: 27 |~ Loan: yes @ ? by ground`"
        message = "this file has no step, so it proves nothing"
        return _invalid(Diagnostic("declaration", message, advice), file)
    session, stopped = Session(setting, summon, frozenset(step.name for step, _ in steps)), CheckedFile()
    with working("Checking steps", len(steps)) as task:
        try:
            for step, source in steps:
                session.add(step, source)
                task.done += 1
        except TndpqError as problem:
            stopped = _invalid(problem.diagnostic, file)
    checked = list(session.steps.values())
    errors, notes = (
        [step.error for step in checked if step.error],
        setting.notes + invisible_notes(text, file),
    )
    if stopped.invalid:
        return CheckedFile(checked, errors, notes) + stopped
    theorems = [step.theorem for step in checked if step.theorem]
    whole = standing(file, theorems, setting, open_questions(lines, text, file), [*invisible_lines(text)])
    return CheckedFile(checked, errors, notes, standings=[whole])


def _invalid(found: Diagnostic, file: str) -> CheckedFile:
    return CheckedFile(errors=[replace(found, place=found.place or Place(file, 1))], invalid=True)
