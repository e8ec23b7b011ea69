"""What can still be checked, and is worth reporting, in a file that has broken statements."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tndpq.checker.results import CheckedStep
from tndpq.checker.session import Session
from tndpq.errors import Diagnostic, Place, TndpqError
from tndpq.syntax.slips import broken_statement
from tndpq.syntax.statements import Broken, DataLine, Line, StepLine

_MOST_DROPPED = 10
"""Invalid declarations. Each costs another attempt at the theory."""
_LACKING = {"not-ground", "no-evidence"}
_MAY_CAUSE: dict[str | None, set[str]] = {
    None: set(),
    "tndpq": set(),
    "open": set(),
    "protected": {"ill-formed"},
    "alpha": {"no-evidence", "refuted", "mismatch"},
    "graph": {*_LACKING, "wrong-graph", "unknown-column", "refuted", "mismatch"},
    "latent": {*_LACKING, "wrong-graph", "unknown-column"},
    "ground": {*_LACKING, "wrong-graph"},
    "observed": _LACKING,
    "values": {*_LACKING, "ill-formed", "unknown-value", "premise", "mismatch", "refuted"},
}
"""The errors that the lack of each kind of declaration can cause. Any other kind can cause nearly all."""
_ALWAYS_OWN = {"unknown-rule", "inexact", "cycle", "file"}


class Salvage:
    """The `lines` that remain, the `broken` statements, and the keywords of the declarations `lost`."""

    def __init__(self, lines: Sequence[Line], broken: Sequence[Broken]) -> None:
        self.lines, self.broken, self.faults = list(lines), list(broken), list[Diagnostic]()
        self.lost = [statement.keyword for statement in broken if statement.step is None]
        self.lost += (statement.swallowed for statement in broken if statement.swallowed)
        tabular = any(type(line.statement) is DataLine for line in lines)
        self._causes = _MAY_CAUSE if tabular else _MAY_CAUSE | {"target": {"ill-formed"}}

    def session(self, start: Callable[[Sequence[Line]], Session], fault: Diagnostic) -> Session | None:
        """Return a session without the statements at fault, the first of which gave this `fault`."""
        for dropped in range(1, _MOST_DROPPED + 1):
            self.faults += filter(None, [self.despite(fault)])
            culprit = next((line for line in self.lines if _stands_at(line, fault.place)), None)
            if not (culprit and culprit.source) or dropped == _MOST_DROPPED:
                break
            self.lines = [line for line in self.lines if line is not culprit]
            if isinstance(culprit.statement, StepLine):
                self.broken.append(Broken(fault, step=culprit.statement.name))
            else:
                self.lost.append(broken_statement(culprit.source, fault).keyword)
            try:
                return start(self.lines)
            except TndpqError as problem:
                fault = problem.diagnostic
        return None

    def despite(self, error: Diagnostic) -> Diagnostic | None:
        """Return the error, with a note of what it was found without; or None if that loss may cause it."""
        if not self.lost or error.code in _ALWAYS_OWN:
            return error
        if any(error.code in self._causes.get(keyword, [error.code]) for keyword in self.lost):
            return None
        return replace(error, notes=(*error.notes, "this was found without the broken declarations"))

    def unvouched(self, checked: CheckedStep) -> CheckedStep:
        """Return the step with no theorem: what holds without a declaration need not hold with it."""
        error = checked.error and self.despite(checked.error)
        return CheckedStep(checked.step, checked.source, "rejected" if error else "blocked", error=error)


def _stands_at(line: Line, place: Place | None) -> bool:
    return bool(place and line.source and line.source.file == place.file and place.line in line.source.lines)
