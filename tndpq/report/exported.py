"""Which steps of a checked file to export, and which files the export must not overwrite."""

from collections.abc import Sequence
from pathlib import Path

from tndpq.checker.results import CheckedFile, CheckedStep
from tndpq.errors import TndpqError
from tndpq.files import read_text
from tndpq.syntax.parser import parse_text
from tndpq.syntax.statements import files_named
from tndpq.text import suggest


def chosen_steps(result: CheckedFile, names: Sequence[str]) -> list[CheckedStep]:
    """The named steps; or else the theorems; or else the steps that no other cites."""
    steps = {step.name: step for step in result.steps}
    for name in names:
        if name not in steps:
            raise TndpqError("usage", f"there is no step `{name}`", suggest(name, steps, "steps"))
    if names:
        return [steps[name] for name in dict.fromkeys(names)]
    cited = {premise for step in result.steps if step.theorem for premise in step.theorem.premises}
    theorems = [step for step in result.steps if step.step.theorem]
    return theorems or [step for step in result.steps if step.theorem not in cited]


def files_read(proof: Path, data: Path | None) -> list[Path]:
    """A proof file, with its table and its graph files."""
    lines, _ = parse_text(read_text(proof), str(proof))
    return [proof, *(proof.parent / path for path in files_named(lines)), *filter(None, [data])]
