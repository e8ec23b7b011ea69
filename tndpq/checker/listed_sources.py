"""From `ground` and `observed` lines to the kernel's source."""

from collections.abc import Sequence
from dataclasses import replace

from tndpq.checker.blame import line_words, place_of, refused
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.judgments import Judgment
from tndpq.kernel.listed.reasons import AgainstObserved, WrongSum
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.theory import OtherGraph, Theory, UndeclaredValue
from tndpq.kernel.trusted import CellWeights, Table
from tndpq.syntax import statements as s
from tndpq.syntax.statements import Line


def add_lines(listed: Listed, lines: Sequence[Line], theory: Theory) -> None:
    """Hand the source its lines, in the theory's normal form. Raises `TndpqError` if they clash."""
    listed.tabulate = _tabulated
    stated: dict[Judgment, Line] = {}
    for index, line in enumerate(lines):
        try:
            match line.statement:
                case s.Ground(claim) | s.ObservedLine(claim):
                    stated.setdefault(judgment := theory.line(claim), line)
                    listed.add(judgment)
        except Refusal as refusal:
            later = next((below for below in lines[index + 1 :] if _causes(below.statement, refusal)), None)
            raise _at_later(refused(refusal, line, theory), line, later) from None
    if clash := listed.observed.clash:
        first, second = sorted(clash, key=list(stated).index)
        raise refused(AgainstObserved(first), stated[second], theory)


def _tabulated(variables: Names, cells: CellWeights) -> Table:
    from tndpq.tables.counts.contingency import ContingencyTable

    return ContingencyTable(variables, cells)


def _causes(declaration: s.Statement, refusal: Refusal) -> bool:
    """Return whether this declaration is what makes a listed line invalid."""
    match declaration, refusal:
        case s.Range(variable), UndeclaredValue():
            return variable == refusal.variable
        case s.Range(variable), WrongSum():
            return refusal.total < 1 and refusal.sequents[0].event.variables == (variable,)
    return isinstance(declaration, s.GraphLine | s.GraphFrom) and isinstance(refusal, OtherGraph)


def _at_later(problem: TndpqError, line: Line, later: Line | None) -> TndpqError:
    """Return the error, at the later of two statements that clash."""
    if line.source and later and (place := place_of(later)):
        error, note = problem.diagnostic, f"this line clashes with {line_words(line.source, later.source)}"
        problem.diagnostic = replace(error, place=place, notes=(note, *error.notes))
    return problem
