"""Errors that point at a statement."""

from dataclasses import replace

from tndpq import stats
from tndpq.errors import Place, TndpqError
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.theory import Theory
from tndpq.syntax.statements import Line, Passage


def place_of(line: Line | None, part: str = "", detail: object = None) -> Place | None:
    from tndpq.syntax.spans import locate

    return locate(line.source, part, detail) if line and line.source else None


def line_words(source: Passage, beside: Passage | None) -> str:
    """Return `line 3`, with its file if that is not the one being spoken of."""
    return f"line {source.line}" + (f" of {source.file}" if beside and beside.file != source.file else "")


def invalid(line: Line | None, message: str, help: str = "", code: str = "declaration") -> TndpqError:
    return TndpqError(code, message, help, place=place_of(line))


def placed(problem: TndpqError, line: Line | None, variable: str | None = None) -> TndpqError:
    """Return the error, at this statement. A place in a table's or a graph's file becomes a note."""
    error, place = problem.diagnostic, place_of(line, "variable" if variable else "", variable)
    if place and not (error.place and error.place.file == place.file):
        inner = (f"at line {error.place.line} of {error.place.file}",) if error.place else ()
        problem.diagnostic = replace(error, place=place, notes=(*inner, *error.notes))
    return problem


def refused(refusal: Refusal, line: Line, theory: Theory | None = None) -> TndpqError:
    """Return the error for a declaration that the kernel refuses, even before there is a theory."""
    from tndpq.kernel.listed.source import Listed
    from tndpq.messages.refusals import diagnose

    return TndpqError.of(diagnose(refusal, line, theory or Theory(Listed({}, stats), stats, {})))
