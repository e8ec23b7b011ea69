"""The reservation of a verdict that rows which `where` or `among` cannot place could undo."""

from collections.abc import Iterator
from dataclasses import replace

from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import Copy, Fairness, FairnessClaim, Independence, Judgment
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules import derive
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.table.reservations import IncompleteRows
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory


def tried(rule: str, claim: Judgment, premises: tuple[Theorem, ...], theory: Theory) -> Step | None:
    """Return the step, if the rule accepts it. That makes no theorem."""
    step = Step("", claim, premises)
    try:
        derive(rule, step, theory)
    except Refusal:
        return None
    return step


def incomplete_rows(theorem: Theorem, scope: Scope, theory: Theory, data: Data) -> Iterator[IncompleteRows]:
    """Yield the reservation, if the proof fails once those rows count as rows without a target."""
    _, _, empty, merged = data.table.unsettled(())
    lacking = theory.incomplete.left_out(scope)[0] if scope.among else ()
    if (empty or merged or lacking) and not _survives(theorem, replace(theory, source=theory.incomplete)):
        behind = (column for name in lacking for column in _columns(name, theory))
        yield IncompleteRows(tuple(dict.fromkeys((*empty, *behind))), merged)


def _columns(variable: str, theory: Theory) -> Iterator[str]:
    """Yield the columns behind a variable that have empty cells."""
    if variable in theory.defined:
        yield from (column for name in theory.defined[variable] for column in _columns(name, theory))
    elif theory.source.lacks(variable) or theory.source.hides(variable):
        yield variable


def _survives(theorem: Theorem, theory: Theory) -> bool:
    claim, premises = theorem.judgment, theorem.premises
    step = tried(theorem.rule, claim, premises, theory)
    if step is None and theorem.basis.every_cell and isinstance(claim, Fairness):
        step = tried("margin", claim, (), theory)  # Its bounds on the same cells are tighter.
    if step is None or (step.rests("untested") and not theorem.rests("untested")):
        return False
    verdicts = (one for one in premises if isinstance(one.judgment, FairnessClaim | Copy | Independence))
    return all(_survives(premise, theory) for premise in verdicts)
